"""Recognizing CoNLL files, and detecting which of their columns hold the tokens and the tags."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice, pairwise, takewhile
from typing import NamedTuple

from namkosh.errors import NamkoshError
from namkosh.tag_schemes.schemes import OUTSIDE

DOCUMENT_START = "-DOCSTART-"
SAMPLE_LINE_COUNT = 2_000

TAG_PATTERN = re.compile(r"[Oo0BI]|(?i:others?)|[BIESLUO]-[^\s\d]\S*(?: \S+)*")
HEADER_PATTERN = re.compile(
    r"\s*(?:(?:id|index|no\.?|sentence\S*)\s+)?(?:word|token)s?\s.*(?:tag|label|ner)s?\s*", re.IGNORECASE
)
LANGUAGE_PREFIX_PATTERN = re.compile(r"^[a-z]{2,3}(?:-[a-z]+)*:(?=\S)")
"""WikiANN's prefix on every token, such as `bn:`."""
MISC_TAG_PATTERN = re.compile(r"(?:^|\|)(?:(?i:ner?|name|entity|ner_?tag)=([^|(]+)|(?:\w+=)?([BIESLU]-[^|]+))(?=\||$)")
"""An entity tag in CoNLL-U's MISC column: `NER=B-PER`, `name=O`, or `B-PER` alone."""

_ROW_ID_PATTERN = re.compile(r"\d{1,12}(?:[-.]\d{1,12})?\.?")
_MISPLACED_TAG_PATTERN = re.compile(r'[,;\t]"?(?:[Oo]|[BI]-[A-Za-z]+)"?\s*$|^(?:O|[BI]-[A-Za-z]+)[\s,;]')
_CHUNK_TAGS = frozenset(("B-NP", "I-NP", "B-VP", "B-VGF", "B-VGNF", "B-JJP", "B-RBP", "B-CCP"))
_OUTSIDE_TAGS = frozenset(("O", "o", "0"))
_PLACEHOLDER_CELLS = frozenset(("_", "-", "-X-"))
_LABEL_STUDIO_COLUMNS = " -X- _ "
_CONLLU_COLUMN_COUNT = 10
_DECISIVE_ROW_COUNT = 200
_MAX_COLUMN_COUNT = 30


class ColumnLayout(NamedTuple):
    """The meaning of a file's columns. Column indices count from 0.

    Attributes:
        column_count: The number of cells in a regular row.
        word_column: The column of the tokens. Any columns before it hold row or sentence numbers.
        tag_columns: The columns of the tags, one per layer of spans.
        last_column_values: The sampled values of the last column, which distinguish the token `#` from a comment.
        sentence_id_column: The column whose value changes with each sentence, in a file without blank lines.
        has_misc_tags: Whether the tag column is CoNLL-U's MISC.
        has_language_prefix: Whether every token starts with a language code, as in WikiANN.
        unused_columns: The other columns that hold data, such as parts of speech.
    """

    column_count: int
    word_column: int
    tag_columns: tuple[int, ...]
    last_column_values: frozenset[str] = frozenset()
    sentence_id_column: int | None = None
    has_misc_tags: bool = False
    has_language_prefix: bool = False
    unused_columns: tuple[int, ...] = ()


def is_tag(cell: str) -> bool:
    """Return whether `cell` has the shape of an entity tag."""
    return TAG_PATTERN.fullmatch(cell) is not None


def split_row(line: str) -> list[str]:
    """Return the non-empty cells of `line`. A cell can contain spaces if tabs separate the columns."""
    if "\t" in line:
        return [cell for cell in map(str.strip, line.split("\t")) if cell]
    if _LABEL_STUDIO_COLUMNS in line:  # Label Studio writes a label's spaces as they are.
        return line.strip().split(maxsplit=3)
    return line.split()


def looks_like_conll(lines: Iterable[str]) -> bool:
    """Return whether nearly all of `lines` are tagged rows. Prose is rejected at its first line, for pipes."""
    column_counts: Counter[int] = Counter()
    tags: list[str] = []
    other_line_count = 0
    has_entity = False
    for line in islice(lines, SAMPLE_LINE_COUNT):
        if not line.strip() or line.startswith(("#", DOCUMENT_START)) or (not tags and HEADER_PATTERN.fullmatch(line)):
            continue
        cells = split_row(line) if _LABEL_STUDIO_COLUMNS in line[:200] else line.split(maxsplit=_MAX_COLUMN_COUNT)
        if not tags and _is_conllu_row(line):
            return True
        if tag := _find_last_tag(line, cells):
            column_counts[len(cells)] += 1
            tags.append(tag)
            has_entity = has_entity or any(cell[1:2] == "-" and is_tag(cell) for cell in cells[1:])
        else:
            other_line_count += 1
        if 4 * other_line_count > len(tags) or len(tags) == _DECISIVE_ROW_COUNT:
            break
    if not tags or 4 * other_line_count > len(tags) or max(column_counts.values()) < 0.9 * len(tags):
        return False
    return has_entity or (tags.count(OUTSIDE) > len(tags) / 2 and len(tags) >= 10)


def _is_conllu_row(line: str) -> bool:
    cells = line.split("\t", _CONLLU_COLUMN_COUNT)
    is_first_word = cells[0] == "1" or cells[0].startswith("1-")
    return len(cells) == _CONLLU_COLUMN_COUNT and is_first_word and "_" in cells[2:]


def _find_last_tag(line: str, cells: list[str]) -> str | None:
    """Return the tag that ends the row, ignoring placeholder cells after it in a numbered row."""
    if cells[0].isdigit():
        cells = [*cells[:2], *(cell for cell in cells[2:] if cell not in _PLACEHOLDER_CELLS)]
    tag = cells[-1]
    if len(cells) < 2:
        return None
    if "\t" in line:
        return tag if is_tag(tag) or (tag.isascii() and tag.isupper()) else None
    return tag if is_tag(tag) and "".join(cells[1:-1]).isascii() else None


def detect_column_layout(
    lines: Iterable[str], file_name: str, *, labelled: bool, tag_column_number: str | None = None
) -> ColumnLayout:
    """Detect the layout from the first lines of a file.

    Args:
        lines: The file's lines. At most `SAMPLE_LINE_COUNT` are read.
        file_name: The file's name, for error messages.
        labelled: Whether to reject layouts whose tags would be misread.
        tag_column_number: The `N` of `FILE#N`, which selects the tag column, counted from 1.
    """
    sample = "\n".join(islice(lines, SAMPLE_LINE_COUNT)).strip("\n").split("\n")
    row_lines = _select_row_lines(sample)
    rows = [split_row(line.strip()) for line in row_lines]
    tagged_rows = [row for row in rows if len(row) > 1 and is_tag(row[-1])]
    column_counts = Counter(map(len, tagged_rows if 4 * len(tagged_rows) >= len(rows) else rows))
    column_count = max(column_counts, key=lambda count: (column_counts[count], -count), default=1)
    columns = list(zip(*(row for row in rows if len(row) == column_count), strict=True))
    if not columns:
        return ColumnLayout(1, 0, ())
    word_column = _find_word_column(columns)
    if tag_column_number:
        tag_columns: tuple[int, ...] = (_parse_tag_column(tag_column_number, word_column, column_count, file_name),)
    else:
        tag_columns = _find_tag_columns(columns, word_column)
    is_conllu = column_count == _CONLLU_COLUMN_COUNT and word_column == 1
    has_misc_tags = is_conllu and tag_columns in ((), (column_count - 1,)) and not all(map(is_tag, columns[-1]))
    if has_misc_tags:
        tag_columns = (column_count - 1,)
    if labelled:
        _reject_misread_layout(row_lines, columns, tag_columns, file_name)
    has_blank_lines = not all(map(str.strip, sample))
    return ColumnLayout(
        column_count,
        word_column,
        tag_columns,
        last_column_values=frozenset(columns[-1] if tag_columns else ()),
        sentence_id_column=None if has_blank_lines else _find_sentence_id_column(columns[:word_column]),
        has_misc_tags=has_misc_tags,
        has_language_prefix=all(map(LANGUAGE_PREFIX_PATTERN.match, columns[word_column])),
        unused_columns=tuple(
            index
            for index in range(word_column + 1, column_count)
            if index not in tag_columns and not _PLACEHOLDER_CELLS.issuperset(columns[index])
        ),
    )


def _select_row_lines(sample: list[str]) -> list[str]:
    """Return the lines that are not blank, comments, document marks or the header."""
    lines = [line.lstrip("\ufeff") for line in sample if line.strip() and not line.startswith(DOCUMENT_START)]
    if len(lines) > 1 and HEADER_PATTERN.fullmatch(lines[0]):
        del lines[0]
    row_lines = [line for line in lines if not line.startswith("#")]
    return row_lines or [line for line in lines if not line.startswith("# ") or len(line.split()) == 2]


def _find_word_column(columns: Sequence[Sequence[str]]) -> int:
    """Return the first column that does not number the rows or sentences."""
    id_column_count = sum(1 for _ in takewhile(lambda cells: all(map(_ROW_ID_PATTERN.fullmatch, cells)), columns))
    word_column = min(id_column_count, max(len(columns) - 2, 0))
    # Numbers that are directly followed by tags are the tokens.
    if word_column and all(cell not in ("0", "B", "I") and is_tag(cell) for cell in columns[word_column]):
        return word_column - 1
    return word_column


def _find_sentence_id_column(id_columns: Sequence[Sequence[str]]) -> int | None:
    """Return the column in which most numbers equal the one before."""
    for index, cells in enumerate(id_columns):
        if 2 * sum(first == second for first, second in pairwise(cells)) >= len(cells):
            return index
    return None


def _parse_tag_column(number: str, word_column: int, column_count: int, file_name: str) -> int:
    if number not in map(str, range(word_column + 2, column_count + 1)):
        cause = f"#{number} is not the number of a tag column; the file has {column_count} columns"
        raise NamkoshError(file_name, cause, f"Leave out #{number}, or count the columns from 1")
    return int(number) - 1


def _find_tag_columns(columns: Sequence[Sequence[str]], word_column: int) -> tuple[int, ...]:
    tag_columns = []
    last_column = len(columns) - 1
    for index, cells in enumerate(columns[word_column + 1 :], word_column + 1):
        tag_count = sum(map(is_tag, cells))
        is_chunk_column = index < last_column and not _CHUNK_TAGS.isdisjoint(cells)
        is_numeric = index < last_column and tag_count == cells.count("0")
        if 2 * tag_count >= len(cells) and not is_chunk_column and not is_numeric:
            tag_columns.append(index)
    last_cells = columns[-1]
    if not tag_columns and last_column == word_column + 1 and all(map(str.isascii, last_cells)):
        return (last_column,) if any(cell[0].isalpha() for cell in last_cells) else ()
    return tuple(tag_columns)


def _reject_misread_layout(
    row_lines: Sequence[str], columns: Sequence[Sequence[str]], tag_columns: tuple[int, ...], file_name: str
) -> None:
    misplaced_count = 0 if tag_columns else sum(bool(_MISPLACED_TAG_PATTERN.search(line)) for line in row_lines)
    starts_with_tags = (
        len(columns) > 2 and len(columns[0]) > 2 and all(is_tag(cell) and cell != "0" for cell in columns[0])
    )
    if starts_with_tags or 2 * misplaced_count > len(row_lines):
        cause = "the tags come first, are in quotes, or follow commas or semicolons"
        hint = "Put the token, a tab and the tag on each line, with no quotes, or add --from csv"
        raise NamkoshError(file_name, cause, hint)
    if len(tag_columns) > 1:
        tag_pairs = zip(columns[tag_columns[-2]], columns[tag_columns[-1]], strict=True)
        agreements = [first == second for first, second in tag_pairs if first not in _OUTSIDE_TAGS]
        if 2 * sum(agreements) > len(agreements):
            cause = "two tag columns mostly agree, so they are two versions, such as gold and predicted, not two layers"
            raise NamkoshError(file_name, cause, f"Name the one to read, as in {file_name}#{tag_columns[-1] + 1}")
