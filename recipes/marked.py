"""Text that a language model labelled. No native speaker has checked any of it.

`labelled/LANG.tsv` and `marked/LANG.tsv` hold no text. A row is a raw file, a line, a start and an end in that line,
the CRC-32 of that text, its part, and its spans.

- `labelled/` has whole passages with all seven labels. The part is `train:N` or `dev:N`, where N numbers the passage.
- `marked/` has single sentences with PER, LOC and ORG. The part is `hard` for those that an earlier model was least
  sure of, and otherwise `random` or `dev`.
- `composed/LANG.txt` has a model-written sentence a line, with `<PER>...</PER>` round a name. Most set a name against
  the same word in its ordinary sense.
"""

import zlib
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from namkosh.core.annotation import Example, Span
from namkosh.io.files import read_lines
from recipes.written import parse_markup

RECIPES_DIRECTORY = Path(__file__).parent


class StandoffRow(NamedTuple):
    file_name: str
    line_index: int
    part: str
    example: Example


@cache
def read_raw_lines(data_directory: Path, name: str) -> list[str]:
    """Return all the lines of one raw file, its held-out end included."""
    return list(read_lines(data_directory / "raw" / f"{name}.txt.gz"))


@cache
def read_standoff_rows(kind: str, language: str, data_directory: Path) -> list[StandoffRow]:
    """Join the rows of `KIND/LANGUAGE.tsv`, if it exists, with their text."""
    path = RECIPES_DIRECTORY / kind / f"{language}.tsv"
    rows = []
    for row in read_lines(path) if path.exists() else ():
        file_name, line_number, start, end, checksum, part, *span_fields = row.split("\t")
        text = read_raw_lines(data_directory, file_name)[int(line_number) - 1][int(start) : int(end)]
        if f"{zlib.crc32(text.encode()):08x}" != checksum:
            raise ValueError(f"{file_name}:{line_number}: the text's CRC-32 is not {checksum}")
        spans = tuple(Span(int(first), int(last), label) for first, last, label in map(str.split, span_fields))
        rows.append(StandoffRow(file_name, int(line_number) - 1, part, Example(text, spans)))
    return rows


def join_passages(rows: list[StandoffRow]) -> list[Example]:
    """Join consecutive rows of one part into one example, with line feeds between them."""
    passages = []
    for _, passage_rows in groupby(rows, lambda row: row.part):
        text = ""
        spans = []
        for row in passage_rows:
            spans += [Span(len(text) + span.start, len(text) + span.end, span.label) for span in row.example.spans]
            text += f"{row.example.text}\n"
        passages.append(Example(text[:-1], tuple(spans)))
    return passages


def read_composed(language: str) -> list[Example]:
    """Return the model-written sentences of `composed/`, if the language has any."""
    path = RECIPES_DIRECTORY / "composed" / f"{language}.txt"
    return [parse_markup(line) for line in read_lines(path)] if path.exists() else []
