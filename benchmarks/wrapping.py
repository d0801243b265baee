"""How many entities change when paragraphs are hard-wrapped, and how often a headline is joined to the next line."""

import textwrap
from collections.abc import Iterable, Sequence
from itertools import batched

import namkosh
from benchmarks.speed import BenchmarkContext, TableRows
from namkosh.text.line_breaks import find_soft_breaks
from recipes.sources import read_raw_lines

RAW_CORPORA = {"bn": "bn-news", "as": "as-news", "si": "si-news-2021", "hi": "hi-news-covid"}
N_LINES = 1000
WIDTHS = (40, 70, 100)


def wrap_text(text: str, width: int) -> str:
    """Replace spaces with line feeds so that no line exceeds `width`, unless it is one word."""
    return textwrap.fill(text, width, break_long_words=False, break_on_hyphens=False)


def collect_entities(model: namkosh.Model, texts: Iterable[str]) -> set[tuple[object, ...]]:
    return {
        (text_id, entity.start, entity.end, entity.label, entity.name, entity.value, entity.link)
        for text_id, entities in enumerate(model.tag_many(texts))
        for entity in entities
    }


def measure_language(model: namkosh.Model, paragraphs: Sequence[str]) -> list[str]:
    """Return the entity count, and the percentage that is lost or altered at each of `WIDTHS`."""
    expected = collect_entities(model, paragraphs)
    cells = [f"{len(expected):,}"]
    for width in WIDTHS:
        actual = collect_entities(model, (wrap_text(paragraph, width) for paragraph in paragraphs))
        cells.append(f"{len(expected - actual) / len(expected):.2%}")
    return cells


def read_sample_lines(context: BenchmarkContext, corpus: str) -> list[str]:
    """Return the `N_LINES` lines before those that are reserved for timing."""
    end = -len(context.sources.read_timing_lines(corpus))
    lines = read_raw_lines(context.sources.data_directory, corpus)[end - N_LINES : end]
    return [" ".join(line.split()) for line in lines if line.strip()]


def measure_wrapping(context: BenchmarkContext) -> TableRows:
    yield "Language", "Entities", *(f"Changed at {width} columns" for width in WIDTHS)
    for code, corpus in RAW_CORPORA.items():
        yield f"`{code}`", *measure_language(namkosh.load(code), read_sample_lines(context, corpus))
    headlines = [line for line in read_sample_lines(context, "bn-headlines") if len(line) < 100 and "।" not in line]
    paragraphs = [line for line in read_sample_lines(context, "bn-news") if line.endswith("।")]
    pairs = list(zip(headlines, paragraphs, strict=False))
    layouts = {
        "above a paragraph": pairs,
        "above a paragraph wrapped at 70": [(headline, wrap_text(paragraph, 70)) for headline, paragraph in pairs],
        "above more headlines": [(lines[0], "\n".join(lines[1:])) for lines in batched(headlines, 3, strict=False)],
    }
    model = namkosh.load("bn")
    yield "Headline", "Count", "Joined to the next line", "An entity crosses the break"
    for layout, cases in layouts.items():
        n_joined = 0
        n_crossed = 0
        for headline, body in cases:
            text = f"{headline}\n{body}"
            n_joined += find_soft_breaks(text.split("\n"))[0]
            n_crossed += any(entity.start < len(headline) < entity.end for entity in model.tag(text))
        yield layout, f"{len(cases):,}", f"{n_joined / len(cases):.1%}", f"{n_crossed / len(cases):.1%}"
