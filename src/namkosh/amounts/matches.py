"""The match array: the output of the grammar's kernel."""

import numpy as np

MATCH_DTYPE = np.dtype(
    [
        ("value", np.float64),  # Of a range, this and the date or time fields describe the lower end.
        ("score", np.float64),
        ("rule_id", np.int32),  # An index into `grammar.RULES`.
        ("status", np.int32),  # One of the constants below.
        ("start", np.int32),  # With `end`, code point offsets in the batch's text.
        ("end", np.int32),
        ("text_offset", np.int32),  # Where the match's own text starts in the batch's text.
        ("suffix_id", np.int32),
        ("unit_id", np.int32),
        ("major", np.int32),  # With the next two: year, month and day, or hour, minute and second.
        ("middle", np.int32),
        ("minor", np.int32),
        ("qualifier", np.int32),  # The era of a date, or the part of day of a time.
        ("start_token", np.int32),
        ("end_token", np.int32),
        ("follows_person", np.int32),  # Whether it stands only in brackets directly after a person's name.
        ("high_value", np.float64),  # With the next four, the upper end of a range.
        ("high_major", np.int32),
        ("high_middle", np.int32),
        ("high_minor", np.int32),
        ("high_qualifier", np.int32),
    ],
    align=True,
)
"""One row per amount, date or time, in text order. No two overlap."""

EXACT, IS_RANGE, INCOMPLETE = range(3)
"""An incomplete match is part of an expression that the grammar cannot read, and so has no value."""
