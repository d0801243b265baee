"""Named weights of the networks that are trained in PyTorch and run in NumPy."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from namkosh.core.array_types import Float32Array
from namkosh.io.tensors import check_condition, check_shapes, read_tensors, write_tensors

type Weights = Mapping[str, Float32Array]
"""Arrays under the dotted names, and in the layouts, of a PyTorch `state_dict`."""
type WeightShapes = dict[str, tuple[int | str, ...]]
"""The expected shape of each weight. A string names a dimension that must agree wherever it is used."""


def write_weights(path: Path, weights: Weights, stored_names: Mapping[str, str]) -> None:
    """Write `weights`, replacing each key of `stored_names` within their dotted names by its value."""
    write_tensors(path, weights, {name: _rename_attributes(name, stored_names) for name in weights})


def read_weights(path: Path, stored_names: Mapping[str, str]) -> Weights:
    """Read the weights that `write_weights` wrote with the same `stored_names`."""
    attribute_names = {stored_name: attribute for attribute, stored_name in stored_names.items()}
    return {_rename_attributes(key, attribute_names): array for key, array in read_tensors(path, None).items()}


def _rename_attributes(dotted_name: str, new_names: Mapping[str, str]) -> str:
    pattern = rf"\b(?:{'|'.join(map(re.escape, new_names))})\b"
    return re.sub(pattern, lambda match: new_names[match[0]], dotted_name)


def check_weights(path: Path, weights: Weights, shapes: WeightShapes) -> dict[str, int]:
    """Raise `NamkoshError` unless every name in `shapes` is a float32 weight of that shape.

    Returns:
        The size of each named dimension.
    """
    for name in shapes:
        check_condition(path, name in weights, f"the tensor '{name}' is missing")
    return check_shapes(path, **{name: (weights[name], np.float32, shape) for name, shape in shapes.items()})


def get_linear_shapes(name: str, input_width: int | str, output_width: int | str) -> WeightShapes:
    """Return the shapes of the `torch.nn.Linear` called `name`."""
    return {f"{name}.weight": (output_width, input_width), f"{name}.bias": (output_width,)}


def apply_linear(weights: Weights, name: str, inputs: Float32Array) -> Float32Array:
    """Apply the `torch.nn.Linear` called `name` to `inputs` of shape `(n_rows, input_width)`."""
    return inputs @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]
