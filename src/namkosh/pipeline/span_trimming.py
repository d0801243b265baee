"""Stage 1: drop improbable spans, trim punctuation, titles and hyphenated suffixes, and split lists of persons."""

import numpy as np

from namkosh.core.array_types import Int32Array, StructuredArray
from namkosh.kernels.hashing import HASH_SEED, hash_code_points
from namkosh.kernels.jit import inline_kernel
from namkosh.morphology.analyzer import PERSON_MASK, NameTables, is_detached_suffix, is_title
from namkosh.text.batch import TokenArrays
from namkosh.text.characters import DIGIT, LETTER
from namkosh.text.normalization import WordArrays
from namkosh.text.spans import TokenSpans

TRIMMED_SPAN_DTYPE = np.dtype(
    [("score", np.float32), ("label_id", np.int32), ("start_token", np.int32), ("end_token", np.int32)], align=True
)
"""A span after trimming. It is empty if it held no name."""

NO_TRIMMING = -1
"""A value of `final_mark` that keeps spans as they were tagged."""

_ALPHANUMERIC = LETTER | DIGIT
_LISTED_SCORE = 1.0
"""The score of a name from a user's list, whose titles and commas are intended."""
_MIN_SCORE = 0.35
"""A span raises the expected F1 only if its probability is above about half of that F1."""
_MAX_TITLE_TOKENS = 3
_MAX_INITIAL_LENGTH = 2
_COMMA, _DOT, _OPENING_BRACKET, _CLOSING_BRACKET, _LINE_FEED = map(ord, ",.()\n")
_HYPHENS = tuple(map(ord, "-–"))
_OPENING_MARKS = tuple(map(ord, "([{“\"'"))
_CLOSING_MARKS = tuple(map(ord, ")]}”\"'"))


@inline_kernel
def _get_first_code_point(token: int, word_ids: Int32Array, words: WordArrays) -> int:
    """Return the first code point of a token's key."""
    return words.code_points[words.offsets[word_ids[token]]]  # type: ignore[no-any-return]


@inline_kernel
def _is_stray_mark(token: int, start_token: int, end_token: int, word_ids: Int32Array, words: WordArrays) -> bool:
    """Return whether `token` is punctuation that pairs with no bracket or quotation mark in the token range."""
    if words.flags[word_ids[token]] & _ALPHANUMERIC:
        return False
    mark = _get_first_code_point(token, word_ids, words)
    partner = 0
    for index in range(len(_OPENING_MARKS)):
        if token < start_token and mark == _OPENING_MARKS[index]:
            partner = _CLOSING_MARKS[index]
        elif token >= start_token and mark == _CLOSING_MARKS[index]:
            partner = _OPENING_MARKS[index]
    if partner:
        for other_token in range(start_token, end_token):
            if _get_first_code_point(other_token, word_ids, words) == partner:
                return False
    return True


@inline_kernel
def _is_word_final_mark(token: int, start_token: int, final_mark: int, tokens: TokenArrays, words: WordArrays) -> bool:
    """Return whether `token` spells the last sound of the word before it, and does not close a quotation."""
    if _get_first_code_point(token, tokens.word_ids, words) != final_mark:
        return False
    if tokens.ends[token - 1] != tokens.starts[token]:
        return False
    return start_token == 0 or _get_first_code_point(start_token - 1, tokens.word_ids, words) != final_mark


@inline_kernel
def _trim_span(
    start_token: int, end_token: int, final_mark: int, tokens: TokenArrays, words: WordArrays, tables: NameTables
) -> tuple[int, int]:
    """Return the trimmed token range, which may be empty."""
    word_ids = tokens.word_ids
    while start_token < end_token:
        last_token = end_token - 1
        follows_hyphen = last_token > start_token and _get_first_code_point(last_token - 1, word_ids, words) in _HYPHENS
        if follows_hyphen and is_detached_suffix(words.hashes[word_ids[last_token]], tables):
            end_token -= 2
        elif _is_stray_mark(start_token, start_token + 1, last_token, word_ids, words):
            start_token += 1
        elif _is_stray_mark(last_token, start_token, last_token, word_ids, words) and not _is_word_final_mark(
            last_token, start_token, final_mark, tokens, words
        ):
            end_token -= 1
        else:
            break
    return start_token, end_token


@inline_kernel
def _is_abbreviation(token: int, word_ids: Int32Array, words: WordArrays) -> bool:
    return bool(words.code_points[words.offsets[word_ids[token] + 1] - 2] == _DOT)


@inline_kernel
def _is_title_phrase(
    start_token: int, end_token: int, word_ids: Int32Array, words: WordArrays, tables: NameTables
) -> bool:
    if end_token - start_token > _MAX_TITLE_TOKENS:
        return False
    phrase_hash = words.hashes[word_ids[start_token]] if start_token < end_token else HASH_SEED
    for token in range(start_token + 1, end_token):
        word_id = word_ids[token]
        phrase_hash = hash_code_points(
            phrase_hash, words.code_points, words.offsets[word_id], words.offsets[word_id + 1] - 1
        )
    return is_title(phrase_hash, tables)


@inline_kernel
def _is_bracketed_title(start_token: int, word_ids: Int32Array, words: WordArrays, tables: NameTables) -> bool:
    """Return whether the three tokens from `start_token` on are like (অব.)."""
    return (
        _get_first_code_point(start_token, word_ids, words) == _OPENING_BRACKET
        and _get_first_code_point(start_token + 2, word_ids, words) == _CLOSING_BRACKET
        and is_title(words.hashes[word_ids[start_token + 1]], tables)
    )


@inline_kernel
def _trim_titles(
    start_token: int, end_token: int, tokens: TokenArrays, words: WordArrays, tables: NameTables
) -> tuple[int, int]:
    """Return the token range of a person's name without titles. A lone initial is no name."""
    word_ids = tokens.word_ids
    while start_token < end_token:
        is_abbreviation = _is_abbreviation(start_token, word_ids, words)
        # জে. is an initial, except after মেজর in the same line.
        follows_space = start_token > 0 and tokens.code_points[tokens.ends[start_token - 1]] != _LINE_FEED
        ends_title = (
            is_abbreviation
            and follows_space
            and _is_title_phrase(start_token - 1, start_token + 1, word_ids, words, tables)
        )
        is_lone_initial = is_abbreviation and end_token == start_token + 1
        if ends_title or is_lone_initial or is_title(words.hashes[word_ids[start_token]], tables):
            start_token += 1
        elif end_token - start_token >= 3 and _is_bracketed_title(start_token, word_ids, words, tables):
            start_token += 3
        elif end_token - start_token >= 3 and _is_bracketed_title(end_token - 3, word_ids, words, tables):
            end_token -= 3
        elif end_token - start_token > 1 and is_title(words.hashes[word_ids[end_token - 1]], tables):
            end_token -= 1
        else:
            break
    return start_token, end_token


@inline_kernel
def _find_list_comma(start_token: int, end_token: int, word_ids: Int32Array, words: WordArrays) -> int:
    """Return the first comma that separates two persons, or `end_token`. After an initial it is a mistyped dot."""
    for token in range(start_token + 1, end_token - 1):
        if _get_first_code_point(token, word_ids, words) == _COMMA:
            previous_word = word_ids[token - 1]
            is_short = words.offsets[previous_word + 1] - words.offsets[previous_word] - 1 <= _MAX_INITIAL_LENGTH
            if not is_short or (token > start_token + 1 and words.flags[word_ids[token - 2]] & LETTER):
                return token
    return end_token


@inline_kernel
def trim_spans(
    spans: TokenSpans,
    final_mark: int,
    tokens: TokenArrays,
    words: WordArrays,
    tables: NameTables,
    trimmed_spans: StructuredArray,
) -> int:
    """Write `TRIMMED_SPAN_DTYPE` rows to `trimmed_spans`, and return their count.

    There is one row for each span that is kept, and one more for each comma between persons while capacity remains.
    """
    n_spans = len(spans.start_tokens)
    n_trimmed = 0
    dropped_end = 0
    for index in range(n_spans):
        next_start = int(np.int64(spans.start_tokens[index]))
        span_end = int(np.int64(spans.end_tokens[index]))
        is_predicted = final_mark != NO_TRIMMING and spans.scores[index] < _LISTED_SCORE
        if is_predicted and (spans.scores[index] < _MIN_SCORE or span_end <= dropped_end):
            dropped_end = max(dropped_end, span_end)  # The spans nested in it go too.
            continue
        is_person = is_predicted and tables.class_masks[spans.label_ids[index]] == PERSON_MASK
        while next_start < span_end:
            start_token = next_start
            can_split = is_person and n_trimmed + n_spans - index < len(trimmed_spans)
            end_token = _find_list_comma(start_token, span_end, tokens.word_ids, words) if can_split else span_end
            next_start = end_token + 1
            if final_mark != NO_TRIMMING:
                start_token, end_token = _trim_span(start_token, end_token, final_mark, tokens, words, tables)
            if is_predicted and _is_title_phrase(start_token, end_token, tokens.word_ids, words, tables):
                end_token = start_token
            if is_person:
                start_token, end_token = _trim_titles(start_token, end_token, tokens, words, tables)
            trimmed_span = trimmed_spans[n_trimmed]
            trimmed_span["start_token"] = start_token
            trimmed_span["end_token"] = end_token
            trimmed_span["label_id"] = spans.label_ids[index]
            trimmed_span["score"] = spans.scores[index]
            n_trimmed += 1
    return n_trimmed
