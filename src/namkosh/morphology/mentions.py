"""The mention array: the output of name analysis, and the read-only input of linking and of building entities."""

import numpy as np

MENTION_DTYPE = np.dtype(
    [
        ("score", np.float64),
        ("start", np.int32),  # With `end`, code point offsets in the batch's text.
        ("end", np.int32),
        ("text_offset", np.int32),  # Where the mention's own text starts in the batch's text.
        ("label_id", np.int32),  # An index into the tagger's labels, or NOT_A_NAME.
        ("suffix_id", np.int32),  # An index into `NameAnalyzer.suffixes`; 0 is no suffix.
        ("subtype_id", np.int32),  # An index into `NameAnalyzer.subtypes`; 0 is no subtype.
        ("match_index", np.int32),  # For an amount, its row in the grammar's matches.
        ("start_token", np.int32),
        ("end_token", np.int32),  # Exclusive.
    ],
    align=True,
)
"""One row per entity, in text order."""

NOT_A_NAME = -1
"""The `label_id` of an amount, date or time. Its `suffix_id` and `subtype_id` are 0."""
