"""The fingerprint of a kernel's code, which invalidates its cached machine code.

Machine code contains the kernel's own body, the inline kernels that it calls, and the values of the globals that
they read. The fingerprint follows exactly those references, however they were imported. An edit therefore recompiles
only the kernels that it can affect.
"""

import hashlib
import inspect
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from namkosh.kernels import simd

_PACKAGE_DIRECTORY = Path(__file__).parent

_CODE_GENERATOR_FILES = ("argument_types.py", "integer_simd.py", "jit.py", "simd.py", "unsigned_indices.py")
"""The compiler options and the intrinsics, which are not reachable through a kernel's globals."""


def compute_fingerprint(function: Callable[..., Any]) -> str:
    """Return a hexadecimal digest of everything that is compiled into `function`."""
    digest = hashlib.blake2b(_read_code_generator_source(), digest_size=8)
    for description in _describe_value(function, (), set()):
        digest.update(ascii(description).encode())
    return digest.hexdigest()


@cache
def _read_code_generator_source() -> bytes:
    return b"".join((_PACKAGE_DIRECTORY / filename).read_bytes() for filename in _CODE_GENERATOR_FILES)


def _describe_value(value: Any, attribute_names: tuple[str, ...], visited_ids: set[int]) -> Iterator[object]:
    """Yield objects whose `repr` identifies `value` and is the same in every process.

    Args:
        value: A global, a constant or a default argument.
        attribute_names: The names that the referring code uses. These attributes of a module are followed.
        visited_ids: The ids of the functions already described.
    """
    yield getattr(value, "has_unsigned_indices", False)
    value = getattr(value, "py_func", value)
    if isinstance(value, FunctionType):
        yield value.__qualname__
        if id(value) not in visited_ids:
            visited_ids.add(id(value))
            yield from _describe_function(value, visited_ids)
    elif isinstance(value, ModuleType):
        yield value.__name__
        if value is not np:
            for name in attribute_names:
                if name in vars(value) and vars(value)[name] is not value:
                    remaining_names = tuple(other for other in attribute_names if other != name)
                    yield from _describe_value(vars(value)[name], remaining_names, visited_ids)
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, value.tobytes()
    elif isinstance(value, tuple):
        yield len(value), getattr(value, "_fields", None)
        for item in value:
            yield from _describe_value(item, attribute_names, visited_ids)
    elif isinstance(value, type):
        yield value.__qualname__, getattr(value, "_fields", None), getattr(value, "_field_defaults", None)
        yield list(getattr(value, "__members__", {}).items())
    elif callable(value):  # An intrinsic or a ufunc, identified by the name under which its module defines it.
        yield _find_definition_name(value)
    else:
        yield value


def _find_definition_name(value: object) -> str | None:
    names = [name for name, candidate in vars(simd).items() if candidate is value]
    return names[0] if names else getattr(value, "__name__", None)


def _describe_function(function: FunctionType, visited_ids: set[int]) -> Iterator[object]:
    yield from _describe_value(function.__defaults__, (), visited_ids)
    variables = function.__globals__
    if function.__closure__:
        variables = variables | dict(inspect.getclosurevars(function).nonlocals)
    for code in _iter_code_objects(function.__code__):
        yield code.co_code, code.co_names, code.co_argcount
        yield [constant for constant in code.co_consts if _is_compiled_constant(constant, function)]
        for name in code.co_names + code.co_freevars:
            if name in variables:
                yield from _describe_value(variables[name], code.co_names, visited_ids)


def _iter_code_objects(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _iter_code_objects(constant)


def _is_compiled_constant(constant: object, function: FunctionType) -> bool:
    is_docstring = isinstance(constant, str) and constant == function.__doc__
    return not is_docstring and not isinstance(constant, CodeType)
