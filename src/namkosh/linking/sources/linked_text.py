"""Text whose names are already linked: JSONL with a `link` in its entities, or brat with normalisations."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from namkosh.core.annotation import SourceLocation, Span
from namkosh.corpus.formats.brat import parse_brat_document
from namkosh.corpus.source import ReadOptions, find_sources
from namkosh.corpus.spans import validate_span
from namkosh.errors import NamkoshError
from namkosh.io.archives import iter_numbered_lines
from namkosh.io.files import Block

NIL_IDS = ("NIL", "NULL")
"""These links state that a name has no entry. A missing link states nothing."""
UNKNOWN_LABEL = "?"


class Link(NamedTuple):
    """A span and its entry."""

    span: Span
    id: str | None
    """None if the text states that there is no entry."""
    title: str = ""
    """The entry's main name, if the file gives it."""


class LinkedText(NamedTuple):
    """A text and its linked spans."""

    text: str
    links: list[Link]


class _JsonEntity(msgspec.Struct):
    start: int
    end: int
    label: str = UNKNOWN_LABEL
    text: str | None = None
    link: str | int | None = None


class _JsonRecord(msgspec.Struct):
    text: str
    entities: list[_JsonEntity] = []


def read_linked_jsonl(blocks: Iterable[Block], name: str) -> Iterator[LinkedText]:
    """Yield each record of the file `name`, in the form that `namkosh tag` writes."""
    decoder = msgspec.json.Decoder(_JsonRecord)
    for line_number, line in iter_numbered_lines(blocks):
        if not line.strip():
            continue
        location = SourceLocation(name, line_number)
        try:
            record = decoder.decode(line)
        except (ValueError, RecursionError) as error:
            hint = 'Write {"text": "...", "entities": [{"start": 0, "end": 4, "link": "ID"}]} on each line'
            raise NamkoshError(location, f"the line is not a linked text ({error})", hint) from None
        links = []
        for entity in record.entities:
            if entity.link is not None and (entry_id := str(entity.link).strip()):
                span = validate_span(record.text, entity.start, entity.end, entity.label, location, entity.text)
                links.append(_make_link(span, entry_id))
        yield LinkedText(record.text, links)


def read_linked_brat(path: Path) -> Iterator[LinkedText]:
    """Yield the brat document or documents at `path`. An id loses its database name: `Wikidata:Q902` is `Q902`."""
    for source in find_sources(path, ReadOptions(labelled=True)):
        document = parse_brat_document(source)
        links = [_make_link(reference.span, reference.entry_id, reference.title) for reference in document.references]
        yield LinkedText(document.example.text, links)


def _make_link(span: Span, entry_id: str, title: str = "") -> Link:
    return Link(span, None) if entry_id in NIL_IDS else Link(span, entry_id, title.strip())
