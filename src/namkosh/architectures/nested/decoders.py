"""The decoders from token states to spans that may nest, in NumPy. `torch_decoders.py` has their losses.

No span is wider than `max_width` tokens, so time is linear in the length of the text.
"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from namkosh.components.rnn import IndexArray, apply_sigmoid, check_rnns, run_rnn
from namkosh.components.weights import Weights, apply_linear, check_weights, get_linear_shapes
from namkosh.core.array_types import BoolArray, Float32Array, Int32Array
from namkosh.decoding.tagset import TagSet
from namkosh.decoding.transitions import FORBIDDEN, Transitions
from namkosh.decoding.viterbi import decode_spans
from namkosh.io.tensors import check_condition
from namkosh.kernels.simd import pad_to_simd_width
from namkosh.text.spans import TokenSpans

CHUNK_SIZE = 512
"""How many start tokens, or head words, are scored at once. A larger chunk does not fit in the CPU cache."""
INSIDE, OUTSIDE, BOUNDARY, POINTER_TAG_COUNT = range(4)
"""The pointer's IOBE tags. `BOUNDARY` is B to the left of the head word, and E to its right."""
SIDE_STEPS = {"left": -1, "right": 1}


def compute_max_span_widths(sentence_offsets: Int32Array, step: int, max_width: int) -> NDArray[np.intp]:
    """Return the token count from each token to its sentence boundary in direction `step` (+1 or -1), inclusive.

    The counts are capped at `max_width`. Shape: `(n_tokens,)`.
    """
    lengths = np.diff(sentence_offsets)
    token_ids = np.arange(sentence_offsets[-1], dtype=np.intp)
    if step > 0:
        widths = sentence_offsets[1:].repeat(lengths) - token_ids
    else:
        widths = token_ids + 1 - sentence_offsets[:-1].repeat(lengths)
    return np.minimum(widths, max_width, dtype=np.intp)


def decode_all_spans(
    weights: Weights, states: Float32Array, sentence_offsets: Int32Array, max_width: int, threshold: float
) -> TokenSpans:
    """Score every span from its first and last tokens, their product, the mean of its tokens, and its width.

    Args:
        weights: The `state_dict` of a `SpanDecoder`.
        states: `(n_tokens, 3 * span_width)`: each token's state as a first token, as a last one, and for the mean.
        sentence_offsets: `(n_sentences + 1,)` token offsets.
        max_width: The maximum number of tokens in a span.
        threshold: The probability that a span must exceed.

    Returns:
        The spans, in no particular order. They may cross.
    """
    max_widths = compute_max_span_widths(sentence_offsets, 1, max_width)
    min_logit = np.log(threshold / (1 - threshold))
    spans = []
    for chunk_start in range(0, len(states), CHUNK_SIZE):
        chunk_widths = max_widths[chunk_start : chunk_start + CHUNK_SIZE]
        chunk_states = states[chunk_start : chunk_start + CHUNK_SIZE + max_width]
        start_states, end_states, inner_states = np.ascontiguousarray(np.split(chunk_states, 3, 1))
        inner_sums = np.zeros_like(inner_states[: len(chunk_widths)])
        end_scales = 1 + start_states * weights["product_weights"]
        for width in range(1, chunk_widths.max() + 1):
            span_count = min(len(chunk_widths), len(chunk_states) - width + 1)
            last_tokens = slice(width - 1, width - 1 + span_count)
            inner_sums[:span_count] += inner_states[last_tokens]
            hidden = end_scales[:span_count] * end_states[last_tokens]
            hidden += start_states[:span_count]
            hidden += inner_sums[:span_count] / width
            hidden += weights["width_embeddings"][width - 1]
            logits = apply_linear(weights, "output_layer", np.maximum(hidden, 0, out=hidden))
            rows, label_ids = np.nonzero((logits > min_logit) & (chunk_widths[:span_count, None] >= width))
            span_logits = logits[rows, label_ids]
            # A second label on the same tokens needs a probability above 0.5, or it is only the runner-up.
            is_kept = (span_logits > 0) | (span_logits == logits[rows].max(1))
            starts = (chunk_start + rows[is_kept]).astype(np.int32)
            scores = apply_sigmoid(span_logits[is_kept])
            spans.append(TokenSpans(starts, starts + width, label_ids[is_kept].astype(np.int32), scores))
    return TokenSpans.concatenate(spans)


def _check_span_weights(path: Path, weights: Weights, state_width: int, label_count: int, max_width: int) -> None:
    check_condition(path, state_width % 3 == 0, f"the encoder has {state_width} outputs, expected a multiple of 3")
    span_width = state_width // 3
    shapes = get_linear_shapes("output_layer", span_width, label_count)
    shapes |= {"width_embeddings": (max_width, span_width), "product_weights": (span_width,)}
    check_weights(path, weights, shapes)


def build_head_tag_set(label_count: int) -> TagSet:
    """Return the tags of head words: `O`, and then one tag for each label id."""
    return TagSet("BIOES", ["O", *(f"S-{label_id}" for label_id in range(label_count))])


def build_pointer_paths(head_tokens: IndexArray, lengths: IndexArray, step: int) -> tuple[NDArray[np.intp], BoolArray]:
    """List the `lengths` tokens that the pointer reads from each of `head_tokens`, in direction `step`.

    Returns:
        The concatenated token ids, and the `(n_heads, max_length)` mask of their positions in a padded table.
    """
    distances = np.arange(lengths.max(initial=1))
    path_mask = distances < lengths[:, None]
    return (head_tokens[:, None] + step * distances)[path_mask], path_mask


def decode_bubbles(
    weights: Weights, states: Float32Array, sentence_offsets: Int32Array, max_width: int, threshold: float
) -> TokenSpans:
    """Find head words with an MLP and a CRF, and then the boundaries of each with a pointer, as HelaNER 2.0 does.

    The arguments are those of `decode_all_spans`, except that `weights` is from a `BubbleDecoder`, and that `states`
    is `(n_tokens, head_width + pointer_width)`.
    """
    tag_count, head_width = weights["output_layer.weight"].shape
    head_states, pointer_states = np.split(states, [head_width], 1)
    tag_set = build_head_tag_set(tag_count - 1)
    emissions = pad_to_simd_width(apply_linear(weights, "output_layer", np.maximum(head_states, 0)), float(FORBIDDEN))
    transitions = Transitions.from_log_potentials(tag_set, weights["transitions"], weights["boundary_transitions"])
    heads = decode_spans(emissions, sentence_offsets, transitions, tag_set)

    scores = heads.scores.copy()
    boundaries = {side: np.empty(heads.n_spans, np.int32) for side in SIDE_STEPS}
    for side, step in SIDE_STEPS.items():
        max_widths = compute_max_span_widths(sentence_offsets, step, max_width)
        for chunk_start in range(0, heads.n_spans, CHUNK_SIZE):
            chunk = slice(chunk_start, chunk_start + CHUNK_SIZE)
            head_tokens = heads.start_tokens[chunk]
            probabilities = predict_boundaries(weights, side, pointer_states, head_tokens, max_widths[head_tokens])
            boundaries[side][chunk] = head_tokens + step * probabilities.argmax(1)
            scores[chunk] *= probabilities.max(1)
    spans = TokenSpans(boundaries["left"], boundaries["right"] + 1, heads.label_ids, scores)
    return spans.select((scores > threshold) & (spans.end_tokens - spans.start_tokens <= max_width))


def predict_boundaries(
    weights: Weights, side: str, states: Float32Array, head_tokens: IndexArray, lengths: IndexArray
) -> Float32Array:
    """Return the probability that the boundary on `side` is at each distance. Shape: `(n_heads, max_length)`.

    A boundary's logit is the score of the tag sequence with I before it, B or E on it, and O after it.
    """
    token_ids, path_mask = build_pointer_paths(head_tokens, lengths, SIDE_STEPS[side])
    path_states = states[token_ids]
    if f"pointer_lstms.{side}.weight_ih_l0" in weights:
        path_offsets = np.cumulative_sum(lengths, include_initial=True)
        path_states = run_rnn(weights, f"pointer_lstms.{side}", path_states, np.arange(len(token_ids)), path_offsets)
    tag_scores = np.zeros((*path_mask.shape, POINTER_TAG_COUNT), np.float32)
    tag_scores[path_mask] = apply_linear(weights, f"pointer_layers.{side}", path_states)
    inside_scores = (tag_scores[..., INSIDE] - tag_scores[..., OUTSIDE]).cumsum(1)
    logits = np.where(path_mask, inside_scores + tag_scores[..., BOUNDARY] - tag_scores[..., INSIDE], -np.inf)
    unnormalized = np.exp(logits - logits.max(1, keepdims=True))
    return np.asarray(unnormalized / unnormalized.sum(1, keepdims=True), np.float32)


def _check_bubble_weights(path: Path, weights: Weights, state_width: int, label_count: int, max_width: int) -> None:
    tag_count = label_count + 1
    shapes = get_linear_shapes("output_layer", "head_width", tag_count)
    shapes |= {"transitions": (tag_count, tag_count), "boundary_transitions": (2, tag_count)}
    head_width = check_weights(path, weights, shapes)["head_width"]
    for side in SIDE_STEPS:
        pointer_width = state_width - head_width
        if f"pointer_lstms.{side}.weight_ih_l0" in weights:
            pointer_width = check_rnns(path, weights, [f"pointer_lstms.{side}"], "lstm", pointer_width)
        check_weights(path, weights, get_linear_shapes(f"pointer_layers.{side}", pointer_width, POINTER_TAG_COUNT))


class Decoder(NamedTuple):
    decode: Callable[[Weights, Float32Array, Int32Array, int, float], TokenSpans]
    check_weights: Callable[[Path, Weights, int, int, int], None]
    """Validates loaded weights against the encoder's output width, the label count and `max_width`."""


DECODERS = {
    "spans": Decoder(decode_all_spans, _check_span_weights),
    "bubbles": Decoder(decode_bubbles, _check_bubble_weights),
}
"""The keys are stored in saved models and must not change."""
