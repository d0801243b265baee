"""K-means clusters of word vectors, for several values of k."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from namkosh.core.array_types import Float32Array, Int32Array
from namkosh.io.tensors import check_offsets, check_shapes, read_tensors, write_tensors
from namkosh.kernels.jit import inline_kernel, kernel
from namkosh.kernels.simd import SIMD_WIDTH, broadcast, load, multiply_add, reduce_sum

_STORED_KEYS = {"centroids": "centres", "offsets": "bounds", "vocabulary_clusters": "known"}


class WordClusters(NamedTuple):
    """Several clusterings of the same word vectors."""

    centroids: Float32Array
    """(n_centroids, width) Unit vectors, one clustering after another."""
    offsets: Int32Array
    """(n_clusterings + 1,) Each clustering's first centroid."""
    vocabulary_clusters: NDArray[np.int16]
    """(n_vocabulary_words, n_clusterings) The precomputed assignments of the vocabulary."""

    @classmethod
    def from_centroids(cls, clusterings: list[Float32Array], vocabulary_vectors: Float32Array) -> Self:
        """Normalize the centroids of each of `clusterings`, and assign `vocabulary_vectors` to them."""
        centroids = np.concatenate(clusterings).astype(np.float32)
        centroids /= np.maximum(np.linalg.norm(centroids, axis=1, keepdims=True), 1e-9)
        offsets = np.cumsum([0, *map(len, clusterings)], dtype=np.int32)
        clusters = cls(centroids, offsets, np.empty((0, len(clusterings)), np.int16))
        assignments = clusters.assign_clusters(np.full(len(vocabulary_vectors), -1, np.int32), vocabulary_vectors)
        return cls(centroids, offsets, assignments.astype(np.int16))

    def assign_clusters(self, rows: Int32Array, vectors: Float32Array) -> Int32Array:
        """Return each word's nearest centroids, or -1 for a zero vector. Shape: `(n_words, n_clusterings)`.

        `rows` and `vectors` come from `WordVectors.embed_words`.
        """
        assignments = np.empty((len(rows), len(self.offsets) - 1), np.int32)
        fill_assignments(rows, vectors, self, assignments)
        return assignments

    def save(self, path: Path) -> None:
        write_tensors(path, self._asdict(), _STORED_KEYS)

    @classmethod
    def load(cls, path: Path) -> Self:
        clusters = cls(**read_tensors(path, _STORED_KEYS))
        sizes = check_shapes(
            path,
            centroids=(clusters.centroids, np.float32, ("n_centroids", None)),
            offsets=(clusters.offsets, np.int32, (None,)),
            vocabulary_clusters=(clusters.vocabulary_clusters, np.int16, (None, clusters.offsets.size - 1)),
        )
        check_offsets(path, "offsets", clusters.offsets, sizes["n_centroids"])
        return clusters


@inline_kernel
def _find_nearest_centroid(vectors: Float32Array, word_id: int, clusters: WordClusters, clustering: int) -> int:
    width = vectors.shape[1]
    nearest_centroid = -1
    max_similarity = np.float32(0)
    for centroid in range(clusters.offsets[clustering], clusters.offsets[clustering + 1]):
        products = broadcast(0)
        for lane in range(0, width, SIMD_WIDTH):
            word_vector = load(vectors, word_id * width + lane)
            products = multiply_add(word_vector, load(clusters.centroids, centroid * width + lane), products)
        similarity = reduce_sum(products)
        if similarity > max_similarity:
            nearest_centroid = centroid
            max_similarity = similarity
    return nearest_centroid


@kernel
def fill_assignments(rows: Int32Array, vectors: Float32Array, clusters: WordClusters, assignments: Int32Array) -> None:
    """Write the result of `WordClusters.assign_clusters` to `assignments`."""
    for word_id in range(len(rows)):
        for clustering in range(assignments.shape[1]):
            if 0 <= rows[word_id] < len(clusters.vocabulary_clusters):
                assignments[word_id, clustering] = clusters.vocabulary_clusters[rows[word_id], clustering]
            else:
                assignments[word_id, clustering] = _find_nearest_centroid(vectors, word_id, clusters, clustering)
