"""Splitting a corpus into levels of flat annotation.

Levels come from the label hierarchy, in which `LOC.city` is a child of `LOC`, and from spans inside other spans, as
several tag columns give.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from namkosh.architectures.gazetteer.entries import read_entries
from namkosh.core.annotation import Corpus, Span
from namkosh.errors import NamkoshError
from namkosh.training.context import TrainingContext

_MULTICONER_CHILDREN = {
    "LOC": "Facility OtherLOC HumanSettlement Station",
    "CW": "VisualWork MusicalWork WrittenWork ArtWork Software",
    "GRP": "MusicalGRP PublicCorp PrivateCorp AerospaceManufacturer SportsGRP CarManufacturer ORG",
    "PER": "Scientist Artist Athlete Politician Cleric SportsManager OtherPER",
    "PROD": "Clothing Vehicle Food Drink OtherPROD",
    "MED": "Medication/Vaccine MedicalProcedure AnatomicalStructure Symptom Disease",
}
MULTICONER_PARENTS = {child: parent for parent, children in _MULTICONER_CHILDREN.items() for child in children.split()}
_LAST_LABEL_COMPONENT = re.compile(r"[.:]?[^.:]*$")


class Level(NamedTuple):
    """The training data of one CRF. `is_output` is true for the finest level of each layer of spans."""

    context: TrainingContext
    is_output: bool


def load_parents(labels: Sequence[str], path: Path | None) -> dict[str, str]:
    """Return each label's parent: from the list at `path`, or MultiCoNER's if most of `labels` are its fine types."""
    if path:
        return {entry.text: entry.label for entry in read_entries(path) if entry.text != entry.label}
    multiconer_count = sum(label in MULTICONER_PARENTS for label in labels)
    return MULTICONER_PARENTS if 2 * multiconer_count > len(labels) > 1 else {}


def iter_levels(context: TrainingContext, parents: Mapping[str, str]) -> Iterator[Level]:
    """Yield the levels of each layer of spans, from the outermost layer and the coarsest labels."""
    label_counts = Counter(span.label for example in context.examples for span in example.spans)
    layer_count = max(len(_split_layers(example.spans, label_counts)) for example in context.examples)
    for depth in range(layer_count):
        corpora = [_select_layer(corpus, depth, label_counts) for corpus in context.corpora]
        dev = _select_layer(context.dev, depth, label_counts)
        train_labels = set().union(*map(_collect_span_labels, corpora))
        ancestries = {label: _list_ancestry(label, parents) for label in train_labels | _collect_span_labels(dev)}
        level_count = max(len(ancestries[label]) for label in train_labels)
        for level in range(level_count):
            mapping = {label: ancestry[min(level, len(ancestry) - 1)] for label, ancestry in ancestries.items()}
            level_corpora = tuple(_map_labels(corpus, mapping) for corpus in corpora)
            level_context = replace(context, corpora=level_corpora, dev=_map_labels(dev, mapping))
            yield Level(level_context, is_output=level == level_count - 1)


def _list_ancestry(label: str, parents: Mapping[str, str]) -> list[str]:
    """Return the ancestors of `label`, coarsest first, and then `label`."""
    ancestry = [label]
    while parent := parents.get(ancestry[0]) or _LAST_LABEL_COMPONENT.sub("", ancestry[0], count=1):
        if parent in ancestry:
            raise NamkoshError("--set parents", f"the label {parent} is its own ancestor", "Correct the list")
        ancestry.insert(0, parent)
    return ancestry


def _split_layers(spans: Sequence[Span], label_counts: Counter[str]) -> list[list[Span]]:
    """Split `spans` into flat layers, outermost first. Of two with one extent, the more frequent label is outer."""
    layers: list[list[Span]] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end, -label_counts[span.label], len(span.label))):
        for layer in layers:
            if layer[-1].end <= span.start:
                layer.append(span)
                break
        else:
            layers.append([span])
    return layers


def _select_layer(corpus: Corpus, depth: int, label_counts: Counter[str]) -> Corpus:
    examples = []
    for example in corpus.examples:
        layers = _split_layers(example.spans, label_counts)
        examples.append(replace(example, spans=tuple(layers[depth]) if depth < len(layers) else ()))
    return replace(corpus, examples=tuple(examples))


def _collect_span_labels(corpus: Corpus) -> set[str]:
    return {span.label for example in corpus.examples for span in example.spans}


def _map_labels(corpus: Corpus, mapping: Mapping[str, str]) -> Corpus:
    examples = tuple(
        replace(example, spans=tuple(span._replace(label=mapping[span.label]) for span in example.spans))
        for example in corpus.examples
    )
    labels = sorted({mapping[label] for label in corpus.labels if label in mapping})
    return Corpus(examples, tuple(labels), corpus.name)
