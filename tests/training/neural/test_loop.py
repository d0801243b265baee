import logging
import subprocess
import sys
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest
import torch
from torch.optim import NAdam, SparseAdam

import namkosh
from namkosh import NamkoshError
from namkosh.architectures.registry import get_architecture
from namkosh.corpus import save_examples
from namkosh.training.neural import loop
from namkosh.training.neural.tensors import seed_torch, to_tensor


class KilledError(Exception):
    pass


class RunResult(NamedTuple):
    final_weights: torch.Tensor
    epoch_weights: list[torch.Tensor]
    step_count: int


def run_training(context, *, run_identity="a", kill_at_step=None, dev_scores=None, patience=9, keep_last_epoch=False):
    """Train a tiny network for 5 epochs of 4 steps."""
    with seed_torch(0):
        embedding = torch.nn.Embedding(20, 4, sparse=True)
        layer = torch.nn.Linear(4, 1)
    module = torch.nn.Sequential(embedding, torch.nn.Dropout(0.5), layer)
    seen_batches = []
    epoch_weights = []

    def compute_loss(rows):
        if len(seen_batches) == kill_at_step:
            raise KilledError
        seen_batches.append(rows)
        return (module(to_tensor(rows)) - 1).square().mean()

    def compute_dev_f1():
        epoch_weights.append(layer.weight.cpu().clone())
        return dev_scores[len(epoch_weights) - 1] if dev_scores else 1 / (1 + abs(layer.bias.item() - 1))

    task = loop.TrainingTask(
        module=module,
        sample_batches=lambda rng: list(rng.permutation(20).reshape(4, 5)),
        compute_loss=compute_loss,
        create_optimizers=lambda: [SparseAdam(embedding.parameters(), 0.1), NAdam(layer.parameters(), 0.1)],
        compute_dev_f1=compute_dev_f1,
    )
    schedule = loop.Schedule(5, patience, warmup_fraction=0.1, mixed_precision=False, keep_last_epoch=keep_last_epoch)
    loop.train_module(task, schedule, context, run_identity)
    return RunResult(layer.weight.detach(), epoch_weights, len(seen_batches))


@pytest.fixture
def checkpointing_context(training_context, tmp_path, monkeypatch):
    """Return a context that saves a checkpoint at every step."""
    monkeypatch.setattr(loop, "MIN_CHECKPOINT_INTERVAL", 0)
    monkeypatch.setattr(loop, "MAX_CHECKPOINT_TIME_FRACTION", np.inf)
    return replace(training_context, checkpoint_directory=tmp_path / "checkpoints")


def test_seed_determines_the_weights(training_context):
    weights = run_training(training_context).final_weights
    assert torch.equal(weights, run_training(training_context).final_weights)
    assert not torch.equal(weights, run_training(replace(training_context, seed=1)).final_weights)


@pytest.mark.parametrize("kill_at_step", [0, 3, 8, 19])
def test_killed_run_resumes_to_the_same_weights(training_context, checkpointing_context, kill_at_step):
    with pytest.raises(KilledError):
        run_training(checkpointing_context, kill_at_step=kill_at_step)
    resumed = run_training(checkpointing_context)
    assert resumed.step_count == 20 - kill_at_step
    assert torch.equal(resumed.final_weights, run_training(training_context).final_weights)


@pytest.mark.parametrize("change", ["settings", "data", "damage"])
def test_mismatched_checkpoint_is_ignored(checkpointing_context, change, caplog):
    context = checkpointing_context
    with pytest.raises(KilledError):
        run_training(context, kill_at_step=9)
    if change == "damage":
        next(context.checkpoint_directory.iterdir()).write_bytes(b"cut")
    if change == "data":
        context = replace(context, corpora=(context.dev,))
    with caplog.at_level(logging.WARNING):
        assert run_training(context, run_identity="b" if change == "settings" else "a").step_count == 20
    assert "restarts from the beginning" in caplog.text


def test_early_stopping_keeps_the_best_epoch(training_context):
    result = run_training(training_context, dev_scores=[0.1, 0.5, 0.4, 0.3, 0.9], patience=2)
    assert len(result.epoch_weights) == 4
    assert torch.equal(result.final_weights, result.epoch_weights[1])


def test_nan_loss_keeps_the_previous_model(training_context, tmp_path):
    options = {"lang": "bn", "dev": training_context.dev, "output": tmp_path / "model", "epochs": 1, "width": 8}
    namkosh.train("recurrent", training_context.corpora[0], **options)
    original_files = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    with pytest.raises(NamkoshError, match=r"NaN.*learning_rate"):
        namkosh.train("recurrent", training_context.corpora[0], learning_rate=1e30, **options)
    assert {path: path.read_bytes() for path in original_files} == original_files


def test_missing_torch_reports_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, "namkosh.architectures.recurrent.training", raising=False)
    with pytest.raises(NamkoshError, match=r"pip install .*neural"):
        get_architecture("recurrent").import_trainer()


def test_command_exits_without_leak_reports(training_context, tmp_path):
    save_examples(training_context.examples, tmp_path / "corpus.jsonl", "jsonl")
    arguments = ["train", "fast", "corpus.jsonl", "--lang", "bn", "--set", "epochs=1", "--output", "model"]
    result = subprocess.run([sys.executable, "-m", "namkosh", *arguments], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "leaked" not in result.stderr


def test_keep_last_epoch_ignores_the_dev_scores(training_context):
    result = run_training(training_context, dev_scores=[0.5, 0.9, 0.4, 0.3, 0.2], patience=1, keep_last_epoch=True)
    assert torch.equal(result.final_weights, result.epoch_weights[4])
