"""Keys under which the spellings of one name are equal, and the well-known short forms of names."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from namkosh.languages import TableSource, read_language_table
from namkosh.matching.spelling_folds import fold_all_spellings, get_spelling_folds
from namkosh.text.normalization import normalize_words


class Aliases(NamedTuple):
    """A language's `aliases.toml`. The suffixes, the prefixes and the keys of `full_names` are name keys."""

    short_forms: Mapping[str, Sequence[str]]
    """The other forms of each full name, as the table spells them."""
    full_names: Mapping[str, str]
    """The full name of each short form, and of each full name itself."""
    citation_suffixes: tuple[str, ...]
    optional_prefixes: Mapping[str, int]
    """Each prefix with its number of words."""


def make_name_keys(names: Sequence[str]) -> list[str]:
    """Return the key of each of `names`: its look-up key, without spaces, punctuation or interchangeable letters."""
    if not names:
        return []
    keys = normalize_words(names)
    length = fold_all_spellings(keys.code_points, get_spelling_folds())
    return keys._replace(code_points=keys.code_points[:length]).decode_keys()


@cache
def get_aliases(source: TableSource | None) -> Aliases:
    """Return the aliases of a language. They are empty if it has no table."""
    table = read_language_table(source, "aliases") if source else {}
    short_forms = {full_name: forms.split(", ") for full_name, forms in table.get("short_forms", {}).items()}
    full_names = {key: name for name, forms in short_forms.items() for key in make_name_keys([name, *forms])}
    prefixes = [*filter(None, table.get("optional_prefixes", "").split(","))]
    word_counts = {key: len(prefix.split()) for key, prefix in zip(make_name_keys(prefixes), prefixes, strict=True)}
    suffixes = tuple(make_name_keys(table.get("citation_suffixes", "").split()))
    return Aliases(short_forms, full_names, suffixes, word_counts)
