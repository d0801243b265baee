"""The noun and verb phrases of HelaNER's figure 1, as patterns over word classes."""

import re
from collections.abc import Collection

CHUNK_PATTERN = re.compile("(P*J*N+P*R*)|(B*V+)")
"""A noun phrase or a verb phrase. P is a proper noun, J an adjective, N a noun, R a pronoun, V a verb, and B the noun
or adjective of a compound verb."""

_POS_TAG_PATTERNS = {
    "P": "NP|(N_)?NNP.*|PROPN",
    "B": "NV|N_VNN|N_NNV|[JN]VB",
    "N": "NC|NST|N_.*|NN.*|NOUN",
    "J": "JJ.*|J_.*|ADJ",
    "R": "PPR|PR.*",
    "V": "V.*|AUX",
}
"""The tags of each class in the Microsoft, BIS, Penn, Sinhala and Universal tag sets. The first match counts."""


def map_word_classes(pos_tags: Collection[str]) -> dict[str, str]:
    """Return the word class letter of each of `pos_tags` that has one."""
    word_classes: dict[str, str] = {}
    for word_class, pattern in _POS_TAG_PATTERNS.items():
        for tag in pos_tags:
            if re.fullmatch(pattern, tag):
                word_classes.setdefault(tag, word_class)
    return word_classes
