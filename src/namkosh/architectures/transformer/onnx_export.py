"""Exporting a fine-tuned encoder to ONNX, in float32 or int8."""

import copy
import logging
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import onnx
import torch
from torch import Tensor, nn

from namkosh.architectures.transformer.onnx_session import INPUT_NAME, OnnxSession
from namkosh.architectures.transformer.torch_module import TransformerNetwork

_INT8_MAX = 127
_UINT8_ZERO_POINT = 128


def _quantize_rows(matrix: Tensor) -> tuple[Tensor, Tensor]:
    """Return `matrix` in symmetric int8, and the `(n_rows,)` scale of each row."""
    scales = torch.maximum(matrix.amax(1), -matrix.amin(1)).clamp(min=1e-12) / _INT8_MAX
    return (matrix / scales[:, None]).round_().to(torch.int8), scales


class Int8Embedding(nn.Module):
    """An embedding table with one scale per row."""

    def __init__(self, embedding: nn.Module) -> None:
        super().__init__()
        # Call the module instead of reading its weight, since some encoders scale their embeddings.
        weight, scales = _quantize_rows(embedding(torch.arange(len(embedding.get_parameter("weight")))))
        self.quantized_weight = nn.Buffer(weight)
        self.weight_scales = nn.Buffer(scales[:, None])

    def forward(self, input_ids: Tensor) -> Tensor:
        rows = nn.functional.embedding(input_ids, self.quantized_weight).float()
        return rows * nn.functional.embedding(input_ids, self.weight_scales)


class Int8Linear(nn.Module):
    """A dynamically quantized linear layer. It can only be exported, not run.

    Each subword's activations get their own scale, so that its scores do not depend on the other texts in the batch,
    as they do with ONNX Runtime's quantizer. A few input channels of an encoder are far larger than the rest and would
    leave them no precision, so the square root of each channel's maximum moves into the weights, as in SmoothQuant.
    """

    def __init__(self, linear: nn.Linear, activation_maxima: Tensor) -> None:
        super().__init__()
        channel_scales = activation_maxima.clamp(min=activation_maxima.median() / 4 + 1e-6).sqrt()
        weight, weight_scales = _quantize_rows(linear.weight * channel_scales)
        self.quantized_weight = nn.Buffer(weight.T.contiguous())
        self.weight_scales = nn.Buffer(weight_scales)
        self.smoothing_scales = nn.Buffer(1 / channel_scales)
        self.input_scale = nn.Buffer(torch.tensor(1 / _INT8_MAX))
        self.input_zero_point = nn.Buffer(torch.tensor(_UINT8_ZERO_POINT, dtype=torch.uint8))
        self.bias = linear.bias

    def forward(self, inputs: Tensor) -> Tensor:
        inputs = inputs * self.smoothing_scales
        row_maxima = inputs.abs().amax(-1, keepdim=True).clamp(min=1e-12)
        quantized_inputs = torch.onnx.ops.symbolic(
            "QuantizeLinear",
            (inputs / row_maxima, self.input_scale, self.input_zero_point),
            dtype=torch.uint8,
            shape=inputs.shape,
        )
        outputs = row_maxima * torch.onnx.ops.symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            (quantized_inputs, self.quantized_weight, self.input_scale, self.weight_scales, self.input_zero_point),
            dtype=torch.float32,
            shape=(*inputs.shape[:-1], len(self.weight_scales)),
            version=1,
        )
        return outputs if self.bias is None else outputs + self.bias


def measure_activation_maxima(network: TransformerNetwork, run_network: Callable[[], object]) -> dict[str, Tensor]:
    """Return, by name, the maximum magnitude of each input channel of each linear layer during `run_network`."""
    activation_maxima: dict[str, Tensor] = {}
    layer_names = {module: name for name, module in network.encoder.named_modules() if isinstance(module, nn.Linear)}

    def record_inputs(layer: nn.Linear, inputs: tuple[Tensor]) -> None:
        maxima = inputs[0].abs().flatten(0, -2).amax(0).float().cpu()
        name = layer_names[layer]
        activation_maxima[name] = torch.maximum(maxima, activation_maxima.get(name, maxima))

    hooks = [layer.register_forward_pre_hook(record_inputs) for layer in layer_names]
    run_network()
    for hook in hooks:
        hook.remove()
    return activation_maxima


def export_network(network: TransformerNetwork, activation_maxima: dict[str, Tensor], max_length: int) -> OnnxSession:
    """Export `network`, which is not modified, for windows of up to `max_length` subwords.

    The word embeddings, and the linear layers named in `activation_maxima`, are quantized to int8.
    """
    with torch.no_grad(), _silence_exporter():
        shared_parameters = {id(parameter): parameter for parameter in network.parameters()}
        network = copy.deepcopy(network, shared_parameters).eval()
        encoder = network.encoder
        encoder.set_attn_implementation("eager")
        encoder.set_input_embeddings(Int8Embedding(encoder.get_input_embeddings()))
        for name, maxima in activation_maxima.items():
            encoder.set_submodule(name, Int8Linear(encoder.get_submodule(name), maxima))
        program = torch.onnx.export(
            network,
            (torch.full((3, 7), 5),),
            input_names=[INPUT_NAME],
            dynamic_shapes=({0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.DYNAMIC(max=max_length)},),
            opset_version=20,
            verbose=False,
        )
    assert program is not None
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # They hold stack traces, with paths from the training machine.
    model = program.model_proto
    _copy_shared_weights(model.graph)
    return OnnxSession(model.SerializeToString())


def _copy_shared_weights(graph: onnx.GraphProto) -> None:
    """Give each int8 matrix product its own weight tensor.

    ALBERT and DeBERTa-v2 apply one layer several times. Without VNNI, ONNX Runtime converts the weight of each node to
    uint8, and fails if it has converted the same tensor before.
    """
    initializers = {initializer.name: initializer for initializer in graph.initializer}
    use_counts: Counter[str] = Counter()
    for node in graph.node:
        if node.op_type == "MatMulIntegerToFloat":
            weight_name = node.input[1]
            use_counts[weight_name] += 1
            if use_counts[weight_name] > 1:
                weight_copy = graph.initializer.add()
                weight_copy.CopyFrom(initializers[weight_name])
                weight_copy.name = f"{weight_name}.copy{use_counts[weight_name]}"
                node.input[1] = weight_copy.name


@contextmanager
def _silence_exporter() -> Iterator[None]:
    """Suppress warnings, which are about the exporter's internals."""
    disabled_level = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(disabled_level)
