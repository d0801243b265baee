"""Statistics from linked text: aliases and how often each refers to an entry, types, context words and suffixes."""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, groupby, product
from typing import NamedTuple

import numpy as np

from namkosh.core.annotation import Example
from namkosh.core.privacy import contains_personal_data
from namkosh.io.model_directory import BUNDLED_MODELS
from namkosh.languages import LANGUAGE_CODES, get_language
from namkosh.linking.builder import KnowledgeBaseBuilder
from namkosh.linking.candidates import MIN_APPROXIMATE_LENGTH
from namkosh.linking.linker import tokenize_at_span_boundaries
from namkosh.linking.ranking import CONTEXT_RADIUS
from namkosh.linking.record import Record
from namkosh.linking.sources.linked_text import UNKNOWN_LABEL, Link, LinkedText
from namkosh.morphology.analyzer import get_name_analyzer
from namkosh.text import get_default_tokenizer
from namkosh.text.batch import iter_batches
from namkosh.text.characters import LETTER
from namkosh.text.language_identification import NO_LANGUAGE, LanguageIdentifier
from namkosh.text.normalization import normalize_words

MIN_ENTRIES_PER_SUFFIX = 5
"""A suffix is learned if it distinguishes two names of each of this many entries."""
MAX_LEARNED_SUFFIXES = 100
_MAX_SUFFIX_LENGTH = 3
_MAX_NAMES_PER_ENTRY = 50
_NON_SPACE_RUN = re.compile(r"[^\s।]+")


class _Anchor(NamedTuple):
    """One linked mention."""

    link: Link
    text: str
    name: str
    """`text` without its case ending."""
    context_words: list[str]


def remove_personal_data(text: str) -> str:
    """Return `text` with each word that holds an e-mail address, a URL or the like replaced by as many spaces."""
    if not contains_personal_data(text):
        return text
    return _NON_SPACE_RUN.sub(lambda word: " " * len(word[0]) if contains_personal_data(word[0]) else word[0], text)


def add_anchor_statistics(texts: Iterable[LinkedText], builder: KnowledgeBaseBuilder) -> int:
    """Add the statistics of `texts` to `builder`, and return the number of links.

    An id that no other source has becomes an entry.
    """
    identifier = LanguageIdentifier([get_language(code) for code in LANGUAGE_CODES], BUNDLED_MODELS)
    name_counts: Counter[tuple[str | None, str]] = Counter()
    label_counts: Counter[tuple[str, str]] = Counter()
    n_links = 0
    for text_batch in iter_batches((text for text in texts if text.links), lambda text: len(text.text)):
        for link, mention_text, name, context_words in _iter_anchors(text_batch, identifier):
            n_links += 1
            name_counts[link.id, name] += 1
            if link.id:
                label_counts[link.id, link.span.label] += 1
                name_counts[link.id, mention_text] += 0
                builder.add_name(link.id, link.title)
                builder.add_context(link.id, " ".join(sorted(context_words)))
    for (entry_id, label), _ in label_counts.most_common():
        builder.add_record(Record(entry_id, (), None if label == UNKNOWN_LABEL else label))
    for (linked_id, name), count in name_counts.most_common():
        if linked_id:
            builder.add_name(linked_id, name, count)
        else:
            builder.add_unlinked_name(name, count)
    return n_links


def _iter_anchors(texts: Sequence[LinkedText], identifier: LanguageIdentifier) -> Iterator[_Anchor]:
    """Yield the linked mentions of `texts`. Personal data is neither a mention nor context, so none is stored."""
    examples = [Example(remove_personal_data(text.text), tuple(link.span for link in text.links)) for text in texts]
    batch, spans, labels, has_tokens = tokenize_at_span_boundaries(examples, get_default_tokenizer())
    links = [*compress(((text_id, link) for text_id, text in enumerate(texts) for link in text.links), has_tokens)]
    mention_texts = [examples[text_id].text[link.span.start : link.span.end].strip() for text_id, link in links]
    language_ids = identifier(batch)[1].tolist()
    names_by_language = {NO_LANGUAGE: mention_texts}
    for language_id in set(language_ids) - {NO_LANGUAGE}:
        analyzer = get_name_analyzer(identifier.codes[language_id])
        names_by_language[language_id] = analyzer.describe_spans(batch, spans, labels, mention_texts)[0]
    word_keys = np.where(batch.words.flags & LETTER, np.array(batch.words.decode_keys(), object), "")
    token_keys = word_keys[batch.tokens.word_ids]
    text_start_tokens = batch.tokens.starts.searchsorted(batch.tokens.text_offsets)
    for index, (text_id, link) in enumerate(links):
        start_token = spans.start_tokens[index]
        end_token = spans.end_tokens[index]
        left_context = token_keys[max(start_token - CONTEXT_RADIUS, text_start_tokens[text_id]) : start_token]
        right_context = token_keys[end_token : min(end_token + CONTEXT_RADIUS, text_start_tokens[text_id + 1])]
        context_words = [word for word in (*left_context, *right_context) if word]
        yield _Anchor(link, mention_texts[index], names_by_language[language_ids[text_id]][index], context_words)


def learn_suffixes(database: sqlite3.Connection) -> None:
    """Store the final edits that commonly turn a linked name into another, no longer, name of the same entry."""
    query = """
        SELECT entry, name, n_links FROM names WHERE entry IN (SELECT entry FROM names WHERE n_links)
        ORDER BY entry, n_links DESC
    """
    entry_counts: Counter[tuple[str, str]] = Counter()
    for _, name_rows in groupby(database.execute(query), key=lambda row: row[0]):
        entry_counts.update(_find_suffix_edits([*name_rows][:_MAX_NAMES_PER_ENTRY]))
    rows = [(count, *edit) for edit, count in entry_counts.items() if count >= MIN_ENTRIES_PER_SUFFIX]
    insert = "INSERT INTO endings (n_entries, letters, restored) VALUES (?, ?, ?)"
    database.executemany(insert, sorted(rows, reverse=True)[:MAX_LEARNED_SUFFIXES])


def _find_suffix_edits(name_rows: Sequence[tuple[int, str, int]]) -> set[tuple[str, str]]:
    """Return the `(removed, restored)` pairs between one entry's `(entry, name, n_links)` rows."""
    keys = normalize_words([name for _, name, _ in name_rows]).decode_keys()
    linked_keys = [key for key, (_, _, n_links) in zip(keys, name_rows, strict=True) if n_links]
    edits = set()
    for linked_key, other_key in product(linked_keys, keys):
        if linked_key == other_key or len(other_key) > len(linked_key):
            continue
        differences = (index for index, letter in enumerate(other_key) if letter != linked_key[index])
        stem_length = next(differences, len(other_key))
        if stem_length >= MIN_APPROXIMATE_LENGTH and len(linked_key) <= stem_length + _MAX_SUFFIX_LENGTH:
            edits.add((linked_key[stem_length:], other_key[stem_length:]))
    return {edit for edit in edits if not any(letter.isdigit() for letter in "".join(edit))}
