"""Inference for the `nested` kind: an encoder gives each token a state, and a decoder proposes spans from them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np

from namkosh.architectures.nested.decoders import DECODERS
from namkosh.components.base import load_component, save_component
from namkosh.components.chain import EmissionModel
from namkosh.components.weights import Weights, read_weights, write_weights
from namkosh.core.array_types import BoolArray, Int32Array
from namkosh.io.tensors import check_condition
from namkosh.kernels.jit import kernel
from namkosh.languages import Language
from namkosh.text.batch import Batch
from namkosh.text.spans import TokenSpans

_STORED_WEIGHT_NAMES = {
    "width_embeddings": "widths",
    "product_weights": "product",
    "output_layer": "output",
    "transitions": "moves",
    "boundary_transitions": "edges",
    "pointer_lstms": "cells",
    "pointer_layers": "tags",
}


@runtime_checkable
class Encoder(EmissionModel, Protocol):
    """An emission model whose `(n_tokens, n_outputs)` emissions are a decoder's input states."""

    @property
    def n_outputs(self) -> int: ...


@dataclass(frozen=True)
class NestedTagger:
    labels: tuple[str, ...]
    encoder: Encoder
    decoder_name: str
    """A key of `DECODERS`."""
    decoder_weights: Weights
    max_width: int
    """The maximum number of tokens in a span."""
    threshold: float
    """A span's probability must be above this."""

    def predict_spans(self, batch: Batch) -> TokenSpans:
        """Return spans that may nest but never cross, each before those inside it."""
        if not batch.n_tokens:
            return TokenSpans.from_rows([])
        states, _ = self.encoder.compute_emissions(batch)
        candidates = DECODERS[self.decoder_name].decode(
            self.decoder_weights, states, batch.tokens.sentence_offsets, self.max_width, self.threshold
        )
        return resolve_crossing_spans(candidates, batch.n_tokens)

    def save(self, directory: Path) -> dict[str, Any]:
        write_weights(directory / "decoder.safetensors", self.decoder_weights, _STORED_WEIGHT_NAMES)
        save_component(self.encoder, directory / "encoder")
        return {
            "labels": self.labels,
            "decoder": self.decoder_name,
            "max_width": self.max_width,
            "threshold": self.threshold,
        }

    @classmethod
    def load(cls, directory: Path, settings: dict[str, Any], language: Language) -> Self:
        labels = tuple(settings["labels"])
        decoder_name = settings["decoder"]
        max_width = int(settings["max_width"])
        threshold = float(settings["threshold"])
        settings_path = directory / "part.json"
        check_condition(settings_path, decoder_name in DECODERS, f"there is no decoder {decoder_name!r}")
        check_condition(settings_path, max_width > 0, f"max_width is {max_width}, expected at least 1")
        check_condition(settings_path, 0 < threshold < 1, f"threshold is {threshold}, expected between 0 and 1")
        encoder = load_component(directory / "encoder", language, Encoder)  # type: ignore[type-abstract]
        weights_path = directory / "decoder.safetensors"
        weights = read_weights(weights_path, _STORED_WEIGHT_NAMES)
        DECODERS[decoder_name].check_weights(weights_path, weights, encoder.n_outputs, len(labels), max_width)
        return cls(labels, encoder, decoder_name, weights, max_width, threshold)


def resolve_crossing_spans(spans: TokenSpans, token_count: int) -> TokenSpans:
    """Sort `spans` into text order. Of two that are identical or that cross, keep the one with the higher score."""
    spans = spans.select(np.lexsort((spans.label_ids, spans.end_tokens, spans.start_tokens, -spans.scores)))
    keys = np.stack([spans.start_tokens, spans.end_tokens, spans.label_ids], 1)
    spans = spans.select(np.sort(np.unique(keys, axis=0, return_index=True)[1]))
    is_kept = np.empty(spans.n_spans, np.bool_)
    boundaries = np.arange(token_count + 1, dtype=np.int32)
    _mark_noncrossing_spans(spans.start_tokens, spans.end_tokens, boundaries, boundaries.copy(), is_kept)
    return spans.select(is_kept).sort()


@kernel
def _mark_noncrossing_spans(
    starts: Int32Array, ends: Int32Array, max_ends: Int32Array, min_starts: Int32Array, is_kept: BoolArray
) -> None:
    """Set `is_kept` for each span that crosses no earlier kept span.

    `max_ends[i]` is the furthest end of the kept spans that start at token boundary `i`, and `min_starts[i]` the
    earliest start of those that end there. Both are initially `i`.
    """
    for span in range(len(starts)):
        start = starts[span]
        end = ends[span]
        is_kept[span] = True
        for boundary in range(start + 1, end):
            if max_ends[boundary] > end or min_starts[boundary] < start:
                is_kept[span] = False
        if is_kept[span]:
            max_ends[start] = max(max_ends[start], end)
            min_starts[end] = min(min_starts[end], start)
