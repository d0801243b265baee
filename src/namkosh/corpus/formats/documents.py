"""The text of HTML pages and Word documents: one example per paragraph, with no labels."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import override
from xml.parsers.expat import ExpatError

from namkosh.core.annotation import Example, SourceLocation
from namkosh.corpus.source import Source
from namkosh.errors import NamkoshError, require_extra

MAX_DOCX_XML_BYTES = 200_000_000

_BLOCK_ELEMENTS = frozenset(
    "address article aside blockquote body button caption center dd details dialog div dl dt fieldset "  # noqa: SIM905
    "figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main menu nav ol option p pre section select "
    "summary table td textarea th title tr ul".split()
)
_INVISIBLE_ELEMENTS = frozenset(("script", "style", "template", "iframe", "noembed", "noframes"))
_HTML_WHITESPACE = re.compile(r"[ \t\n\r\f]+")
_HTML_START = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype\s+html|html[\s>])", re.IGNORECASE)
_DOCX_HEADER_OR_FOOTER = re.compile(r"word/(?:header|footer)\d*\.xml")


def looks_like_html(first_line: str) -> bool:
    """Return whether `first_line` opens an HTML page."""
    return _HTML_START.match(first_line) is not None


class _ParagraphExtractor(HTMLParser):
    """Collects the text of each block element. Inline elements add no space, as a case ending may follow a link."""

    def __init__(self, *, preserve_whitespace: bool = False) -> None:
        super().__init__()
        self._preserve_whitespace = preserve_whitespace
        self._paragraphs: list[tuple[int, str]] = []
        self._fragments: list[str] = []
        self._first_line = 0
        self._invisible_depth = 0
        self._is_preformatted = False

    def pop_paragraphs(self) -> list[tuple[int, str]]:
        """Remove and return the finished paragraphs, each with the line on which it starts."""
        paragraphs = self._paragraphs
        self._paragraphs = []
        return paragraphs

    @override
    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _INVISIBLE_ELEMENTS:
            self._invisible_depth += 1
        elif tag == "br":
            self._fragments.append("\n")
        elif tag in _BLOCK_ELEMENTS and not self._invisible_depth:
            self._finish_paragraph()
            self._is_preformatted = tag == "pre"

    @override
    def handle_endtag(self, tag: str) -> None:
        if tag in _INVISIBLE_ELEMENTS:
            self._invisible_depth = max(self._invisible_depth - 1, 0)
        elif tag in _BLOCK_ELEMENTS and not self._invisible_depth:
            self._finish_paragraph()
            self._is_preformatted = False

    @override
    def handle_data(self, data: str) -> None:
        if self._invisible_depth:
            return
        if not self._first_line and data.strip():
            self._first_line = self.getpos()[0] + data.count("\n", 0, len(data) - len(data.lstrip()))
        if not (self._preserve_whitespace or self._is_preformatted):
            data = _HTML_WHITESPACE.sub(" ", data)
            if self._fragments and self._fragments[-1].endswith(" "):
                data = data.removeprefix(" ")
        if data:
            self._fragments.append(data)

    @override
    def close(self) -> None:
        super().close()
        self._finish_paragraph()

    def _finish_paragraph(self) -> None:
        text = "\n".join(line.strip(" ") for line in "".join(self._fragments).split("\n")).strip()
        if text:
            self._paragraphs.append((self._first_line, text))
        self._fragments = []
        self._first_line = 0


def read_html(source: Source) -> Iterator[Example]:
    """Yield the page's paragraphs, headings, list items and table cells, without scripts and styles."""
    source.reject_if_labels_required("an HTML page")
    extractor = _ParagraphExtractor()

    def pop_examples() -> Iterator[Example]:
        return (Example(text, place=SourceLocation(source.name, line)) for line, text in extractor.pop_paragraphs())

    for block in source.iter_blocks():
        extractor.feed("\n".join(block.decode_lines()) + "\n")
        yield from pop_examples()
    extractor.close()
    yield from pop_examples()


def read_docx(source: Source) -> Iterator[Example]:
    """Yield the paragraphs of the body, tables, text boxes and notes, numbered from 1, with tracked changes applied."""
    source.reject_if_labels_required("a Word document")
    with require_extra("documents", f"read {source.name}"):
        import mammoth
    with source.open_binary() as file:
        content = io.BytesIO(file.read())
    try:
        _inspect_docx(zipfile.ZipFile(content), source)
        html = mammoth.convert_to_html(content, convert_image=lambda _: [], include_embedded_style_map=False).value
    except (zipfile.BadZipFile, zlib.error, ExpatError, OSError, KeyError, ValueError, RuntimeError) as error:
        cause = f"the file is not a .docx document, or is damaged or has a password ({error})"
        raise NamkoshError(source.name, cause, "Open it in a word processor, and save it again as .docx") from None
    extractor = _ParagraphExtractor(preserve_whitespace=True)
    extractor.feed(html)
    extractor.close()
    for paragraph_number, (_, text) in enumerate(extractor.pop_paragraphs(), 1):
        yield Example(text, place=SourceLocation(source.name, paragraph_number))


def _inspect_docx(archive: zipfile.ZipFile, source: Source) -> None:
    """Enforce `MAX_DOCX_XML_BYTES`, and count the page headers and footers, which are not read."""
    xml_size = sum(member.file_size for member in archive.infolist() if member.filename.endswith((".xml", ".rels")))
    if xml_size > MAX_DOCX_XML_BYTES:
        cause = f"the document's XML unpacks to {xml_size:,} bytes, over the limit of {MAX_DOCX_XML_BYTES:,}"
        raise NamkoshError(source.name, cause, "Save it as UTF-8 text")
    for member_name in filter(_DOCX_HEADER_OR_FOOTER.fullmatch, archive.namelist()):
        if b"</w:t>" in archive.read(member_name):
            source.repairs.add("page header or footer, left out", source.name)
