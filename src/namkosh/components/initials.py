"""Keeping a chain of initials, such as यू.एस. or S.T.F, inside one span.

Each initial is a token, so that a tagger knows it from other chains. A tagger can therefore cut a chain apart.
"""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

from namkosh.components.base import Tagger, load_tagger, save_component
from namkosh.core.array_types import HashArray
from namkosh.core.labels import LabelClass, classify_label
from namkosh.kernels.hashing import build_hash_index, find_row
from namkosh.kernels.jit import inline_kernel, kernel
from namkosh.languages import Language, read_shared_table
from namkosh.text.batch import Batch, TokenArrays
from namkosh.text.characters import LETTER
from namkosh.text.normalization import WordArrays, normalize_words
from namkosh.text.spans import TokenSpans

_TAGGER_DIRECTORY = "tagger"
_NOT_AN_INITIAL, _BARE_LETTER, _DOTTED_INITIAL = range(3)
_MIN_ACRONYM_LENGTH = 3
_NO_LABEL = -1


class _InitialsContext(NamedTuple):
    tokens: TokenArrays
    words: WordArrays
    letter_index: HashArray
    """A hash index of the letter names: each bare in an even row, and with its dot in the next."""


class InitialsTagger:
    """Corrects the flat spans of `tagger` where they touch initials.

    - A span that starts or ends inside a chain is extended to the whole chain, and absorbs the spans there.
    - A person of initials alone is joined to a person that follows. Otherwise it is an organization if it has three
      or more initials, and is dropped if it has fewer, as a title or a code has.
    """

    def __init__(self, tagger: Tagger) -> None:
        self.tagger = tagger
        self.labels = tagger.labels
        label_ids = {classify_label(label): label_id for label_id, label in reversed(list(enumerate(self.labels)))}
        self._person_id = label_ids.get(LabelClass.PERSON, _NO_LABEL)
        self._organization_id = label_ids.get(LabelClass.ORGANIZATION, _NO_LABEL)

    def predict_spans(self, batch: Batch) -> TokenSpans:
        spans = self.tagger.predict_spans(batch)
        if "." not in batch.text or not _has_dotted_initial(batch.words.hashes, _build_letter_index()):
            return spans
        context = _InitialsContext(batch.tokens, batch.words, _build_letter_index())
        corrected_spans = TokenSpans._make([column.copy() for column in spans])
        n_spans = _correct_spans(spans, context, self._person_id, self._organization_id, corrected_spans)
        return corrected_spans.select(slice(n_spans))

    def save(self, directory: Path) -> dict[str, Any]:
        save_component(self.tagger, directory / _TAGGER_DIRECTORY)
        return {}

    @classmethod
    def load(cls, directory: Path, settings: dict[str, Any], language: Language) -> Self:
        return cls(load_tagger(directory / _TAGGER_DIRECTORY, language))


@cache
def _build_letter_index() -> HashArray:
    names = dict.fromkeys(normalize_words(read_shared_table("scripts/initials")["letter_names"].split()).decode_keys())
    return build_hash_index(normalize_words([name + dot for name in names for dot in ("", ".")]).hashes)


@kernel
def _has_dotted_initial(word_hashes: HashArray, letter_index: HashArray) -> bool:
    for word_hash in word_hashes:
        row = find_row(letter_index, word_hash)
        if row >= 0 and row % 2:
            return True
    return False


@inline_kernel
def _classify_token(context: _InitialsContext, token: int) -> int:
    row = find_row(context.letter_index, context.words.hashes[context.tokens.word_ids[token]])
    if row < 0:
        return _NOT_AN_INITIAL
    return _DOTTED_INITIAL if row % 2 else _BARE_LETTER


@inline_kernel
def _follows_initial(context: _InitialsContext, token: int) -> bool:
    """Return whether `token` is a word that is attached to a dotted initial before it."""
    tokens = context.tokens
    if not 0 < token < len(tokens.starts) or tokens.ends[token - 1] != tokens.starts[token]:
        return False
    is_word = context.words.flags[tokens.word_ids[token]] & LETTER != 0
    return is_word and _classify_token(context, token - 1) == _DOTTED_INITIAL


@inline_kernel
def _extend_span(context: _InitialsContext, start: int, end: int) -> tuple[int, int]:
    """Extend a token range over the chains at its ends. A chain of several initials may end with any word."""
    while _follows_initial(context, start) and _classify_token(context, start) != _NOT_AN_INITIAL:
        start -= 1
    while _follows_initial(context, end):
        if _classify_token(context, end) == _NOT_AN_INITIAL and not _follows_initial(context, end - 1):
            break
        end += 1
    return start, end


@inline_kernel
def _is_only_initials(context: _InitialsContext, start: int, end: int) -> bool:
    if _classify_token(context, start) != _DOTTED_INITIAL:
        return False
    token = start + 1
    while token < end and _classify_token(context, token) != _NOT_AN_INITIAL:
        token += 1
    return token == end


@inline_kernel
def _is_sentence_start(tokens: TokenArrays, token: int) -> bool:
    low = 0
    high = len(tokens.sentence_offsets) - 1
    while low < high:
        middle = (low + high) // 2
        if tokens.sentence_offsets[middle] < token:
            low = middle + 1
        else:
            high = middle
    return tokens.sentence_offsets[low] == token  # type: ignore[no-any-return]


@kernel
def _correct_spans(
    spans: TokenSpans, context: _InitialsContext, person_id: int, organization_id: int, corrected_spans: TokenSpans
) -> int:
    """Fill `corrected_spans`, and return their count. A merged span has the label of its best-scored part."""
    n_spans = len(spans.scores)
    n_corrected = 0
    index = 0
    while index < n_spans:
        start, end = _extend_span(context, spans.start_tokens[index], spans.end_tokens[index])
        best_index = index
        index += 1
        while index < n_spans:
            next_start = int(spans.start_tokens[index])
            next_end = int(spans.end_tokens[index])
            if next_end > end:  # Otherwise it lies inside the chain, which must not be walked again.
                next_start, next_end = _extend_span(context, next_start, next_end)
            are_adjacent_persons = (
                next_start == end and spans.label_ids[best_index] == spans.label_ids[index] == person_id
            )
            is_one_person = are_adjacent_persons and _is_only_initials(context, start, end)
            if next_start >= end and (not is_one_person or _is_sentence_start(context.tokens, end)):
                break
            end = max(end, next_end)
            if spans.scores[index] > spans.scores[best_index]:
                best_index = index
            index += 1
        label_id = int(spans.label_ids[best_index])
        if label_id == person_id and _is_only_initials(context, start, end):
            label_id = organization_id if end - start >= _MIN_ACRONYM_LENGTH else _NO_LABEL
        if label_id != _NO_LABEL:
            corrected_spans.start_tokens[n_corrected] = start
            corrected_spans.end_tokens[n_corrected] = end
            corrected_spans.label_ids[n_corrected] = label_id
            corrected_spans.scores[n_corrected] = spans.scores[best_index]
            n_corrected += 1
    return n_corrected
