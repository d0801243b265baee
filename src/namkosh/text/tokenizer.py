"""The token boundary rules. They read the original code points, so offsets refer to the caller's string."""

from typing import NamedTuple

from namkosh.core.array_types import HashArray, Int32Array
from namkosh.kernels.hashing import HASH_SEED, find_row, hash_code_points, mix_hash
from namkosh.kernels.jit import inline_kernel, unsigned_inline_kernel
from namkosh.text.characters import (
    COMPOSITION_FIRST,
    COMPOSITION_SECOND,
    DIGIT,
    EMOJI,
    FOLD_TABLE_SIZE,
    INVISIBLE,
    LATIN,
    LETTER,
    LONG_VOWEL,
    LOWER,
    SENTENCE_TERMINATOR,
    SPACE,
    UPPER,
    VIRAMA,
    CharacterTables,
)
from namkosh.text.normalization import COLON, DOT, MAX_KEY_EXPANSION, RING, write_key
from namkosh.text.tokens import TokenArrays

PADDING = "\n\n\n"
"""Must follow the last text, since the rules look three code points ahead."""

_APOSTROPHE, _AT_SIGN, _SPACE_CHARACTER, _COMMA, _HYPHEN, _SLASH, _BENGALI_A = map(ord, "'@ ,-/অ")
_HASH_SIGN, _UNDERSCORE, _NON_JOINER, _JOINER = map(ord, "#_\u200c\u200d")
_ALPHANUMERIC = LETTER | DIGIT
_MAX_STEM_LENGTH = 16
_MAX_INITIAL_LENGTH = 3
KEY_BUFFER_SIZE = MAX_KEY_EXPANSION * _MAX_STEM_LENGTH

_UNLISTED, _ABBREVIATION, _VISARGA_STEM = range(3)
_END_TOKEN, _CONTINUE_WORD, _CONTINUE_ADDRESS = range(3)


class TokenizerContext(NamedTuple):
    """What the rules read."""

    code_points: Int32Array
    characters: CharacterTables
    stem_index: HashArray
    """A hash index of the language's abbreviations and visarga stems."""
    key_buffer: Int32Array
    """(KEY_BUFFER_SIZE,) Scratch space for one stem's key."""


class _Boundary(NamedTuple):
    """A punctuation mark after a run of letters and digits, which may or may not end the token."""

    token_start: int
    run_end: int
    """Where the token ends if it does not include the mark."""
    mark_index: int
    mark: int
    """The mark's folded code point."""
    previous_flags: int
    next_flags: int


@unsigned_inline_kernel
def find_tokens(context: TokenizerContext, tokens: TokenArrays) -> int:
    """Fill `tokens.starts` and `tokens.ends`, and return the token count."""
    code_points = context.code_points
    flags = context.characters.flags
    n_tokens = 0
    index = 0
    hashtag_word_start = -1
    while index < len(code_points):
        character_flags = flags[code_points[index]]
        if character_flags & (SPACE | INVISIBLE):
            index += 1
            continue
        start = index
        if character_flags & _ALPHANUMERIC:
            index = _find_word_end(context, index)
        elif character_flags & EMOJI:
            index = skip_characters(code_points, index, flags, EMOJI | INVISIBLE)
        else:
            mark = code_points[index]
            index += 1
            if mark in (DOT, _HYPHEN) or character_flags & SENTENCE_TERMINATOR:
                while code_points[index] == mark:
                    index += 1
            if mark == _HASH_SIGN:
                hashtag_word_start = index
        tokens.starts[n_tokens] = start
        tokens.ends[n_tokens] = index
        n_tokens += 1
        is_in_hashtag = start == hashtag_word_start and character_flags & _ALPHANUMERIC
        if is_in_hashtag and code_points[index] == _UNDERSCORE and flags[code_points[index + 1]] & _ALPHANUMERIC:
            index += 1  # The underscore stands for a space.
            hashtag_word_start = index
    return n_tokens


@unsigned_inline_kernel
def skip_characters(code_points: Int32Array, index: int, flags: Int32Array, mask: int) -> int:
    """Return the first index from `index` whose character has none of the flags in `mask`."""
    while flags[code_points[index]] & mask:
        index += 1
    return index


@unsigned_inline_kernel
def fold_mark(characters: CharacterTables, code_point: int) -> int:
    """Return the normalized form of a punctuation mark."""
    return characters.folds[min(code_point, FOLD_TABLE_SIZE - 1)]  # type: ignore[no-any-return]


@unsigned_inline_kernel
def _find_word_end(context: TokenizerContext, start: int) -> int:
    """Return the end of the word, number, abbreviation or address that starts at `start`."""
    code_points = context.code_points
    flags = context.characters.flags
    index = start
    is_address = False
    while True:
        run_end = skip_characters(code_points, index, flags, _ALPHANUMERIC)
        index = skip_characters(code_points, run_end, flags, INVISIBLE)
        previous_flags = flags[code_points[run_end - 1]]
        if index > run_end:
            if flags[code_points[index]] & _ALPHANUMERIC:
                continue
            if previous_flags & VIRAMA and _is_final_joiner(code_points, run_end, flags):
                run_end += 1
        mark = fold_mark(context.characters, code_points[index])
        if mark == _SPACE_CHARACTER and code_points[index + 1] == DOT and flags[code_points[index + 2]] & SPACE:
            index += 1  # CoNLL files separate an abbreviation from its dot.
            mark = DOT
        elif mark <= _SPACE_CHARACTER:
            return run_end
        boundary = _Boundary(start, run_end, index, mark, previous_flags, flags[code_points[index + 1]])
        index, action = _resolve_boundary(context, boundary, is_address)
        if action == _END_TOKEN:
            return index
        is_address |= action == _CONTINUE_ADDRESS


@inline_kernel
def _is_final_joiner(code_points: Int32Array, index: int, flags: Int32Array) -> bool:
    """Return whether the character at `index`, which follows a virama, is a joiner that is part of the last letter."""
    is_vowel_part = flags[code_points[index - 1]] & COMPOSITION_SECOND and (  # Sinhala ේ in NFD ends with a virama.
        index > 1 and flags[code_points[index - 2]] & COMPOSITION_FIRST
    )
    return code_points[index] in (_NON_JOINER, _JOINER) and not is_vowel_part


@inline_kernel
def _resolve_boundary(context: TokenizerContext, boundary: _Boundary, is_address: bool) -> tuple[int, int]:
    """Return the token's end and `_END_TOKEN`, or the index at which it continues and a `_CONTINUE_` action."""
    code_points = context.code_points
    mark = boundary.mark
    next_index = boundary.mark_index + 1
    next_flags = boundary.next_flags
    if boundary.previous_flags & next_flags & DIGIT and (_COMMA <= mark <= _SLASH or mark == COLON):  # , - . / :
        return next_index, _CONTINUE_WORD
    is_ascii = code_points[boundary.run_end - 1] < 0x80 and code_points[next_index] < 0x80
    is_url_scheme = is_ascii and mark == COLON and code_points[next_index] == code_points[next_index + 1] == _SLASH
    if is_url_scheme or (is_address and mark == _SLASH):
        return _find_url_end(code_points, boundary.mark_index, context.characters.flags), _END_TOKEN
    is_domain_dot = mark == DOT and next_flags & context.characters.flags[code_points[next_index + 1]] & LOWER
    if is_ascii and (is_domain_dot or (mark == _AT_SIGN and next_flags & _ALPHANUMERIC)):
        return next_index, _CONTINUE_ADDRESS
    if not boundary.previous_flags & LETTER:
        return boundary.run_end, _END_TOKEN
    if mark == _APOSTROPHE and next_flags & LETTER:
        return next_index, _CONTINUE_WORD
    if mark == _APOSTROPHE and code_points[boundary.run_end - 1] == _BENGALI_A:  # Assamese writes অ’ as one vowel.
        return next_index, _END_TOKEN
    if mark not in (DOT, COLON, RING):
        return boundary.run_end, _END_TOKEN
    stem_kind = _classify_stem(context, boundary.token_start, boundary.run_end)
    if mark == DOT:
        return _resolve_dot(context, boundary, stem_kind), _END_TOKEN
    return _resolve_visarga(code_points, boundary, stem_kind)


@inline_kernel
def _resolve_dot(context: TokenizerContext, boundary: _Boundary, stem_kind: int) -> int:
    """Return the token's end, which includes the dot after an abbreviation or an initial."""
    code_points = context.code_points
    flags = context.characters.flags
    start = boundary.token_start
    next_index = boundary.mark_index + 1
    if code_points[next_index] == DOT:
        return boundary.run_end
    if stem_kind == _ABBREVIATION:
        return next_index
    precedes_initial = boundary.next_flags & LETTER and _is_initial(code_points, next_index, flags)
    follows_initial = start > 1 and code_points[start - 1] == DOT and flags[code_points[start - 2]] & LETTER
    is_capital_letter = boundary.previous_flags & UPPER and boundary.run_end - start == 1
    if (precedes_initial or follows_initial or is_capital_letter) and _is_initial(code_points, start, flags):
        return next_index
    return boundary.run_end


@inline_kernel
def _resolve_visarga(code_points: Int32Array, boundary: _Boundary, stem_kind: int) -> tuple[int, int]:
    """Decide whether a visarga, colon or degree sign is a letter, an abbreviation's dot or a separate token."""
    next_index = boundary.mark_index + 1
    if stem_kind == _ABBREVIATION or not boundary.next_flags & LETTER:
        if stem_kind == _UNLISTED or boundary.previous_flags & LATIN:
            return boundary.run_end, _END_TOKEN
        return next_index, _END_TOKEN
    is_true_visarga = code_points[boundary.mark_index] > 0xFF and not boundary.previous_flags & LONG_VOWEL
    if stem_kind == _VISARGA_STEM or is_true_visarga:
        return next_index, _CONTINUE_WORD
    return boundary.run_end, _END_TOKEN


@inline_kernel
def _classify_stem(context: TokenizerContext, start: int, end: int) -> int:
    """Return whether the language lists `code_points[start:end]` before a dot (ডা.), a visarga (দুঃ) or neither."""
    if end - start > _MAX_STEM_LENGTH:
        return _UNLISTED
    key_length = write_key(context.code_points, start, end, context.key_buffer, 0, context.characters)
    stem_hash = hash_code_points(HASH_SEED, context.key_buffer, 0, key_length)
    if find_row(context.stem_index, mix_hash(stem_hash, DOT)) >= 0:
        return _ABBREVIATION
    return _VISARGA_STEM if find_row(context.stem_index, stem_hash) >= 0 else _UNLISTED


@inline_kernel
def _is_initial(code_points: Int32Array, start: int, flags: Int32Array) -> bool:
    """Return whether the word at `start` is as short as the name of a letter."""
    end = start
    while flags[code_points[end]] & LETTER and end - start <= _MAX_INITIAL_LENGTH:
        end += 1
    if flags[code_points[start]] & LATIN:
        return end - start == 1
    return 0 < end - start <= _MAX_INITIAL_LENGTH and not flags[code_points[end]] & (DIGIT | INVISIBLE)


@inline_kernel
def _find_url_end(code_points: Int32Array, index: int, flags: Int32Array) -> int:
    """Return the end of a URL: the next space, emoji or danda from `index`, less any trailing punctuation."""
    end = index
    while True:
        code_point = code_points[index]
        if flags[code_point] & (SPACE | EMOJI) or (flags[code_point] & SENTENCE_TERMINATOR and code_point > 0x7F):
            return end
        index += 1
        if flags[code_point] & _ALPHANUMERIC or code_point == _SLASH:
            end = index
