"""Language data. Each language has a directory of TOML tables, in the package or in a user's directory."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

from namkosh.errors import NamkoshError
from namkosh.languages.directory import LanguageDirectory

LANGUAGES_DIRECTORY = Path(__file__).parent
LANGUAGE_CODES = ("bn", "as", "si", "hi", "brx", "bpy")
"""The languages that have a table. Language identification breaks ties in this order."""
GENERIC_LANGUAGE_CODE = "xx"

type TableSource = str | LanguageDirectory
"""Where a language's tables are: the code of a bundled language, or a user's directory. It is a cache key."""

_WORD_LIST_STORED_KEYS = {
    "distinctive_letters": "own_letters",
    "common_words": "common_words",
    "foreign_words": "foreign_words",
    "abbreviations": "abbreviations",
    "visarga_stems": "visarga_stems",
    "suffixes": "endings",
}
"""The key of each word list in `language.toml` and in a model's `language.json`."""


@dataclass(frozen=True)
class Language:
    """A language's word lists. Entries are in ordinary spelling, and are compared by look-up key."""

    code: str
    name: str
    script: str = ""
    distinctive_letters: tuple[str, ...] = ()
    """Letters that are rare in the script's other languages."""
    common_words: tuple[str, ...] = ()
    """Frequent words that are rare in the script's other languages."""
    foreign_words: tuple[str, ...] = ()
    """Frequent words of the script's languages that have no table."""
    abbreviations: tuple[str, ...] = ()
    """Abbreviations with their final dots. In a text, a visarga or colon may replace the dot."""
    visarga_stems: tuple[str, ...] = ()
    """Words and prefixes after which a visarga is a letter, even when it is typed as a colon."""
    suffixes: tuple[str, ...] = ()
    """Case suffixes and clitics that a listed word or name can take and still match."""
    lexicons: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Named lists of trigger words, which occur in or next to names."""
    directory: LanguageDirectory | None = None
    """The user's tables. None for a language whose tables are in the package."""

    @property
    def table_source(self) -> TableSource:
        """The argument with which `read_language_table` reads this language's other tables."""
        return self.directory or self.code

    @classmethod
    def from_table(cls, table: Mapping[str, Any]) -> Self:
        """Build a language from a TOML table or a model's JSON. In TOML a list is a space-separated string."""
        word_lists = {name: _parse_word_list(table.get(key, ())) for name, key in _WORD_LIST_STORED_KEYS.items()}
        lexicons = {name: _parse_word_list(words) for name, words in table.get("clues", {}).items()}
        return cls(table["code"], table["name"], table["script"], lexicons=lexicons, directory=None, **word_lists)

    def to_table(self) -> dict[str, Any]:
        """Return the content of a model's `language.json`."""
        word_lists = {key: getattr(self, name) for name, key in _WORD_LIST_STORED_KEYS.items()}
        return {"code": self.code, "name": self.name, "script": self.script, **word_lists, "clues": dict(self.lexicons)}


def _parse_word_list(value: str | list[str]) -> tuple[str, ...]:
    return tuple(value.split() if isinstance(value, str) else value)


def read_language_table(source: TableSource, name: str) -> dict[str, Any]:
    """Return the table `name` of the language `source`, or an empty one if the language does not have it."""
    return read_shared_table(f"{source}/{name}") if isinstance(source, str) else _parse_user_table(source, name)


_parse_user_table = cache(LanguageDirectory.parse_table)


def get_table_path(source: TableSource, filename: str) -> Path:
    """Return the path by which error messages name the file `filename` of the language `source`."""
    return (LANGUAGES_DIRECTORY / source if isinstance(source, str) else source.path) / filename


def read_language_file(source: TableSource, filename: str) -> bytes | None:
    """Return the content of the file `filename` of the language `source`, or None if it has no such file."""
    if isinstance(source, LanguageDirectory):
        return source.get_file(filename)
    path = get_table_path(source, filename)
    return path.read_bytes() if path.exists() else None


@cache
def read_shared_table(name: str) -> dict[str, Any]:
    """Return the table at the relative path `name`, without `.toml`, or an empty one if it does not exist."""
    path = LANGUAGES_DIRECTORY / f"{name}.toml"
    return tomllib.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


@cache
def get_language(code: str) -> Language:
    """Return the language with this `code`. `GENERIC_LANGUAGE_CODE` gives one with empty word lists."""
    if code == GENERIC_LANGUAGE_CODE:
        return Language(GENERIC_LANGUAGE_CODE, "any language")
    if code not in LANGUAGE_CODES:
        codes = ", ".join(LANGUAGE_CODES)
        hint = f"Use one of {codes}, or {GENERIC_LANGUAGE_CODE} for any other language, or a directory of tables"
        raise NamkoshError(f"--lang {code}", "there is no table for this language", hint)
    return Language.from_table({"code": code, **read_language_table(code, "language"), **read_shared_table("stems")})


def load_language(lang: str | os.PathLike[str]) -> Language:
    """Return the language that a user's `lang` names. `bn` is the bundled language, and `./bn` is a directory.

    Raises:
        NamkoshError: If `lang` is neither a known code nor a directory of valid tables.
    """
    path = Path(lang)
    if lang in (*LANGUAGE_CODES, GENERIC_LANGUAGE_CODE, "") or not path.exists():
        return get_language(str(lang))
    if not path.is_dir():
        raise NamkoshError(f"--lang {lang}", "this is a file, not a directory of tables", "Name its directory")
    directory = LanguageDirectory.load(path)
    table = {"code": path.resolve().name, **read_language_table(directory, "language")}
    for key, shared_words in read_shared_table("stems").items():
        table[key] = f"{shared_words} {table.get(key, '')}"
    return replace(Language.from_table(table), directory=directory)
