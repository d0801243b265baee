"""Single-layer GRUs and LSTMs in NumPy, over sequences that are concatenated without padding."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from namkosh.components.weights import Weights, check_weights
from namkosh.core.array_types import Float32Array

type IndexArray = NDArray[np.integer]

GATE_COUNTS = {"gru": 3, "lstm": 4}
DIRECTIONS = ("forward_rnn", "backward_rnn")
"""The attribute names of the two halves of a bidirectional layer."""


def apply_sigmoid(logits: Float32Array) -> Float32Array:
    """Return the logistic function of `logits`, computed through `tanh`, which cannot overflow."""
    return 0.5 * np.tanh(0.5 * logits) + 0.5  # type: ignore[return-value]


def run_rnn(
    weights: Weights, name: str, inputs: Float32Array, input_ids: IndexArray, offsets: IndexArray, reverse: bool = False
) -> Float32Array:
    """Run the `torch.nn.GRU` or `torch.nn.LSTM` called `name`.

    All sequences advance together, sorted longest first, so those that are still running form a prefix.

    Args:
        weights: The network's weights.
        name: The RNN's dotted name in `weights`.
        inputs: `(n_inputs, input_width)` distinct input vectors.
        input_ids: `(n_positions,)` the row of `inputs` at each position of the concatenated sequences.
        offsets: `(n_sequences + 1,)` where each sequence starts in `input_ids`.
        reverse: Whether to read each sequence from its end.

    Returns:
        `(n_positions, hidden_width)` hidden states.
    """
    projected_inputs = inputs @ weights[f"{name}.weight_ih_l0"].T + weights[f"{name}.bias_ih_l0"]
    recurrent_weight = np.ascontiguousarray(weights[f"{name}.weight_hh_l0"].T)
    recurrent_bias = weights[f"{name}.bias_hh_l0"]
    hidden_width = len(recurrent_weight)

    lengths = np.diff(offsets)
    order = np.argsort(-lengths, kind="stable")
    running_counts = np.searchsorted(-lengths[order], -np.arange(lengths.max(initial=0))).tolist()
    first_positions = offsets[order + 1] - 1 if reverse else offsets[order]
    stride = -1 if reverse else 1

    outputs = np.empty((len(input_ids), hidden_width), np.float32)
    hidden_state = np.zeros((len(lengths), hidden_width), np.float32)
    cell_state = np.zeros_like(hidden_state)
    for step, running_count in enumerate(running_counts):
        positions = first_positions[:running_count] + step * stride
        hidden_state = hidden_state[:running_count]
        gate_shape = (running_count, -1, hidden_width)
        from_input = projected_inputs[input_ids[positions]].reshape(gate_shape).swapaxes(0, 1)
        from_hidden = (hidden_state @ recurrent_weight + recurrent_bias).reshape(gate_shape).swapaxes(0, 1)
        if len(from_input) == GATE_COUNTS["gru"]:
            reset_gate, update_gate = apply_sigmoid(from_input[:2] + from_hidden[:2])
            candidate = np.tanh(from_input[2] + reset_gate * from_hidden[2])
            hidden_state = candidate + update_gate * (hidden_state - candidate)
        else:
            input_gate, forget_gate, candidate, output_gate = from_input + from_hidden
            cell_state = apply_sigmoid(forget_gate) * cell_state[:running_count]
            cell_state += apply_sigmoid(input_gate) * np.tanh(candidate)
            hidden_state = apply_sigmoid(output_gate) * np.tanh(cell_state)
        outputs[positions] = hidden_state
    return outputs


def run_bidirectional_rnn(
    weights: Weights, prefix: str, inputs: Float32Array, input_ids: IndexArray, offsets: IndexArray
) -> Float32Array:
    """Run both `DIRECTIONS` under the name `prefix`, as `run_rnn` does. Return `(n_positions, 2 * hidden_width)`."""
    forward_name, backward_name = DIRECTIONS
    forward_states = run_rnn(weights, prefix + forward_name, inputs, input_ids, offsets)
    backward_states = run_rnn(weights, prefix + backward_name, inputs, input_ids, offsets, reverse=True)
    return np.concatenate([forward_states, backward_states], 1)


def check_rnns(path: Path, weights: Weights, names: list[str], cell: str, input_width: int) -> int:
    """Raise `NamkoshError` unless the RNNs called `names` are of type `cell` and of one size. Return that width."""
    hidden_width = check_weights(path, weights, {f"{names[0]}.weight_hh_l0": ("gates", "hidden_width")})["hidden_width"]
    gates_width = GATE_COUNTS[cell] * max(hidden_width, 1)
    for name in names:
        check_weights(
            path,
            weights,
            {
                f"{name}.weight_ih_l0": (gates_width, input_width),
                f"{name}.weight_hh_l0": (gates_width, hidden_width),
                f"{name}.bias_ih_l0": (gates_width,),
                f"{name}.bias_hh_l0": (gates_width,),
            },
        )
    return hidden_width
