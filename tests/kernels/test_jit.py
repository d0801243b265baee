"""Kernel dispatch, and the cache of machine code as separate processes use it."""

import os
import subprocess
import sys
from typing import NamedTuple
from unittest import mock

import numpy as np
import pytest
from numba.core import event

from namkosh.kernels.cache import KernelCache
from namkosh.kernels.jit import kernel, unsigned_inline_kernel

HELPER_MODULE = """
from namkosh.kernels.jit import inline_kernel

FACTOR = 3

@inline_kernel
def scale_value(value):
    return FACTOR * value
"""
MAIN_MODULE = """
from numba.core import event
from namkosh.kernels.jit import kernel
import helper2

@kernel
def apply_helper(value):
    return helper2.scale_value(value)

@kernel
def negate_value(value):
    return -value

with event.install_recorder("numba:compile") as recorder:
    print(apply_helper(2), negate_value(2))
names = {compilation.data["dispatcher"].__name__ for _, compilation in recorder.buffer}
print(*sorted(names & {"apply_helper", "negate_value"}))
"""


class Operands(NamedTuple):
    minuend: np.ndarray
    subtrahend: np.ndarray


class SwappedOperands(NamedTuple):
    subtrahend: np.ndarray
    minuend: np.ndarray


@kernel
def subtract_last_items(operands):
    return operands.minuend[-1] - operands.subtrahend[-1]


def run_program(directory, **environment):
    """Run the program in `directory`, and return its results and the names of the kernels that it compiled."""
    environment |= {"XDG_CACHE_HOME": str(directory / "user-cache"), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, directory / "main.py"]
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    result = subprocess.run(command, env=inherited | environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines()


@pytest.fixture
def program_directory(tmp_path):
    (tmp_path / "helper2.py").write_text(HELPER_MODULE)
    (tmp_path / "main.py").write_text(MAIN_MODULE)
    return tmp_path


def test_dispatch_distinguishes_dtype_layout_and_tuple_class():
    integers = np.arange(6, dtype=np.int32)
    ones = np.ones(1, np.int32)
    for _ in range(2):
        assert subtract_last_items(Operands(integers, ones)) == 4
        assert subtract_last_items(Operands(integers.astype(np.float32) / 2, ones)) == 1.5
        assert subtract_last_items(Operands(integers[::2], ones)) == 3
        assert subtract_last_items(SwappedOperands(integers, ones)) == -4


def test_edit_recompiles_only_the_kernels_that_depend_on_it(program_directory):
    assert run_program(program_directory) == ["6 -2", "apply_helper negate_value"]
    assert run_program(program_directory) == ["6 -2", ""]
    (program_directory / "helper2.py").write_text(HELPER_MODULE.replace("FACTOR = 3", "FACTOR = 4"))
    assert run_program(program_directory) == ["8 -2", "apply_helper"]
    assert len(list(program_directory.rglob("main.apply_helper*"))) == 1


def test_disabled_jit_gives_one_message():
    command = [sys.executable, "-m", "namkosh", "tag", "-", "--model", "bn"]
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    result = subprocess.run(command, input="ঢাকা", env=environment, capture_output=True, encoding="utf-8", check=False)
    assert result.returncode != 0
    assert "Unset NUMBA_DISABLE_JIT" in result.stderr
    assert "Traceback" not in result.stderr


@unsigned_inline_kernel
def swap_items(matrix, row, column):
    matrix[row, column], matrix[row][0] = matrix[row][0], matrix[row, column]
    return matrix[row, -column:][0]


@kernel
def call_swap_items(matrix, row, column):
    return swap_items(matrix, row, column) + matrix[row - 2, -1]


def test_unsigned_indices_leave_slices_and_the_caller_unchanged():
    matrix = np.arange(12).reshape(3, 4)
    assert call_swap_items(matrix, 1, 3) == 5 + 11
    assert matrix[1].tolist() == [7, 5, 6, 4]


def test_read_only_arrays_need_no_further_compilation():
    operands = Operands(np.arange(3, dtype=np.int8), np.ones(2, np.int8))
    assert subtract_last_items(operands) == 1
    operands.minuend.flags.writeable = False
    with event.install_recorder("numba:compile") as recorder, mock.patch.object(KernelCache, "read_entry") as reader:
        assert subtract_last_items(operands) == 1
    assert not recorder.buffer
    reader.assert_not_called()
