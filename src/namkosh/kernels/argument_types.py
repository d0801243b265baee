"""A fast hash of the types of a kernel's arguments, which selects the compiled specialization.

Numba's own dispatch builds a string from the class name and every field name of each named tuple, on every call. That
takes a third of the time of tagging one sentence. This hash reads only pointers and flags, through the public C ABIs
of CPython and NumPy 2.
"""

import ctypes
from typing import Any

import numpy as np
from numba import types
from numba.core.cgutils import alloca_once
from numba.extending import intrinsic

UNHASHABLE = 0
"""The result for arguments that have more than `_STACK_SIZE` pending items."""

_STACK_SIZE = 256
_MULTIPLIER = np.uint64(0x2545F4914F6CDD1D)
_LAYOUT_FLAGS = 0x0001 | 0x0002 | 0x0100 | 0x0400  # NPY_ARRAY_C_CONTIGUOUS, F_CONTIGUOUS, ALIGNED and WRITEABLE.


class _ArrayObject(ctypes.Structure):
    """NumPy's `PyArrayObject`, whose first two fields are those of every Python object."""

    _fields_ = (
        ("header", ctypes.c_byte * (object.__basicsize__ - ctypes.sizeof(ctypes.c_void_p))),
        ("ob_type", ctypes.c_void_p),
        ("data", ctypes.c_void_p),
        ("nd", ctypes.c_int),
        ("dimensions", ctypes.c_void_p),
        ("strides", ctypes.c_void_p),
        ("base", ctypes.c_void_p),
        ("descr", ctypes.c_void_p),
        ("flags", ctypes.c_int),
    )


_TYPE_OFFSET = _ArrayObject.ob_type.offset
_NDIM_OFFSET = _ArrayObject.nd.offset
_DTYPE_OFFSET = _ArrayObject.descr.offset
_FLAGS_OFFSET = _ArrayObject.flags.offset

_is_subtype = types.ExternalFunction("PyType_IsSubtype", types.intc(types.intp, types.intp))
_get_tuple_size = types.ExternalFunction("PyTuple_Size", types.intp(types.intp))
_get_tuple_item = types.ExternalFunction("PyTuple_GetItem", types.intp(types.intp, types.intp))


def _define_read(value_type: Any) -> Any:
    """Define an intrinsic that reads one `value_type` at an address."""

    def emit_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(builder.inttoptr(args[0], context.get_value_type(value_type).as_pointer()))

    return intrinsic(lambda _, address: (value_type(types.intp), emit_code))


def _emit_stack(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return alloca_once(builder, context.get_value_type(types.intp), _STACK_SIZE)


_read_pointer = _define_read(types.intp)
_read_int = _define_read(types.intc)
_allocate_stack = intrinsic(lambda _: (types.CPointer(types.intp)(), _emit_stack))


def hash_argument_types(arguments: int, tuple_class: int, array_class: int) -> np.uint64:
    """Hash the class of every item of a nested tuple, and the dtype, rank and layout of every array in it.

    `kernels.jit` compiles this function, and calls it with the GIL held. Each parameter is the `id` of an object.
    Classes and dtypes are hashed by address, so a hash is valid only while they are alive.
    """

    def mix_value(state: np.uint64, value: int) -> np.uint64:
        return (state ^ (state >> np.uint64(32)) ^ np.uint64(value)) * _MULTIPLIER

    stack = _allocate_stack()
    stack[0] = arguments
    stack_size = 1
    state = np.uint64(1)
    while stack_size:
        stack_size -= 1
        value = stack[stack_size]
        value_class = _read_pointer(value + _TYPE_OFFSET)
        state = mix_value(state, value_class)
        if value_class != array_class and _is_subtype(value_class, tuple_class):
            n_items = _get_tuple_size(value)
            if stack_size + n_items > _STACK_SIZE:
                return np.uint64(UNHASHABLE)
            state = mix_value(state, n_items)
            for index in range(n_items):
                stack[stack_size] = _get_tuple_item(value, index)
                stack_size += 1
        elif value_class == array_class or _is_subtype(value_class, array_class):
            layout = _read_int(value + _NDIM_OFFSET) << 16 | _read_int(value + _FLAGS_OFFSET) & _LAYOUT_FLAGS
            state = mix_value(state, layout)
            state = mix_value(state, _read_pointer(value + _DTYPE_OFFSET))
    return state
