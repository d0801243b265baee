import numpy as np
import pytest

from namkosh.features.layers import LINEAR_FLOOR, RELU_FLOOR
from namkosh.features.sparse_layers import NO_ROW, SparseLayer, allocate_quantized_input, apply_sparse_layer
from namkosh.kernels.jit import kernel


@kernel
def run_layer(inputs, input_rows, layer, floor, quantized, output):
    apply_sparse_layer(inputs, input_rows, layer, floor, quantized, output)


def compute_output(inputs, input_rows, matrix, floor):
    quantized = allocate_quantized_input(len(matrix) - 1)
    quantized[:] = 999
    output = np.full(matrix.shape[1] + 64, -1, np.float32)
    layer = SparseLayer.from_matrix(matrix)
    run_layer(inputs, np.array(input_rows, np.int32), layer, floor, quantized, output[:-64])
    assert (output[-64:] == -1).all()
    return output[:-64]


@pytest.mark.parametrize("floor", [LINEAR_FLOOR, RELU_FLOOR])
@pytest.mark.parametrize(
    ("row_width", "input_rows", "output_width"),
    [(16, [2], 16), (48, [0, NO_ROW, 3, 1, 1, 2, NO_ROW], 64), (96, [1], 240), (1024, [3, 0, 2], 80)],
)
def test_outputs_are_within_a_percent_of_the_matrix_product(row_width, input_rows, output_width, floor):
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(row_width * len(input_rows) + 1, output_width)).astype(np.float32)
    inputs = np.maximum(rng.normal(-30, 100, (5, row_width)), 0).astype(np.float32)
    products = np.vstack([inputs, np.zeros(row_width)])[input_rows].ravel() @ matrix[:-1] + matrix[-1]
    errors = compute_output(inputs, input_rows, matrix, floor) - np.maximum(products, floor)
    assert errors.std() < 0.01 * products.std()
    assert abs(errors.mean()) < 0.003 * products.std()


@pytest.mark.parametrize("weight", [3, -3, 0])
@pytest.mark.parametrize("value", [0, 1e-6, 7])
def test_the_largest_possible_sums_do_not_overflow(weight, value):
    matrix = np.full((801, 16), weight, np.float32)
    output = compute_output(np.full((1, 800), value, np.float32), [0], matrix, LINEAR_FLOOR)
    np.testing.assert_allclose(output, weight * (800 * value + 1), rtol=0.01, atol=1e-12)
