"""Score resolved dates against model-judged values in news, and time their resolution.

    python -m benchmarks.dates --data DIR

A row of `labels/dates.tsv` holds no text: a raw file, a first line from 1, a line count, the passage's CRC-32, its
inferred date, a span, and the right value. That is `LOW/HIGH` for a range, and `-` if no date is right.
"""

import argparse
import time
import zlib
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import namkosh
from namkosh.io.files import read_lines
from recipes.marked import read_raw_lines

LABELS_PATH = Path(__file__).parent / "labels" / "dates.tsv"
N_TIMING_RUNS = 9
N_TIMING_LINES = 500


class Judgement(NamedTuple):
    file_name: str
    text: str
    date: str
    span: tuple[int, int]
    expected: str


def read_judgements(data_directory: Path) -> Iterator[Judgement]:
    for row in read_lines(LABELS_PATH):
        file_name, first_line, line_count, checksum, date, start, end, expected = row.split("\t")
        index = int(first_line) - 1
        text = "\n".join(read_raw_lines(data_directory, file_name)[index : index + int(line_count)])
        if f"{zlib.crc32(text.encode()):08x}" != checksum:
            raise SystemExit(f"{file_name}:{first_line} is not the text that was judged")
        yield Judgement(file_name, text, date, (int(start), int(end)), expected)


def count_outcomes(model: namkosh.Model, judgements: Sequence[Judgement]) -> Counter[str]:
    """Count the judged spans whose value is `right`, `wrong` or `missing`."""
    outcomes: Counter[str] = Counter()
    for judgement in judgements:
        entities = model.tag(judgement.text, date=judgement.date)
        values = [
            f"{entity.low}/{entity.high}" if entity.low else str(entity.value or "-")
            for entity in entities
            if (entity.start, entity.end) == judgement.span and entity.label == "DATE"
        ]
        if values and not values[0].startswith("-"):
            outcomes["right" if values[0] == judgement.expected else "wrong"] += 1
        else:
            outcomes["missing"] += 1
    return outcomes


def measure_slowdown(model: namkosh.Model, texts: Sequence[str]) -> float:
    """Return the ratio of the CPU time of `tag_many` with a date to that without, each the best of interleaved runs."""
    seconds = defaultdict(list)
    for date in [None, "2024-05-08"] * N_TIMING_RUNS:
        start_time = time.process_time()
        deque(model.tag_many(texts, date), maxlen=0)
        seconds[bool(date)].append(time.process_time() - start_time)
    return min(seconds[True]) / min(seconds[False])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the directory of public data")
    data_directory = parser.parse_args().data
    judgements_by_file = defaultdict(list)
    for judgement in read_judgements(data_directory):
        judgements_by_file[judgement.file_name].append(judgement)
    print("| File | Right | Wrong | No value | Time with a date |\n|---|--:|--:|--:|--:|")
    for file_name, judgements in judgements_by_file.items():
        model = namkosh.load(file_name.partition("-")[0])
        outcomes = count_outcomes(model, judgements)
        slowdown = measure_slowdown(model, read_raw_lines(data_directory, file_name)[-N_TIMING_LINES:])
        print(f"| `{file_name}` | {outcomes['right']} | {outcomes['wrong']} | {outcomes['missing']} | {slowdown:.2f} |")


if __name__ == "__main__":
    main()
