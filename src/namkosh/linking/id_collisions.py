"""Detection of one local id, such as a row number, that two sources use for different things."""

import logging
import re
import unicodedata
from itertools import groupby, product
from typing import NamedTuple

from namkosh.errors import NamkoshError
from namkosh.linking.builder import KnowledgeBaseBuilder
from namkosh.linking.record import Record
from namkosh.text.normalization import normalize_words

logger = logging.getLogger(__name__)

_GLOBAL_ID = re.compile(r"Q\d+|[A-Za-z]+:.+")
_SELECT_SHARED_IDS = """
    SELECT id, file, location, names FROM local_ids
    WHERE id IN (SELECT id FROM local_ids GROUP BY id HAVING min(file) != max(file)) ORDER BY id, rowid
"""


class _IdUse(NamedTuple):
    """One file's use of an id."""

    location: str
    names: list[str]


def register_local_id(builder: KnowledgeBaseBuilder, record: Record, file: str, location: str) -> None:
    """Note that `file` defines `record` at `location`, unless its id is Wikidata's or has a prefix such as `iso:`."""
    if not _GLOBAL_ID.fullmatch(record.id):
        builder.stage_row("local_ids", (record.id, file, location, "\n".join(record.names)))


def check_id_collisions(builder: KnowledgeBaseBuilder) -> None:
    """Raise `NamkoshError` if two files give one local id to things with unrelated names.

    Names in different scripts cannot be compared. They are taken as aliases, with a warning, unless the id is a number.
    """
    builder.flush_buffers()
    unverified_ids = []
    for entry_id, id_rows in groupby(builder.database.execute(_SELECT_SHARED_IDS), key=lambda row: row[0]):
        uses_by_file: dict[str, _IdUse] = {}
        for _, file, location, names in id_rows:
            uses_by_file.setdefault(file, _IdUse(location, [])).names.extend(names.split("\n"))
        first_use, *later_uses = uses_by_file.values()
        for use in later_uses:
            if not _share_name(first_use.names, use.names):
                if entry_id.isdigit() or _get_scripts(first_use.names) & _get_scripts(use.names):
                    raise _make_collision_error(entry_id, first_use, use)
                unverified_ids.append(entry_id)
            first_use.names.extend(use.names)
    if unverified_ids:
        message = "Merged %d ids, such as %r, that two sources name in different scripts. Check that they are aliases."
        logger.warning(message, len(unverified_ids), unverified_ids[0])


def _share_name(names: list[str], other_names: list[str]) -> bool:
    """Return whether all words of some name in one list occur in some name of the other."""
    word_sets = [
        [set(normalize_words(name.split()).decode_keys()) for name in name_list] for name_list in (names, other_names)
    ]
    return any(words <= other_words or other_words <= words for words, other_words in product(*word_sets))


def _get_scripts(names: list[str]) -> set[str]:
    return {unicodedata.name(letter, "").partition(" ")[0] for name in names for letter in name if letter.isalpha()}


def _make_collision_error(entry_id: str, first_use: _IdUse, second_use: _IdUse) -> NamkoshError:
    cause = f"the id {entry_id!r} is {second_use.names[0]!r} here, but {first_use.names[0]!r} in {first_use.location}"
    hint = "Give different things different ids. To add an alias, also repeat one of the entry's names"
    return NamkoshError(second_use.location, cause, hint)
