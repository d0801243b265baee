"""CoNLL columns and CoNLL-U: one token per line with its tags, and a blank line after each sentence."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TextIO

from namkosh.core.annotation import Example, SourceLocation
from namkosh.corpus.diagnostics import DiagnosticCounter
from namkosh.corpus.formats.conll_layout import (
    DOCUMENT_START,
    HEADER_PATTERN,
    LANGUAGE_PREFIX_PATTERN,
    MISC_TAG_PATTERN,
    ColumnLayout,
    detect_column_layout,
    is_tag,
    split_row,
)
from namkosh.corpus.formats.text import count_lost_fields
from namkosh.corpus.source import Source
from namkosh.corpus.tagged import (
    BROKEN_ROW,
    EMPTY_TOKEN,
    SENTENCE_BREAK,
    EncodedSentence,
    RowError,
    TaggedSentence,
    encode_example,
)
from namkosh.io.files import Block
from namkosh.tag_schemes.schemes import OUTSIDE, SCHEMES, TagScheme

COMMENTS_FIELD = "comments"
"""The field of an example that holds the comments and document marks before it."""

NON_WORD_ROW_PATTERN = re.compile(r"(\d{1,9})(?:-(\d{1,9})|\.\d+)\s")
"""The ID of a CoNLL-U multiword token (`2-3`) or empty node (`5.1`)."""

_TWO_COLUMN_LAYOUT = ColumnLayout(2, 0, (1,))


def detect_source_layout(source: Source) -> ColumnLayout:
    """Detect the column layout of `source` without consuming it."""
    return detect_column_layout(
        source.peek_lines(), source.name, labelled=source.options.labelled, tag_column_number=source.split
    )


def read_conll(source: Source) -> Iterator[TaggedSentence]:
    """Stream the sentences of `source` as they are written."""
    layout = detect_source_layout(source)
    if source.options.require_labels and not _has_tags(source, layout) and any(map(str.strip, source.peek_lines())):
        source.reject_if_labels_required()
    parser = ConllParser(layout, source)
    for block in source.iter_blocks():
        yield from parser.parse_block(block)
    yield from parser.finish_file()


def _has_tags(source: Source, layout: ColumnLayout) -> bool:
    if layout.has_misc_tags:
        return any(MISC_TAG_PATTERN.search(line.rpartition("\t")[2].strip()) for line in source.peek_lines())
    return bool(layout.tag_columns)


class ConllParser:
    """An incremental parser of the lines of `source`, whose columns are described by `layout`."""

    def __init__(self, layout: ColumnLayout, source: Source) -> None:
        self._layout = layout
        self._source = source
        self._comments: list[str] = []
        self._rows: list[list[str]] = []
        self._line_numbers: list[int] = []
        self._row_errors: list[RowError] = []
        self._multiword_tags: dict[str, str] = {}
        self._is_before_first_row = True
        # With row numbers, a regular row has an integer first, which excludes multiword tokens and empty nodes.
        first_cell = r"\d++" if layout.word_column else r"[^\s#\ufeff]\S*+"
        row = first_cell + r"[ \t]\S++" * (layout.column_count - 1)
        self._match_regular_rows = re.compile(rf"{row}(?:\n{row})*+").fullmatch
        break_cells = ["0"] * layout.word_column + [SENTENCE_BREAK]
        break_cells += [OUTSIDE] * (layout.column_count - len(break_cells))
        self._break_row = "\n" + "\t".join(break_cells) + "\n"
        self._needs_line_parser = (
            layout.has_misc_tags or layout.has_language_prefix or layout.sentence_id_column is not None
        )
        for column in layout.unused_columns:
            source.options.losses.add(f"column {column + 1}, which holds neither tokens nor entity tags", source.name)
        if layout.has_language_prefix:
            source.repairs.add("file with a language code before every token, removed", source.name)

    def parse_block(self, block: Block) -> Iterator[TaggedSentence]:
        """Yield the sentences that end in `block`. A regular sentence is split once, not line by line."""
        if self._needs_line_parser:
            yield from self.parse_lines(enumerate(block.decode_lines(), block.first_line))
            return
        # The first paragraph can continue the previous block's last sentence, and the last can be incomplete.
        head, separator, remainder = _decode_block(block).partition("\n\n")
        body, has_body, tail = remainder.rpartition("\n\n")
        first_line = block.first_line
        yield from self.parse_lines(enumerate(_split_lines(head + separator), first_line))
        first_line += head.count("\n") + 2
        if has_body:
            yield from self._parse_paragraphs(body, first_line)
        if tail:
            first_line += (body + has_body).count("\n")
            yield from self.parse_lines(enumerate(_split_lines(tail), first_line))

    def _parse_paragraphs(self, text: str, first_line: int) -> Iterator[TaggedSentence]:
        """Yield the sentences of `text`, which starts at `first_line` and lies between blank lines."""
        has_document_marks = DOCUMENT_START in text
        if self._source.options.merge_sentences and not has_document_marks and SENTENCE_BREAK not in text:
            merged_text = text.replace("\n\n", self._break_row)
            if self._is_regular(merged_text):
                yield self._split_regular_rows(merged_text, first_line)._replace(is_merged=True)
                return
        for paragraph in text.split("\n\n"):
            if self._is_regular(paragraph) and not (has_document_marks and DOCUMENT_START in paragraph):
                sentence = self._split_regular_rows(paragraph, first_line)
                yield sentence
                first_line += len(sentence.words) + 1
            else:
                lines = [*paragraph.split("\n"), ""]
                yield from self.parse_lines(enumerate(lines, first_line))
                first_line += len(lines)

    def _is_regular(self, text: str) -> bool:
        """Return whether `text` is only complete rows, with no comment or header pending."""
        return not self._comments and not self._is_before_first_row and self._match_regular_rows(text) is not None

    def _split_regular_rows(self, text: str, first_line: int) -> TaggedSentence:
        column_count = self._layout.column_count
        cells = text.split()
        words = cells[self._layout.word_column :: column_count]
        layers = [cells[column::column_count] for column in self._layout.tag_columns]
        return TaggedSentence(range(first_line, first_line + len(words)), words, layers, {})

    def parse_lines(self, numbered_lines: Iterable[tuple[int, str]]) -> Iterator[TaggedSentence]:
        """Yield the sentences that end in `numbered_lines`, which may have comments and irregular rows."""
        layout = self._layout
        for line_number, raw_line in numbered_lines:
            line = raw_line.lstrip("\ufeff")  # Files joined with `cat` keep their byte-order marks.
            cells = line.split()
            if not cells or cells[0] == DOCUMENT_START:
                yield from self._finish_sentence()
                self._comments += cells[:1]
            elif line[0] == "#" and _is_comment(line, cells, layout, is_mid_sentence=bool(self._rows)):
                self._comments.append(line.rstrip())
            elif self._is_token_row(line, cells):
                if len(cells) != layout.column_count:
                    cells = self._repair_row(line, line_number)
                if cells and self._starts_new_sentence(cells):
                    yield from self._finish_sentence()
                if cells:
                    self._rows.append(cells)
                    self._line_numbers.append(line_number)

    def finish_file(self) -> Iterator[TaggedSentence]:
        """Yield the last sentence, if no blank line follows it."""
        yield from self._finish_sentence()
        self._source.options.losses.add("comment after the last sentence", None, len(self._comments))

    def _is_token_row(self, line: str, cells: list[str]) -> bool:
        """Return False for the header, and for CoNLL-U's multiword tokens and empty nodes."""
        layout = self._layout
        if self._is_before_first_row:
            self._is_before_first_row = False
            if layout.tag_columns and HEADER_PATTERN.fullmatch(line):
                return False
        if layout.word_column != 1 or layout.column_count < 10 or not (match := NON_WORD_ROW_PATTERN.match(line)):
            return True
        if match[2] and layout.has_misc_tags and (tag := _extract_misc_tag(cells[-1])) != OUTSIDE:
            self._distribute_multiword_tag(tag, int(match[1]), int(match[2]))
        return False

    def _distribute_multiword_tag(self, tag: str, first_id: int, last_id: int) -> None:
        """Record the tag that each word of a multiword token gets if it has none of its own."""
        word_ids = range(first_id, last_id + 1)[:100]
        for word_id in word_ids:
            prefix = "I"
            if word_id == first_id and tag[0] in "BSU":
                prefix = "B"
            elif word_id == last_id and tag[0] in "ESLU":
                prefix = "E" if tag[0] in "ES" else "L"
            self._multiword_tags[str(word_id)] = prefix + tag[1:]

    def _starts_new_sentence(self, cells: list[str]) -> bool:
        column = self._layout.sentence_id_column
        return column is not None and bool(self._rows) and cells[column] != self._rows[-1][column]

    def _finish_sentence(self) -> Iterator[TaggedSentence]:
        if not self._rows and not self._row_errors:
            return
        layout = self._layout
        words = [row[layout.word_column] for row in self._rows]
        if layout.has_language_prefix:
            words = [LANGUAGE_PREFIX_PATTERN.sub("", word) for word in words]
        if layout.has_misc_tags:
            layers = [[_extract_misc_tag(row[-1], self._multiword_tags.get(row[0], OUTSIDE)) for row in self._rows]]
        else:
            layers = [[row[column] for row in self._rows] for column in layout.tag_columns]
        fields = {COMMENTS_FIELD: self._comments} if self._comments else {}
        sentence = TaggedSentence(self._line_numbers, words, layers, fields, self._row_errors)
        self._comments = []
        self._rows = []
        self._line_numbers = []
        self._row_errors = []
        self._multiword_tags = {}
        yield sentence

    def _repair_row(self, line: str, line_number: int) -> list[str]:
        """Return the cells of a row with too few or too many, or no cells if it has no token."""
        layout = self._layout
        column_count = layout.column_count
        cells = [line.strip()] if column_count == 1 and "\t" not in line else split_row(line)
        if len(cells) == column_count:
            return cells
        if len(cells) > column_count:
            return self._repair_long_row(cells, line_number)
        if len(cells) == column_count - 1 and layout.tag_columns:
            shifted_tags = (cells[column - 1] for column in layout.tag_columns)
            has_tags = all(is_tag(tag) or tag in layout.last_column_values for tag in shifted_tags)
            if has_tags and (column_count > 2 or not line[-1].isspace() or line[0].isspace()):
                self._row_errors.append(RowError(line_number, EMPTY_TOKEN, f"the tag '{cells[-1]}' stands alone"))
                return []
            if line[-1].isspace():
                return [*cells, ""]
        detail = f"missing tag, as the row has {len(cells)} of the file's {column_count} columns"
        self._row_errors.append(RowError(line_number, BROKEN_ROW, detail))
        return cells + [OUTSIDE] * (column_count - len(cells))

    def _repair_long_row(self, cells: list[str], line_number: int) -> list[str]:
        layout = self._layout
        last_column = layout.column_count - 1
        tag, *extra_cells = cells[last_column:]
        is_label_with_spaces = (
            last_column in layout.tag_columns
            and tag[1:2] == "-"
            and is_tag(tag)
            and not any(value[2:] == tag[2:] for value in layout.last_column_values)
            and all(cell.isalpha() and cell.isascii() and not is_tag(cell) for cell in extra_cells)
        )
        if is_label_with_spaces:
            location = SourceLocation(self._source.name, line_number)
            self._source.repairs.add("label with a space, read as one label", str(location))
            return [*cells[:last_column], " ".join(cells[last_column:])]
        detail = f"{len(cells)} columns where the file has {layout.column_count}"
        self._row_errors.append(RowError(line_number, BROKEN_ROW, detail))
        last_tag = next(filter(is_tag, reversed(cells[1:])), OUTSIDE)
        return [cells[layout.word_column]] * last_column + [last_tag]


def _decode_block(block: Block) -> str:
    """Return the text of `block` with line feeds as its line terminators."""
    if b"\r" not in block.data:
        try:
            return block.data.decode()
        except UnicodeDecodeError:
            pass  # `decode_lines` reports the line.
    return "\n".join(block.decode_lines()) + "\n"


def _split_lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _extract_misc_tag(cell: str, default: str = OUTSIDE) -> str:
    if match := MISC_TAG_PATTERN.search(cell):
        return match[1] or match[2]
    return default


def _is_comment(line: str, cells: list[str], layout: ColumnLayout, *, is_mid_sentence: bool) -> bool:
    """Return whether `line`, which starts with `#`, is a comment and not the row of a token such as `#tag`."""
    if layout.word_column:
        return True
    if len(cells) == layout.column_count:
        has_tag = cells[-1] in layout.last_column_values or is_tag(cells[-1])
        is_tab_separated = line[len(cells[0]) :][:1] in ("\t", "")
        return "=" in cells[1:] or not (has_tag or is_mid_sentence or is_tab_separated)
    if len(cells) == 1:
        return not (is_mid_sentence or line[-1] == "\t")
    row_cells = split_row(line)  # A label can contain a space.
    return not (len(row_cells) == layout.column_count and row_cells[-1][1:2] == "-" and is_tag(row_cells[-1]))


def write_conll(
    examples: Iterable[Example], file: TextIO, losses: DiagnosticCounter, *, scheme: TagScheme, nested: bool = False
) -> None:
    """Write `token TAB tag` rows in `scheme`. With `nested`, add a tag column for each nesting depth."""
    encoded_examples: Iterable[tuple[Example, list[EncodedSentence]]] = (
        (example, list(encode_example(example, scheme, losses, nested=nested))) for example in examples
    )
    layer_count = 1
    if nested:
        encoded_examples = list(encoded_examples)
        layer_count = max(
            (len(sentence.layers) for _, sentences in encoded_examples for sentence in sentences), default=1
        )
    for example, sentences in encoded_examples:
        for comment in _get_writable_comments(example, losses):
            if comment == DOCUMENT_START:
                file.write(comment + f"\t{OUTSIDE}" * layer_count + "\n\n")
            else:
                file.write(f"{comment}\n")
        for _, words, layers in sentences:
            padding_layers = [[OUTSIDE] * len(words)] * (layer_count - len(layers))
            rows = zip(_collapse_whitespace(words, example), *layers, *padding_layers, strict=True)
            file.write("\n".join(map("\t".join, rows)) + "\n\n")


def write_conllu(examples: Iterable[Example], file: TextIO, losses: DiagnosticCounter) -> None:
    """Write ten-column CoNLL-U, with each token's IOB2 tag as `NER=` in MISC."""
    sentence_count = 0
    for example in examples:
        comments = _get_writable_comments(example, losses)
        comments = ["# newdoc" if comment == DOCUMENT_START else comment for comment in comments]
        for tokens, words, (tags,) in encode_example(example, SCHEMES["IOB2"], losses):
            sentence_count += 1
            sentence_text = " ".join(example.text[tokens[0][0] : tokens[-1][1]].split())
            comment_keys = {comment.partition("=")[0].strip("# ") for comment in comments}
            required_comments = {"sent_id": sentence_count, "text": sentence_text}
            lines = comments + [
                f"# {key} = {value}" for key, value in required_comments.items() if key not in comment_keys
            ]
            comments = []
            for index, word in enumerate(_collapse_whitespace(words, example)):
                if "|" in tags[index] or "(" in tags[index]:
                    losses.add("| or ( in a label, written as _", example.place)
                misc = "NER=" + re.sub(r"[|(]", "_", tags[index])
                if index + 1 < len(tokens) and tokens[index][1] == tokens[index + 1][0]:
                    misc += "|SpaceAfter=No"
                lines.append("\t".join([str(index + 1), word, *"_______", misc]))
            file.write("\n".join(lines) + "\n\n")


def _collapse_whitespace(words: Sequence[str], example: Example) -> Sequence[str]:
    """Replace the tabs and line breaks that an example's own tokens can contain with spaces."""
    if example.tokens and not "".join(words).isprintable():
        return [" ".join(word.split()) for word in words]
    return words


def _get_writable_comments(example: Example, losses: DiagnosticCounter) -> list[str]:
    """Return the comments of `example`, and count its other fields in `losses`."""
    comments = example.fields.get(COMMENTS_FIELD)
    if isinstance(comments, list) and all(map(_is_writable_comment, comments)):
        count_lost_fields(example, losses, COMMENTS_FIELD)
        return comments
    count_lost_fields(example, losses)
    return []


def _is_writable_comment(line: object) -> bool:
    """Return whether `line` would be read back as a comment, and not as a row."""
    if not isinstance(line, str) or line[:1] != "#" or len(line.splitlines()) > 1:
        return line == DOCUMENT_START
    return _is_comment(line, line.split(), _TWO_COLUMN_LAYOUT, is_mid_sentence=False)
