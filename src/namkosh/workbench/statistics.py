"""Corpus statistics: tables 7 and 8, and figures 2 to 4, of Lima et al. (2023)."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from namkosh.core.annotation import Example, select_outermost_spans
from namkosh.core.garbage_collection import disable_gc
from namkosh.corpus.files import read_splits
from namkosh.corpus.tagged import get_sentence_tokens, to_token_spans
from namkosh.evaluation.html import Table, render_bar_chart, render_element, render_table_section, write_html_page
from namkosh.io.files import PathLike
from namkosh.tag_schemes.schemes import OUTSIDE

_LENGTH_BIN_WIDTH = 5
_LAST_LENGTH_BIN = 10


@dataclass
class SplitStats:
    """The counts of one file or split, or of all of them.

    Attributes:
        name: The name of the file or split.
        length_counts: The number of sentences of each length in tokens.
        vocabulary: The distinct tokens.
        tag_counts: The number of each IOB2 tag, for the outermost spans.
        entity_counts: The number of entities with each label, including nested ones.
    """

    name: str
    length_counts: Counter[int] = field(default_factory=Counter)
    vocabulary: set[str] = field(default_factory=set, repr=False)
    tag_counts: Counter[str] = field(default_factory=Counter)
    entity_counts: Counter[str] = field(default_factory=Counter)

    @property
    def n_tokens(self) -> int:
        """The number of tokens."""
        return sum(length * count for length, count in self.length_counts.items())

    def add_examples(self, examples: Iterable[Example]) -> None:
        """Add the counts of `examples`."""
        for example in examples:
            sentences = get_sentence_tokens(example)
            tokens = [token for sentence in sentences for token in sentence]
            for sentence in sentences:
                self.length_counts[len(sentence)] += 1
            self.vocabulary.update([example.text[start:end] for start, end in tokens])
            self.tag_counts[OUTSIDE] += len(tokens)
            for span in example.spans:
                self.entity_counts[span.label] += 1
            for start, end, label in select_outermost_spans(to_token_spans(example.spans, tokens)):
                self.tag_counts[f"B-{label}"] += 1
                self.tag_counts[f"I-{label}"] += end - start - 1
                self.tag_counts[OUTSIDE] -= end - start

    def add_stats(self, other: SplitStats) -> None:
        """Add the counts of `other`."""
        self.length_counts.update(other.length_counts)
        self.vocabulary |= other.vocabulary
        self.tag_counts.update(other.tag_counts)
        self.entity_counts.update(other.entity_counts)

    def to_dict(self) -> dict[str, Any]:
        """Return the counts as JSON values."""
        sentence_count = self.length_counts.total()
        return {
            "n_sentences": sentence_count,
            "n_tokens": self.n_tokens,
            "n_unique_tokens": len(self.vocabulary),
            "sentence_length": {
                "min": min(self.length_counts, default=0),
                "max": max(self.length_counts, default=0),
                "mean": self.n_tokens / max(sentence_count, 1),
            },
            "n_entities": self.entity_counts.total(),
            "entities": dict(sorted(self.entity_counts.items())),
            "tags": dict(sorted(self.tag_counts.items())),
        }


@dataclass(frozen=True)
class Stats:
    """The result of `stats`: the counts of each file or split in `parts`, and their sum in `total`."""

    parts: list[SplitStats]
    total: SplitStats

    def to_dict(self) -> dict[str, Any]:
        """Return the object that `corpus stats --json` prints."""
        return self.total.to_dict() | {"parts": {part.name: part.to_dict() for part in self.parts}}

    def build_tables(self) -> list[Table]:
        """Return the tables that `corpus stats` prints."""
        columns = list(self.parts)
        column_names = _remove_common_directory([part.name for part in self.parts])
        if len(self.parts) > 1:
            columns.append(self.total)
            column_names.append("All")
        summaries = [column.to_dict() for column in columns]
        overview_rows: list[list[object]] = [
            ["Sentences", *(summary["n_sentences"] for summary in summaries)],
            ["Tokens", *(summary["n_tokens"] for summary in summaries)],
            ["Unique tokens", *(summary["n_unique_tokens"] for summary in summaries)],
            ["Sentence length", *("{min}–{max}".format(**summary["sentence_length"]) for summary in summaries)],
            ["Mean length", *(f"{summary['sentence_length']['mean']:.1f}" for summary in summaries)],
            ["Entities", *(summary["n_entities"] for summary in summaries)],
        ]
        labels = [label for label, _ in self.total.entity_counts.most_common()]
        tags = [*(f"{prefix}-{label}" for label in labels for prefix in "BI"), OUTSIDE]
        tag_rows: list[list[object]] = [[tag, *(column.tag_counts[tag] for column in columns)] for tag in tags]
        tag_rows.append(["Total", *(column.n_tokens for column in columns)])
        entity_rows: list[list[object]] = [
            [label, *(column.entity_counts[label] for column in columns)] for label in labels
        ]
        return [
            Table("Overview", ("", *column_names), overview_rows),
            Table("Tags", ("Tag", *column_names), tag_rows),
            Table("Entities", ("Label", *column_names), entity_rows),
        ]

    def write_page(self, path: PathLike) -> None:
        """Write the tables and charts to the HTML file `path`."""
        total = self.total
        label_counts = dict(total.entity_counts.most_common())
        bin_counts: Counter[int] = Counter()
        for length, count in total.length_counts.items():
            bin_counts[min((length - 1) // _LENGTH_BIN_WIDTH, _LAST_LENGTH_BIN)] += count
        outside_count = total.tag_counts[OUTSIDE]
        charts = [
            render_bar_chart(
                "Tokens in and outside entities", {"in": [total.n_tokens - outside_count], "outside": [outside_count]}
            ),
            render_bar_chart("Share of each label", {label: [count] for label, count in label_counts.items()}),
            render_bar_chart(
                "First and later tokens of entities",
                {label: [total.tag_counts[f"{prefix}-{label}"] for prefix in "BI"] for label in label_counts},
                ("B-", "I-"),
            ),
            render_bar_chart(
                "Sentences by length in tokens",
                {_format_length_bin(index): [bin_counts[index]] for index in range(_LAST_LENGTH_BIN + 1)},
            ),
        ]
        file_list = render_element("p", ", ".join(part.name for part in self.parts))
        write_html_page(
            path, "Corpus statistics", [file_list, *map(render_table_section, self.build_tables()), *charts]
        )


def _remove_common_directory(names: Sequence[str]) -> list[str]:
    """Return `names` without their longest common prefix that ends in a path separator or `#`."""
    prefix_length = 0
    for index, characters in enumerate(zip(*names, strict=False)):
        if len(set(characters)) > 1:
            break
        if characters[0] in "/\\#":
            prefix_length = index + 1
    return [name[prefix_length:] for name in names]


def _format_length_bin(bin_index: int) -> str:
    min_length = bin_index * _LENGTH_BIN_WIDTH + 1
    if bin_index == _LAST_LENGTH_BIN:
        return f"{min_length} or more"
    return f"{min_length}–{min_length + _LENGTH_BIN_WIDTH - 1}"


def stats(*sources: PathLike, format: str | None = None) -> Stats:
    """Count sentences, tokens, tags and entities.

    Args:
        *sources: Files, `FILE#split`, directories, zip archives, or `-` for standard input.
        format: The input format. By default it is detected for each file.

    Returns:
        The counts of each file or split, and of all of them together.
    """
    parts = []
    total = SplitStats("all")
    with disable_gc():
        for corpus in read_splits(sources, format):
            part = SplitStats(corpus.name)
            part.add_examples(corpus.examples)
            parts.append(part)
            total.add_stats(part)
    return Stats(parts, total)
