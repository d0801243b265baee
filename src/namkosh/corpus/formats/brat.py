"""brat's standoff format: a document's text in `NAME.txt`, and its spans, in code points, in `NAME.ann`."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count, pairwise
from pathlib import Path
from typing import NamedTuple

from namkosh.core.annotation import Example, SourceLocation, Span, sort_spans
from namkosh.corpus.diagnostics import DiagnosticCounter
from namkosh.corpus.formats.text import count_lost_fields, replace_lone_surrogates
from namkosh.corpus.source import Source
from namkosh.corpus.spans import trim_span, validate_span
from namkosh.corpus.tagged import DocumentLocation
from namkosh.errors import NamkoshError
from namkosh.io.files import write_atomically

DOCUMENT_FIELD = "document"
"""The field of an example that holds its brat document's name."""

_TEXT_BOUND_LINE = re.compile(r"(T\S+)\s+(\S+) ([0-9]{1,12} [0-9]{1,12}(?:;[0-9]{1,12} [0-9]{1,12})*)(?:\s(.*))?")
_REFERENCE_LINE = re.compile(r"N\S+\s+\S+ (T\S+) ([^\s:]+):(\S+)\s*(.*)")
_OTHER_ANNOTATION_KINDS = {
    "R": "relation",
    "*": "relation",
    "E": "event",
    "A": "attribute",
    "M": "attribute",
    "N": "link",
    "#": "note",
}
_SINGLE_LINE_FRAGMENT = re.compile(r"[^\n\r\x0b\x0c\x1c-\x1e\x85\u2028\u2029]+")
_SAFE_DOCUMENT_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,100}")
_INVALID_TYPE_CHARACTER = re.compile(r"[^A-Za-z0-9_-]")
_CONFIG_FILENAME = "annotation.conf"
_LABEL_MAP_COMMENT = "# Original labels: "


class BratReference(NamedTuple):
    """A normalization (`N`) line, which links `span` to the entry `database:entry_id`."""

    span: Span
    database: str
    entry_id: str
    title: str


class BratDocument(NamedTuple):
    """A document's text and spans, and the references of those spans."""

    example: Example
    references: list[BratReference]


class _TextBound(NamedTuple):
    """A text-bound (`T`) line, with its offsets as written."""

    location: SourceLocation
    annotation_id: str
    label: str
    fragments: list[tuple[int, int]]
    quoted_text: str | None

    def matches_text(self, text: str, shift: int) -> bool:
        words = " ".join(text[start - shift : end - shift] for start, end in self.fragments).split()
        return self.quoted_text is None or words == self.quoted_text.split()


def read_brat(source: Source) -> Iterator[Example]:
    """Yield the one example of the `.ann` file `source`."""
    yield parse_brat_document(source).example


def parse_brat_document(source: Source) -> BratDocument:
    """Parse the `.ann` file `source` together with its `.txt` file."""
    lines = list(source.iter_lines())
    text_bounds = list(_parse_text_bounds(lines, source))
    text, shift = _read_document_text(source, text_bounds)
    original_labels = _read_original_labels(source)
    location = DocumentLocation(source.name, 1)
    location.span_lines = {bound.fragments[0][0] - shift: bound.location.line for bound in text_bounds}
    spans = []
    spans_by_id = {}
    for bound in text_bounds:
        try:
            if span := _convert_text_bound(bound, text, shift, source):
                spans.append(span._replace(label=original_labels.get(span.label, span.label)))
                spans_by_id[bound.annotation_id] = spans[-1]
        except NamkoshError as error:
            source.handle_error(error)
    references = [
        BratReference(spans_by_id[match[1]], match[2], match[3], match[4].strip())
        for match in map(_REFERENCE_LINE.fullmatch, lines)
        if match and match[1] in spans_by_id
    ]
    example = Example(text, sort_spans(spans), None, location, {DOCUMENT_FIELD: source.file_path.stem})
    return BratDocument(example, references)


def _parse_text_bounds(lines: Iterable[str], source: Source) -> Iterator[_TextBound]:
    for line_number, line in enumerate(lines, 1):
        location = SourceLocation(source.name, line_number)
        if match := _TEXT_BOUND_LINE.fullmatch(line):
            offsets = list(map(int, re.split("[ ;]", match[3])))
            fragments = list(zip(offsets[::2], offsets[1::2], strict=True))
            yield _TextBound(location, match[1], match[2], fragments, match[4] or None)
        elif line[:1] in _OTHER_ANNOTATION_KINDS:
            source.options.losses.add(f"brat {_OTHER_ANNOTATION_KINDS[line[0]]}", location)
        elif re.match("T[0-9]", line):
            cause = f"the entity's line is malformed: {line[:60]!r}"
            raise NamkoshError(location, cause, "Write T1, a tab, LABEL START END, a tab, and the text")
        elif line.strip():
            source.repairs.add("line that is not an annotation, skipped", location)


def _read_document_text(source: Source, text_bounds: list[_TextBound]) -> tuple[str, int]:
    """Return the document's text, and the number to subtract from the offsets of `text_bounds`.

    brat counts a byte-order mark and both characters of CRLF, but an editor may have added them after annotation.
    The variant that matches the most quoted texts is chosen.
    """
    text_path = source.file_path.with_suffix(".txt")
    text_source = source.find_sibling(text_path.name)
    if text_source is None:
        raise NamkoshError(text_path, f"the text file of {source.name} is missing", "Put it beside the .ann file")
    text = "".join(line for block in text_source.iter_blocks() for line in block.decode_lines(keep_ends=True))
    with text_source.open_binary() as file:
        shifts = (1, 0) if file.read(len(BOM_UTF8)) == BOM_UTF8 else (0,)
    variants = [(variant_text, shift) for variant_text in (text, text.replace("\r\n", "\n")) for shift in shifts]
    return max(variants, key=lambda variant: sum(bound.matches_text(*variant) for bound in text_bounds))


def _read_original_labels(source: Source) -> dict[str, str]:
    """Return the labels that `save_brat` renamed, keyed by brat type name."""
    if config_source := source.find_sibling(_CONFIG_FILENAME):
        with config_source.open_binary() as file, suppress(ValueError, AttributeError, RecursionError):
            first_line = file.readline().decode("utf-8-sig")
            if first_line.startswith(_LABEL_MAP_COMMENT):
                labels = json.loads(first_line.removeprefix(_LABEL_MAP_COMMENT))
                return {type_name: str(label) for type_name, label in labels.items()}
    return {}


def _convert_text_bound(bound: _TextBound, text: str, shift: int, source: Source) -> Span | None:
    fragments = sorted((start - shift, end - shift) for start, end in bound.fragments)
    if any(text[end:start].strip() for (_, end), (start, _) in pairwise(fragments)):
        source.repairs.add("entity in separate pieces, which a span cannot hold, dropped", bound.location)
        return None
    quoted_text = bound.quoted_text if len(fragments) == 1 else None
    span = validate_span(text, fragments[0][0], fragments[-1][1], bound.label, bound.location, quoted_text)
    return trim_span(span, text, bound.location, source.repairs)


def save_brat(examples: Iterable[Example], output_directory: Path, losses: DiagnosticCounter) -> None:
    """Write a document for each example, and the configuration files that list the labels."""
    if output_directory.exists() and (not output_directory.is_dir() or any(output_directory.iterdir())):
        cause = "the output exists, and may hold annotators' work"
        raise NamkoshError(output_directory, cause, "Name a new or empty directory")
    type_names: dict[str, str] = {}
    with write_atomically(output_directory) as temporary_directory:
        temporary_directory.mkdir()
        for example_number, example in enumerate(examples, 1):
            name = _choose_document_name(example, example_number, temporary_directory)
            count_lost_fields(example, losses, DOCUMENT_FIELD if example.fields.get(DOCUMENT_FIELD) == name else None)
            if example.tokens is not None:
                losses.add("example's own token boundaries", example.place)
            text = replace_lone_surrogates(example, losses)
            lines = []
            for span_number, (start, end, label) in enumerate(example.spans, 1):
                if label not in type_names:
                    type_names[label] = _choose_type_name(label, set(type_names.values()))
                fragments = list(_SINGLE_LINE_FRAGMENT.finditer(text, start, end))
                offsets = ";".join(f"{fragment.start()} {fragment.end()}" for fragment in fragments)
                quoted_text = " ".join(fragment[0] for fragment in fragments)
                lines.append(f"T{span_number}\t{type_names[label]} {offsets}\t{quoted_text}\n")
            (temporary_directory / f"{name}.txt").write_bytes(text.encode())
            (temporary_directory / f"{name}.ann").write_bytes("".join(lines).encode())
        _write_config_files(temporary_directory, type_names)


def _choose_document_name(example: Example, example_number: int, directory: Path) -> str:
    name = example.fields.get(DOCUMENT_FIELD)
    if not (isinstance(name, str) and _SAFE_DOCUMENT_NAME.fullmatch(name)) or (directory / f"{name}.ann").exists():
        name = f"{example_number:07d}"
    while (directory / f"{name}.ann").exists():
        name += "_"
    return name


def _choose_type_name(label: str, taken_names: set[str]) -> str:
    """Return an unused name for `label` in the characters that brat allows: ASCII letters, digits, `_` and `-`."""
    base_name = _INVALID_TYPE_CHARACTER.sub("_", label)
    if not base_name.strip("_-"):
        base_name = "LABEL"
    candidates = (base_name if number == 1 else f"{base_name}_{number}" for number in count(1))
    return next(name for name in candidates if name not in taken_names)


def _write_config_files(directory: Path, type_names: dict[str, str]) -> None:
    """Write `annotation.conf` and, if labels were renamed, the `visual.conf` that displays the original ones."""
    original_labels = {type_name: label for label, type_name in type_names.items() if type_name != label}
    lines = [_LABEL_MAP_COMMENT + json.dumps(original_labels)] if original_labels else []
    overlap_rule = "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>"
    lines += ["[entities]", *sorted(type_names.values()), "[relations]", overlap_rule, "[events]", "[attributes]", ""]
    (directory / _CONFIG_FILENAME).write_bytes("\n".join(lines).encode())
    if original_labels:
        rows = [f"{name} | {' '.join(label.replace('|', ' ').split())}" for name, label in original_labels.items()]
        (directory / "visual.conf").write_bytes(
            "\n".join(["[labels]", *rows, "[drawing]", ""]).encode(errors="replace")
        )
