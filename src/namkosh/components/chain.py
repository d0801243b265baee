"""The linear-chain tagger. Architectures that use it differ only in their emission model."""

from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self, cast, runtime_checkable

import numpy as np

from namkosh.components.base import Component, load_component, save_component
from namkosh.core.array_types import Float32Array, Int32Array
from namkosh.decoding.forward_backward import compute_expectations
from namkosh.decoding.tagset import TagSet
from namkosh.decoding.transitions import FORBIDDEN, Transitions
from namkosh.decoding.viterbi import UNCALIBRATED, Calibration, decode_spans
from namkosh.io.tensors import check_condition, check_shapes, read_tensors, write_tensors
from namkosh.kernels.simd import SIMD_WIDTH, pad_to_simd_width
from namkosh.languages import Language
from namkosh.text.batch import Batch
from namkosh.text.spans import TokenSpans

_TRANSITIONS_FILENAME = "transitions.safetensors"
_EMISSION_MODEL_DIRECTORY = "scorer"
_STORED_KEYS = {"transitions": "moves", "boundary_transitions": "edges"}


@runtime_checkable
class EmissionModel(Component, Protocol):
    """A component that scores each tag at each token."""

    @property
    def n_outputs(self) -> int:
        """The number of tags that it scores."""

    def compute_emissions(self, batch: Batch) -> tuple[Float32Array, Transitions | None]:
        """Return log-potentials of shape `(n_tokens, n_tags)`, and transitions if they vary by position.

        An implementation can save a copy by padding the rows to whole SIMD vectors with `FORBIDDEN`.
        """


class CandidateEmissions(NamedTuple):
    """The emissions of the tokens that can be in an entity. Every other token is `O`."""

    emissions: Float32Array
    """`(n_candidates, padded n_tags)`"""
    tokens: Int32Array
    """`(n_candidates,)` ascending token indices."""
    run_offsets: Int32Array
    """`(n_runs + 1,)` The rows at which each run of adjacent candidates in one sentence starts."""


@runtime_checkable
class GatedEmissionModel(EmissionModel, Protocol):
    """An emission model that rules most tokens out, so that only the others need decoding."""

    def compute_candidate_emissions(self, batch: Batch) -> CandidateEmissions:
        """Return arrays that are valid until this thread's next call."""


def load_emission_model(directory: Path, language: Language) -> EmissionModel:
    """Load the emission model in `directory`."""
    return load_component(directory, language, EmissionModel)  # type: ignore[type-abstract]


class ChainTagger:
    """Decodes emissions with the Viterbi algorithm.

    Args:
        tag_set: The tags, and the transitions that their scheme allows.
        emission_model: The source of the emissions.
        transitions: Log-potentials of shape `(n_tags, n_tags)`, from the row's tag to the column's. A model without
            a CRF layer has zeros, so that only the scheme constrains it.
        boundary_transitions: Log-potentials of shape `(2, n_tags)`, for a sentence's first and last tag.
        calibration: The Platt scaling of span scores.
    """

    def __init__(
        self,
        tag_set: TagSet,
        emission_model: EmissionModel,
        transitions: Float32Array,
        boundary_transitions: Float32Array,
        calibration: Calibration = UNCALIBRATED,
    ) -> None:
        self.tag_set = tag_set
        self.emission_model = emission_model
        self.transitions = transitions
        self.boundary_transitions = boundary_transitions
        self.calibration = calibration
        self.labels = tag_set.labels
        self._packed_transitions = Transitions.from_log_potentials(tag_set, transitions, boundary_transitions)
        # With no transition scores, the edge of a run of candidates constrains tags as the edge of a sentence does.
        is_gated = isinstance(emission_model, GatedEmissionModel) and not (
            transitions.any() or boundary_transitions.any()
        )
        self._gated_model = cast(GatedEmissionModel, emission_model) if is_gated else None

    def predict_spans(self, batch: Batch) -> TokenSpans:
        if self._gated_model:
            emissions, tokens, run_offsets = self._gated_model.compute_candidate_emissions(batch)
            return decode_spans(
                emissions, run_offsets, self._packed_transitions, self.tag_set, self.calibration, tokens
            )
        emissions, transitions = self._compute_potentials(batch)
        return decode_spans(emissions, batch.tokens.sentence_offsets, transitions, self.tag_set, self.calibration)

    def compute_marginals(self, batch: Batch) -> Float32Array:
        """Return the probability of each tag at each token. Shape: `(n_tokens, n_tags)`."""
        if self._gated_model:
            emissions, tokens, run_offsets = self._gated_model.compute_candidate_emissions(batch)
            marginals = np.zeros((batch.n_tokens, len(self.tag_set)), np.float32)
            marginals[:, 0] = 1
            expectations = compute_expectations(emissions, run_offsets, self._packed_transitions)
            marginals[tokens] = expectations.marginals[:, : len(self.tag_set)]
            return marginals
        emissions, transitions = self._compute_potentials(batch)
        expectations = compute_expectations(emissions, batch.tokens.sentence_offsets, transitions)
        return expectations.marginals[:, : len(self.tag_set)]

    def _compute_potentials(self, batch: Batch) -> tuple[Float32Array, Transitions]:
        emissions, transitions = self.emission_model.compute_emissions(batch)
        if emissions.shape[1] % SIMD_WIDTH:
            emissions = pad_to_simd_width(emissions, float(FORBIDDEN))
        return emissions, transitions or self._packed_transitions

    def save(self, directory: Path) -> dict[str, Any]:
        tensors = {"transitions": self.transitions, "boundary_transitions": self.boundary_transitions}
        write_tensors(directory / _TRANSITIONS_FILENAME, tensors, _STORED_KEYS)
        save_component(self.emission_model, directory / _EMISSION_MODEL_DIRECTORY)
        return {"scheme": self.tag_set.scheme.name, "tags": self.tag_set.tags, "calibration": self.calibration}

    @classmethod
    def load(cls, directory: Path, settings: dict[str, Any], language: Language) -> Self:
        emission_model = load_emission_model(directory / _EMISSION_MODEL_DIRECTORY, language)
        tag_set = TagSet(settings["scheme"], settings["tags"])
        cause = f"the emission model scores {emission_model.n_outputs} tags, but 'tags' has {len(tag_set)}"
        check_condition(directory, emission_model.n_outputs == len(tag_set), cause)
        path = directory / _TRANSITIONS_FILENAME
        tensors = read_tensors(path, _STORED_KEYS)
        transitions = tensors["transitions"]
        boundary_transitions = tensors["boundary_transitions"]
        check_shapes(
            path,
            transitions=(transitions, (np.float32, np.float64), (len(tag_set), len(tag_set))),
            boundary_transitions=(boundary_transitions, (np.float32, np.float64), (2, len(tag_set))),
        )
        slope, intercept = settings.get("calibration", UNCALIBRATED)
        return cls(tag_set, emission_model, transitions, boundary_transitions, (float(slope), float(intercept)))
