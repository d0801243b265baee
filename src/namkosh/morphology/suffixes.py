"""The case suffixes of a language's `names.toml`, each combined with the clitics that can follow it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

# The classes of names that take a suffix, as `names.toml` spells them.
ANY_NAME = "any"
PERSON_NAMES = "people"
OTHER_NAMES = "others"


class Suffix(NamedTuple):
    """One suffix of a language.

    Attributes:
        letters: The suffix as the table spells it.
        restored: What the stem regains when the suffix is removed, such as ও when নগাঁৱৰ becomes নগাঁও.
        stem_final: The stem's last sound: `vowel`, `consonant`, `virama`, or empty for any.
        name_class: The names that take it: `ANY_NAME`, `PERSON_NAMES` or `OTHER_NAMES`.
        is_case: Whether it is a case suffix with no clitic. Only an uninflected word takes one.
    """

    letters: str
    restored: str
    stem_final: str
    name_class: str
    is_case: bool

    @property
    def form(self) -> str:
        """The suffix as `names.safetensors` identifies it, before normalization."""
        return f"{self.letters}>{self.restored}"


def list_suffixes(table: Mapping[str, Any]) -> list[Suffix]:
    """Return all suffixes of a parsed `names.toml`."""
    clitics = ["", *table.get("clitics", "").split()]
    suffixes = []
    for section, entries_by_class in table.get("cases", {}).items():
        stem_final = "" if section == "any" else section
        for name_class, entries in entries_by_class.items():
            for entry in entries.split():
                letters, _, restored = entry.partition(">")
                suffixes += [
                    Suffix(letters + clitic, restored, stem_final, name_class, not clitic) for clitic in clitics
                ]
    for name_class, entries in table.get("marginal", {}).items():
        for entry in entries.split():
            letters, _, restored = entry.partition(">")
            suffixes.append(Suffix(letters, restored, "", name_class, False))
    return suffixes


def list_joined_suffixes(table: Mapping[str, Any]) -> list[Suffix]:
    """Return the suffixes of a parsed `names.toml` that are removed only from a known name."""
    return [
        Suffix(letters, "", "", name_class, False)
        for name_class, entries in table.get("joined", {}).items()
        for letters in entries.split()
    ]
