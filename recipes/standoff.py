"""Texts with stand-off spans: the form in which gold, model-made and teacher's labels pass between the recipes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

CORE_LABELS = ("LOC", "ORG", "PER")
LABELS = (*CORE_LABELS, "EVENT", "GROUP", "PRODUCT", "WORK")
SPAN_DTYPE = np.dtype([("text", "i4"), ("start", "i4"), ("end", "i4"), ("label", "i1"), ("probability", "f2")])
"""`text` indexes a set's texts, `start` and `end` are code points in that text, and `label` indexes `LABELS`."""

type SpanArray = NDArray[Any]


@dataclass(frozen=True)
class TextSet:
    """A named list of texts in one language, with the spans that people or a language model marked, if any."""

    name: str
    language: str
    texts: Sequence[str]
    spans: SpanArray | None = None
    marked_labels: tuple[str, ...] = ()
    """The labels whose every mention is in `spans`. The set's silence about any other label means nothing."""
    convention: str = "policy"
    """Whose labelling rules `spans` follows: a public corpus's name, or `policy` for the shipped models' own."""


def build_span_array(spans_by_text: Iterable[Iterable[Sequence[Any]]]) -> SpanArray:
    """Convert each text's `(start, end, label)` triples to `SPAN_DTYPE`, omitting labels outside `LABELS`."""
    rows = [
        (text_index, span[0], span[1], LABELS.index(span[2]), 1.0)
        for text_index, spans in enumerate(spans_by_text)
        for span in spans
        if span[2] in LABELS
    ]
    return np.array(rows, SPAN_DTYPE)


def select_texts(text_set: TextSet, indices: np.ndarray) -> TextSet:
    """Return the texts of `text_set` at the distinct `indices`, with their spans."""
    new_indices = np.full(len(text_set.texts), -1)
    new_indices[indices] = np.arange(len(indices))
    spans = text_set.spans.copy()
    spans["text"] = new_indices[spans["text"]]
    return replace(text_set, texts=[text_set.texts[index] for index in indices], spans=spans[spans["text"] >= 0])


def select_best_spans(spans: SpanArray, min_probability: float = 0.4) -> SpanArray:
    """Return non-overlapping spans in text order, chosen greedily by probability."""
    spans = spans[spans["probability"] >= min_probability]
    chosen: dict[int, list[tuple[int, int]]] = {}
    is_kept = np.zeros(len(spans), np.bool_)
    for index in np.argsort(-spans["probability"], kind="stable"):
        text_index, start, end, _, _ = spans[index].tolist()
        ranges = chosen.setdefault(text_index, [])
        if all(end <= other_start or other_end <= start for other_start, other_end in ranges):
            ranges.append((start, end))
            is_kept[index] = True
    return np.sort(spans[is_kept], order=["text", "start"])


def compute_f1(gold: SpanArray, predicted: SpanArray, labels: Sequence[str] = CORE_LABELS) -> float:
    """Return strict micro F1 over `labels`, from 0 to 100."""
    label_ids = [LABELS.index(label) for label in labels]
    gold_keys, predicted_keys = (
        set(spans[np.isin(spans["label"], label_ids)][["text", "start", "end", "label"]].tolist())
        for spans in (gold, predicted)
    )
    return 200 * len(gold_keys & predicted_keys) / max(len(gold_keys) + len(predicted_keys), 1)


def look_up_setting(settings: Mapping[str, float], text_set: TextSet) -> float:
    """Return the entry of `settings` for a set's name, with or without its language, or else for its kind.

    The kind of a public corpus is `gold`, and that of any other set is `other`.
    """
    kind = "other" if text_set.convention == "policy" else "gold"
    keys = (text_set.name, text_set.name.partition("-")[2], kind)
    return next(settings[key] for key in keys if key in settings)
