"""Inter-annotator agreement, and merging annotations by majority vote."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import accumulate, combinations, zip_longest
from typing import Any, NamedTuple

from namkosh.core.annotation import Corpus, Example, Span, select_outermost_spans, sort_spans
from namkosh.core.garbage_collection import disable_gc
from namkosh.corpus import read_corpus, save_examples
from namkosh.corpus.alignment import Excerpt, align_spans, make_mismatch_error
from namkosh.corpus.files import protect_inputs
from namkosh.corpus.tagged import get_sentence_tokens, locate_offset, to_token_spans
from namkosh.errors import NamkoshError
from namkosh.evaluation import compute_strict_f1
from namkosh.evaluation.html import Table, format_percent
from namkosh.io.files import PathLike
from namkosh.tag_schemes.schemes import OUTSIDE
from namkosh.workbench.converting import choose_lossless_format, resolve_output_format
from namkosh.workbench.kappa import Kappa, compute_fleiss_kappa
from namkosh.workbench.problems import Problem

TIE = "tie"

type Annotation = tuple[Span, ...]
"""One annotator's sorted spans for one example."""


class PairScore(NamedTuple):
    """The strict span F1 between the annotators whose files are `first` and `second`."""

    first: str
    second: str
    f1: float


@dataclass(frozen=True)
class Agreement:
    """The result of `agree`.

    Attributes:
        n_tokens: The number of tokens that each annotator rated.
        overall: Fleiss' kappa over all labels and `O`.
        labels: Fleiss' kappa for each label.
        pairs: The strict span F1 of each pair of annotators.
        merged: The spans that more than half of the annotators marked.
        ties: The locations, in the first file, where no annotation has a majority. They are unlabelled in `merged`.
    """

    n_tokens: int
    overall: Kappa
    labels: dict[str, Kappa]
    pairs: list[PairScore]
    merged: Corpus
    ties: list[Problem]

    def to_dict(self) -> dict[str, Any]:
        """Return the object that `corpus agree --json` prints."""
        return asdict(self.overall) | {
            "n_tokens": self.n_tokens,
            "labels": {label: asdict(kappa) for label, kappa in self.labels.items()},
            "pairs": [pair._asdict() for pair in self.pairs],
            "ties": [{"file": tie.file, "line": tie.line, "readings": tie.detail} for tie in self.ties],
        }

    def build_tables(self) -> list[Table]:
        """Return the tables that `corpus agree` prints."""
        kappa_rows = [
            [name, *(value if value is None else f"{value:.4f}" for value in asdict(kappa).values())]
            for name, kappa in (*self.labels.items(), ("Overall", self.overall))
        ]
        kappa_header = ("Label", "Conditional probability", "Kappa", "Standard error", "z", "p")
        pair_rows = [[f"{first} and {second}", format_percent(f1)] for first, second, f1 in self.pairs]
        return [
            Table(f"Fleiss' kappa over {self.n_tokens:,} tokens", kappa_header, kappa_rows),
            Table("Strict span F1", ("Annotators", "F1"), pair_rows),
        ]


def agree(
    *sources: PathLike, merge: PathLike | None = None, to: str | None = None, format: str | None = None
) -> Agreement:
    """Compare annotators' versions of one text.

    Args:
        *sources: One corpus per annotator, all with the same text.
        merge: The path to which the majority's annotation is written.
        to: The format of `merge`. By default its suffix gives it, or else it is one that loses nothing.
        format: The input format. By default it is detected for each file.

    Returns:
        Kappa, pairwise F1, the merged corpus and its ties.
    """
    if len(sources) < 2:
        raise NamkoshError("agree", f"expected 2 or more sources, got {len(sources)}", "Name a file per annotator")
    if merge is not None:
        protect_inputs(merge, sources)
        to = resolve_output_format(merge, to)
    with disable_gc():
        reference, *others = (read_corpus(source, format=format).examples for source in sources)
        for other in others:
            _check_same_tokens(reference, other)
        versions = [[example.spans for example in reference], *(align_spans(reference, other) for other in others)]
        rating_counts: Counter[tuple[str, ...]] = Counter()
        merged_examples = []
        ties: list[Problem] = []
        for example, annotations in zip(reference, zip(*versions, strict=True), strict=True):
            rating_counts.update(_iter_token_ratings(example, annotations))
            majority_spans, tied_ranges = _count_votes(annotations)
            merged_examples.append(replace(example, spans=majority_spans))
            ties += _describe_ties(example, tied_ranges, annotations, sources)
    if not rating_counts:
        raise NamkoshError(sources[0], "the input holds no words", "Check that this is the labelled file")
    pairs = []
    for first, second in combinations(range(len(sources)), 2):
        f1 = compute_strict_f1((Example("", spans) for spans in versions[first]), versions[second])
        pairs.append(PairScore(str(sources[first]), str(sources[second]), f1))
    if merge is not None:
        save_examples(merged_examples, merge, to or choose_lossless_format(merged_examples))
    merged = Corpus.from_examples(merged_examples, "majority")
    return Agreement(rating_counts.total(), *compute_fleiss_kappa(rating_counts), pairs, merged, ties)


def _check_same_tokens(reference: Sequence[Example], other: Sequence[Example]) -> None:
    """Raise an error if both corpora have their own tokens, and those or their sentence boundaries differ."""
    if any(example.tokens is None for example in (*reference, *other)):
        return
    for first, second in zip_longest(reference, other):
        if first is None or second is None or first.text != second.text or first.tokens != second.tokens:
            for expected, actual in zip(_iter_words(first, reference), _iter_words(second, other), strict=False):
                if expected.text != actual.text:
                    raise make_mismatch_error(expected, actual)


def _iter_words(example: Example | None, corpus: Sequence[Example]) -> Iterator[Excerpt]:
    """Yield each word of `example`, and then an empty one for the end of the sentence or, if None, of `corpus`."""
    if example is not None:
        for start, end in example.tokens or ():
            yield Excerpt(locate_offset(example, start), example.text[start:end])
    last_example = example or corpus[-1]
    yield Excerpt(locate_offset(last_example, len(last_example.text)), "")


def _iter_token_ratings(example: Example, annotations: Sequence[Annotation]) -> Iterator[tuple[str, ...]]:
    """Yield every annotator's label for each token: that of the outermost span over it, or `O`."""
    all_spans = sort_spans(span for spans in annotations for span in spans)
    tokens = [token for sentence in get_sentence_tokens(replace(example, spans=all_spans)) for token in sentence]
    labels_by_annotator = []
    for spans in annotations:
        labels = [OUTSIDE] * len(tokens)
        for start, end, label in select_outermost_spans(to_token_spans(spans, tokens)):
            labels[start:end] = [label] * (end - start)
        labels_by_annotator.append(labels)
    return zip(*labels_by_annotator, strict=True)


class _OverlapIndex:
    """Spans, sorted by start, prepared for overlap queries in logarithmic time."""

    def __init__(self, spans: Annotation) -> None:
        self._starts = [span.start for span in spans]
        self._max_ends = [0, *accumulate((span.end for span in spans), max)]

    def has_overlap(self, span: Span) -> bool:
        return self._max_ends[bisect_left(self._starts, span.end)] > span.start


def _count_votes(annotations: Sequence[Annotation]) -> tuple[Annotation, list[tuple[int, int]]]:
    """Return the majority's spans, and the disjoint ranges where neither a span nor its absence has a majority."""
    vote_counts = Counter(span for spans in annotations for span in spans)
    half = len(annotations) / 2
    majority_spans = sort_spans(span for span, count in vote_counts.items() if count > half)
    minority_spans = sort_spans(vote_counts.keys() - set(majority_spans))
    tied_ranges: list[tuple[int, int]] = []
    if not minority_spans:
        return majority_spans, tied_ranges
    majority_index = _OverlapIndex(majority_spans)
    annotator_indices = [_OverlapIndex(sort_spans(spans)) for spans in annotations]
    for span in minority_spans:
        unmarked_count = sum(not index.has_overlap(span) for index in annotator_indices)
        if vote_counts[span] < half and (unmarked_count > half or majority_index.has_overlap(span)):
            continue
        if tied_ranges and span.start < tied_ranges[-1][1]:
            tied_ranges[-1] = tied_ranges[-1][0], max(tied_ranges[-1][1], span.end)
        else:
            tied_ranges.append((span.start, span.end))
    return majority_spans, tied_ranges


def _describe_ties(
    example: Example, tied_ranges: list[tuple[int, int]], annotations: Sequence[Annotation], sources: Sequence[PathLike]
) -> Iterator[Problem]:
    """Yield a problem for each of `tied_ranges`, which lists every annotator's spans that overlap it."""
    if not tied_ranges:
        return
    tie_starts, tie_ends = zip(*tied_ranges, strict=True)
    descriptions: list[list[list[str]]] = [[[] for _ in annotations] for _ in tied_ranges]
    for annotator, spans in enumerate(annotations):
        for start, end, label in spans:
            for tie_index in range(bisect_right(tie_ends, start), bisect_left(tie_starts, end)):
                descriptions[tie_index][annotator].append(f"{label} {example.text[start:end]!r}")
    for start, tie_descriptions in zip(tie_starts, descriptions, strict=True):
        detail = "; ".join(
            f"{source} has {', '.join(span_descriptions) or 'nothing'}"
            for source, span_descriptions in zip(sources, tie_descriptions, strict=True)
        )
        yield Problem.from_location(locate_offset(example, start), TIE, detail)
