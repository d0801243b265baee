"""Labels written inside the text: ENAMEX, `<tag>words</tag>` and `word<tag>`.

No XML parser is used. The five predefined escapes and numeric character references are decoded, and nothing else.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple, TextIO

from namkosh.core.annotation import Example, SourceLocation, Span, sort_spans
from namkosh.corpus.diagnostics import DiagnosticCounter
from namkosh.corpus.formats.text import count_lost_fields
from namkosh.corpus.source import Source
from namkosh.corpus.tagged import TaggedSentence, encode_example
from namkosh.errors import NamkoshError
from namkosh.tag_schemes.schemes import OUTSIDE, SCHEMES

_CHARACTERS_BY_ESCAPE = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'"}
_ESCAPES_BY_CHARACTER = {character: escape for escape, character in _CHARACTERS_BY_ESCAPE.items()}
_ESCAPE = re.compile(r"&(?:amp|lt|gt|quot|apos|#([0-9]{1,7})|#x([0-9A-Fa-f]{1,6}));")
_UNSAFE_IN_TEXT = re.compile("[&<>\n\r\ufeff\ud800-\udfff]")
_UNSAFE_IN_WORD = re.compile("[&<>\\s\ufeff\ud800-\udfff]")
_UNSAFE_IN_LABEL = re.compile("[&<>\"'/!?\\s]")
_TYPE_ATTRIBUTE = re.compile(r"""\sTYPE\s*=\s*["“”']?([^"“”'\s>]+(?: [^"“”'\s>=]+)*(?=["“”'\s>]))""", re.IGNORECASE)
_WORD_WITH_OPTIONAL_TAG = re.compile(r"([^\s<>]+) ?<([^\s<>/]+)>|\S+")
_OUTSIDE_LABELS = ("other", "others", "o")
_SAMPLE_LINE_COUNT = 2_000


class Markup(NamedTuple):
    """A syntax that encloses each span in an opening and a closing tag.

    Attributes:
        tag_pattern: Matches an opening or closing tag, as its one group.
        opening_template: The opening tag, with `{}` for the label.
        closing_template: The closing tag, with `{}` for the label.
        has_fixed_element_names: Whether the label is in a TYPE attribute. An unmatched tag is then an error, not text.
    """

    tag_pattern: re.Pattern[str]
    opening_template: str
    closing_template: str
    has_fixed_element_names: bool


ENAMEX = Markup(
    re.compile(r"(</?(?:ENAMEX|TIMEX|NUMEX)(?:\s[^<>]*)?>)", re.IGNORECASE),
    '<ENAMEX TYPE="{}">',
    "</ENAMEX>",
    has_fixed_element_names=True,
)
SPAN_TAG = Markup(re.compile(r"(</?(?!script>)[^\s<>/!?]+>)"), "<{}>", "</{}>", has_fixed_element_names=False)


def detect_inline_format(lines: Iterable[str]) -> str | None:
    """Return the name of the inline format that the first `lines` use, if any."""
    sample = "\n".join(islice(lines, _SAMPLE_LINE_COUNT))
    if "<" not in sample:
        return None
    if ENAMEX.tag_pattern.search(sample):
        return "enamex"
    tags = set(SPAN_TAG.tag_pattern.findall(sample))
    if any(f"</{tag[1:]}" in tags for tag in tags):
        return "span-tag"
    words = sample.split()
    return "word-tag" if 4 * sum(word[-1] == ">" and "<" in word for word in words) >= len(words) else None


def _escape_text(text: str, unsafe_pattern: re.Pattern[str] = _UNSAFE_IN_TEXT) -> str:
    return unsafe_pattern.sub(lambda match: _ESCAPES_BY_CHARACTER.get(match[0]) or f"&#{ord(match[0])};", text)


def _escape_label(label: str) -> str:
    """Escape `label`. One such as OTHER would be read back as no entity, so its first letter is escaped."""
    if label.lower() in (*_OUTSIDE_LABELS, "script"):
        return f"&#{ord(label[0])};{label[1:]}"
    return _escape_text(label, _UNSAFE_IN_LABEL)


def _unescape_text(text: str) -> str:
    def decode_escape(match: re.Match[str]) -> str:
        if match[0] in _CHARACTERS_BY_ESCAPE:
            return _CHARACTERS_BY_ESCAPE[match[0]]
        code_point = int(match[1]) if match[1] else int(match[2], 16)
        return chr(code_point) if code_point <= 0x10FFFF else match[0]

    return _ESCAPE.sub(decode_escape, text)


def read_markup(source: Source, markup: Markup) -> Iterator[Example]:
    """Yield an example per line. An ENAMEX element that is open at a line's end continues on the next."""
    pending_lines: list[str] = []
    first_line_number = 1
    depth = 0
    for line_number, line in enumerate(source.iter_lines(), 1):
        pending_lines.append(line)
        if markup.has_fixed_element_names:
            depth += sum(-1 if tag[1] == "/" else 1 for tag in markup.tag_pattern.findall(line))
        if depth <= 0 or not line.strip():
            yield _parse_markup("\n".join(pending_lines), markup, first_line_number, source)
            pending_lines = []
            first_line_number = line_number + 1
            depth = 0
    if pending_lines:
        yield _parse_markup("\n".join(pending_lines), markup, first_line_number, source)


def _parse_markup(marked_text: str, markup: Markup, line_number: int, source: Source) -> Example:
    location = SourceLocation(source.name, line_number)
    segments = markup.tag_pattern.split(marked_text)  # Text is at even indices, and tags are at odd ones.
    closing_indices = _match_tags(segments)
    matched_indices = {*closing_indices, *closing_indices.values()}
    for index in range(1, len(segments), 2):
        if index not in matched_indices:
            if markup.has_fixed_element_names:
                cause = f"{segments[index]} has no partner"
                raise NamkoshError(location, cause, "Add the matching tag, or write a literal < as &lt;")
            source.repairs.add("tag with no partner, kept as text", location)
    _move_padding_outside(segments, sorted(closing_indices, reverse=True), sorted(closing_indices.values()))
    text_segments = []
    segment_offsets = []
    text_length = 0
    for index, segment in enumerate(segments):
        segment_offsets.append(text_length)
        if index not in matched_indices:
            text_segments.append(_unescape_text(segment))
            text_length += len(text_segments[-1])
    spans = [
        Span(segment_offsets[opening_index], segment_offsets[closing_index], label)
        for opening_index, closing_index in closing_indices.items()
        if (label := _parse_label(segments[opening_index], markup, location))
    ]
    source.repairs.add("element with no text, dropped", location, sum(span.start == span.end for span in spans))
    return Example("".join(text_segments), sort_spans(span for span in spans if span.start < span.end), None, location)


def _parse_label(opening_tag: str, markup: Markup, location: SourceLocation) -> str | None:
    if not markup.has_fixed_element_names:
        label = opening_tag[1:-1]
        return None if label.lower() in _OUTSIDE_LABELS else _unescape_text(label)
    if match := _TYPE_ATTRIBUTE.search(opening_tag):
        return _unescape_text(match[1])
    raise NamkoshError(location, f"{opening_tag} has no TYPE", 'Add one, as in TYPE="PERSON"')


def _match_tags(segments: list[str]) -> dict[int, int]:
    """Map the index of each opening tag in `segments` to the index of its closing tag."""
    open_indices: defaultdict[str, list[int]] = defaultdict(list)
    closing_indices = {}
    for index in range(1, len(segments), 2):
        element_name = segments[index].strip("</>").split()[0].upper()
        if segments[index][1] != "/":
            open_indices[element_name].append(index)
        elif open_indices[element_name]:
            closing_indices[open_indices[element_name].pop()] = index
    return closing_indices


def _move_padding_outside(segments: list[str], opening_indices: list[int], closing_indices: list[int]) -> None:
    """Change `a <X> b </X> c` to `a <X>b</X> c`, in place."""
    for index in opening_indices:
        if segments[index + 1][:1].isspace():
            segments[index + 1] = segments[index + 1].lstrip()
            if not segments[index - 1][-1:].isspace() and (index > 1 or segments[0]):
                segments[index - 1] += " "
    for index in closing_indices:
        if segments[index - 1][-1:].isspace():
            segments[index - 1] = segments[index - 1].rstrip()
            if not segments[index + 1][:1].isspace() and (index < len(segments) - 2 or segments[-1]):
                segments[index + 1] = " " + segments[index + 1]


def write_markup(examples: Iterable[Example], file: TextIO, losses: DiagnosticCounter, markup: Markup) -> None:
    """Write each example on a line, with its spans enclosed in the tags of `markup`."""
    for example in examples:
        text = example.text
        offset = 0
        segments: list[str] = []
        open_spans: list[Span] = []
        for span in (*example.spans, None):
            while open_spans and (span is None or open_spans[-1].end <= span.start):
                _, end, label = open_spans.pop()
                segments += _escape_text(text[offset:end]), markup.closing_template.format(label)
                offset = end
            if span is None:
                segments.append(_escape_text(text[offset:]))
            elif open_spans and span.end > open_spans[-1].end:
                losses.add(f"{span.label} span across another, dropped", example.place)
            else:
                label = _escape_label(span.label)
                open_spans.append(span._replace(label=label))
                segments += _escape_text(text[offset : span.start]), markup.opening_template.format(label)
                offset = span.start
        count_lost_fields(example, losses)
        if example.tokens is not None:
            losses.add("example's own token boundaries", example.place)
        file.write("".join(segments) + "\n")


def read_word_tags(source: Source) -> Iterator[TaggedSentence]:
    """Yield a sentence per line. Adjacent words with one label are one entity, unless the second has a prefix."""
    for line_number, line in enumerate(source.iter_lines(), 1):
        matches = list(_WORD_WITH_OPTIONAL_TAG.finditer(line))
        if matches:
            words = [_unescape_text(match[1] or match[0]) for match in matches]
            tags = [_parse_word_tag(match[2] or OUTSIDE) for match in matches]
            yield TaggedSentence([line_number] * len(words), words, [tags], {})


def _parse_word_tag(element_name: str) -> str:
    if element_name.lower() in _OUTSIDE_LABELS:
        return OUTSIDE
    has_prefix = element_name[1:2] == "-"
    return _unescape_text(element_name if has_prefix else f"I-{element_name}")


def write_word_tags(examples: Iterable[Example], file: TextIO, losses: DiagnosticCounter) -> None:
    """Write each sentence on a line, as `word<label>` pairs."""
    for example in examples:
        count_lost_fields(example, losses)
        for _, words, (tags,) in encode_example(example, SCHEMES["IOB1"], losses):
            tagged_words = (
                f"{_escape_text(word, _UNSAFE_IN_WORD)}<{_format_word_tag(tag)}>"
                for word, tag in zip(words, tags, strict=True)
            )
            file.write(" ".join(tagged_words) + "\n")


def _format_word_tag(tag: str) -> str:
    if tag == OUTSIDE:
        return "other"
    label_resembles_tag = tag[3:4] == "-"
    return _escape_label(tag if label_resembles_tag else tag.removeprefix("I-"))
