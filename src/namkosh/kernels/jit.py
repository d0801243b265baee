"""The decorators that compile array loops."""

import hashlib
import pickle
import sys
from collections.abc import Callable, Iterator
from functools import cache, cached_property, wraps
from pathlib import Path
from typing import Any, NoReturn, cast

import numba
import numpy as np
from llvmlite import binding
from numba.core import compiler, config, serialize
from numba.core.caching import NullCache
from numba.misc.appdirs import user_cache_dir

from namkosh.errors import NamkoshError
from namkosh.kernels.argument_types import UNHASHABLE, hash_argument_types
from namkosh.kernels.cache import KernelCache
from namkosh.kernels.cpu_levels import PRECOMPILED_DIRECTORY, list_supported_levels
from namkosh.kernels.fingerprint import compute_fingerprint
from namkosh.kernels.unsigned_indices import UnsignedIndexCompiler

# Without Numba's runtime (`_nrt`) a kernel cannot allocate, so callers pass the output arrays. In return it does no
# reference counting, which shortens compilation and makes calls to inline kernels free.
_COMPILER_OPTIONS = {
    "nogil": True,
    "_nrt": False,
    "no_cfunc_wrapper": True,
    "fastmath": {"reassoc", "contract", "nsz"},
    "error_model": "numpy",
}
_MAX_SPECIALIZATIONS = 64
_TUPLE_CLASS = id(tuple)
_ARRAY_CLASS = id(np.ndarray)
_live_dispatchers: list[Any] = []
"""An entry point, or a Numba type, is valid only while its dispatcher exists."""


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile `function` on its first call from Python, and cache the machine code on disk.

    Its arguments must be positional: numbers, arrays, and tuples or named tuples of those.
    """
    if config.DISABLE_JIT:
        return cast(F, _raise_jit_disabled)
    dispatcher = _make_dispatcher(function, _COMPILER_OPTIONS)
    specializations: dict[int, tuple[Callable[..., Any], list[object]]] = {}

    @wraps(function)
    def call_kernel(*args: Any) -> Any:
        type_hash = _get_type_hasher()(id(args), _TUPLE_CLASS, _ARRAY_CLASS)
        specialization = specializations.get(type_hash)
        if specialization is None:
            specialization = (dispatcher.compile(tuple(map(_infer_type, args))), list(_iter_hashed_objects(args)))
            if len(specializations) >= _MAX_SPECIALIZATIONS:  # The caller creates a new dtype for each call.
                specializations.clear()
            if type_hash != UNHASHABLE:
                specializations[type_hash] = specialization
        return specialization[0](*args)

    # With these two attributes, other kernels can call it too. They compile their own copy.
    callee = numba.njit(no_cpython_wrapper=True, **_COMPILER_OPTIONS)(function)
    _live_dispatchers.append(callee)
    vars(call_kernel).update(py_func=function, _numba_type_=numba.typeof(callee))
    return cast(F, call_kernel)


def inline_kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile `function` into the kernels that call it. It cannot be called from Python."""
    return _make_inline_dispatcher(function, compiler.Compiler)


def unsigned_inline_kernel[F: Callable[..., Any]](function: F) -> F:
    """Make a faster `inline_kernel` of a `function` that never indexes an array from its end."""
    return _make_inline_dispatcher(function, UnsignedIndexCompiler)


def _make_inline_dispatcher[F: Callable[..., Any]](function: F, pipeline_class: type) -> F:
    if config.DISABLE_JIT:
        return cast(F, _raise_jit_disabled)
    options = _COMPILER_OPTIONS | {"pipeline_class": pipeline_class}
    dispatcher = numba.njit(no_cpython_wrapper=True, forceinline=True, **options)(function)
    dispatcher.has_unsigned_indices = pipeline_class is UnsignedIndexCompiler  # For the fingerprint.
    get_call_template = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, kwargs: get_call_template(tuple(map(_widen_type, args)), kwargs)
    return cast(F, dispatcher)


def _make_dispatcher(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    dispatcher = numba.njit(**options)(function)
    dispatcher._cache = _DispatcherCache(function)
    return dispatcher


@cache
def _get_type_hasher() -> Callable[[int, int, int], int]:
    dispatcher = _make_dispatcher(hash_argument_types, _COMPILER_OPTIONS | {"nogil": False})
    _live_dispatchers.append(dispatcher)
    return cast("Callable[[int, int, int], int]", dispatcher.compile((numba.intp,) * 3))


def _iter_hashed_objects(value: object) -> Iterator[object]:
    """Yield the classes and dtypes whose addresses are in the type hash of `value`, so that they can be kept alive."""
    yield type(value)
    if isinstance(value, np.ndarray):
        yield value.dtype
    elif isinstance(value, tuple):
        for item in value:
            yield from _iter_hashed_objects(item)


def _infer_type(value: object) -> Any:
    """Return the Numba type of `value`, with every array writable.

    Ray gives its workers a model's arrays as read-only, which must not need other machine code.
    """
    if isinstance(value, tuple):
        return numba.types.BaseTuple.from_types([*map(_infer_type, value)], type(value))
    return numba.typeof(value).copy(readonly=False) if isinstance(value, np.ndarray) else numba.typeof(value)


def _widen_type(numba_type: Any) -> Any:
    """Map literals and signed integers to one type, since Numba compiles a function again for each distinct type."""
    base_type = numba.types.unliteral(numba_type)
    is_signed_integer = isinstance(base_type, numba.types.Integer) and base_type.signed
    return numba.int64 if is_signed_integer else base_type


def _raise_jit_disabled(*_: object) -> NoReturn:
    raise NamkoshError(
        "NUMBA_DISABLE_JIT=1",
        "Namkosh's kernels use SIMD instructions and 64-bit overflow, and cannot run without compilation",
        "Unset NUMBA_DISABLE_JIT. To debug a kernel, set NUMBA_BOUNDSCHECK=1",
    )


class _DispatcherCache(NullCache):  # type: ignore[misc]
    """The adapter from Numba's cache interface to `KernelCache`.

    Numba's own cache misses edits to other files, crashes on a damaged entry, skips a read-only directory, and
    imports its whole function library, with SciPy, before it loads an entry.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    @cached_property
    def _fingerprint(self) -> str:
        return compute_fingerprint(self._function)

    def _open_cache(self, directories: list[Path] | None = None) -> KernelCache:
        """Return the kernel's entries in `directories`, which are by default those for code compiled at run time."""
        source_path = Path(self._function.__code__.co_filename)
        kernel_name = f"{source_path.stem}.{self._function.__name__}.{sys.implementation.cache_tag}"
        return KernelCache(directories or _list_cache_directories(source_path), kernel_name, self._fingerprint)

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        target = target_context.codegen().magic_tuple()
        sources = [
            (self._open_cache([PRECOMPILED_DIRECTORY / level]), (target[0], level, ""))
            for level in _list_precompiled_levels()
        ]
        for entries, entry_target in (*sources, (self._open_cache(), target)):
            if payload := entries.read_entry(_compute_entry_key(signature, entry_target)):
                return compiler.CompileResult._rebuild(target_context, *pickle.loads(payload))
        _announce_compilation()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if not result.library.has_dynamic_globals:  # Such code holds addresses that are valid in this process only.
            key = _compute_entry_key(signature, result.codegen.magic_tuple())
            self._open_cache().write_entry(key, _serialize_result(result))


def _serialize_result(result: Any) -> bytes:
    """Serialize the arguments of `CompileResult._rebuild`, without those that slow loading and that no kernel needs.

    The bitcode is for linking into other code, and is replaced by a module that only names the entry point. The
    callees' environments are for Python objects, and loading one imports its module, which may import SciPy.
    """
    (name, kind, (object_code, _)), *fields, _ = result._reduce()
    stub = binding.parse_assembly(f'@"{result.fndesc.llvm_cpython_wrapper_name}" = global i8 0')
    return cast(bytes, serialize.dumps(((name, kind, (object_code, stub.as_bitcode())), *fields, ())))


@cache
def _list_precompiled_levels() -> list[str]:
    """Return the wheel's levels that this host can run, best first, unless the user has chosen Numba's target."""
    if not PRECOMPILED_DIRECTORY.is_dir() or config.CPU_NAME or config.CPU_FEATURES is not None:
        return []
    return [level for level in list_supported_levels() if (PRECOMPILED_DIRECTORY / level).is_dir()]


@cache
def _announce_compilation() -> None:
    """Explain the wait on a terminal, once in a process."""
    if sys.stderr is not None and sys.stderr.isatty():
        print("Namkosh is compiling its kernels for this machine. Later runs reuse them.", file=sys.stderr)


def _list_cache_directories(source_path: Path) -> list[Path]:
    """Return `NUMBA_CACHE_DIR` if it is set, and otherwise `__pycache__` and then the user's cache directory."""
    subdirectory = f"{source_path.parent.name}-{_compute_digest(source_path.parent)}"
    if config.CACHE_DIR:
        return [Path(config.CACHE_DIR, subdirectory)]
    return [source_path.parent / "__pycache__", Path(user_cache_dir("namkosh", appauthor=False), subdirectory)]


def _compute_entry_key(signature: Any, target: tuple[str, str, str]) -> str:
    """Hash the argument types, the compiler's version and settings, and `target`: a triple, processor and features."""
    settings = (numba.__version__, sys.abiflags if sys.platform != "win32" else "", config.BOUNDSCHECK, int(config.OPT))
    return _compute_digest(([_describe_type(argument) for argument in signature], settings, target))


def _describe_type(numba_type: Any) -> object:
    """Describe a type. Unlike Numba's name for it, this includes the class and field names of named tuples."""
    if not isinstance(numba_type, numba.types.BaseTuple):
        return str(numba_type)
    tuple_class = getattr(numba_type, "instance_class", tuple)
    item_types = [_describe_type(item_type) for item_type in numba_type.types]
    return tuple_class.__module__, tuple_class.__qualname__, getattr(tuple_class, "_fields", ()), item_types


def _compute_digest(value: object) -> str:
    return hashlib.blake2b(ascii(value).encode(), digest_size=8).hexdigest()
