"""The sentence boundary rules."""

from namkosh.core.array_types import BoolArray, Int32Array
from namkosh.kernels.jit import unsigned_inline_kernel
from namkosh.text.characters import (
    BENGALI,
    CLOSING_PUNCTUATION,
    DEVANAGARI,
    DIGIT,
    NEWLINE,
    SENTENCE_TERMINATOR,
    CharacterTables,
)
from namkosh.text.normalization import DOT
from namkosh.text.tokenizer import fold_mark
from namkosh.text.tokens import TokenArrays

_DANDA, _TAB = map(ord, "।\t")


@unsigned_inline_kernel
def split_sentences(tokens: TokenArrays, n_tokens: int, is_sentence: BoolArray, characters: CharacterTables) -> int:
    """Fill `tokens.sentence_offsets` and `tokens.sentence_text_ids`, and return the sentence count.

    A line break, tab, danda, question mark or exclamation mark ends a sentence. So does a dot that is a separate
    token, except between numbers, or after a Bengali or Devanagari word in a text that uses the danda. A text whose
    `is_sentence` is true is not split.
    """
    code_points = tokens.code_points
    flags = characters.flags
    n_sentences = 0
    end_token = 0
    for text_id in range(len(is_sentence)):
        first_token = end_token
        uses_danda = False
        while end_token < n_tokens and tokens.starts[end_token] < tokens.text_offsets[text_id + 1]:
            uses_danda |= fold_mark(characters, code_points[tokens.starts[end_token]]) == _DANDA
            end_token += 1
        is_terminated = False
        for token in range(first_token, end_token):
            if token == first_token or (
                not is_sentence[text_id] and _is_sentence_start(tokens, token, is_terminated, flags)
            ):
                tokens.sentence_offsets[n_sentences] = token
                tokens.sentence_text_ids[n_sentences] = text_id
                n_sentences += 1
                is_terminated = False
            code_point = code_points[tokens.starts[token]]
            if code_point == DOT and first_token < token < end_token - 1:
                is_terminated |= _is_full_stop(tokens, token, uses_danda, flags)
            is_terminated |= flags[code_point] & SENTENCE_TERMINATOR != 0
    tokens.sentence_offsets[n_sentences] = end_token
    return n_sentences


@unsigned_inline_kernel
def _is_sentence_start(tokens: TokenArrays, token: int, is_terminated: bool, flags: Int32Array) -> bool:
    """Return whether `token` follows a line break or tab, or follows a terminator and does not trail it."""
    start = tokens.starts[token]
    previous_end = tokens.ends[token - 1]
    for index in range(previous_end, start):
        if flags[tokens.code_points[index]] & NEWLINE or tokens.code_points[index] == _TAB:
            return True
    if not is_terminated:
        return False
    token_flags = flags[tokens.code_points[start]]
    return not (token_flags & SENTENCE_TERMINATOR or (token_flags & CLOSING_PUNCTUATION and start == previous_end))


@unsigned_inline_kernel
def _is_full_stop(tokens: TokenArrays, token: int, uses_danda: bool, flags: Int32Array) -> bool:
    """Return whether the dot at `token`, which has a token on each side, ends a sentence."""
    previous_flags = flags[tokens.code_points[tokens.ends[token - 1] - 1]]
    is_decimal_point = previous_flags & flags[tokens.code_points[tokens.starts[token + 1]]] & DIGIT
    return not is_decimal_point and not (uses_danda and previous_flags & (BENGALI | DEVANAGARI))
