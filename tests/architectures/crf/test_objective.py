"""The gradient against finite differences, and the inference model against the design matrix."""

from dataclasses import replace

import numpy as np
import pytest

from namkosh.architectures.crf.config import CrfConfig
from namkosh.architectures.crf.fitting import build_word_features
from namkosh.architectures.crf.model import LinearEmissionModel
from namkosh.architectures.crf.objective import CrfObjective, DesignMatrix, minimize_objective, quantize_weights
from namkosh.decoding.tagset import TagSet

VECTOR_NORM = 2


@pytest.fixture(scope="module")
def word_features(training_context, raw_text_path):
    return build_word_features(replace(training_context, raw_paths=(raw_text_path,)), CrfConfig(clusters=(4,)))


@pytest.fixture(scope="module")
def objective(training_context, word_features):
    hashes, vectors = word_features.extract_features(training_context.batch.words)
    design = DesignMatrix(training_context.batch, hashes, word_features.window_radii, VECTOR_NORM * vectors, [])
    tag_set = TagSet.from_labels("BIOES", training_context.labels)
    return CrfObjective(design, tag_set, training_context.compute_allowed_tags(tag_set), l2=0.5, margin=1.0)


def test_gradient_matches_finite_differences(objective):
    rng = np.random.default_rng(0)
    parameters = rng.normal(0, 0.05, objective.parameter_count)
    _, gradient = objective.compute_loss_and_gradient(parameters)
    block_sizes_from_end = [2 * 9, 9 * 9, 5 * 9, 96 * 5 * 9]
    for indices in np.array_split(np.arange(objective.parameter_count)[::-1], np.cumsum(block_sizes_from_end)):
        step = np.zeros_like(parameters)
        step[indices] = rng.normal(0, 0.02 / len(indices) ** 0.5, len(indices))
        upper_loss, _ = objective.compute_loss_and_gradient(parameters + step)
        lower_loss, _ = objective.compute_loss_and_gradient(parameters - step)
        assert (upper_loss - lower_loss) / 2 == pytest.approx(gradient @ step, rel=0.01, abs=0.002)


def test_inference_emissions_match_training_emissions(objective, word_features, training_context):
    parameters = minimize_objective(objective, 30)
    emission_model = LinearEmissionModel(word_features, quantize_weights(objective.design, parameters, VECTOR_NORM))
    emissions, _ = emission_model.compute_emissions(training_context.batch)
    expected = objective.design.compute_emissions(parameters)
    np.testing.assert_allclose(emissions[:, : expected.shape[1]], expected, atol=0.04)
