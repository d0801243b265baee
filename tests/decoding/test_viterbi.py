"""Viterbi and forward-backward, checked against enumeration of every path."""

import itertools

import numpy as np
import pytest

from namkosh.decoding.forward_backward import compute_expectations
from namkosh.decoding.tagset import TagSet
from namkosh.decoding.transitions import FORBIDDEN, Transitions
from namkosh.decoding.viterbi import decode_spans
from namkosh.kernels.simd import pad_to_simd_width
from namkosh.tag_schemes.schemes import decode_tags


def enumerate_paths(tag_set, emissions, matrices, boundary_transitions):
    """Yield each legal path of one sentence with its log-potential. `matrices[i]` leads into token i."""
    for path in itertools.product(range(len(tag_set)), repeat=len(emissions)):
        tags = ["O", *(tag_set.tags[tag_id] for tag_id in path), "O"]
        if all(itertools.starmap(tag_set.scheme.allows_transition, itertools.pairwise(tags))):
            score = emissions[range(len(path)), path].sum()
            score += sum(matrices[token][pair] for token, pair in enumerate(itertools.pairwise(path), 1))
            yield path, score + boundary_transitions[0, path[0]] + boundary_transitions[1, path[-1]]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("n_matrices", [1, 3])
@pytest.mark.parametrize(
    ("scheme", "labels", "max_length"), [("IOB2", "AB", 5), ("BIOES", "A", 5), ("BIOES", "ABCD", 3)]
)
def test_paths_scores_and_marginals_match_enumeration(scheme, labels, max_length, n_matrices, seed):
    rng = np.random.default_rng(seed)
    tag_set = TagSet.from_labels(scheme, labels)
    n_tags = len(tag_set)
    sentence_offsets = np.cumsum([0, 1, max_length, 2], dtype=np.int32)
    n_tokens = sentence_offsets[-1]
    emissions = rng.normal(0, 2, (n_tokens, n_tags)).astype(np.float32)
    emissions[rng.random(n_tokens) < 0.2 * (seed % 3), 1:] = FORBIDDEN
    matrices = rng.normal(size=(n_matrices, n_tags, n_tags))
    boundaries = rng.normal(size=(2, n_tags))
    matrix_ids = rng.integers(n_matrices, size=n_tokens, dtype=np.int32)
    transitions = Transitions.from_log_potentials(tag_set, matrices, boundaries)
    if n_matrices > 1:
        transitions = Transitions.from_log_potentials(tag_set, matrices, boundaries, matrix_ids)

    expected_rows = []
    expected_log_partition = 0
    expected_marginals = np.zeros((n_tokens, n_tags))
    expected_counts = np.zeros((n_tags, n_tags))
    for start, end in itertools.pairwise(sentence_offsets):
        scores = dict(enumerate_paths(tag_set, emissions[start:end], matrices[matrix_ids[start:end]], boundaries))
        log_partition = np.logaddexp.reduce(list(scores.values()))
        expected_log_partition += log_partition
        probabilities = {path: np.exp(score - log_partition) for path, score in scores.items()}
        spans_by_path = {path: decode_tags(tag_set.tags[tag_id] for tag_id in path) for path in scores}
        for path, probability in probabilities.items():
            expected_marginals[range(start, end), path] += probability
            np.add.at(expected_counts, (list(path[:-1]), list(path[1:])), probability)
        for span in spans_by_path[max(scores, key=scores.get)]:
            probability = pytest.approx(
                sum(probabilities[path] for path in scores if span in spans_by_path[path]), 1e-4
            )
            expected_rows.append((start + span.start, start + span.end, labels.index(span.label), probability))

    padded_emissions = pad_to_simd_width(emissions, FORBIDDEN)
    assert decode_spans(padded_emissions, sentence_offsets, transitions, tag_set).to_rows() == expected_rows
    expectations = compute_expectations(padded_emissions, sentence_offsets, transitions)
    assert expectations.log_partition == pytest.approx(expected_log_partition, abs=1e-4)
    np.testing.assert_allclose(expectations.marginals[:, :n_tags], expected_marginals, atol=1e-5)
    np.testing.assert_allclose(expectations.transition_counts[:, :n_tags], expected_counts, atol=1e-5)


def test_small_margin_is_resolved_after_a_million_tokens():
    tag_set = TagSet.from_labels("IOB2", ["LOC"])
    emissions = np.tile(np.float32([50, 0, 0]), (1_000_000, 1))
    emissions[-1] = [0, 0.01, -50]
    transitions = Transitions.from_log_potentials(tag_set, np.zeros((3, 3)), np.zeros((2, 3)))
    spans = decode_spans(pad_to_simd_width(emissions, FORBIDDEN), np.int32([0, len(emissions)]), transitions, tag_set)
    assert spans.to_rows() == [(999_999, 1_000_000, 0, pytest.approx(0.5025, abs=1e-4))]
