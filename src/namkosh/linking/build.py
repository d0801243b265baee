"""Building a knowledge base from sources or records. `namkosh kb build` calls this module."""

import os
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain, islice
from pathlib import Path

from namkosh.core.progress import show_progress
from namkosh.errors import NamkoshError
from namkosh.io.archives import iter_source_files
from namkosh.io.directories import iter_directory_entries
from namkosh.io.files import STANDARD_STREAM, Block, PathLike, check_no_overwrite, write_atomically
from namkosh.io.spreadsheet import is_spreadsheet
from namkosh.linking.anchor_statistics import add_anchor_statistics, learn_suffixes, remove_personal_data
from namkosh.linking.builder import KnowledgeBaseBuilder
from namkosh.linking.id_collisions import check_id_collisions, register_local_id
from namkosh.linking.indexing import compute_arrays
from namkosh.linking.knowledge_base import SHIPPED_KB, KnowledgeBase, is_knowledge_base, open_kb
from namkosh.linking.record import ENTRY_LABELS, MAX_PRIOR, Record
from namkosh.linking.schema import SCHEMA, write_arrays
from namkosh.linking.sources.geonames import is_geonames, read_geonames
from namkosh.linking.sources.linked_text import LinkedText, read_linked_brat, read_linked_jsonl
from namkosh.linking.sources.table import read_delimited_table, read_workbook
from namkosh.linking.sources.whosonfirst import read_whosonfirst
from namkosh.linking.sources.wikidata import read_wikidata
from namkosh.linking.sources.wikidata_classes import resolve_inherited_labels

MAX_NAMES = 50_000_000
_JSON_START = re.compile(rb'\s*(\[\s*(\{|\]|\Z)|\{\s*")')
_JSON_FORMAT_MARKER = re.compile(
    rb'(?P<wikidata>"(labels|claims|warnings)"|"entities"\s*:\s*\{)|(?P<linked_text>"text")|"(wof:id|Feature(Collection)?)"'
)


def build_kb(
    sources: PathLike | Sequence[PathLike], output: PathLike, *, languages: str | Sequence[str] = ()
) -> KnowledgeBase:
    """Build a knowledge base from files, and open it.

    Args:
        sources: Each is CSV, Excel, Wikidata's JSON, GeoNames, Who's On First, linked text, another knowledge base or
            `"shipped"`, or a directory or archive of such files.
        output: The file to write. It appears only once it is complete, and replaces nothing but a knowledge base.
        languages: The codes by which Wikidata's items and GeoNames' alternate names are filtered.
    """
    sources = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
    language_list = languages if isinstance(languages, str) else ",".join(languages)
    language_codes = language_list.lower().replace(",", " ").split()
    paths = [Path(source) for source in sources if source != SHIPPED_KB]
    check_no_overwrite(Path(output), paths)
    for path in paths:
        if path != STANDARD_STREAM and not path.exists():  # Fail now, not after hours on the sources before it.
            raise NamkoshError(path, "there is no such file or directory", "Check the path")
    with _open_builder(Path(output), ", ".join(map(str, sources))) as builder:
        for source in sources:
            _read_source(source, builder, language_codes)
    return open_kb(Path(output))


def save_kb(records: Iterable[Record], output: PathLike) -> KnowledgeBase:
    """Build a knowledge base from records that your own code makes, and open it.

    Args:
        records: The entries. Those that share an id become one.
        output: The file to write, as for `build_kb`.
    """
    with _open_builder(Path(output), "records") as builder:
        for record in records:
            _validate_record(record)
            builder.add_record(record)
    return open_kb(Path(output))


def _validate_record(record: Record) -> None:
    if isinstance(record.names, str) or not (record.id and any(map(str.strip, record.names))):
        cause = f"a record has id={record.id!r} and names={record.names!r}"
        raise NamkoshError("records", cause, "Give it an id and a tuple of names")
    if record.label not in ENTRY_LABELS:
        raise NamkoshError("records", f"{record.id!r} has label={record.label!r}", "Use PER, LOC, ORG, OTHER or None")
    if not 0 <= (record.prior or 0) <= MAX_PRIOR:
        raise NamkoshError("records", f"{record.id!r} has prior={record.prior!r}", "Use a number that is not negative")


@contextmanager
def _open_builder(output: Path, source_names: str) -> Iterator[KnowledgeBaseBuilder]:
    """Yield a builder, and write `output` from it if the block succeeds."""
    is_unused = not output.exists() or (output.is_file() and not output.stat().st_size)
    if output == STANDARD_STREAM or not (is_unused or is_knowledge_base(output)):
        raise NamkoshError(output, "the output exists and is not a Namkosh knowledge base", "Name a new file")
    with write_atomically(output) as temporary_path:
        try:
            with closing(sqlite3.connect(temporary_path)) as database:
                database.executescript(f"{SCHEMA} PRAGMA journal_mode = OFF; PRAGMA cache_size = -64000;")
                builder = KnowledgeBaseBuilder(database)
                yield builder
                _finish_database(builder, source_names)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_INTERRUPT:
                raise KeyboardInterrupt from None
            raise OSError(error) from None


def _finish_database(builder: KnowledgeBaseBuilder, source_names: str) -> None:
    database = builder.database
    database.set_progress_handler(lambda: None, 100_000)  # Lets Python see an interrupt during a long query.
    check_id_collisions(builder)
    resolve_inherited_labels(builder)
    builder.fill_tables()
    [(n_names,)] = database.execute("SELECT count(*) FROM names")
    if not n_names:
        raise NamkoshError(source_names, "found no entries", "Check the files and, for Wikidata, --lang")
    if n_names > MAX_NAMES:
        cause = f"there are {n_names:,} names, over the limit of {MAX_NAMES:,}"
        raise NamkoshError(source_names, cause, "Choose fewer languages")
    learn_suffixes(database)
    write_arrays(database, compute_arrays(database))
    database.commit()
    database.execute("VACUUM")


def _read_source(source: PathLike, builder: KnowledgeBaseBuilder, languages: Sequence[str]) -> None:
    path = Path(source)
    if source == SHIPPED_KB or is_knowledge_base(path):
        _copy_knowledge_base(open_kb(source), builder)
    elif _is_brat(path):
        _add_linked_texts(read_linked_brat(path), str(path), builder)
    else:
        with show_progress(f"Reading {path.name}, in MB") as advance:
            for file in iter_source_files(path):
                if file.path and is_spreadsheet(file.path):
                    read_workbook(file.path, builder)
                else:
                    _read_text_file(_report_progress(file.blocks, advance), file.name, builder, languages)


def _is_brat(path: Path) -> bool:
    paths = iter_directory_entries(path) if path.is_dir() else [path]
    return any(file_path.suffix == ".ann" for file_path in paths)


def _report_progress(blocks: Iterable[Block], advance: Callable[[float], None]) -> Iterator[Block]:
    for block in blocks:
        yield block
        advance(len(block.data) / 1e6)


def _read_text_file(
    blocks: Iterator[Block], name: str, builder: KnowledgeBaseBuilder, languages: Sequence[str]
) -> None:
    """Detect the format of the file `name` from its first lines, and read it."""
    head_blocks = [*islice(blocks, 2)]
    head = b"".join(block.data for block in head_blocks)
    blocks = chain(head_blocks, blocks)
    if _JSON_START.match(head):
        marker = _JSON_FORMAT_MARKER.search(head)
        if marker is None or marker["wikidata"]:
            read_wikidata(blocks, name, builder, languages)
        elif marker["linked_text"]:
            _add_linked_texts(read_linked_jsonl(blocks, name), name, builder)
        else:
            read_whosonfirst(blocks, name, builder)
    elif is_geonames(line for block in head_blocks for line in block.decode_lines("replace")):
        read_geonames(blocks, name, builder, languages)
    else:
        read_delimited_table(blocks, name, builder)


def _add_linked_texts(texts: Iterable[LinkedText], name: str, builder: KnowledgeBaseBuilder) -> None:
    if not add_anchor_statistics(texts, builder):
        hint = 'Give entities a "link" in JSONL, or a normalisation in brat'
        raise NamkoshError(name, "the file is text, but none of its names is linked", hint)


def _copy_knowledge_base(kb: KnowledgeBase, builder: KnowledgeBaseBuilder) -> None:
    for record in kb.values():
        builder.add_record(record)
        register_local_id(builder, record, kb.name, kb.name)
    for row in kb.run_query("SELECT id, name, n_links FROM names JOIN entries ON row = entry WHERE n_links"):
        builder.add_name(*row)
    context_query = "SELECT id, words, is_description FROM contexts JOIN entries ON row = entry"
    for entry_id, words, is_description in kb.run_query(context_query):
        builder.add_context(entry_id, words if is_description else remove_personal_data(words), is_description)
    for name, n_mentions in kb.run_query("SELECT name, n_mentions FROM unlinked"):
        builder.add_unlinked_name(name, n_mentions)
