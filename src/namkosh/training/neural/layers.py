"""Dropout, and RNNs over concatenated sequences: the PyTorch counterpart of `components.rnn`."""

from functools import lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from namkosh.training.neural.tensors import to_tensor

_MIN_MASK_LENGTH = 1 << 20


def apply_dropout(activations: Tensor, rate: float, is_training: bool) -> Tensor:
    """Apply inverted dropout. The mask is a random slice of a stored one, since a CPU is slow to draw a new one."""
    if not is_training or not rate:
        return activations
    count = activations.numel()
    masks = _generate_dropout_masks(rate, max(_MIN_MASK_LENGTH, 2 << count.bit_length()), activations.device)
    start = int(torch.randint(len(masks) - count, ()))
    return activations * masks[start : start + count].view(activations.shape)


@lru_cache(maxsize=8)
def _generate_dropout_masks(rate: float, length: int, device: torch.device) -> Tensor:
    draws = torch.rand(length, generator=torch.Generator().manual_seed(0))
    return (draws.ge_(rate) / (1 - rate)).to(device)


def run_rnn(
    rnn: nn.RNNBase,
    inputs: Tensor,
    lengths: NDArray[np.integer],
    reverse: bool = False,
    recurrent_dropout: float = 0.0,
) -> Tensor:
    """Run a single-layer `rnn`. Padding comes last in either direction, so it affects no output.

    Args:
        rnn: A unidirectional GRU or LSTM.
        inputs: `(n_positions, input_width)` concatenated sequences.
        lengths: `(n_sequences,)` their lengths.
        reverse: Whether to read each sequence from its end.
        recurrent_dropout: The dropout rate of the hidden state between steps.

    Returns:
        `(n_positions, hidden_width)` hidden states.
    """
    sequence_count = len(lengths)
    max_length = int(lengths.max())
    sequence_ids = np.arange(sequence_count).repeat(lengths)
    steps = np.arange(len(inputs)) - (lengths.cumsum() - lengths)[sequence_ids]
    if reverse:
        steps = lengths[sequence_ids] - 1 - steps
    padded_indices = to_tensor(steps * sequence_count + sequence_ids)
    padded_inputs = inputs.new_zeros(max_length * sequence_count, inputs.shape[1]).index_copy(0, padded_indices, inputs)

    # Dropping a column of the recurrent weight drops that unit of the hidden state at every step.
    recurrent_weight = rnn.get_parameter("weight_hh_l0")
    column_mask = nn.functional.dropout(recurrent_weight.new_ones(rnn.hidden_size), recurrent_dropout, rnn.training)
    outputs: Tensor = torch.func.functional_call(
        rnn, {"weight_hh_l0": recurrent_weight * column_mask}, padded_inputs.view(max_length, sequence_count, -1)
    )[0]
    return outputs.flatten(0, 1).index_select(0, padded_indices)


class BidirectionalRnn(nn.Module):
    """Two RNNs of `rnn_class` that read sequences in opposite directions."""

    def __init__(self, rnn_class: type[nn.GRU | nn.LSTM], input_width: int, hidden_width: int, dropout: float) -> None:
        super().__init__()
        self.forward_rnn = rnn_class(input_width, hidden_width)
        self.backward_rnn = rnn_class(input_width, hidden_width)
        self.recurrent_dropout = dropout

    def forward(self, inputs: Tensor, lengths: NDArray[np.integer]) -> Tensor:
        """Return `(n_positions, 2 * hidden_width)` states, for the `inputs` and `lengths` that `run_rnn` takes."""
        forward_states = run_rnn(self.forward_rnn, inputs, lengths, False, self.recurrent_dropout)
        backward_states = run_rnn(self.backward_rnn, inputs, lengths, True, self.recurrent_dropout)
        return torch.cat([forward_states, backward_states], 1)
