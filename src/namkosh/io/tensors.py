"""Reading, writing and validating a component's tensors.

Stored keys are part of the model format, so each component maps its field names to them in an explicit table.
Kernels do no bounds checking, so each component also validates the tensors that it loads.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from namkosh.errors import NamkoshError

RESTORE_MODEL_HINT = "Copy or install the model again, or retrain it"

type Dimension = int | str | None
"""A size, the name of a size that must be the same wherever it is used, or None for any size."""
type TensorSpec = tuple[NDArray[Any], DTypeLike | tuple[DTypeLike, ...] | None, tuple[Dimension, ...]]
"""A tensor, its allowed dtypes or None for any, and its expected shape."""


def write_tensors(path: Path, tensors: Mapping[str, NDArray[Any]], stored_keys: Mapping[str, str] | None) -> None:
    """Write a safetensors file.

    Args:
        path: The file to write.
        tensors: The arrays, by field name.
        stored_keys: The stored key of every field, or None if `tensors` is already keyed by stored key.
    """
    if stored_keys is not None:
        if tensors.keys() != stored_keys.keys():
            raise ValueError(f"tensors has the fields {sorted(tensors)}, but stored_keys has {sorted(stored_keys)}")
        tensors = {stored_keys[name]: array for name, array in tensors.items()}
    path.write_bytes(save({key: np.ascontiguousarray(array) for key, array in tensors.items()}))


def read_tensors(path: Path, stored_keys: Mapping[str, str] | None) -> dict[str, NDArray[Any]]:
    """Read a safetensors file.

    Args:
        path: The file to read.
        stored_keys: The stored key of every field, or None to return all tensors by stored key.

    Returns:
        The arrays, by field name.
    """
    try:
        tensors = load_file(path)
    except (OSError, SafetensorError, TypeError) as error:
        raise NamkoshError(path, f"cannot read the tensors ({error})", RESTORE_MODEL_HINT) from None
    if stored_keys is None:
        return tensors
    for key in stored_keys.values():
        check_condition(path, key in tensors, f"the tensor '{key}' is missing")
    return {name: tensors[key] for name, key in stored_keys.items()}


def check_condition(path: Path, condition: bool | np.bool_, cause: str) -> None:
    """Raise a `NamkoshError` that reports `cause` for the model file `path`, unless `condition` is true."""
    if not condition:
        raise NamkoshError(path, f"the model is invalid: {cause}", RESTORE_MODEL_HINT)


def check_shapes(path: Path, /, **specs: TensorSpec) -> dict[str, int]:
    """Check the dtype and shape of each tensor in `specs`, and return the size of each named dimension."""
    sizes: dict[str, int] = {}
    for name, (array, dtypes, dimensions) in specs.items():
        if dtypes is not None:
            allowed_dtypes = [np.dtype(dtype) for dtype in (dtypes if isinstance(dtypes, tuple) else (dtypes,))]
            cause = f"'{name}' has dtype {array.dtype}, expected {' or '.join(map(str, allowed_dtypes))}"
            check_condition(path, array.dtype in allowed_dtypes, cause)
        cause = f"'{name}' has shape {array.shape}, expected {len(dimensions)} dimensions"
        check_condition(path, array.ndim == len(dimensions), cause)
        expected_shape = []
        for size, dimension in zip(array.shape, dimensions, strict=True):
            if isinstance(dimension, str):
                expected_shape.append(sizes.setdefault(dimension, size))
            else:
                expected_shape.append(size if dimension is None else int(dimension))
        cause = f"'{name}' has shape {array.shape}, expected {tuple(expected_shape)}"
        check_condition(path, array.shape == tuple(expected_shape), cause)
    return sizes


def check_indices(path: Path, name: str, array: NDArray[Any], stop: int, start: int = 0) -> None:
    """Check that every value of the tensor `name` is in `range(start, stop)`."""
    if array.size:
        minimum = array.min()
        maximum = array.max()
        cause = f"'{name}' has values from {minimum} to {maximum}, expected {start} to {stop - 1}"
        check_condition(path, start <= minimum and maximum < stop, cause)


def check_offsets(path: Path, name: str, array: NDArray[Any], total: int) -> None:
    """Check that the one-dimensional tensor `name` starts at 0, never decreases, and ends at `total`."""
    is_valid = array.ndim == 1 and array.size > 0 and array[0] == 0 and array[-1] == total
    cause = f"'{name}' must be offsets that increase from 0 to {total}"
    check_condition(path, is_valid and (array[:-1] <= array[1:]).all(), cause)
