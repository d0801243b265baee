"""Optimizers that PyTorch lacks: one for large embedding tables, and one for small dense layers."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_DECAY = 0.999
_EPSILON = 1e-9
_MAX_STEP = 8.0
"""In learning rates. It bounds the step of a row whose running mean rests on few gradients."""
_SOAP_MOMENTUM = 0.9
_SOAP_DECAY = 0.99
_SOAP_EPSILON = 1e-8
_MAX_SOAP_STEP = 2.5
"""In learning rates. Adam stays below it, but the mean squares can be far too small after an eigenbasis changes."""
_EIGENBASIS_INTERVAL = 40
"""In steps. Before the first interval ends, the eigenbases are computed at each power of two."""


class RowwiseRmsProp(torch.optim.Optimizer):
    """RMSProp with one running mean for each row, several times faster than `SparseAdam`.

    The gradient of `table` must be sparse, with distinct indices.
    """

    def __init__(self, table: Tensor, learning_rate: float) -> None:
        super().__init__([table], {"lr": learning_rate})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        (table,) = group["params"]
        if "mean_squares" not in self.state[table]:
            self.state[table]["mean_squares"] = table.new_zeros(len(table))
        rows = table.grad._indices()[0]
        gradients = table.grad._values()
        squares = torch.linalg.vecdot(gradients, gradients) / table.shape[1]
        mean_squares = self.state[table]["mean_squares"].index_select(0, rows).lerp_(squares, 1 - _DECAY)
        self.state[table]["mean_squares"].index_copy_(0, rows, mean_squares)
        norms = mean_squares.maximum(squares / _MAX_STEP**2).sqrt_().add_(_EPSILON)
        table.index_add_(0, rows, gradients * (-group["lr"] / norms)[:, None])


class Soap(torch.optim.Optimizer):
    """AdamW in the eigenbases of the covariances of each gradient's rows and columns (Vyas et al. 2024).

    It reaches a lower loss than AdamW in as many steps. Its cost is cubic in a matrix's larger dimension.
    """

    def __init__(self, matrices: Iterable[Tensor], learning_rate: float, weight_decay: float) -> None:
        super().__init__([{"params": list(matrices)}], {"lr": learning_rate, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for matrix in group["params"]:
            if matrix.grad is not None:
                direction = _compute_soap_direction(matrix.grad, self.state[matrix])
                matrix.mul_(1 - group["lr"] * group["weight_decay"]).sub_(direction, alpha=group["lr"])


def _compute_soap_direction(gradient: Tensor, state: dict[str, Any]) -> Tensor:
    """Update one matrix's `state` with `gradient`, and return the step for a learning rate of 1."""
    if not state:
        state.update(step=0, mean=torch.zeros_like(gradient), mean_square=torch.zeros_like(gradient))
        for axis, size in zip(("row", "column"), gradient.shape, strict=True):
            state[f"{axis}_covariance"] = gradient.new_zeros(size, size)
    step = state["step"] = state["step"] + 1
    for axis, matrix in (("row", gradient), ("column", gradient.T)):
        covariance = state[f"{axis}_covariance"].addmm_(matrix, matrix.T, beta=_SOAP_DECAY)
        if step % _EIGENBASIS_INTERVAL == 0 or (step < _EIGENBASIS_INTERVAL and step.bit_count() == 1):
            state[f"{axis}_basis"] = torch.linalg.eigh(covariance.double())[1].float().contiguous()
    row_basis, column_basis = state["row_basis"], state["column_basis"]
    mean = state["mean"].lerp_(gradient, 1 - _SOAP_MOMENTUM)
    mean_square = state["mean_square"].lerp_((row_basis.T @ gradient @ column_basis).square_(), 1 - _SOAP_DECAY)
    norms = (mean_square / (1 - _SOAP_DECAY**step)).sqrt_().add_(_SOAP_EPSILON).mul_(1 - _SOAP_MOMENTUM**step)
    rotated_direction = (row_basis.T @ mean @ column_basis).div_(norms).clamp_(-_MAX_SOAP_STEP, _MAX_SOAP_STEP)
    direction: Tensor = row_basis @ rotated_direction @ column_basis.T
    return direction
