"""The arrays of the `fast` network, and their stored form."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from namkosh.architectures.fast.kernels import WINDOW_SIZE
from namkosh.architectures.fast.refinement import KERNEL_SIZE
from namkosh.core.array_types import BoolArray, Float32Array, HashArray, Int32Array
from namkosh.features.words import WordFeatures
from namkosh.io.tensors import check_condition, check_indices, check_shapes, read_tensors, write_tensors
from namkosh.kernels.simd import SIMD_WIDTH

MAX_DILATION = 16
SUFFIX_TABLE_SIZE = 0x2000


class FastWeights(NamedTuple):
    """The network's arrays.

    A layer is an `(input_width + 1, output_width)` matrix whose last row is the bias. Every width but the number of
    tags is a multiple of `SIMD_WIDTH`.
    """

    feature_hashes: HashArray
    """`(n_features,)`"""
    feature_embeddings: NDArray[np.int8]
    """`(n_features, encoding_width)`, in units of `embedding_scale`."""
    embedding_scale: Float32Array
    """`(1,)`"""
    vector_layer: Float32Array
    """`(vector_width + 1, encoding_width)`"""
    word_layer: Float32Array
    """`(encoding_width + 1, word_width)`. If it has no rows, the encoding goes through a ReLU instead."""
    window_layer: Float32Array
    """`(word_width + 1, WINDOW_SIZE * state_width)`"""
    padding_projections: Float32Array
    """`(WINDOW_SIZE, state_width)`: the projections of a position outside the sentence."""
    gate_layer: Float32Array
    """`(state_width + 1,)`. A token exits as `O` if its output is negative."""
    context_offsets: Int32Array
    """`(n_offsets,)`: the neighbors whose states `hidden_layer` reads. One outside the sentence has a zero state."""
    hidden_layer: Float32Array
    """`(n_offsets * state_width + 1, hidden_width)`"""
    dilations: Int32Array
    """`(n_convolutions,)`"""
    convolution_layers: Float32Array
    """`(n_convolutions, KERNEL_SIZE * hidden_width + 1, hidden_width)`"""
    pooling_layer: Float32Array
    """`(hidden_width + 1, hidden_width)`, applied before the last convolution. Without pooling it has no rows."""
    is_suffix_character: BoolArray
    """`(SUFFIX_TABLE_SIZE,)` by code point, whether pooling ignores that character at a word's end."""
    output_layer: Float32Array
    """`(hidden_width + 1, n_tags)`"""


_STORED_KEYS = {
    "feature_hashes": "hashes",
    "feature_embeddings": "embeddings",
    "embedding_scale": "scale",
    "vector_layer": "code",
    "window_layer": "window",
    "padding_projections": "outside",
    "gate_layer": "gate",
    "context_offsets": "taps",
    "hidden_layer": "hidden",
    "output_layer": "output",
    "word_layer": "word",
    "dilations": "dilations",
    "convolution_layers": "convolutions",
    "pooling_layer": "pooling",
    "is_suffix_character": "suffix_characters",
}
_OPTIONAL_KEYS = ("word", "dilations", "convolutions", "pooling", "suffix_characters")


def write_weights(path: Path, weights: FastWeights) -> None:
    """Write `weights`, without the optional layers that the network lacks."""
    tensors = {_STORED_KEYS[field]: array for field, array in weights._asdict().items()}
    write_tensors(path, {key: array for key, array in tensors.items() if len(array) or key not in _OPTIONAL_KEYS}, None)


def read_weights(path: Path, features: WordFeatures) -> FastWeights:
    """Read and check the weights. An optional layer that is not stored comes out with no rows."""
    tensors = read_tensors(path, None)
    for key in _STORED_KEYS.values():
        check_condition(path, key in tensors or key in _OPTIONAL_KEYS, f"the tensor '{key}' is missing")
    hidden_width = tensors["hidden"].shape[-1]
    tensors.setdefault("word", np.empty((0, tensors["code"].shape[-1]), np.float32))
    tensors.setdefault("dilations", np.empty(0, np.int32))
    tensors.setdefault("convolutions", np.empty((0, KERNEL_SIZE * hidden_width + 1, hidden_width), np.float32))
    tensors.setdefault("pooling", np.empty((0, hidden_width), np.float32))
    tensors.setdefault("suffix_characters", np.empty(0, np.bool_))
    weights = FastWeights(**{field: tensors[key] for field, key in _STORED_KEYS.items()})
    _check_weights(path, weights, features)
    return weights


def _check_weights(path: Path, weights: FastWeights, features: WordFeatures) -> None:
    """Raise `NamkoshError` unless the shapes agree, since the kernels have no bounds checks."""
    sizes = check_shapes(
        path,
        hashes=(weights.feature_hashes, np.uint64, ("n_features",)),
        embeddings=(weights.feature_embeddings, np.int8, ("n_features", "encoding_width")),
        scale=(weights.embedding_scale, np.float32, (1,)),
        code=(weights.vector_layer, np.float32, (features.vector_width + 1, "encoding_width")),
        outside=(weights.padding_projections, np.float32, (WINDOW_SIZE, "state_width")),
        taps=(weights.context_offsets, np.int32, ("n_offsets",)),
        hidden=(weights.hidden_layer, np.float32, (None, "hidden_width")),
        word=(weights.word_layer, np.float32, (None, "word_width")),
        dilations=(weights.dilations, np.int32, ("n_convolutions",)),
        suffix_characters=(
            weights.is_suffix_character,
            np.bool_,
            (SUFFIX_TABLE_SIZE if len(weights.pooling_layer) else 0,),
        ),
    )
    for name in ("encoding_width", "word_width", "state_width", "hidden_width"):
        is_valid = sizes[name] > 0 and sizes[name] % SIMD_WIDTH == 0
        check_condition(path, is_valid, f"{name} is {sizes[name]}, expected a positive multiple of {SIMD_WIDTH}")
    state_width = sizes["state_width"]
    hidden_width = sizes["hidden_width"]
    word_shape = (sizes["encoding_width"] + 1, None) if len(weights.word_layer) else (0, sizes["encoding_width"])
    convolutions_shape = (sizes["n_convolutions"], KERNEL_SIZE * hidden_width + 1, hidden_width)
    check_indices(path, "dilations", weights.dilations, MAX_DILATION + 1, start=1)
    check_shapes(
        path,
        word=(weights.word_layer, np.float32, word_shape),
        convolutions=(weights.convolution_layers, np.float32, convolutions_shape),
        pooling=(
            weights.pooling_layer,
            np.float32,
            (hidden_width + 1 if len(weights.pooling_layer) else 0, hidden_width),
        ),
        window=(weights.window_layer, np.float32, (sizes["word_width"] + 1, WINDOW_SIZE * state_width)),
        gate=(weights.gate_layer, np.float32, (state_width + 1,)),
        hidden=(weights.hidden_layer, np.float32, (sizes["n_offsets"] * state_width + 1, None)),
        output=(weights.output_layer, np.float32, (sizes["hidden_width"] + 1, None)),
    )
    check_condition(path, not features.window_radii.any(), "a feature template has a window radius, expected 0")
