"""A Numba compiler that takes an array index to be non-negative.

Numba otherwise adds the array's length to a negative index, at three instructions for each access. Slices keep Python's
meaning. `NUMBA_BOUNDSCHECK=1` reports a negative index.
"""

from typing import Any

from numba import types
from numba.core import compiler, ir
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.typed_passes import NoPythonSupportedFeatureValidation


def _make_unsigned(index_type: Any) -> Any:
    if isinstance(index_type, types.BaseTuple):
        return types.BaseTuple.from_types([_make_unsigned(item_type) for item_type in index_type])
    return types.uintp if isinstance(index_type, types.Integer) else index_type


@register_pass(mutates_CFG=False, analysis_only=False)
class _MakeIndicesUnsigned(FunctionPass):  # type: ignore[misc]
    """Changes the index type in the signature of each array access. Lowering then casts the index to that type."""

    _name = "namkosh_make_indices_unsigned"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for node, signature in list(state.calltypes.items()):
            is_access = isinstance(node, ir.SetItem) or getattr(node, "op", None) == "getitem"
            if is_access and isinstance(signature.args[0], types.Array):
                array_type, index_type, *value_types = signature.args
                del state.calltypes[node]
                state.calltypes[node] = signature.replace(args=(array_type, _make_unsigned(index_type), *value_types))
        return True


class UnsignedIndexCompiler(compiler.CompilerBase):  # type: ignore[misc]
    """The `pipeline_class` of `unsigned_inline_kernel`."""

    def define_pipelines(self) -> list[Any]:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.add_pass_after(_MakeIndicesUnsigned, NoPythonSupportedFeatureValidation)
        pipeline.finalize()
        return [pipeline]
