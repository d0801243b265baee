"""The pattern notation of the grammar, and its compilation to arrays.

A pattern is a sequence of steps separated by spaces. Each step tests the roles of one lexeme:

    day|ordinal      has either role
    number.bare      has both roles
    unit.~money      has the first role and not the second
    comma?           is optional, and is consumed if present
    (counted)        is required, but stays outside the span
    !unit            the next lexeme, if any, does not match

The first role of a step determines which field of the match the lexeme fills, if any: see `_FIELD_BY_ROLE`.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from namkosh.amounts.lexemes import encode_masks
from namkosh.core.array_types import StructuredArray

STEP_DTYPE = np.dtype(
    [(f"{test}_{mask}", np.int64) for test in ("any", "all", "no") for mask in ("roles", "cues")]
    + [("mode", np.int32), ("field", np.int32)],
    align=True,
)
REQUIRED, OPTIONAL, CONTEXT, FORBIDDEN, END = range(5)
MAJOR, MIDDLE, MINOR, QUALIFIER, VALUE, CENTS, SIGN, UNIT, YEAR_TAIL, MINUTES_BEFORE, COMPACT_CLOCK, NO_FIELD = range(
    12
)

_FIELD_BY_ROLE = {
    **dict.fromkeys(
        ("date", "year", "recent_year", "short_year", "hour", "clock", "dotted", "year_month", "hundreds"), MAJOR
    ),
    **dict.fromkeys(("month", "short_month", "minute"), MIDDLE),
    **dict.fromkeys(("day", "second"), MINOR),
    **dict.fromkeys(("year_word", "leading_year_word", "part_of_day", "meridiem"), QUALIFIER),
    **dict.fromkeys(("number", "ordinal", "repeated", "age"), VALUE),
    **dict.fromkeys(("unit", "leading_unit"), UNIT),
    "cents": CENTS,
    "year_tail": YEAR_TAIL,
    "minutes_before": MINUTES_BEFORE,
    "compact_clock": COMPACT_CLOCK,
    "minus": SIGN,
    "hyphen_as_minus": SIGN,
}
_ROLE_ALIASES = {
    "second": "minute",
    "cents": "minute",
    "hyphen_as_minus": "hyphen",
    "any_number": "number",
    "year_tail": "minute",
    "minute_as_year": "minute",
    "minutes_before": "minute",
}
"""Other names for a role, with which its lexeme fills a different field, or none."""
_MAX_STEPS = 14


def compile_patterns(patterns: Sequence[str]) -> StructuredArray:
    """Return each pattern's steps, padded with steps of mode `END`. Shape: `(n_patterns, _MAX_STEPS)`."""
    steps = np.zeros((len(patterns), _MAX_STEPS), STEP_DTYPE)
    steps["mode"] = END
    for row, pattern in zip(steps, patterns, strict=True):
        pattern_steps = [_compile_step(step_text) for step_text in pattern.split()]
        row[: len(pattern_steps)] = pattern_steps
    return steps


@cache
def _compile_step(step_text: str) -> tuple[int, ...]:
    mode = {"!": FORBIDDEN, "(": CONTEXT}.get(step_text[0], OPTIONAL if step_text.endswith("?") else REQUIRED)
    choice, *conditions = step_text.strip("!()?").split(".")
    alternatives = choice.split("|")
    return (
        *encode_masks(" ".join(_ROLE_ALIASES.get(name, name) for name in alternatives)),
        *encode_masks(" ".join(name for name in conditions if name[0] != "~")),
        *encode_masks(" ".join(name[1:] for name in conditions if name[0] == "~")),
        mode,
        _FIELD_BY_ROLE.get(alternatives[0], NO_FIELD) if mode in (REQUIRED, OPTIONAL) else NO_FIELD,
    )
