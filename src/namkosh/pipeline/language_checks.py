"""Compilation of a user's language tables before training, so that an error in one is not first seen when tagging."""

from namkosh.amounts.extractor import get_amount_extractor
from namkosh.errors import NamkoshError
from namkosh.io.files import PathLike
from namkosh.languages import Language, get_table_path, load_language
from namkosh.languages.schema import TABLES_HINT
from namkosh.morphology.analyzer import get_name_analyzer
from namkosh.pipeline.date_resolution import get_date_lexicon

_COMPILERS = {"names.toml": get_name_analyzer, "amounts.toml": get_amount_extractor, "dates.toml": get_date_lexicon}
"""The tables with constraints that their schema does not express."""


def load_checked_language(lang: PathLike) -> Language:
    """Return `load_language(lang)`, after compiling its tables if they are a user's."""
    language = load_language(lang)
    if language.directory:
        for filename, compile_table in _COMPILERS.items():
            try:
                compile_table(language.directory)
            except (LookupError, ValueError, OverflowError) as error:
                path = get_table_path(language.directory, filename)
                raise NamkoshError(path, f"the table is invalid ({error})", TABLES_HINT) from error
    return language
