"""Score `Entity.canonical` on 100 model-labelled news articles, and time its stage.

    python -m benchmarks.canonical --data DIR [--errors]

A row of `labels/canonical.tsv` holds no text: a raw file, a line from 1, the line's CRC-32, and then each mention as
`start end cluster`. The articles are for reporting only. Develop on others.
"""

import argparse
import time
import zlib
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import namkosh
from namkosh.core.entity import Entity
from namkosh.coreference.canonicalizer import Canonicalizer
from namkosh.io.files import read_lines
from recipes.marked import read_raw_lines

LABELS_PATH = Path(__file__).parent / "labels" / "canonical.tsv"
N_TIMING_RUNS = 15


class Article(NamedTuple):
    lang: str
    text: str
    mentions: list[tuple[int, ...]]
    """The start, end and cluster of each."""


def read_articles(data_directory: Path) -> Iterator[Article]:
    for row in read_lines(LABELS_PATH):
        file_name, line_number, checksum, *fields = row.split("\t")
        text = read_raw_lines(data_directory, file_name)[int(line_number) - 1]
        if f"{zlib.crc32(text.encode()):08x}" != checksum:
            raise ValueError(f"{file_name}:{line_number}: the text's CRC-32 is not {checksum}")
        yield Article(file_name.partition("-")[0], text, [tuple(map(int, field.split())) for field in fields])


def align_mentions(article: Article, entities: Sequence[Entity]) -> Iterator[tuple[Entity, int]]:
    """Yield each name that shares over half of its union with a labelled mention, with that mention's cluster."""
    for entity in entities:
        for start, end, cluster in article.mentions:
            overlap = min(end, entity.end) - max(start, entity.start)
            if entity.canonical is not None and 2 * overlap > max(end, entity.end) - min(start, entity.start):
                yield entity, cluster


def count_pairs(aligned: Sequence[tuple[Entity, int]], field: str, print_errors: bool) -> Counter[str]:
    """Count the pairs that are equal in `field`, in their labels and in both, and again if their texts differ."""
    counts: Counter[str] = Counter()
    errors: Counter[str] = Counter()
    for (first, first_cluster), (second, second_cluster) in combinations(aligned, 2):
        is_predicted = getattr(first, field) == getattr(second, field)
        is_labelled = first_cluster == second_cluster
        for scope in ("all", "differing") if first.text != second.text else ("all",):
            counts[f"{scope} predicted"] += is_predicted
            counts[f"{scope} labelled"] += is_labelled
            counts[f"{scope} correct"] += is_predicted and is_labelled
        if is_predicted != is_labelled:
            errors[f"{'merged' if is_predicted else 'missed'}: {' | '.join(sorted([first.name, second.name]))}"] += 1
    for error, count in errors.items() if print_errors else ():
        print(count, error)
    return counts


def print_scores(articles: Sequence[Article], print_errors: bool) -> None:
    totals: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    models = {lang: namkosh.load(lang) for lang in {article.lang for article in articles}}
    n_aligned = 0
    for article in articles:
        aligned = list(align_mentions(article, models[article.lang].tag(article.text)))
        n_aligned += len(aligned)
        counts = count_pairs(aligned, "canonical", print_errors)
        totals["canonical", article.lang] += counts
        totals["canonical", "total"] += counts
        totals["name", "total"] += count_pairs(aligned, "name", print_errors=False)
    print(f"The models find {n_aligned:,} of {sum(len(article.mentions) for article in articles):,} mentions.\n")
    print("| Field | Language | Pairs | Precision | Recall | Differing pairs | Precision | Recall |")
    for (field, lang), counts in sorted(totals.items()):
        cells = [f"`{field}`", lang]
        for scope in ("all", "differing"):
            cells.append(f"{counts[f'{scope} labelled']:,}")
            cells += [
                f"{100 * counts[f'{scope} correct'] / counts[f'{scope} {kind}']:.1f}"
                for kind in ("predicted", "labelled")
            ]
        print("|", " | ".join(cells), "|")


def measure_seconds(model: namkosh.Model, method: str, texts: Sequence[str]) -> float:
    start_time = time.process_time()
    deque(model.tag_many(texts) if method == "tag_many" else map(model.tag, texts), maxlen=0)
    return time.process_time() - start_time


def print_overhead(data_directory: Path) -> None:
    """Print the CPU time with the stage over that without it, each the best of interleaved runs."""
    model = namkosh.load("bn")
    lines = read_raw_lines(data_directory, "bn-news")
    paragraphs = lines[-3000:]
    articles = [line for line in lines[:2000] if len(line) > 1000][:400]
    print("\n| Method | Texts | Added time |")
    for method, description, texts in (
        ("tag_many", "Paragraphs", paragraphs),
        ("tag_many", "Whole articles", articles),
        ("tag", "Paragraphs", paragraphs[:1000]),
    ):
        with_stage = []
        without_stage = []
        for _ in range(N_TIMING_RUNS):
            with_stage.append(measure_seconds(model, method, texts))
            with patch.object(Canonicalizer, "assign_names", lambda *_: None):
                without_stage.append(measure_seconds(model, method, texts))
        print(f"| `{method}` | {description} | {min(with_stage) / min(without_stage) - 1:.1%} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the directory of public data")
    parser.add_argument("--errors", action="store_true", help="also list the wrong and the missed pairs")
    arguments = parser.parse_args()
    print_scores(list(read_articles(arguments.data)), arguments.errors)
    print_overhead(arguments.data)


if __name__ == "__main__":
    main()
