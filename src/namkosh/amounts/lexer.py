"""Splitting of a token into lexemes: পাঁচশো into two number words, ৮টার into a numeral and an inflected counter."""

from typing import NamedTuple

import numpy as np

from namkosh.amounts.lexemes import BARE, DIGITS, GLUED, INNER, NO_PART, encode_cues, encode_roles
from namkosh.amounts.numerals import is_digit, parse_numeral
from namkosh.core.array_types import HashArray, Int32Array, StructuredArray
from namkosh.kernels.hashing import HASH_SEED, find_row, hash_code_points, mix_hash
from namkosh.kernels.jit import unsigned_inline_kernel
from namkosh.morphology.lookup import KEY_TERMINATOR, SUFFIX_MARKER, TOKEN_SEPARATOR, find_suffix_row

MAX_LEXEMES_PER_TOKEN = 12
"""A token with more is an ordinary word."""

NUMBER_ENDING_MARKER = "§"
"""Starts the key of the final letters that many number words share, such as ল্লিশ."""

_TAKES_DETACHED_SUFFIX = DIGITS | encode_roles("percent")
_BOUND = encode_roles("bound")
_NOT_AFTER_NUMBER = encode_cues("not_after_number")
_MIN_NUMBER_ENDING_LENGTH = 2
_MAX_NUMBER_ENDING_LENGTH = 6
_NUMBER_ENDING_MARKER_CODE = ord(NUMBER_ENDING_MARKER)
_TOKEN_SEPARATOR_CODE = ord(TOKEN_SEPARATOR)
_SUFFIX_MARKER_CODE = ord(SUFFIX_MARKER)
_TILDE_OPERATOR = ord("∼")
"""How tables spell a tilde, since the ASCII one marks suffixes."""


class LexerInput(NamedTuple):
    """The arrays of a batch and of an `AmountLexicon` that the lexer reads."""

    starts: Int32Array
    ends: Int32Array
    word_ids: Int32Array
    keys: Int32Array
    key_offsets: Int32Array
    hash_index: HashArray
    entries: StructuredArray


@unsigned_inline_kernel
def _can_end_entry(row: int, start: int, end: int, source: LexerInput) -> bool:
    """Return whether entry `row`, at `keys[start:end]`, is followed by nothing, a suffix, digits or a number word."""
    keys = source.keys
    entry = source.entries[row]
    if keys[end] == KEY_TERMINATOR or find_suffix_row(keys, end, source.hash_index, len(source.entries)):
        return not entry["roles"] & _BOUND
    if is_digit(keys[start]):
        return False
    if is_digit(keys[end]):
        return True
    return (
        entry["number_part"] != NO_PART and find_row(source.hash_index, mix_hash(HASH_SEED, np.int64(keys[end]))) >= 0
    )


@unsigned_inline_kernel
def _find_longest_entry(
    start: int, token: int, token_limit: int, excluded_cues: int, source: LexerInput
) -> tuple[int, int, int, bool]:
    """Find the longest entry that starts at `keys[start]`, in `token`. A phrase may extend up to `token_limit`.

    Entries with one of `excluded_cues` are skipped.

    Returns:
        The entry's row or 0, its end offset in `keys`, its last token, and whether the search depended on later tokens.
    """
    best_row = 0
    best_end = offset = start
    best_token = token
    has_looked_ahead = False
    state = HASH_SEED
    while True:
        code_point = source.keys[offset]
        offset += 1
        is_token_end = code_point == KEY_TERMINATOR
        if is_token_end:
            code_point = _TOKEN_SEPARATOR_CODE
        elif code_point == _SUFFIX_MARKER_CODE:
            code_point = _TILDE_OPERATOR
        state = mix_hash(state, code_point)
        row = find_row(source.hash_index, state)
        if row < 0:
            break
        if is_token_end:
            has_looked_ahead = True
            token += 1
            if token == token_limit:
                break
            offset = source.key_offsets[source.word_ids[token]]
        elif (
            row < len(source.entries)
            and not source.entries[row]["cues"] & excluded_cues
            and _can_end_entry(row, start, offset, source)
        ):
            best_row = row
            best_end = offset
            best_token = token
    return best_row, best_end, best_token, has_looked_ahead


@unsigned_inline_kernel
def _attach_suffix(
    offset: int, token: int, is_glued: bool, source: LexerInput, lexemes: StructuredArray, index: int
) -> bool:
    """Attach the rest of the key from `offset` to `lexemes[index]` if it is a suffix, and return whether it is."""
    lexeme = lexemes[index]
    if not lexeme["roles"] & BARE or not (is_glued or lexeme["roles"] & _TAKES_DETACHED_SUFFIX):
        return False
    row = find_suffix_row(source.keys, offset, source.hash_index, len(source.entries))
    if not row:
        return False
    lexeme["roles"] = lexeme["roles"] & ~BARE | source.entries[row]["roles"]
    lexeme["cues"] |= source.entries[row]["cues"]
    if is_glued:  # After a space, as in 25 ක්, a suffix gives its roles but stays outside the span.
        lexeme["suffix_id"] = row
        lexeme["end_token"] = token + 1
    return True


@unsigned_inline_kernel
def is_number_like(token: int, source: LexerInput) -> bool:
    """Return whether `token` ends like a number word, as a spelling that the table lacks would."""
    word_id = source.word_ids[token]
    end = source.key_offsets[word_id + 1] - 1
    max_length = min(_MAX_NUMBER_ENDING_LENGTH, end - source.key_offsets[word_id] - 1)
    marker_hash = mix_hash(HASH_SEED, np.int64(_NUMBER_ENDING_MARKER_CODE))
    for length in range(_MIN_NUMBER_ENDING_LENGTH, max_length + 1):
        row = find_row(source.hash_index, hash_code_points(marker_hash, source.keys, end - length, end))
        if 0 < row < len(source.entries):
            return True
    return False


@unsigned_inline_kernel
def lex_token(
    token: int, token_limit: int, source: LexerInput, lexemes: StructuredArray, n_lexemes: int
) -> tuple[int, int, bool]:
    """Append the lexemes of `token` to `lexemes[:n_lexemes]`. A phrase may consume tokens up to `token_limit`.

    Returns:
        The new lexeme count; the next token, which is `token` itself if that is an ordinary word; and whether the
        result depended on later tokens.
    """
    offset = int(np.int64(source.key_offsets[source.word_ids[token]]))
    last_token = token
    has_looked_ahead = False
    spacing_roles = GLUED if token and source.ends[token - 1] == source.starts[token] else 0
    for index in range(n_lexemes, n_lexemes + MAX_LEXEMES_PER_TOKEN):
        if index and _attach_suffix(offset, last_token, spacing_roles != 0, source, lexemes, index - 1):
            return index, last_token + 1, has_looked_ahead
        follows_number = index > 0 and lexemes[index - 1]["number_part"] != NO_PART
        excluded_cues = _NOT_AFTER_NUMBER if follows_number else 0
        row, end, entry_last_token, is_lookahead = _find_longest_entry(
            offset, last_token, token_limit, excluded_cues, source
        )
        has_looked_ahead |= is_lookahead
        if row:
            lexemes[index] = source.entries[row]
        elif is_digit(source.keys[offset]):
            end = parse_numeral(source.keys, offset, lexemes[index])
        else:
            break
        lexeme = lexemes[index]
        lexeme["roles"] |= spacing_roles
        lexeme["start_token"] = last_token
        lexeme["end_token"] = entry_last_token + 1
        offset = end
        last_token = entry_last_token
        spacing_roles = GLUED | INNER
        if source.keys[offset] == KEY_TERMINATOR:
            return index + 1, last_token + 1, has_looked_ahead
    return n_lexemes, token, has_looked_ahead
