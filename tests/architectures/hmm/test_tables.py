import numpy as np
import pytest

from namkosh import NamkoshError
from namkosh.architectures.hmm.tables import SCALE_COLUMN, Estimate
from namkosh.io.tensors import write_tensors

VALID_TENSORS = {
    "keys": np.uint64([2**60]),
    "bounds": np.int32([0, 2]),
    "cells": np.int32([[1, SCALE_COLUMN], [1, 2]]),
    "values": np.float32([0.5, 3]),
}


def test_updates_scale_a_row_and_then_add_to_a_cell(tmp_path):
    write_tensors(tmp_path / "steps.safetensors", VALID_TENSORS, None)
    estimate = Estimate.load(tmp_path / "steps.safetensors", (2, 3))
    tables = estimate.compute_tables(np.ones((2, 3), np.float32), np.uint64([[2**60], [0]]))
    assert tables.tolist() == [[[1, 1, 1], [0.5, 0.5, 3.5]], [[1, 1, 1], [1, 1, 1]]]


@pytest.mark.parametrize(
    ("key", "value"),
    [("cells", [[2, 0], [1, 2]]), ("cells", [[1, -2], [1, 2]]), ("cells", [[1, 0], [1, 3]]), ("bounds", [0, 3])],
)
def test_out_of_range_index_is_rejected_on_load(tmp_path, key, value):
    write_tensors(tmp_path / "steps.safetensors", VALID_TENSORS | {key: np.int32(value)}, None)
    with pytest.raises(NamkoshError, match=rf"steps\.safetensors.*{key}"):
        Estimate.load(tmp_path / "steps.safetensors", (2, 3))
