"""Finding the listed English words of which an Indic word is a transliteration.

A depth-first search reads the word from left to right, trying the romanizations that `languages/scripts/latin.toml`
gives its graphemes. A hypothesis is pruned as soon as no listed word starts with it, so the cost hardly depends on
the size of the list.
"""

import re
from collections.abc import Iterator
from functools import cache
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from namkosh.core.array_types import BoolArray, HashArray, Int32Array, UInt8Array
from namkosh.kernels.hashing import HASH_SEED, build_hash_index, find_row, hash_code_points, mix_hash
from namkosh.kernels.jit import inline_kernel, kernel
from namkosh.languages import read_shared_table
from namkosh.text.characters import BENGALI, DEVANAGARI, SINHALA
from namkosh.text.normalization import WordArrays, key, normalize_words

_START_MARKER, _END_MARKER, _INHERENT_VOWEL = map(ord, "^$_")

_CONSONANT = 1 << 0
_KEEPS_FINAL_VOWEL = 1 << 1
_VOWEL_SIGN = 1 << 2
_VIRAMA = 1 << 3
_FLAG_TABLE_SIZE = 0x0E00

_MAX_WORD_LENGTH = 32
_MAX_GRAPHEME_LENGTH = 6
_MAX_ROMANIZATION_LENGTH = 5
_MAX_EXPANSIONS = 2000
_STACK_SIZE = 256
_LETTERS_PER_APPROXIMATION = 3
"""After its first three letters, an English word may have one approximate romanization for every three more."""

_IS_APPROXIMATE, _LENGTH, _FIRST_LETTER = range(3)  # The columns of `_RomanizationTable.romanizations`.
_HYPOTHESIS_DTYPE = np.dtype(
    [("prefix_hash", np.uint64), ("position", np.int32), ("n_letters", np.int32), ("n_approximations", np.int32)],
    align=True,
)

_LETTER_NAMES = "e bi si di i ef ji eich ai je ke el em en o pi kiu ar es ti iu vi dabliu eks wai jed"
_SPELL_OUT_TABLE = str.maketrans(dict(zip(ascii_uppercase, _LETTER_NAMES.split(), strict=True)) | {".": " "})
_ACRONYM = re.compile(r"(?<![A-Za-z])[A-Z]{1,6}(?![A-Za-z])\.?")
_WORD_SEPARATOR = re.compile(r"[ '’.-]")


class WordForms(NamedTuple):
    """The forms under which each word can match an entry. Both arrays have shape `(n_words, max_forms)`."""

    hashes: HashArray
    """0 after a word's last form."""
    is_inflected: BoolArray
    """Whether a suffix was removed to get the form."""


class _RomanizationTable(NamedTuple):
    flags: UInt8Array
    """The flags above, indexed by code point."""
    grapheme_index: HashArray
    offsets: Int32Array
    """(n_graphemes + 1,) Each grapheme's first row of `romanizations`."""
    romanizations: Int32Array
    """A grapheme's most likely romanization is its last row."""


class _PrefixTrie(NamedTuple):
    hash_index: HashArray
    is_word: BoolArray


class _SearchBuffers(NamedTuple):
    symbols: Int32Array
    """The output of `_write_symbols`."""
    stack: np.ndarray
    """(_STACK_SIZE,) Hypotheses of `_HYPOTHESIS_DTYPE`."""


def generate_english_variants(name: str) -> Iterator[str]:
    """Yield other ways in which Indic scripts write an English `name`: as one word, and with acronyms spelt out."""
    joined_name = _WORD_SEPARATOR.sub("", name)
    if not joined_name.isascii():
        return
    if 0 < len(name) - len(joined_name) <= 2:
        yield joined_name
    spelt_name = _ACRONYM.sub(lambda match: match[0].translate(_SPELL_OUT_TABLE), name)
    if spelt_name != name:
        yield spelt_name


def compute_prefix_hashes(words: WordArrays, word_mask: BoolArray) -> HashArray:
    """Return the distinct hashes of all prefixes of the words in `word_mask`, from the empty one to the whole word."""
    prefix_hashes = np.empty(len(words.code_points), np.uint64)
    _hash_prefixes(words, prefix_hashes)
    return np.unique(prefix_hashes[word_mask.repeat(np.diff(words.offsets))])


class TransliterationIndex:
    """English words, given by the hashes of their keys and by `compute_prefix_hashes`."""

    def __init__(self, word_hashes: HashArray, prefix_hashes: HashArray) -> None:
        prefix_hashes = np.unique(prefix_hashes)
        self._trie = _PrefixTrie(build_hash_index(prefix_hashes), np.isin(prefix_hashes, word_hashes))

    def add_forms(self, words: WordArrays, stem_ends: Int32Array, forms: WordForms) -> None:
        """Append to each word's `forms`, while there is space, the English words that its stems transliterate."""
        buffers = _SearchBuffers(np.empty(2 * _MAX_WORD_LENGTH + 2, np.int32), np.empty(_STACK_SIZE, _HYPOTHESIS_DTYPE))
        _add_forms(words, stem_ends, _build_romanization_table(), self._trie, buffers, forms)


def _parse_romanizations(value: str, is_consonant: bool) -> list[tuple[bool, str]]:
    """Parse `exact | approximate` into pairs of `is_approximate` and letters. A single consonant may be doubled."""
    exact, _, approximate = value.partition("|")
    romanizations = [(False, letters.strip("-")) for letters in exact.split()]
    romanizations += [(True, letters.strip("-")) for letters in approximate.split()]
    if is_consonant:
        romanizations += [(is_approximate, text * 2) for is_approximate, text in romanizations if len(text) == 1]
    return romanizations


@cache
def _build_romanization_table() -> _RomanizationTable:
    table = read_shared_table("scripts/latin")
    flags = np.zeros(_FLAG_TABLE_SIZE, np.uint8)
    romanizations_by_grapheme: dict[str, list[tuple[bool, str]]] = {}
    for section, flag in (("consonants", _CONSONANT), ("signs", _VOWEL_SIGN), ("others", 0)):
        for graphemes, value in table[section].items():
            romanizations = _parse_romanizations(value, flag == _CONSONANT)
            geminate_romanizations = [(True, text) for is_approximate, text in romanizations if not is_approximate]
            for grapheme in map(key, graphemes.split()):
                romanizations_by_grapheme[grapheme] = romanizations
                if len(grapheme) == 1:
                    flags[ord(grapheme)] |= flag
                if flag == _CONSONANT:
                    for virama in table["viramas"]:
                        romanizations_by_grapheme[grapheme + virama + grapheme] = geminate_romanizations
    flags[[ord(virama) for virama in table["viramas"]]] |= _VIRAMA
    flags[[ord(nukta) for nukta in table["nuktas"]]] |= _CONSONANT | _VOWEL_SIGN
    flags[slice(*table["sounded_last"])] |= _KEEPS_FINAL_VOWEL
    rows = [
        [is_approximate, len(letters), *map(ord, letters.ljust(_MAX_ROMANIZATION_LENGTH))]
        for romanizations in romanizations_by_grapheme.values()
        for is_approximate, letters in sorted(romanizations, key=lambda romanization: romanization[0])[::-1]
    ]
    offsets = np.cumsum([0, *map(len, romanizations_by_grapheme.values())], dtype=np.int32)
    grapheme_index = build_hash_index(normalize_words(list(romanizations_by_grapheme)).hashes)
    return _RomanizationTable(flags, grapheme_index, offsets, np.array(rows, np.int32))


@kernel
def _hash_prefixes(words: WordArrays, prefix_hashes: HashArray) -> None:
    for word_id in range(len(words.hashes)):
        state = HASH_SEED
        for index in range(words.offsets[word_id], words.offsets[word_id + 1]):
            prefix_hashes[index] = state
            state = mix_hash(state, words.code_points[index])


@inline_kernel
def _get_flags(flags: UInt8Array, code_point: int) -> int:
    return flags[code_point] if code_point < _FLAG_TABLE_SIZE else 0


@inline_kernel
def _write_symbols(code_points: Int32Array, start: int, end: int, flags: UInt8Array, symbols: Int32Array) -> int:
    """Write a word between `^` and `$`, with `_` for each inherent vowel that may be sounded, and return the length."""
    symbols[0] = _START_MARKER
    length = 1
    for index in range(start, end):
        symbols[length] = code_points[index]
        length += 1
        letter_flags = _get_flags(flags, code_points[index])
        if index + 1 < end:
            has_vowel = not _get_flags(flags, code_points[index + 1]) & _VOWEL_SIGN
        else:
            has_vowel = letter_flags & _KEEPS_FINAL_VOWEL != 0 or _get_flags(flags, symbols[length - 2]) & _VIRAMA != 0
        if letter_flags & _CONSONANT and has_vowel:
            symbols[length] = _INHERENT_VOWEL
            length += 1
    symbols[length] = _END_MARKER
    return length + 1


@inline_kernel
def _append_form(forms: WordForms, word_id: int, form_hash: np.uint64, is_inflected: bool) -> None:
    """Append a form, unless the word already has it or has no free slot."""
    for form in range(forms.hashes.shape[1]):
        if forms.hashes[word_id, form] == form_hash:
            return
        if not forms.hashes[word_id, form]:
            forms.hashes[word_id, form] = form_hash
            forms.is_inflected[word_id, form] = is_inflected
            return


@inline_kernel
def _expand_hypothesis(
    table: _RomanizationTable, trie: _PrefixTrie, buffers: _SearchBuffers, n_symbols: int, top: int
) -> int:
    """Replace the hypothesis at `buffers.stack[top]` by its extensions, and return the new stack size."""
    stack = buffers.stack
    prefix_hash = stack[top]["prefix_hash"]
    position = stack[top]["position"]
    n_letters = stack[top]["n_letters"]
    n_approximations = stack[top]["n_approximations"]
    stack_size = top
    grapheme_hash = HASH_SEED
    for end in range(position + 1, min(position + _MAX_GRAPHEME_LENGTH, n_symbols) + 1):
        grapheme_hash = mix_hash(grapheme_hash, buffers.symbols[end - 1])
        grapheme = find_row(table.grapheme_index, grapheme_hash)
        if grapheme < 0:
            continue
        for row in range(table.offsets[grapheme], table.offsets[grapheme + 1]):
            romanization = table.romanizations[row]
            new_approximations = n_approximations + romanization[_IS_APPROXIMATE]
            new_hash = hash_code_points(prefix_hash, romanization, _FIRST_LETTER, _FIRST_LETTER + romanization[_LENGTH])
            is_viable = new_approximations <= n_symbols // 4 and stack_size < len(stack)
            if is_viable and find_row(trie.hash_index, new_hash) >= 0:
                stack[stack_size]["prefix_hash"] = new_hash
                stack[stack_size]["position"] = end
                stack[stack_size]["n_letters"] = n_letters + romanization[_LENGTH]
                stack[stack_size]["n_approximations"] = new_approximations
                stack_size += 1
    return stack_size


@kernel
def _add_forms(
    words: WordArrays,
    stem_ends: Int32Array,
    table: _RomanizationTable,
    trie: _PrefixTrie,
    buffers: _SearchBuffers,
    forms: WordForms,
) -> None:
    stack = buffers.stack
    for word_id in range(len(stem_ends)):
        if not words.flags[word_id] & (BENGALI | DEVANAGARI | SINHALA):
            continue
        start = words.offsets[word_id]
        for stem in range(stem_ends.shape[1]):
            if not 0 < stem_ends[word_id, stem] - start <= _MAX_WORD_LENGTH:
                continue
            n_symbols = _write_symbols(words.code_points, start, stem_ends[word_id, stem], table.flags, buffers.symbols)
            stack[0]["prefix_hash"] = HASH_SEED
            stack[0]["position"] = 0
            stack[0]["n_letters"] = 0
            stack[0]["n_approximations"] = 0
            stack_size = 1
            for _ in range(_MAX_EXPANSIONS):
                if not stack_size:
                    break
                hypothesis = stack[stack_size - 1]
                prefix_hash = hypothesis["prefix_hash"]
                if hypothesis["position"] == n_symbols and trie.is_word[find_row(trie.hash_index, prefix_hash)]:
                    max_approximations = max(hypothesis["n_letters"] // _LETTERS_PER_APPROXIMATION - 1, 0)
                    if hypothesis["n_approximations"] <= max_approximations:
                        _append_form(forms, word_id, prefix_hash, stem > 0)
                stack_size = _expand_hypothesis(table, trie, buffers, n_symbols, stack_size - 1)
