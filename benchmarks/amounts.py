"""Score amounts on the Bengali headlines and suffix removal on name lists, and time both beside the tokenizer.

    python -m benchmarks.amounts [headlines] [names] [speed] [growth] --data DIR [--half 0|1] [--examples N]

The grammar was tuned on half 0, the even-numbered headlines. Report half 1.
"""

import argparse
import gc
import logging
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from namkosh.amounts.extractor import Amount, AmountExtractor, get_amount_extractor
from namkosh.core.annotation import Example, Span
from namkosh.core.entity import Entity
from namkosh.corpus import read_corpus
from namkosh.evaluation import score
from namkosh.io.files import read_lines
from namkosh.morphology.analyzer import get_name_analyzer
from namkosh.text import get_default_tokenizer
from namkosh.text.batch import Batch, iter_batches
from namkosh.text.spans import TokenSpans, convert_to_example_spans, tokenize_examples

HEADLINE_LABELS = ("TIME", "UNIT")
NEWS_FILES = {"bn": "bn-news", "as": "as-news", "si": "si-news-2021"}
N_TIMED_WORDS = 300_000
WORDS_PER_PARAGRAPH = 30


def get_headline_label(amount: Amount) -> str:
    """Return the corpus's label: TIME for dates, times and periods, and UNIT for other amounts."""
    return "TIME" if amount.label in ("DATE", "TIME") or amount.subtype == "period" else "UNIT"


def predict_spans(examples: Sequence[Example]) -> list[tuple[Span, ...]]:
    batch = tokenize_examples(examples, get_default_tokenizer())
    rows = [
        (amount.start_token, amount.end_token, HEADLINE_LABELS.index(get_headline_label(amount)), amount.score)
        for amount in get_amount_extractor("bn").extract_amounts(batch)
    ]
    return convert_to_example_spans(examples, batch, TokenSpans.from_rows(rows), HEADLINE_LABELS)


def iter_errors(example: Example, predicted: Sequence[Span]) -> Iterator[tuple[str, Span]]:
    """Yield the category and the span of each error."""
    for gold in example.spans:
        overlapping = [span for span in predicted if span.start < gold.end and gold.start < span.end]
        if not overlapping:
            has_digit = any(map(str.isdigit, example.text[gold.start : gold.end]))
            yield f"missed {gold.label}, {'with' if has_digit else 'no'} digits", gold
        elif overlapping[0].label != gold.label:
            yield f"gold {gold.label} labelled {overlapping[0].label}", gold
        elif gold not in overlapping:
            is_wider = overlapping[0].end - overlapping[0].start > gold.end - gold.start
            yield f"{gold.label} {'wider' if is_wider else 'narrower'} than gold", gold
    for span in predicted:
        if not any(span.start < gold.end and gold.start < span.end for gold in example.spans):
            yield f"{span.label} not in gold", span


def report_headlines(data_directory: Path, half: int, n_examples: int) -> None:
    examples = read_corpus(data_directory / "corpora/bn-headlines/label_data.txt").examples[half::2]
    gold = [
        replace(example, spans=tuple(span for span in example.spans if span.label in HEADLINE_LABELS))
        for example in examples
    ]
    predicted = predict_spans(gold)
    scores = score(gold, predicted)
    for mode in ("partial", "type", "strict"):
        for name, counts in {**scores.modes[mode].labels, "both": scores.modes[mode]}.items():
            print(f"{mode:8}{name:5} P {counts.precision:6.1%}  R {counts.recall:6.1%}  F1 {counts.f1:6.1%}")
    excerpts_by_category = defaultdict(list)
    for example, spans in zip(gold, predicted, strict=True):
        for category, span in iter_errors(example, spans):
            word_before = example.text[: span.start].split()[-1:]
            word_after = example.text[span.end :].split()[:1]
            marked_span = f"[{example.text[span.start : span.end]}]"
            excerpts_by_category[category].append(" ".join([*word_before, marked_span, *word_after]))
    print(f"{scores.strict.possible:,} gold spans")
    for category, excerpts in sorted(excerpts_by_category.items(), key=lambda item: -len(item[1])):
        print(f"{len(excerpts):6,} {category}", *excerpts[:n_examples], sep="; ")


def report_names(data_directory: Path) -> None:
    """Print the share of uninflected names that stay unchanged, on lists that `recipes/names.py` does not read."""
    gazetteers = data_directory / "gazetteers"
    name_lists = {
        ("bn", "LOC"): list(read_lines(gazetteers / "bn-multiconer/LOC.txt")),
        ("bn", "PER"): list(read_lines(gazetteers / "bn-multiconer/PER.txt")),
        ("si", "PER"): list(read_lines(gazetteers / "si-people/person-names.si")),
        ("as", "LOC"): [],
        ("as", "PER"): [],
    }
    for example in read_corpus(data_directory / "splits/as-asner/names.conll").examples:
        for span in example.spans:
            if ("as", span.label) in name_lists:
                name_lists["as", span.label].append(example.text[span.start : span.end])
    for (lang, label), entries in name_lists.items():
        texts = sorted({entry.strip() for entry in entries if any(map(str.isalpha, entry))})
        batch = get_default_tokenizer()(texts, np.ones(len(texts), np.bool_))
        sentence_ranges = pairwise(batch.tokens.sentence_offsets.tolist())
        spans = TokenSpans.from_rows((start, end, 0, 1.0) for start, end in sentence_ranges)
        names, _ = get_name_analyzer(lang).describe_spans(batch, spans, [label], texts)
        unchanged_share = sum(map(str.__eq__, names, texts, strict=True)) / len(texts)
        print(f"{lang} {label}: {unchanged_share:.1%} of {len(texts):,} names unchanged")


def measure_cpu_seconds[T](function: Callable[[T], object], arguments: Iterable[T]) -> float:
    """Return the CPU time to call `function` on each of `arguments`: the minimum of three runs."""
    durations = []
    for _ in range(3):
        start = time.process_time()
        for argument in arguments:
            function(argument)
        durations.append(time.process_time() - start)
    return min(durations)


def extract_entities(extractor: AmountExtractor, batch: Batch) -> list[Entity]:
    """Do what the pipeline does for its amounts."""
    matches = extractor.find_matches(batch)
    return extractor.build_entities(batch.text, matches) if len(matches) else []


def report_speed(data_directory: Path, lang: str) -> None:
    lines = list(read_lines(data_directory / "raw" / f"{NEWS_FILES[lang]}.txt.gz"))[-20_000:]
    words = " ".join(lines).split()[-N_TIMED_WORDS:]
    paragraphs = [
        " ".join(words[start : start + WORDS_PER_PARAGRAPH]) for start in range(0, len(words), WORDS_PER_PARAGRAPH)
    ]
    tokenize = get_default_tokenizer()
    for mode, text_batches, scale, unit in (
        ("batches", list(iter_batches(paragraphs, len)), 1e9 / len(words), "ns a word"),
        ("single", [[paragraph] for paragraph in paragraphs], 1e6 / len(paragraphs), "µs a call"),
    ):
        batches = [tokenize(texts) for texts in text_batches]
        tokenizer_seconds = measure_cpu_seconds(tokenize, text_batches)
        seconds = measure_cpu_seconds(partial(extract_entities, get_amount_extractor(lang)), batches)
        print(f"{lang} {mode:8}{seconds * scale:.1f} {unit}, {seconds / tokenizer_seconds:.2f}× the tokenizer's time")


def report_growth() -> None:
    gc.disable()  # Its passes over a million live results would be timed too.
    extract_amounts = get_amount_extractor("bn").extract_amounts
    for fragment in ("৯", "১,", "পাঁচ ", "হাজার ", "৫ লাখ ", "দুই দশমিক ", "৫ টাকা, ", "৫ থেকে "):
        short_seconds, long_seconds = (
            measure_cpu_seconds(extract_amounts, [get_default_tokenizer()([fragment * n_repeats])])
            for n_repeats in (100_000, 1_000_000)
        )
        ratio = long_seconds / short_seconds
        print(f"{fragment!r} × 100,000: {short_seconds * 1e3:.1f} ms; ten times as long: {ratio:.1f} times that")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=("headlines", "names", "speed", "growth"), metavar="PART")
    parser.add_argument("--data", type=Path, required=True, help="the directory of public data")
    parser.add_argument("--half", type=int, choices=(0, 1), default=1)
    parser.add_argument("--examples", type=int, default=0, help="how many errors of each category to print")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    if "headlines" in options.parts:
        report_headlines(options.data, options.half, options.examples)
    if "names" in options.parts:
        report_names(options.data)
    if "speed" in options.parts:
        for lang in NEWS_FILES:
            report_speed(options.data, lang)
    if "growth" in options.parts:
        report_growth()


if __name__ == "__main__":
    main()
