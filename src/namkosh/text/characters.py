"""Character properties, and each code point's replacement in a look-up key.

The tables come from `characters.json`, which `recipes/characters.py` writes. They are data, not calls to
`unicodedata`, so that look-up keys, which models store, are the same under every Python version.
"""

import codecs
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from namkosh.core.array_types import HashArray, Int32Array

LETTER = 1 << 0  # Includes vowel signs and other combining marks.
DIGIT = 1 << 1
PUNCTUATION = 1 << 2
EMOJI = 1 << 3
UPPER = 1 << 4
LOWER = 1 << 5
LATIN = 1 << 6
BENGALI = 1 << 7
DEVANAGARI = 1 << 8
SINHALA = 1 << 9
SENTENCE_TERMINATOR = 1 << 10  # Ends a sentence in any context.
SPACE = 1 << 11
NEWLINE = 1 << 12
INVISIBLE = 1 << 13
CLOSING_PUNCTUATION = 1 << 14  # A quotation mark or bracket that can close a pair.
VIRAMA = 1 << 15
LONG_VOWEL = 1 << 16  # A true visarga never follows one.
COMPOSITION_FIRST = 1 << 17  # Followed by a COMPOSITION_SECOND, it may compose into one code point.
COMPOSITION_SECOND = 1 << 18
DEPENDENT_SIGN = 1 << 19  # A vowel sign, virama, nukta or nasal sign, which is never correctly doubled.
PRE_BASE_VOWEL_SIGN = 1 << 20  # Drawn before its consonant.

PRE_BASE_VOWEL_SIGNS = "\u093f\u09bf\u09c7\u09c8\u0dd9\u0ddb"
_DEPENDENT_SIGN_RANGES = (
    (0x0901, 0x0902), (0x093C, 0x093C), (0x093E, 0x094D),
    (0x0981, 0x0982), (0x09BC, 0x09BC), (0x09BE, 0x09CD),
    (0x0D82, 0x0D82), (0x0DCA, 0x0DDF),
)  # fmt: skip

SCRIPT_FLAGS = {"Latin": LATIN, "Bengali": BENGALI, "Devanagari": DEVANAGARI, "Sinhala": SINHALA}
FOLD_TABLE_SIZE = 0x10000
CODE_POINT_BITS = 21


class CharacterTables(NamedTuple):
    flags: Int32Array
    """The flags above, indexed by code point."""
    folds: Int32Array
    """(FOLD_TABLE_SIZE,) Each code point's replacement. The upper 16 bits hold a second code point, if any."""
    compositions: HashArray
    """Sorted triples of `CODE_POINT_BITS` each: the first part, the second part and their composition."""


def _read_character_tables(path: Path) -> CharacterTables:
    data = json.loads(path.read_bytes())
    folds = np.arange(FOLD_TABLE_SIZE, dtype=np.int32)
    folds[data["folded"]] = data["folds"]
    flags = np.repeat(np.array(data["classes"], np.int32), data["run_lengths"])
    for first, last in _DEPENDENT_SIGN_RANGES:
        flags[first : last + 1] |= DEPENDENT_SIGN
    flags[list(map(ord, PRE_BASE_VOWEL_SIGNS))] |= PRE_BASE_VOWEL_SIGN
    return CharacterTables(flags, folds, np.array(data["pairs"], np.uint64))


CHARACTER_TABLES = _read_character_tables(Path(__file__).with_suffix(".json"))


def encode_code_points(text: str) -> Int32Array:
    """Return the code points of `text` as a read-only array. Lone surrogates are kept."""
    return np.frombuffer(codecs.utf_32_le_encode(text, "surrogatepass")[0], np.int32)  # Skips the codec look-up.
