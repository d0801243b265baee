import numpy as np
import pytest
from safetensors.numpy import load_file

from namkosh import NamkoshError
from namkosh.io.tensors import check_indices, check_offsets, check_shapes, read_tensors, write_tensors

MATRIX = np.zeros((3, 4), np.float32)


def test_fields_are_stored_under_their_stored_keys(tmp_path):
    path = tmp_path / "weights.safetensors"
    write_tensors(path, {"weights": np.arange(6).reshape(2, 3).T}, {"weights": "w"})
    assert list(load_file(path)) == ["w"]
    assert read_tensors(path, {"renamed": "w"})["renamed"].tolist() == [[0, 3], [1, 4], [2, 5]]
    with pytest.raises(NamkoshError, match="the tensor 'b' is missing"):
        read_tensors(path, {"bias": "b"})
    with pytest.raises(ValueError, match="bias"):
        write_tensors(path, {"weights": MATRIX, "bias": MATRIX}, {"weights": "w"})


def test_named_dimensions_are_returned(tmp_path):
    sizes = check_shapes(tmp_path, weights=(MATRIX, np.float32, ("rows", 4)), bias=(MATRIX[:, 0], None, ("rows",)))
    assert sizes == {"rows": 3}


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ((MATRIX, np.int32, (3, 4)), "dtype float32, expected int32"),
        ((MATRIX, None, (None,)), "expected 1 dimensions"),
        ((MATRIX, None, (None, 5)), r"shape \(3, 4\), expected \(3, 5\)"),
        ((MATRIX, None, ("size", "size")), r"expected \(3, 3\)"),
    ],
)
def test_error_names_the_tensor_and_both_shapes(tmp_path, spec, message):
    with pytest.raises(NamkoshError, match=f"'weights' has .*{message}|'weights' has {message}"):
        check_shapes(tmp_path, weights=spec)


@pytest.mark.parametrize("values", [[0, 5], [-1, 2]])
def test_index_out_of_range_is_rejected(tmp_path, values):
    check_indices(tmp_path, "rows", np.array(values), 6, start=-1)
    with pytest.raises(NamkoshError, match="expected 0 to 4"):
        check_indices(tmp_path, "rows", np.array(values), 5)


@pytest.mark.parametrize("values", [[], [1, 5], [0, 4], [0, 6, 5]])
def test_invalid_offsets_are_rejected(tmp_path, values):
    check_offsets(tmp_path, "offsets", np.array([0, 0, 2, 5]), 5)
    with pytest.raises(NamkoshError, match="from 0 to 5"):
        check_offsets(tmp_path, "offsets", np.array(values, np.uint32), 5)
