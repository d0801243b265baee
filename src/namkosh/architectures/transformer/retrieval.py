"""Retrieved context: stored sentences that share rare words with the sentence being tagged."""

from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from namkosh.architectures.transformer.subwords import SubwordTokenizer
from namkosh.core.array_types import HashArray, Int32Array
from namkosh.core.privacy import contains_personal_data
from namkosh.io.tensors import check_indices, check_offsets, check_shapes, read_tensors, write_tensors
from namkosh.text.batch import Batch

MAX_DOCUMENT_FREQUENCY = 200
"""A word that occurs in more sentences than this is not indexed."""
RETRIEVED_SENTENCE_COUNT = 4

_STORED_KEYS = {
    "subword_ids": "ids",
    "subword_offsets": "bounds",
    "sentence_hashes": "marks",
    "posting_words": "words",
    "posting_sentences": "rows",
}


class PassageIndex(NamedTuple):
    """Sentences as subword ids, with an inverted index of their rare words."""

    subword_ids: Int32Array
    """The concatenated subwords of all sentences."""
    subword_offsets: Int32Array
    """`(n_sentences + 1,)`"""
    sentence_hashes: HashArray
    """`(n_sentences,)`, so that no sentence is retrieved as its own context."""
    posting_words: HashArray
    """`(n_postings,)` sorted word hashes."""
    posting_sentences: Int32Array
    """`(n_postings,)` the id of a sentence that contains each of those words."""

    @classmethod
    def from_batches(cls, batches: Iterable[Batch], tokenizer: SubwordTokenizer) -> Self:
        """Index the sentences of `batches`, of which there must be at least one."""
        batch_columns = []
        for batch in batches:
            batch_subword_ids, token_offsets = tokenizer.encode_tokens(batch)
            sentence_offsets = batch.tokens.sentence_offsets
            batch_columns.append(
                (
                    batch_subword_ids,
                    np.diff(token_offsets[sentence_offsets]),
                    _hash_sentences(batch),
                    batch.words.hashes[batch.tokens.word_ids],
                    np.diff(sentence_offsets),
                )
            )
        columns = map(np.concatenate, zip(*batch_columns, strict=True))
        subword_ids, subword_counts, sentence_hashes, token_hashes, token_counts = columns
        subword_offsets = np.cumulative_sum(subword_counts, dtype=np.int32, include_initial=True)
        postings = _build_postings(sentence_hashes, token_hashes, token_counts)
        return cls(subword_ids, subword_offsets, sentence_hashes, *postings)

    def retrieve_contexts(self, batch: Batch, max_subwords: int) -> list[Int32Array]:
        """Return, for each sentence, the subwords of its best matches by inverse document frequency, best first."""
        posting_starts = self.posting_words.searchsorted(batch.words.hashes, "left")
        posting_ends = self.posting_words.searchsorted(batch.words.hashes, "right")
        document_frequencies = posting_ends - posting_starts
        word_weights = np.log1p(len(self.sentence_hashes) / np.maximum(document_frequencies, 1))
        sentence_ranges = pairwise(batch.tokens.sentence_offsets.tolist())
        contexts = []
        for sentence_hash, (start, end) in zip(_hash_sentences(batch), sentence_ranges, strict=True):
            word_ids = batch.tokens.word_ids[start:end]
            word_ids = word_ids[np.unique(batch.words.hashes[word_ids], return_index=True)[1]]
            postings = [self.posting_sentences[posting_starts[word] : posting_ends[word]] for word in word_ids]
            candidates, inverse = np.unique(np.concatenate(postings), return_inverse=True)
            scores = np.bincount(inverse, word_weights[word_ids].repeat(document_frequencies[word_ids]))
            ranking = candidates[np.argsort(-scores, kind="stable")]
            best_matches = ranking[self.sentence_hashes[ranking] != sentence_hash][:RETRIEVED_SENTENCE_COUNT]
            offsets = self.subword_offsets
            passages = [self.subword_ids[offsets[match] : offsets[match + 1]] for match in best_matches]
            contexts.append(np.concatenate([np.empty(0, np.int32), *passages])[:max_subwords])
        return contexts

    def save(self, path: Path) -> None:
        write_tensors(path, self._asdict(), _STORED_KEYS)

    @classmethod
    def load(cls, path: Path, vocabulary_size: int) -> Self:
        index = cls(**read_tensors(path, _STORED_KEYS))
        check_shapes(
            path,
            ids=(index.subword_ids, np.int32, (None,)),
            marks=(index.sentence_hashes, np.uint64, (None,)),
            bounds=(index.subword_offsets, np.int32, (index.sentence_hashes.size + 1,)),
            words=(index.posting_words, np.uint64, ("n_postings",)),
            rows=(index.posting_sentences, np.int32, ("n_postings",)),
        )
        check_offsets(path, "bounds", index.subword_offsets, len(index.subword_ids))
        check_indices(path, "ids", index.subword_ids, vocabulary_size)
        check_indices(path, "rows", index.posting_sentences, len(index.sentence_hashes))
        return index


def drop_personal_data(batch: Batch) -> Batch:
    """Return the sentences of `batch` that may be stored: subword ids can be decoded to addresses and numbers."""
    tokens = batch.tokens
    starts = tokens.starts[tokens.sentence_offsets[:-1]].tolist()
    ends = tokens.ends[tokens.sentence_offsets[1:] - 1].tolist()
    is_private = [contains_personal_data(batch.text[start:end]) for start, end in zip(starts, ends, strict=True)]
    return batch.select_sentences(~np.array(is_private, np.bool_))


def _hash_sentences(batch: Batch) -> HashArray:
    return np.add.reduceat(batch.words.hashes[batch.tokens.word_ids], batch.tokens.sentence_offsets[:-1])


def _build_postings(
    sentence_hashes: HashArray, token_hashes: HashArray, token_counts: Int32Array
) -> tuple[HashArray, Int32Array]:
    """Return the distinct pairs of rare word and sentence, sorted by word. A repeated sentence is indexed once."""
    token_sentences = np.arange(len(sentence_hashes), dtype=np.int32).repeat(token_counts)
    _, distinct_sentences = np.unique(sentence_hashes, return_index=True)
    order = np.flatnonzero(np.isin(token_sentences, distinct_sentences))
    order = order[token_hashes[order].argsort(kind="stable")]
    is_repeat = (np.diff(token_hashes[order]) == 0) & (np.diff(token_sentences[order]) == 0)
    order = np.delete(order, np.flatnonzero(is_repeat) + 1)
    _, frequencies = np.unique(token_hashes[order], return_counts=True)
    order = order[(frequencies <= MAX_DOCUMENT_FREQUENCY).repeat(frequencies)]
    return token_hashes[order], token_sentences[order]
