"""Computation of the linker's arrays from a knowledge base's tables."""

import sqlite3
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from namkosh.core.array_types import HashArray, StructuredArray
from namkosh.kernels.hashing import HASH_SEED, build_hash_index
from namkosh.linking.name_hashing import NO_WORD, hash_context_words, hash_names
from namkosh.linking.record import ENTRY_LABELS, hash_type
from namkosh.linking.schema import (
    CANDIDATE_DTYPE,
    CONTEXT_DTYPE,
    ENTRY_DTYPE,
    MAX_BLOCK_SIZE,
    NO_ENTRY,
    KnowledgeBaseArrays,
)
from namkosh.text import get_default_tokenizer
from namkosh.text.batch import iter_batches

MIN_VOCABULARY_SIZE = 1000
"""With a vocabulary of only a few descriptions' words, an entry with no description would fit any word too well."""
_FETCH_ROWS = 20_000
_MIN_PRIOR = 1e-9
_STOP_WORD_SHARE = 0.03
_STOP_WORD_ENTRIES = 50
"""A word that linked text has near more entries than both this and `_STOP_WORD_SHARE` of them is not counted."""
_WORD_MASK = 0xFFFFFFFF
_SELECT_ENTRIES = """
    SELECT child.id, child.type, child.label, coalesce(parent.row, 0), coalesce(child.prior, 1), child.needs_context
    FROM entries AS child LEFT JOIN entries AS parent ON parent.id = child.parent ORDER BY child.row
"""
_SELECT_NAMES = "SELECT name, entry, n_links FROM names UNION ALL SELECT name, 0, n_mentions FROM unlinked"
_SELECT_DESCRIPTIONS = """
    SELECT row, description FROM entries WHERE description NOT NULL
    UNION ALL SELECT entry, words FROM contexts WHERE is_description
"""
_SELECT_LINKED_CONTEXTS = "SELECT entry, words FROM contexts WHERE NOT is_description"


class _NamePairs(NamedTuple):
    """Pairs of a spelling and an entry, as columns. NO_ENTRY stands for mentions that have no entry."""

    spelling_hashes: HashArray
    phonetic_hashes: HashArray
    entry_rows: NDArray[np.int64]
    link_counts: NDArray[np.int64]

    def select(self, indices: NDArray[np.intp]) -> _NamePairs:
        return _NamePairs._make(column[indices] for column in self)


def compute_arrays(database: sqlite3.Connection) -> KnowledgeBaseArrays:
    """Compute the arrays from the filled tables of `database`."""
    [(n_entries,)] = database.execute("SELECT count(*) FROM entries")
    entries = np.zeros(n_entries + 2, ENTRY_DTYPE)
    priors = np.ones(n_entries + 1)
    id_chunks = []
    start = 1
    for ids, types, labels, parents, chunk_priors, needs_context in _iter_column_chunks(database, _SELECT_ENTRIES):
        end = start + len(ids)
        priors[start:end] = chunk_priors
        entries["type_hash"][start:end] = [*map(hash_type, types)]
        entries["label"][start:end] = [*map(ENTRY_LABELS.index, labels)]
        entries["parent"][start:end] = parents
        entries["needs_context"][start:end] = needs_context
        entries["id_start"][start + 1 : end + 1] = entries["id_start"][start] + np.cumsum([*map(len, ids)])
        id_chunks.append("".join(ids).encode())
        start = end
    phonetic_hashes, candidates = _compute_candidates(_read_name_pairs(database), np.maximum(priors, _MIN_PRIOR))
    context_words = _compute_context_words(database, entries)
    id_bytes = np.frombuffer(b"".join(id_chunks), np.uint8)
    return KnowledgeBaseArrays(build_hash_index(phonetic_hashes), candidates, entries, context_words, id_bytes)


def _iter_column_chunks(database: sqlite3.Connection, query: str) -> Iterator[list[tuple[Any, ...]]]:
    cursor = database.execute(query)
    while rows := cursor.fetchmany(_FETCH_ROWS):
        yield list(zip(*rows, strict=True))


def _find_runs(*columns: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the start and the length of each run of equal rows in sorted `columns`."""
    is_start = np.ones(len(columns[0]), np.bool_)
    is_start[1:] = np.logical_or.reduce([column[1:] != column[:-1] for column in columns])
    starts = is_start.nonzero()[0]
    return starts, np.diff(starts, append=len(is_start))


def _compute_run_ends(*columns: NDArray[Any]) -> NDArray[np.intp]:
    """Return, for each row of sorted `columns`, the end of its run."""
    starts, lengths = _find_runs(*columns)
    return (starts + lengths).repeat(lengths)


def _read_name_pairs(database: sqlite3.Connection) -> _NamePairs:
    """Return the distinct pairs, sorted by spelling and then by entry, with their link counts summed."""
    chunks = [
        (*hash_names(names), np.array(entry_rows), np.array(link_counts))
        for names, entry_rows, link_counts in _iter_column_chunks(database, _SELECT_NAMES)
    ]
    pairs = _NamePairs._make(map(np.concatenate, zip(*chunks, strict=True)))
    del chunks
    pairs = pairs.select(np.lexsort((pairs.entry_rows, pairs.spelling_hashes)))
    starts, _ = _find_runs(pairs.spelling_hashes, pairs.entry_rows)
    return pairs.select(starts)._replace(link_counts=np.add.reduceat(pairs.link_counts, starts))


def _compute_candidates(pairs: _NamePairs, priors: NDArray[np.float64]) -> tuple[HashArray, StructuredArray]:
    """Return the phonetic hash and the `CANDIDATE_DTYPE` row of each candidate.

    A candidate's weight is its link count plus its share of its namesakes' `priors`. A name that linked text more often
    marks as having no entry gets no candidates.
    """
    starts, lengths = _find_runs(pairs.spelling_hashes)
    has_entry = pairs.entry_rows != NO_ENTRY
    pair_priors = np.where(has_entry, priors[pairs.entry_rows], 0)
    prior_totals = np.maximum(np.add.reduceat(pair_priors, starts), _MIN_PRIOR).repeat(lengths)
    weights = pairs.link_counts + pair_priors / prior_totals
    link_balances = np.add.reduceat(np.where(has_entry, pairs.link_counts, -pairs.link_counts), starts).repeat(lengths)
    is_candidate = has_entry & (link_balances >= 0) & (pairs.phonetic_hashes != HASH_SEED)
    order = np.lexsort((pairs.entry_rows, -weights, pairs.spelling_hashes, pairs.phonetic_hashes))
    order = order[is_candidate[order]]
    pairs = pairs.select(order)

    indices = np.arange(len(order))
    starts, lengths = _find_runs(pairs.spelling_hashes)
    block_numbers = (indices - starts.repeat(lengths)) // MAX_BLOCK_SIZE
    block_ends = _compute_run_ends(pairs.spelling_hashes, block_numbers)
    candidates = np.empty(len(order), CANDIDATE_DTYPE)
    candidates["entry"] = pairs.entry_rows
    candidates["log_prior"] = np.log(weights[order] + 1e-30)
    candidates["spelling_hash"] = pairs.spelling_hashes
    candidates["n_remaining"] = block_ends - indices
    candidates["is_last_block"] = block_ends == _compute_run_ends(pairs.phonetic_hashes)
    return pairs.phonetic_hashes, candidates


def _collect_context_words(database: sqlite3.Connection, query: str) -> NDArray[np.int64]:
    """Return `entry_row << 32 | word_hash` for each word in the `(entry_row, text)` rows of `query`."""
    chunks = [np.zeros(0, np.int64)]
    for rows in iter_batches(database.execute(query), lambda row: len(row[1])):
        entry_rows, texts = zip(*rows, strict=True)
        batch = get_default_tokenizer()(texts)
        word_hashes = hash_context_words(batch.words)[batch.tokens.word_ids]
        sentence_entries = np.array(entry_rows, np.int64)[batch.tokens.sentence_text_ids]
        token_entries = sentence_entries.repeat(np.diff(batch.tokens.sentence_offsets))
        chunks.append((token_entries << 32 | word_hashes)[word_hashes != NO_WORD])
    return np.concatenate(chunks)


def _remove_stop_words(occurrences: NDArray[np.int64]) -> NDArray[np.int64]:
    distinct_pairs = np.unique(occurrences)
    word_hashes, entry_counts = np.unique(distinct_pairs & _WORD_MASK, return_counts=True)
    max_entries = max(_STOP_WORD_ENTRIES, _STOP_WORD_SHARE * len(np.unique(distinct_pairs >> 32)))
    return occurrences[~np.isin(occurrences & _WORD_MASK, word_hashes[entry_counts > max_entries])]


def _compute_context_words(database: sqlite3.Connection, entries: StructuredArray) -> StructuredArray:
    """Return the word counts of all entries' descriptions and linked text, and set the context fields of `entries`."""
    linked_words = _remove_stop_words(_collect_context_words(database, _SELECT_LINKED_CONTEXTS))
    description_words = _collect_context_words(database, _SELECT_DESCRIPTIONS)
    pairs, counts = np.unique(np.concatenate([linked_words, description_words]), return_counts=True)
    context_words = np.empty(len(pairs), CONTEXT_DTYPE)
    context_words["word_hash"] = pairs & _WORD_MASK
    context_words["log_count"] = np.log1p(counts)
    entries["context_start"] = (pairs >> 32).searchsorted(np.arange(len(entries)))
    entries["n_context_words"] = np.bincount(pairs >> 32, counts, len(entries))
    entries["n_context_words"][NO_ENTRY] = max(len(np.unique(context_words["word_hash"])), MIN_VOCABULARY_SIZE)
    return context_words
