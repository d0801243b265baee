"""The registry of file formats that every command shares, and detection of a file's format."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TextIO

from namkosh.core.annotation import Example
from namkosh.corpus.diagnostics import DiagnosticCounter
from namkosh.corpus.formats import (
    arrow,
    brat,
    conll,
    docbin,
    documents,
    inline,
    json_reader,
    json_writer,
    ssf,
    tables,
    webanno,
)
from namkosh.corpus.formats import text as plain_text
from namkosh.corpus.formats.conll_layout import looks_like_conll
from namkosh.corpus.source import Source
from namkosh.corpus.tagged import RawItem
from namkosh.errors import NamkoshError
from namkosh.io.delimited import HEADER_SEARCH_ROWS, find_columns
from namkosh.io.files import check_output_suffix, get_format_suffix
from namkosh.tag_schemes.schemes import FILE_SCHEMES, SCHEMES

type StreamWriter = Callable[[Iterable[Example], TextIO, DiagnosticCounter], None]

_SAMPLE_LINE_COUNT = 1_000
_SPREADSHEET_HINT = "Save it as .xlsx or .csv"
_DOCUMENT_HINT = "Save it as .docx or as UTF-8 text"
_UNSUPPORTED_SUFFIX_HINTS = {
    **dict.fromkeys((".xls", ".xlsb", ".ods", ".numbers"), _SPREADSHEET_HINT),
    **dict.fromkeys((".doc", ".odt", ".pages", ".epub", ".pptx"), _DOCUMENT_HINT),
}
_UNWRITABLE_SUFFIXES = {*_UNSUPPORTED_SUFFIX_HINTS, ".pdf", ".rtf", ".xlsm"}


@dataclass(frozen=True, slots=True, kw_only=True)
class Format:
    """A file format: its reader, its writer and its capabilities.

    Attributes:
        name: The name for `--from` and `--to`.
        read_raw: Yields the examples of one split, or its tagged sentences before validation and repair.
        write: Writes examples to a text stream.
        save: Writes examples to a path, for a format that is not a text stream.
        list_splits: Returns a source for each split or sheet, for a format whose files can have several.
        suffixes: The file name suffixes that imply this format.
        default_suffix: The suffix of a file that Namkosh names itself.
        is_tabular: Whether rows have named columns. `tag` reads and writes these formats itself, keeping every column.
        is_json: Whether records are JSON objects.
        is_conll: Whether each line is a token with its tags.
        is_line_delimited: Whether a block of lines can be parsed on its own, unless the file is one JSON value.
        is_binary: Whether the content is not text.
        is_directory: Whether the output is a directory.
        supports_splits: Whether `FILE#name` selects a split, sheet, layer or tag column.
    """

    name: str
    read_raw: Callable[[Source], Iterator[RawItem]]
    write: StreamWriter | None = None
    save: Callable[[Iterable[Example], Path, DiagnosticCounter], None] | None = None
    list_splits: Callable[[Source], list[Source]] | None = None
    suffixes: tuple[str, ...] = ()
    default_suffix: str = ".txt"
    is_tabular: bool = False
    is_json: bool = False
    is_conll: bool = False
    is_line_delimited: bool = False
    is_binary: bool = False
    is_directory: bool = False
    supports_splits: bool = False

    @property
    def can_write_examples(self) -> bool:
        """Whether `save_examples` can write this format."""
        return self.write is not None or self.save is not None

    @property
    def is_writable(self) -> bool:
        """Whether `tag` can write this format."""
        return self.can_write_examples or self.is_tabular

    def read(self, source: Source) -> Iterator[Example]:
        """Yield the examples of `source`: of every sheet of a workbook, but of only one split of a JSON file."""
        for split_source in self.list_splits(source) if self.list_splits and self.is_tabular else [source]:
            yield from json_reader.decode_items(self.read_raw(split_source), split_source)


def _make_conll_format(name: str, write: StreamWriter, *suffixes: str, default_suffix: str = ".conll") -> Format:
    return Format(
        name=name,
        read_raw=conll.read_conll,
        write=write,
        suffixes=suffixes,
        default_suffix=default_suffix,
        is_conll=True,
        supports_splits=True,
    )


def _make_json_format(name: str, write: StreamWriter, *suffixes: str, default_suffix: str = ".jsonl") -> Format:
    return Format(
        name=name,
        read_raw=json_reader.read_raw_records,
        write=write,
        list_splits=json_reader.list_json_splits,
        suffixes=suffixes,
        default_suffix=default_suffix,
        is_json=True,
        is_line_delimited=True,
        supports_splits=True,
    )


def _make_markup_format(name: str, markup: inline.Markup, *suffixes: str) -> Format:
    return Format(
        name=name,
        read_raw=partial(inline.read_markup, markup=markup),
        write=partial(inline.write_markup, markup=markup),
        suffixes=suffixes,
    )


_ALL_FORMATS = (
    Format(name="text", read_raw=plain_text.read_text, write=plain_text.write_text, is_line_delimited=True),
    _make_json_format("jsonl", json_writer.write_jsonl, ".jsonl", ".ndjson"),
    _make_conll_format("conll", partial(conll.write_conll, scheme=SCHEMES["IOB2"]), ".conll", ".iob", ".bio"),
    *(
        _make_conll_format(name.lower(), partial(conll.write_conll, scheme=scheme), f".{name.lower()}")
        for name, scheme in FILE_SCHEMES.items()
    ),
    _make_conll_format("conll-nested", partial(conll.write_conll, scheme=SCHEMES["IOB2"], nested=True)),
    _make_conll_format("conllu", conll.write_conllu, ".conllu", default_suffix=".conllu"),
    _make_json_format("hf", json_writer.write_hugging_face),
    _make_json_format("doccano", json_writer.write_doccano),
    _make_json_format("label-studio", json_writer.write_label_studio, ".json", default_suffix=".json"),
    Format(
        name="brat",
        read_raw=brat.read_brat,
        save=brat.save_brat,
        suffixes=(".ann",),
        default_suffix="",
        is_directory=True,
    ),
    Format(
        name="spacy",
        read_raw=docbin.read_docbin,
        save=docbin.save_docbin,
        suffixes=(".spacy",),
        default_suffix=".spacy",
        is_binary=True,
    ),
    _make_markup_format("enamex", inline.ENAMEX, ".enamex"),
    _make_markup_format("span-tag", inline.SPAN_TAG),
    Format(name="word-tag", read_raw=inline.read_word_tags, write=inline.write_word_tags),
    Format(name="csv", read_raw=tables.read_delimited, suffixes=(".csv",), default_suffix=".csv", is_tabular=True),
    Format(
        name="tsv", read_raw=tables.read_delimited, suffixes=(".tsv", ".tab"), default_suffix=".tsv", is_tabular=True
    ),
    Format(
        name="xlsx",
        read_raw=tables.read_sheet,
        list_splits=tables.list_sheets,
        suffixes=(".xlsx", ".xlsm"),
        default_suffix=".xlsx",
        is_tabular=True,
        is_binary=True,
        supports_splits=True,
    ),
    Format(
        name="parquet",
        read_raw=partial(arrow.read_arrow_table, is_parquet=True),
        suffixes=(".parquet", ".pq"),
        default_suffix=".parquet",
        is_tabular=True,
        is_binary=True,
    ),
    Format(
        name="arrow", read_raw=partial(arrow.read_arrow_table, is_parquet=False), suffixes=(".arrow",), is_binary=True
    ),
    Format(name="paragraphs", read_raw=plain_text.read_paragraphs),
    Format(name="ssf", read_raw=ssf.read_ssf, suffixes=(".ssf",)),
    Format(name="webanno", read_raw=webanno.read_webanno, supports_splits=True),
    Format(name="html", read_raw=documents.read_html, suffixes=(".html", ".htm", ".xhtml")),
    Format(name="docx", read_raw=documents.read_docx, suffixes=(".docx",), is_binary=True),
)

FORMATS: dict[str, Format] = {file_format.name: file_format for file_format in _ALL_FORMATS}


def get_format(name: str) -> Format:
    """Return the format called `name`, in any case."""
    if name.lower() not in FORMATS:
        raise NamkoshError(name, "there is no such format", f"Choose from {', '.join(FORMATS)}")
    return FORMATS[name.lower()]


def find_format_by_suffix(suffix: str) -> Format | None:
    """Return the format that the lower-case `suffix` implies, if any."""
    return next((file_format for file_format in FORMATS.values() if suffix in file_format.suffixes), None)


def get_output_format(output: Path, name: str | None) -> Format | None:
    """Return the format `name`, or else the one that the suffix of `output` implies, if any.

    Raises:
        NamkoshError: If the format, or the kind of file that the suffix promises, cannot be written.
    """
    check_output_suffix(output)
    suffix = get_format_suffix(output)
    suffix_format = find_format_by_suffix(suffix)
    file_format = get_format(name) if name else suffix_format
    if suffix in _UNWRITABLE_SUFFIXES or (suffix_format and suffix_format.is_binary and not suffix_format.is_writable):
        raise NamkoshError(output, f"{suffix} files cannot be written", "Use another suffix, such as .jsonl")
    if suffix_format and suffix_format.is_binary and file_format is not suffix_format:
        raise NamkoshError(output, f"a {suffix} file cannot hold the format {name}", "Change the suffix or --to")
    if file_format and not file_format.is_writable:
        cause = f"the format {file_format.name} can be read but not written"
        raise NamkoshError(output, cause, "Use another suffix or --to, such as jsonl")
    return file_format


def detect_format(source: Source, name: str | None = None) -> Format:
    """Return the format `name`, or else the one that the suffix and first lines of `source` imply.

    Raises:
        NamkoshError: If the file is of an unsupported kind, or names a split in a format that has none.
    """
    file_format = get_format(name or _detect_format_name(source))
    if not file_format.supports_splits:
        source.reject_split()
    return file_format


def _detect_format_name(source: Source) -> str:
    if hint := _UNSUPPORTED_SUFFIX_HINTS.get(source.suffix):
        raise NamkoshError(source.name, f"{source.suffix} files cannot be read", hint)
    suffix_format = find_format_by_suffix(source.suffix)
    if suffix_format and suffix_format.name != "tsv":
        return suffix_format.name
    first_line = next(filter(str.strip, islice(source.peek_lines(), _SAMPLE_LINE_COUNT)), "").strip()
    if first_line.startswith(webanno.FORMAT_LINE_PREFIX):
        return "webanno"
    if suffix_format:
        return "conll" if _is_conll_tsv(source, first_line) else "tsv"
    if json_reader.looks_like_json_record(first_line):
        return "jsonl"
    if documents.looks_like_html(first_line):
        return "html"
    if first_line.startswith("<") and ssf.looks_like_ssf(source.peek_lines()):
        return "ssf"
    if looks_like_conll(source.peek_lines()):
        return "conll"
    return _detect_labelled_format_name(source, first_line) if source.options.labelled else "text"


def _is_conll_tsv(source: Source, first_line: str) -> bool:
    """Return whether a `.tsv` file is CoNLL columns, and not a table with a header."""
    if not source.options.labelled:
        return not find_columns(first_line.split("\t"), "text") and looks_like_conll(source.peek_lines())
    if source.split:
        return True
    lines = islice(source.peek_lines(), HEADER_SEARCH_ROWS)
    return not any(tables.is_corpus_header(line.split("\t")) for line in lines) and not first_line.startswith('"')


def _detect_labelled_format_name(source: Source, first_line: str) -> str:
    """Detect the formats that could also be prose, and so are tried only when labels are expected."""
    if first_line.startswith(("[{", '{"', '[["', '["')) or first_line in ("[", "{"):
        return "label-studio"
    if inline_format_name := inline.detect_inline_format(source.peek_lines()):
        return inline_format_name
    return "conll" if conll.detect_source_layout(source).tag_columns else "text"
