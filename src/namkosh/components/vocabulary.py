"""The look-up from hashed words or features to the rows of an embedding table."""

from namkosh.core.array_types import HashArray, Int32Array
from namkosh.kernels.hashing import build_hash_index, find_rows


class HashVocabulary:
    """Maps `hashes[i]` to embedding row `i + 1`, and every other hash to row 0."""

    def __init__(self, hashes: HashArray) -> None:
        self.hashes = hashes
        self.n_rows = len(hashes) + 1
        self._hash_index = build_hash_index(hashes)

    def find_embedding_rows(self, hashes: HashArray) -> Int32Array:
        """Return the embedding row of each item of `hashes`, in the same shape."""
        return find_rows(self._hash_index, hashes.ravel()).reshape(hashes.shape) + 1
