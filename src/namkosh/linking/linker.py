"""The linking stage: a knowledge base prepared for one language and one tagger's labels."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice, pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from namkosh.core.annotation import Example
from namkosh.core.array_types import BoolArray, Int32Array, StructuredArray
from namkosh.core.labels import LabelClass, classify_label
from namkosh.core.scratch import ScratchPool
from namkosh.errors import NamkoshError
from namkosh.io.files import PathLike
from namkosh.languages import Language, load_language
from namkosh.linking.admin_levels import build_level_tables, get_genitive_endings, get_level_words, get_place_suffixes
from namkosh.linking.candidates import SuffixEdits, encode_suffixes
from namkosh.linking.knowledge_base import KnowledgeBase
from namkosh.linking.mention_state import IMPOSSIBLE, LABEL_FIT_DTYPE, MENTION_STATE_DTYPE, LinkerTables
from namkosh.linking.ranking import CONTEXT_SCRATCH_DTYPE, LinkerScratch, link_batch
from namkosh.linking.record import ENTRY_LABELS, hash_type
from namkosh.morphology.analyzer import get_name_analyzer
from namkosh.text.batch import Batch, Tokenizer, iter_batches
from namkosh.text.spans import TokenSpans

_UNKNOWN_LABEL_SCORE = -1.0
_MISMATCHED_LABEL_SCORE = -4.0
_MIN_PLACE_STEM_LENGTH = 3
"""A place suffix seldom ends a name by chance, so its stem may be shorter than that of a case suffix."""


def _allocate_scratch(n_candidates: int, n_mentions: int) -> LinkerScratch:
    states = np.empty(n_mentions, MENTION_STATE_DTYPE)
    return LinkerScratch(states, np.empty(1, CONTEXT_SCRATCH_DTYPE), np.empty(n_candidates, np.float32))


class Linker:
    """Links mentions to the entries of `kb`. No call affects another, so threads can share it."""

    def __init__(self, kb: KnowledgeBase, language: Language, labels: Sequence[str]) -> None:
        self._arguments = kb, language, labels
        self._get_id = kb.ids_by_row.__getitem__
        self._scratch_pool = ScratchPool(partial(_allocate_scratch, kb.max_candidates))
        label_fits = np.array([_compute_label_fit(label, kb) for label in labels], LABEL_FIT_DTYPE)
        self.linkable_label_ids = frozenset(label_fits["is_linkable"].nonzero()[0].tolist())
        """The indices of the `labels` that some entry can have."""

        first_edit_row = len(get_name_analyzer(language.table_source).suffixes)
        level_tables = build_level_tables(language.table_source, language.suffixes, first_edit_row)
        self._tables = LinkerTables(kb.arrays, label_fits, _build_suffix_edits(kb, language), level_tables)

    def link_mentions(self, batch: Batch, mentions: StructuredArray, text_ends: Int32Array) -> list[str | None]:
        """Return the id, or None, of each mention. The arguments are those of `find_entry_rows`."""
        return self.get_ids(self.find_entry_rows(batch, mentions, text_ends))

    def get_ids(self, entry_rows: Int32Array) -> list[str | None]:
        """Return the id of each of `entry_rows`, or None for NO_ENTRY."""
        return [*map(self._get_id, entry_rows.tolist())]

    def find_entry_rows(self, batch: Batch, mentions: StructuredArray, text_ends: Int32Array) -> Int32Array:
        """Return the entry's row, or NO_ENTRY, for each of the first `text_ends[-1]` mentions.

        Args:
            batch: The tokenized texts.
            mentions: Rows of `MENTION_DTYPE`, grouped by text. They are not modified.
            text_ends: The end index in `mentions` of each text. Shape: `(n_texts,)`.
        """
        n_mentions = text_ends.item(-1)
        entry_rows = np.empty(n_mentions, np.int32)
        scratch = self._scratch_pool.get_scratch(n_mentions)
        link_batch(mentions, text_ends, batch.tokens, batch.words, self._tables, scratch, entry_rows)
        return entry_rows

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        return type(self), self._arguments


def _build_suffix_edits(kb: KnowledgeBase, language: Language) -> SuffixEdits:
    genitive_endings = get_genitive_endings(language.table_source)
    level_lemmas = [("", stems[0]) for _, stems in get_level_words(language.table_source)]
    direct_edits = [*get_name_analyzer(language.table_source).suffixes, *level_lemmas]
    case_suffixes = [(suffix, "") for suffix in sorted(language.suffixes, key=len)] + kb.learned_suffixes
    place_suffixes = [(suffix, "") for suffix in get_place_suffixes(language.table_source)]
    rows = [
        encode_suffixes(direct_edits + case_suffixes, genitive_endings),
        encode_suffixes(place_suffixes, genitive_endings, _MIN_PLACE_STEM_LENGTH),
    ]
    return SuffixEdits(np.concatenate(rows), len(direct_edits))


def _compute_label_fit(label: str, kb: KnowledgeBase) -> tuple[int, bool, bool, list[float]]:
    """Return the `LABEL_FIT_DTYPE` row of a tagger's `label`."""
    label_class = classify_label(label)
    is_linkable = any(_score_label_pair(label_class, entry_label) != IMPOSSIBLE for entry_label in kb.labels)
    scores = [_score_label_pair(label_class, entry_label) for entry_label in ENTRY_LABELS]
    return hash_type(label), is_linkable, label_class == LabelClass.LOCATION, scores


def _score_label_pair(label_class: LabelClass | None, entry_label: str | None) -> float:
    """Score an entry's label. Taggers confuse places with organizations, but a person is never a namesake place."""
    if label_class is None or entry_label is None:
        return _UNKNOWN_LABEL_SCORE
    if label_class == entry_label:
        return 0.0
    return IMPOSSIBLE if LabelClass.PERSON in (label_class, entry_label) else _MISMATCHED_LABEL_SCORE


def link_spans(examples: Iterable[Example], kb: KnowledgeBase, lang: PathLike) -> Iterator[list[str | None]]:
    """Link spans that something other than a Namkosh model has marked.

    Args:
        examples: Texts with their spans.
        kb: The knowledge base, as `open_kb` returns it.
        lang: The code of the texts' language, `xx` for any other, or a directory of language tables.

    Yields:
        For each example, the id or None of each of its spans.
    """
    language = load_language(lang)
    tokenizer = Tokenizer(language)
    for example_batch in iter_batches(examples, lambda example: len(example.text)):
        batch, spans, labels, has_tokens = tokenize_at_span_boundaries(example_batch, tokenizer)
        mentions = get_name_analyzer(language.table_source).analyze_spans(batch, spans, labels)
        mention_counts = np.bincount(batch.get_text_ids(spans.start_tokens), minlength=len(example_batch))
        linker = Linker(kb, language, labels)
        mention_links = iter(linker.link_mentions(batch, mentions, mention_counts.cumsum(dtype=np.int32)))
        span_links = (next(mention_links) if is_mention else None for is_mention in has_tokens)
        for example in example_batch:
            yield [*islice(span_links, len(example.spans))]


class TokenizedSpans(NamedTuple):
    """The result of `tokenize_at_span_boundaries`."""

    batch: Batch
    spans: TokenSpans
    """The spans that contain a token, in the order given."""
    labels: tuple[str, ...]
    has_tokens: BoolArray
    """Which of the given spans are in `spans`."""


def tokenize_at_span_boundaries(examples: Sequence[Example], tokenizer: Tokenizer) -> TokenizedSpans:
    """Tokenize `examples` with a space inserted at each span boundary, since a span may exclude its word's suffix."""
    labels = tuple(sorted({span.label for example in examples for span in example.spans}))
    texts = []
    span_rows = []
    text_offset = 0
    for example in examples:
        for span in example.spans:
            if not 0 <= span.start < span.end <= len(example.text):
                cause = f"the span is empty or lies outside its text of {len(example.text):,} characters"
                raise NamkoshError(span, cause, "Count code points from 0")
        boundaries = sorted({offset for span in example.spans for offset in (span.start, span.end)})
        shifted = {boundary: text_offset + boundary + n_spaces for n_spaces, boundary in enumerate(boundaries)}
        texts.append(" ".join(example.text[start:end] for start, end in pairwise([0, *boundaries, len(example.text)])))
        span_rows += [(shifted[start], shifted[end], labels.index(label)) for start, end, label in example.spans]
        text_offset += len(texts[-1]) + 1
    batch = tokenizer(texts)
    starts, ends, label_ids = np.array(span_rows, np.int32).reshape(-1, 3).T
    start_tokens = batch.tokens.ends.searchsorted(starts, "right").astype(np.int32)
    end_tokens = batch.tokens.starts.searchsorted(ends).astype(np.int32)
    has_tokens = start_tokens < end_tokens
    spans = TokenSpans(start_tokens, end_tokens, label_ids, np.ones(len(label_ids), np.float32))
    return TokenizedSpans(batch, spans.select(has_tokens), labels, has_tokens)
