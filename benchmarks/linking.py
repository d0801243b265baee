"""The figures of docs/benchmarks/linking.md. For the model-judged ones, `sample` lists the links to judge.

    python -m benchmarks.linking --data DIR [--dev] [TABLE ...]

Linking is scored on the corpora's own spans. A link is correct if it is the gold id. Recall is over all mentions that
have a gold id, whether or not the knowledge base has it, and a link for a mention with no gold id is an error.
"""

import argparse
import csv
import hashlib
import json
import logging
import random
import tarfile
import tempfile
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import namkosh
from benchmarks.speed import NEWS_CORPORA
from benchmarks.timing import measure_medians
from namkosh import KnowledgeBase, build_kb, link_spans, open_kb
from namkosh.core.annotation import Example, Span
from namkosh.io.files import read_lines
from namkosh.linking.sources.linked_text import UNKNOWN_LABEL, Link, LinkedText, read_linked_brat
from recipes.sources import Sources, read_raw_lines

N_RUNS = 9
SAMPLE_SIZE = 60
SAMPLED_LINE_COUNT = 3000
CONTEXT_CHARACTERS = 40

type TableRows = Iterator[tuple[str, ...]]


class Options(NamedTuple):
    data_directory: Path
    work_directory: Path
    use_dev: bool


def read_held_out_news(options: Options, lang: str) -> list[str]:
    sources = Sources(options.data_directory, options.work_directory)
    return [line for name in NEWS_CORPORA[lang] for line in sources.read_timing_lines(name)]


def format_scores(predicted_ids: Sequence[str | None], gold_ids: Sequence[str | None]) -> list[str]:
    """Return precision, recall and F1 as percentages."""
    n_correct = sum(predicted == gold for predicted, gold in zip(predicted_ids, gold_ids, strict=True) if predicted)
    n_predicted = sum(map(bool, predicted_ids))
    n_gold = sum(map(bool, gold_ids))
    scores = n_correct / n_predicted, n_correct / n_gold, 2 * n_correct / (n_predicted + n_gold)
    return [f"{100 * score:.1f}" for score in scores]


def compare_systems(title: str, kb: KnowledgeBase, texts: Sequence[LinkedText], lang: str) -> TableRows:
    """Score the linker, two ablations, and exact matching, which gives a string its most often linked entry."""
    ids_by_name = dict(
        kb.run_query("SELECT name, id FROM names JOIN entries ON row = entry ORDER BY n_links, row DESC")
    )
    gold_ids = [link.id for text in texts for link in text.links]
    mention_texts = [" ".join(text[link.span.start : link.span.end].split()) for text, links in texts for link in links]
    examples = [Example(text.text, tuple(link.span for link in text.links)) for text in texts]

    def predict_ids() -> list[str | None]:
        return [link for links in link_spans(examples, kb, lang) for link in links]

    predictions = {"Exact matching": [*map(ids_by_name.get, mention_texts)], "Namkosh": predict_ids()}
    entries = kb.arrays.entries.copy()
    entries["context_start"] = 0
    with patch.object(kb, "arrays", kb.arrays._replace(entries=entries)):
        predictions["… without context words"] = predict_ids()
    with patch.object(kb, "learned_suffixes", []):
        predictions["… without learned suffixes"] = predict_ids()
    unknown_indices = [index for index, gold_id in enumerate(gold_ids) if gold_id not in kb]
    yield f"{title}: {len(gold_ids):,} mentions, {len(unknown_indices):,} unknown", "P", "R", "F1", "Unknown unlinked"
    for name, predicted_ids in predictions.items():
        n_unlinked = sum(not predicted_ids[index] for index in unknown_indices)
        yield name, *format_scores(predicted_ids, gold_ids), f"{100 * n_unlinked / len(unknown_indices):.1f}"


def score_nerel(options: Options) -> TableRows:
    """Link with a knowledge base that is built from the training documents."""
    with tarfile.open(options.data_directory / "nested/ru-nerel/NEREL-v1.1.tar.gz") as archive:
        archive.extractall(options.work_directory, filter="data")
    directory = options.work_directory / "NEREL-v1.1"
    kb = build_kb(directory / "train", options.work_directory / "nerel.kb")
    yield from compare_systems(
        "NEREL", kb, [*read_linked_brat(directory / ("dev" if options.use_dev else "test"))], "xx"
    )


def read_indiclink_quarters(path: Path) -> dict[tuple[str, int], list[LinkedText]]:
    """Return the sentences by language and quarter. A sentence and its translations are in one quarter."""
    quarters = defaultdict(list)
    for record in map(json.loads, read_lines(path)):
        links = {
            Link(Span(start, end + 1, UNKNOWN_LABEL), entry_id)
            for fact in record["facts"]
            for entry_id, side in zip(fact["fact"].split(";")[::2], ("subj_spans", "obj_spans"), strict=True)
            for start, end in fact[side]
            if 0 <= start <= end < len(record["sentence"])
        }
        quarter = hashlib.sha256(record["sent_id"].encode()).digest()[0] % 4
        quarters[record["language"], quarter].append(LinkedText(record["sentence"], sorted(links)))
    return quarters


def score_indiclink(options: Options) -> TableRows:
    """Link with a knowledge base that is built from the half on which the settings were tuned."""
    quarters = read_indiclink_quarters(options.data_directory / "linking/indiclink/IndicLink_release.jsonl.gz")
    training_quarters = (0,) if options.use_dev else (0, 1)
    scored_quarters = (1,) if options.use_dev else (2, 3)
    source_path = options.work_directory / "linked.jsonl"
    for lang in ("as", "hi"):
        with source_path.open("w", encoding="utf-8") as file:
            for text, links in (text for quarter in training_quarters for text in quarters[lang, quarter]):
                entities = [{"start": link.span.start, "end": link.span.end, "link": link.id} for link in links]
                print(json.dumps({"text": text, "entities": entities}), file=file)
        kb = build_kb(source_path, options.work_directory / f"{lang}.kb")
        scored_texts = [text for quarter in scored_quarters for text in quarters[lang, quarter]]
        yield from compare_systems(f"IndicLink, {lang}", kb, scored_texts, lang)


def measure_coverage(options: Options) -> TableRows:
    """Count the bundled models' LOC entities in held-out news that link to the bundled knowledge base."""
    yield "Language", "LOC mentions", "Linked", "Linked, of those with no subtype"
    for lang in NEWS_CORPORA:
        results = namkosh.load(lang).tag_many(read_held_out_news(options, lang))
        places = [entity for entities in results for entity in entities if entity.label == "LOC"]
        groups = places, [entity for entity in places if entity.subtype is None]
        shares = (sum(bool(entity.link) for entity in group) / len(group) for group in groups)
        yield lang, f"{len(places):,}", *(f"{share:.1%}" for share in shares)


def sample_links(options: Options) -> TableRows:
    """List random links in their contexts. The held-out lines must stay unlabelled, so these are from the others."""
    yield "Language", "Text", "Entry", "Type", "Parent"
    sources = Sources(options.data_directory, options.work_directory)
    kb = open_kb()
    for lang, names in NEWS_CORPORA.items():
        rng = random.Random(0)
        lines = []
        for name in names:
            lines += read_raw_lines(options.data_directory, name)[: -len(sources.read_timing_lines(name))]
        lines = rng.sample(lines, SAMPLED_LINE_COUNT)
        results = zip(lines, namkosh.load(lang).tag_many(lines), strict=True)
        links = [(line, entity, entity.link) for line, entities in results for entity in entities if entity.link]
        for line, entity, link in rng.sample(links, SAMPLE_SIZE):
            before = line[: entity.start][-CONTEXT_CHARACTERS:]
            after = line[entity.end :][:CONTEXT_CHARACTERS]
            record = kb[link]
            parent_name = kb[record.parent].names[0] if record.parent else ""
            yield lang, f"{before}[{entity.text}]{after}", record.names[0], record.type or "", parent_name


def measure_cpu_seconds(task: Callable[[], object]) -> float:
    start_time = time.process_time()
    task()
    return time.process_time() - start_time


def write_million_names(lines: Sequence[str], path: Path) -> None:
    """Give every name in `lines` three entries with descriptions, so that each is ranked, and add random names."""
    rng = random.Random(0)
    words = [*dict.fromkeys(word for line in lines for word in line.split() if word.isalpha() or len(word) > 3)]
    results = namkosh.load("bn", amounts=False, kb=False).tag_many(lines)
    names = sorted({entity.name for entities in results for entity in entities}) * 3
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "name", "description", "prior"])
        for index in range(1_000_000):
            name = names[index] if index < len(names) else " ".join(rng.choices(words, k=2))
            writer.writerow([f"Q{index}", name, " ".join(rng.choices(words, k=5)), rng.randrange(1, 100)])


def time_tagging(tag_lines: Callable[[Sequence[str]], Iterable[object]], lines: Sequence[str]) -> float:
    return measure_cpu_seconds(lambda: deque(tag_lines(lines), maxlen=0))


def measure_speed(options: Options) -> TableRows:
    """Measure processor time."""
    lines = read_held_out_news(options, "bn")
    source_path = options.work_directory / "million.csv"
    kb_path = options.work_directory / "million.kb"
    write_million_names(lines, source_path)
    yield "A million names", "Seconds"
    yield "Build", f"{measure_cpu_seconds(partial(build_kb, source_path, kb_path)):.0f}"
    yield "Open", f"{min(measure_cpu_seconds(partial(open_kb, kb_path)) for _ in range(N_RUNS)):.3f}"

    kb_options = {"None": False, "Bundled": True, "A million names": kb_path}
    models = {name: namkosh.load("bn", kb=kb) for name, kb in kb_options.items()}
    tasks = {}
    for name, model in models.items():
        tasks[f"{name} tag_many"] = partial(time_tagging, model.tag_many, lines)
        tasks[f"{name} tag"] = partial(time_tagging, partial(map, model.tag), lines)
    seconds = measure_medians(tasks, N_RUNS)
    methods = ("tag_many", "tag")
    yield "Speed relative to no links", *methods
    for name in ("Bundled", "A million names"):
        yield name, *(f"{seconds[f'None {method}'] / seconds[f'{name} {method}']:.0%}" for method in methods)

    yield "Words in one text", "Microseconds per word"
    for divisor in (100, 10, 1):
        text = " ".join(lines[: len(lines) // divisor])
        best_seconds = min(measure_cpu_seconds(partial(models["A million names"].tag, text)) for _ in range(3))
        yield f"{len(text.split()):,}", f"{1e6 * best_seconds / len(text.split()):.2f}"


TABLES = {
    "nerel": score_nerel,
    "indiclink": score_indiclink,
    "coverage": measure_coverage,
    "sample": sample_links,
    "speed": measure_speed,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tables", nargs="*", choices=[*TABLES], help="by default, all")
    parser.add_argument("--data", type=Path, required=True, help="the directory of public data")
    parser.add_argument("--dev", action="store_true", help="score the splits that are for tuning")
    arguments = parser.parse_args()
    logging.getLogger("namkosh").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as work_directory:
        for name in arguments.tables or TABLES:
            for row in TABLES[name](Options(arguments.data, Path(work_directory), arguments.dev)):
                print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
