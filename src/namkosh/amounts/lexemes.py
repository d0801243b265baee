"""Lexemes, the terminal symbols of the grammar of amounts, and their roles.

A lexeme is a numeral, or a word or phrase from a language's table, with its case suffix. One token can hold several:
৫শতাধিক has two. A lexeme has the roles of every list that contains it, and the grammar chooses among them. There are
more roles than one integer has bits, so they are stored in two masks, `roles` and `cues`.
"""

from typing import Any

import numpy as np

from namkosh.kernels.jit import inline_kernel

LEXEME_DTYPE = np.dtype(
    [
        ("roles", np.int64),  # A mask of ROLE_BITS.
        ("cues", np.int64),  # A mask of CUE_BITS.
        ("value", np.float64),  # Of a number, or the lower end of a range. NaN if the text does not determine it.
        ("upper", np.float64),  # The upper end, if it has the cue `range`.
        ("scale", np.float64),  # What multiplies its last term: 1e10 in ৫ হাজার কোটি.
        ("outer_scale", np.float64),  # The last of several stacked scales, or 1: 1e7 in ৫ হাজার কোটি.
        ("decimal_shift", np.float64),  # Ten to the power of its digit count, for use after a spoken decimal point.
        ("number_part", np.int32),  # Its function within a number: one of the constants below.
        ("unit_id", np.int32),  # An index into `AmountLexicon.units`, or 0.
        ("major", np.int32),  # With the next two, the fields of a date or time from the largest on, or ABSENT.
        ("middle", np.int32),
        ("minor", np.int32),
        ("suffix_id", np.int32),  # The lexicon row of its case suffix, or 0.
        ("start_token", np.int32),
        ("end_token", np.int32),
    ],
    align=True,
)
ABSENT = -1
INVALID_FIELD = 99
"""A field value that is no month, day, hour, minute, or year with its century."""

NO_PART, CARDINAL, TENS, SCALE, OFFSET, FRACTION, POINT, DENOMINATOR, EXPONENT, ORDINAL_MARK, DASH = range(11)

_ROLE_NAMES = (
    # Of numbers, from their form and value.
    *("number", "digits", "scaled", "implied", "ordinal", "fraction", "grouped", "large"),
    *("day", "year", "recent_year", "short_year", "date", "hour", "minute", "clock", "dotted"),
    # Of a lexeme's suffix, and of the spacing before it.
    *("bare", "locative", "genitive", "indefinite", "joining", "about", "glued", "inner"),
    # From the tables.
    *("article", "weak", "bound", "vague", "leading_scale", "minus", "hyphen", "comma", "mark"),
    *("unit", "leading_unit", "money", "cent", "percent", "signed", "share", "counter", "loose"),
    *("counted", "count_cue", "label_before", "label_after"),
    *("month", "doubtful", "today", "weekday", "day_word", "month_word", "year_word", "leading_year_word", "century"),
    *("part_of_day", "meridiem", "oclock", "minute_word", "second_word", "time_cue", "past"),
)
_CUE_NAMES = (
    # Of numbers, from their form and value.
    *("range", "slashed", "repeated", "round", "long", "age", "hundreds", "year_month", "prescaled", "compact_clock"),
    # Of an ordinary word that ends or interrupts a run.
    *("word", "number_like"),
    # From the tables: ranges and changes.
    *(
        "range_word",
        "alternative",
        "conjunction",
        "between",
        "range_end",
        "dative",
        "change_word",
        "rose",
        "reached",
        "became",
    ),
    # From the tables: arithmetic.
    *("operator", "times", "power", "divide", "abbreviated_scale", "measure", "subdivided"),
    # From the tables: others.
    *(
        "postposition",
        "possessive",
        "nationality",
        "portion",
        "price_cue",
        "not_after_number",
        "short_month",
        "month_cue",
    ),
    *("clock_word", "before_hour", "colon", "slash", "opening_bracket", "closing_bracket"),
)
ROLE_BITS = {name: 1 << bit for bit, name in enumerate(_ROLE_NAMES)}
CUE_BITS = {name: 1 << bit for bit, name in enumerate(_CUE_NAMES)}


def encode_roles(role_names: str) -> int:
    """Return the mask of `role_names`, which are separated by spaces."""
    return sum(ROLE_BITS[name] for name in role_names.split())


def encode_cues(cue_names: str) -> int:
    """Return the mask of `cue_names`, which are separated by spaces."""
    return sum(CUE_BITS[name] for name in cue_names.split())


def encode_masks(names: str) -> tuple[int, int]:
    """Return the `roles` and `cues` masks of `names`, which may be of either kind."""
    role_names = [name for name in names.split() if name not in CUE_BITS]
    return encode_roles(" ".join(role_names)), sum(CUE_BITS.get(name, 0) for name in names.split())


BARE = encode_roles("bare")
GLUED = encode_roles("glued")
INNER = encode_roles("inner")
DIGITS = encode_roles("digits")
NUMBER = encode_roles("number")
SUFFIX_ROLES = encode_roles("bare locative genitive indefinite joining about")
SUFFIX_CUES = encode_cues("range_word conjunction dative")
RANGE = encode_cues("range")


@inline_kernel
def has_cue(lexeme: Any, cues: int) -> bool:
    """Return whether `lexeme` has one of `cues` and no suffix: ও is a conjunction, but ওর is not."""
    return bool(lexeme["cues"] & cues) and bool(lexeme["roles"] & BARE)
