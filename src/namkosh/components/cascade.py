"""A tagger that runs other taggers in stages, and merges the spans of each stage into those before it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self, get_args

import numpy as np

from namkosh.components.base import Tagger, load_tagger, save_component
from namkosh.core.array_types import BoolArray, Int32Array
from namkosh.io.tensors import check_condition
from namkosh.languages import Language
from namkosh.text.batch import Batch
from namkosh.text.spans import TokenSpans

MergePolicy = Literal["fill", "override", "refine", "nest"]

_STORED_KEYS = {
    "tagger_name": "tagger",
    "policy": "policy",
    "min_score": "min_score",
    "min_tokens": "min_words",
    "max_tokens": "max_words",
    "label": "label",
}


class Stage(NamedTuple):
    """One step of a cascade: a tagger, a filter on its spans, and a rule for overlaps.

    Attributes:
        tagger_name: The tagger's key in the cascade.
        policy: What happens where a span overlaps one from an earlier stage. `fill` keeps the earlier span, `override`
            the new one, and `nest` both. `refine` is `override`, except that it keeps a longer earlier span that
            contains the new one.
        min_score: The lowest score of a span that is taken.
        min_tokens: The shortest span that is taken.
        max_tokens: The longest span that is taken, if there is a limit.
        label: The only label that is taken, if any.
    """

    tagger_name: str
    policy: MergePolicy = "fill"
    min_score: float = 0.0
    min_tokens: int = 1
    max_tokens: int | None = None
    label: str | None = None


class CascadeTagger:
    """Runs each of `taggers` that `stages` name once, and merges their spans in the order of `stages`."""

    def __init__(self, taggers: Mapping[str, Tagger], stages: Sequence[Stage]) -> None:
        self.stages = tuple(stages)
        self.taggers = {stage.tagger_name: taggers[stage.tagger_name] for stage in stages}
        self.labels = tuple(dict.fromkeys(label for tagger in self.taggers.values() for label in tagger.labels))
        self._label_id_maps = {
            name: np.array([self.labels.index(label) for label in tagger.labels], np.int32)
            for name, tagger in self.taggers.items()
        }

    def predict_spans(self, batch: Batch) -> TokenSpans:
        predictions = {name: tagger.predict_spans(batch) for name, tagger in self.taggers.items()}
        first_stage, *later_stages = self.stages
        spans = self._filter_spans(first_stage, predictions[first_stage.tagger_name])
        for stage in later_stages:
            spans = merge_spans(spans, self._filter_spans(stage, predictions[stage.tagger_name]), stage.policy)
        return spans

    def _filter_spans(self, stage: Stage, spans: TokenSpans) -> TokenSpans:
        """Return the `spans` that `stage` takes, with label ids that index the cascade's `labels`."""
        spans = spans._replace(label_ids=self._label_id_maps[stage.tagger_name][spans.label_ids])
        if stage == Stage(stage.tagger_name, stage.policy):
            return spans
        lengths = spans.end_tokens - spans.start_tokens
        is_selected = (spans.scores >= stage.min_score) & (lengths >= stage.min_tokens)
        if stage.max_tokens:
            is_selected &= lengths <= stage.max_tokens
        if stage.label:
            is_selected &= spans.label_ids == self.labels.index(stage.label)
        return spans.select(is_selected)

    def save(self, directory: Path) -> dict[str, Any]:
        for name, tagger in self.taggers.items():
            save_component(tagger, directory / name)
        return {
            "stages": [{key: getattr(stage, field) for field, key in _STORED_KEYS.items()} for stage in self.stages]
        }

    @classmethod
    def load(cls, directory: Path, settings: dict[str, Any], language: Language) -> Self:
        stages = [Stage(**{field: stored[key] for field, key in _STORED_KEYS.items()}) for stored in settings["stages"]]
        check_condition(directory, bool(stages), "the cascade has no stages")
        cascade = cls(load_named_taggers(directory, [stage.tagger_name for stage in stages], language), stages)
        for stage in stages:
            check_condition(directory, stage.policy in get_args(MergePolicy), f"'{stage.policy}' is not a merge policy")
            check_condition(directory, stage.label in (None, *cascade.labels), f"no tagger has the label {stage.label}")
        return cascade


def load_named_taggers(directory: Path, names: Sequence[str], language: Language) -> dict[str, Tagger]:
    """Load one tagger from each of the subdirectories of `directory` that `names` lists."""
    subdirectory_names = {path.name for path in directory.iterdir()}
    for name in names:
        check_condition(directory, name in subdirectory_names, f"the tagger '{name}' has no subdirectory")
    return {name: load_tagger(directory / name, language) for name in dict.fromkeys(names)}


def merge_spans(existing: TokenSpans, incoming: TokenSpans, policy: MergePolicy) -> TokenSpans:
    """Return the spans of `existing` and `incoming` that `policy` keeps. Inputs and result are in text order."""
    if not incoming.n_spans:
        return existing
    if not existing.n_spans:
        return incoming
    if policy == "fill":
        incoming = incoming.select(~_flag_overlapping(incoming, existing))
    elif policy == "nest":
        existing_keys = {row[:3] for row in existing.to_rows()}
        incoming = incoming.select(np.array([row[:3] not in existing_keys for row in incoming.to_rows()]))
    else:
        if policy == "refine":
            incoming = incoming.select(~_flag_strictly_contained(incoming, existing))
        existing = existing.select(~_flag_overlapping(existing, incoming))
    return TokenSpans.concatenate([existing, incoming]).sort()


def _compute_max_ends(spans: TokenSpans, token_limits: Int32Array) -> Int32Array:
    """Return, for each of `token_limits`, the greatest end of the `spans` that start before it, or 0."""
    running_max_ends: Int32Array = np.insert(np.maximum.accumulate(spans.end_tokens), 0, 0)
    return running_max_ends[spans.start_tokens.searchsorted(token_limits)]


def _flag_overlapping(spans: TokenSpans, others: TokenSpans) -> BoolArray:
    """Return whether each of `spans` overlaps any of `others`."""
    return _compute_max_ends(others, spans.end_tokens) > spans.start_tokens


def _flag_strictly_contained(spans: TokenSpans, others: TokenSpans) -> BoolArray:
    """Return whether each of `spans` lies inside a longer span of `others`."""
    container_starts_earlier = _compute_max_ends(others, spans.start_tokens) >= spans.end_tokens
    container_ends_later = _compute_max_ends(others, spans.start_tokens + 1) > spans.end_tokens
    return container_starts_earlier | container_ends_later
