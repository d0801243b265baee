"""LaBSE, cut down so that two CPU cores can tune it and label millions of tokens.

The lower layers are frozen and read subwords. Each token's subwords are then pooled, so the tuned layers read a
sequence that is a third shorter. The top layers, which serve LaBSE's sentence embedding, are dropped.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import onnxruntime
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn
from transformers import AutoModel

from recipes.teacher.windows import PADDING_ID

ENCODER = "sentence-transformers/LaBSE"
FROZEN_LAYER_COUNT = 4
TUNED_LAYER_COUNT = 6
_MAX_QUANTIZED_WEIGHT = 63
"""Seven bits, with which AVX2's 16-bit sums of byte products cannot saturate."""


class EncodedWindows(NamedTuple):
    """The states of the tokens and special symbols of a few windows, end to end."""

    states: Tensor
    """(unit_count, width)"""
    mask: Tensor
    """(window_count, max_unit_count) Where the rows of `states` lie once the windows are padded."""
    token_rows: Tensor
    """(token_count,) The rows of `states` that are tokens."""


class Encoder(nn.Module):
    """The first `FROZEN_LAYER_COUNT + TUNED_LAYER_COUNT` layers of a BERT model. No product is computed on padding."""

    def __init__(self, name: str) -> None:
        super().__init__()
        bert = AutoModel.from_pretrained(name, add_pooling_layer=False)
        self.width = bert.config.hidden_size
        self._head_count = bert.config.num_attention_heads
        self.embeddings = bert.embeddings.requires_grad_(False)
        self.embeddings.dropout = nn.Identity()
        self.frozen_layers = bert.encoder.layer[:FROZEN_LAYER_COUNT].requires_grad_(False)
        self.tuned_layers = bert.encoder.layer[FROZEN_LAYER_COUNT:][:TUNED_LAYER_COUNT]
        self.edge_weights = nn.Parameter(torch.full((2, self.width), 0.1))

    def pool_subwords(self, subword_ids: Tensor, first_positions: Tensor, last_positions: Tensor) -> EncodedWindows:
        """Run the frozen layers, and return each token's mean state, moved towards its first and last subwords'."""
        mask = subword_ids != PADDING_ID
        states = self._run_layers(self.frozen_layers, self.embeddings(subword_ids)[mask], mask)
        rows = mask.flatten().cumsum(0) - 1
        first_rows, last_rows = rows[first_positions], rows[last_positions]
        continuations = torch.zeros(len(states) + 1, dtype=torch.long, device=states.device)
        continuations[first_rows + 1] += 1
        continuations[last_rows + 1] -= 1
        is_unit_start = continuations.cumsum(0)[:-1] == 0
        units = is_unit_start.cumsum(0) - 1
        sizes = units.bincount()
        means = states.new_zeros(len(sizes), self.width).index_add(0, units, states) / sizes[:, None]
        ends = sizes.cumsum(0)
        pooled = means + self.edge_weights[0] * (states[ends - sizes] - means)
        pooled = pooled + self.edge_weights[1] * (states[ends - 1] - means)
        unit_counts = mask.nonzero()[is_unit_start, 0].bincount()
        unit_mask = torch.arange(int(unit_counts.max()), device=states.device) < unit_counts[:, None]
        return EncodedWindows(pooled, unit_mask, units[first_rows])

    def encode_tokens(self, windows: EncodedWindows, token_inputs: Tensor) -> Tensor:
        """Add `token_inputs` to the tokens' states, run the tuned layers, and return the tokens' new states."""
        states = windows.states.index_add(0, windows.token_rows, token_inputs.to(windows.states.dtype))
        return self._run_layers(self.tuned_layers, states, windows.mask)[windows.token_rows]

    def _run_layers(self, layers: nn.ModuleList, states: Tensor, mask: Tensor) -> Tensor:
        positions = mask.flatten().nonzero()[:, 0]

        def split_heads(values: Tensor) -> Tensor:
            padded = values.new_zeros(mask.numel(), self.width).index_copy_(0, positions, values)
            return padded.view(*mask.shape, self._head_count, -1).transpose(1, 2)

        for layer in layers:
            attention = layer.attention.self
            heads = [split_heads(linear(states)) for linear in (attention.query, attention.key, attention.value)]
            attended = nn.functional.scaled_dot_product_attention(*heads, attn_mask=mask[:, None, None])
            attended = attended.transpose(1, 2).reshape(-1, self.width).index_select(0, positions)
            states = layer.attention.output.LayerNorm(states + layer.attention.output.dense(attended))
            states = layer.output.LayerNorm(states + layer.output.dense(layer.intermediate(states)))
        return states


class QuantizedLinear(nn.Module):
    """A linear layer with 8-bit products, for inference on a CPU.

    A few input channels of BERT are far larger than the rest. Their scale moves into the weights (Xiao et al. 2023).
    """

    def __init__(self, linear: nn.Linear, sample_inputs: Tensor) -> None:
        super().__init__()
        self._input_means = sample_inputs.mean(0)
        input_scales = (sample_inputs - self._input_means).abs().amax(0).clamp(min=1e-3).sqrt()
        self._input_factors = 1 / input_scales
        self._input_offsets = -self._input_means / input_scales
        weights = (linear.weight * input_scales).T.numpy()
        scales = np.abs(weights).max(0) / _MAX_QUANTIZED_WEIGHT
        constants = {
            "weights": np.rint(weights / scales).astype(np.int8),
            "scales": scales,
            "biases": linear(self._input_means).numpy(),
        }
        node = helper.make_node(
            "DynamicQuantizeMatMul", ["inputs", "weights", "scales", "", "biases"], ["outputs"], domain="com.microsoft"
        )
        graph = helper.make_graph(
            [node],
            "linear",
            [helper.make_tensor_value_info("inputs", TensorProto.FLOAT, [None, linear.in_features])],
            [helper.make_tensor_value_info("outputs", TensorProto.FLOAT, None)],
            [numpy_helper.from_array(array, name) for name, array in constants.items()],
        )
        operator_sets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        options.enable_cpu_mem_arena = False
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        model = helper.make_model(graph, ir_version=10, opset_imports=operator_sets)
        self._session = onnxruntime.InferenceSession(model.SerializeToString(), options)

    def forward(self, inputs: Tensor) -> Tensor:
        inputs = torch.addcmul(self._input_offsets, inputs, self._input_factors)
        return torch.from_numpy(self._session.run(None, {"inputs": inputs.numpy()})[0])


@torch.no_grad()
def quantize_layers(layers: nn.Module, run_sample: Callable[[], object]) -> None:
    """Replace each linear layer of `layers` by a `QuantizedLinear`, calibrated on its input during `run_sample`."""
    linear_layers = {name: module for name, module in layers.named_modules() if isinstance(module, nn.Linear)}
    samples = {}
    for linear in linear_layers.values():
        linear.register_forward_pre_hook(lambda module, arguments: samples.update({module: arguments[0]}))
    run_sample()
    for name, linear in linear_layers.items():
        layers.set_submodule(name, QuantizedLinear(linear.requires_grad_(False), samples[linear]))
