import pytest
import torch
from torch.nn.functional import embedding

from namkosh.training.neural.optimizers import RowwiseRmsProp, Soap


def test_rows_with_gradients_reach_their_targets_and_others_stay():
    table = torch.zeros(4, 3, requires_grad=True)
    rows = torch.tensor([1, 3])
    targets = torch.tensor([[1.0, -2.0, 0.5], [0.0, 3.0, -1.0]])
    optimizer = RowwiseRmsProp(table, 0.02)
    for _ in range(300):
        ((embedding(rows, table, sparse=True) - targets).square() * torch.tensor([[1e3], [1e-3]])).sum().backward()
        optimizer.step()
        optimizer.zero_grad()
    torch.testing.assert_close(table.detach()[rows], targets, atol=0.02, rtol=0)
    assert not table[[0, 2]].any()


@pytest.mark.parametrize("seed", range(4))
def test_soap_solves_a_regression_on_correlated_inputs_that_stalls_adam(seed):
    generator = torch.Generator().manual_seed(seed)
    rotation = torch.linalg.qr(torch.randn(12, 12, generator=generator)).Q
    inputs = torch.randn(200, 12, generator=generator) * torch.logspace(0, -2, 12) @ rotation
    expected = torch.randn(12, 10, generator=generator)

    def compute_error(optimizer_class):
        weights = torch.zeros(12, 10, requires_grad=True)
        optimizer = optimizer_class([weights], 0.05, weight_decay=0)
        for step in range(400):
            optimizer.param_groups[0]["lr"] = 0.05 * (1 - step / 400)
            (inputs @ (weights - expected)).square().sum().backward()
            optimizer.step()
            optimizer.zero_grad()
        return (weights - expected).abs().mean()

    assert compute_error(Soap) < 0.05 < 0.2 < compute_error(torch.optim.AdamW)
