"""The PyTorch training loop of every neural kind: seeded, resumable, with early stopping on dev."""

import logging
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from namkosh.core.progress import show_progress
from namkosh.errors import NamkoshError
from namkosh.training.context import TrainingContext
from namkosh.training.neural.checkpoint import Checkpoint, TrainerState, compute_run_key, get_trainable_weights
from namkosh.training.neural.tensors import DEVICE, seed_torch, use_mixed_precision

logger = logging.getLogger(__name__)

MIN_CHECKPOINT_INTERVAL = 20.0
"""In seconds."""
MAX_CHECKPOINT_TIME_FRACTION = 0.02
MAX_GRADIENT_NORM = 1.0
"""Dense gradients are clipped to this norm."""


class Schedule(NamedTuple):
    epochs: int
    patience: int
    """Training stops after this many epochs without a better dev F1."""
    warmup_fraction: float = 0.0
    """Learning rates rise linearly from zero over this fraction of `epochs`, and then decay linearly to zero."""
    mixed_precision: bool = True
    """Whether the matrices are large enough to gain from bfloat16, where the hardware supports it."""
    keep_last_epoch: bool = False
    """Whether each epoch counts as the best so far, whatever its dev F1."""

    def compute_learning_rate_factor(self, completed_fraction: float) -> float:
        if completed_fraction < self.warmup_fraction:
            return completed_fraction / self.warmup_fraction
        return 1 - (completed_fraction - self.warmup_fraction) / (1 - self.warmup_fraction)


@dataclass(frozen=True)
class TrainingTask[BatchT]:
    """What a kind gives the training loop."""

    module: nn.Module
    sample_batches: Callable[[np.random.Generator], Sequence[BatchT]]
    """Returns the batches of one epoch, given that epoch's generator."""
    compute_loss: Callable[[BatchT], Tensor]
    """A resumed run is exact if this uses no random state other than PyTorch's."""
    create_optimizers: Callable[[], Sequence[Optimizer]]
    """Called once `module` is on `DEVICE`."""
    compute_dev_f1: Callable[[], float]


def train_module[BatchT](
    task: TrainingTask[BatchT], schedule: Schedule, context: TrainingContext, run_identity: object
) -> float:
    """Train `task.module` on `DEVICE`, and leave it on the CPU with the weights of its best epoch.

    Args:
        task: The module, its data and its loss.
        schedule: The number of epochs and the learning-rate schedule.
        context: The source of the seed and the checkpoint directory.
        run_identity: Usually the settings. A checkpoint is resumed only if `repr(run_identity)`, the data and the
            initial weights are unchanged.

    Returns:
        The dev F1 of the best epoch.
    """
    trainer = _Trainer(task, schedule, context, run_identity)
    with seed_torch(context.seed):
        return trainer.run_epochs()


class _Trainer[BatchT]:
    def __init__(
        self, task: TrainingTask[BatchT], schedule: Schedule, context: TrainingContext, run_identity: object
    ) -> None:
        self._task = task
        self._schedule = schedule
        self._seed = context.seed
        self._state = TrainerState()
        task.module.to(DEVICE)
        self._optimizers = tuple(task.create_optimizers())
        self._peak_learning_rates = [group["lr"] for optimizer in self._optimizers for group in optimizer.param_groups]
        self._checkpoint = None
        if context.checkpoint_directory:
            path = context.checkpoint_directory / "training.safetensors"
            run_key = compute_run_key(context, run_identity, task.module)
            self._checkpoint = Checkpoint(path, run_key, task.module, self._optimizers)
        self._next_checkpoint_time = time.monotonic() + MIN_CHECKPOINT_INTERVAL

    def run_epochs(self) -> float:
        if self._checkpoint:
            self._state = self._checkpoint.restore()
        state = self._state
        module = self._task.module
        while state.epoch < self._schedule.epochs and state.epoch - state.best_epoch <= self._schedule.patience:
            start_time = time.monotonic()
            module.train()
            mean_loss = self._run_epoch()
            module.eval()
            with torch.no_grad():
                dev_f1 = self._task.compute_dev_f1()
            seconds = time.monotonic() - start_time
            logger.info("Epoch %d: loss %.4f, dev F1 %.2f, %.0f s", state.epoch + 1, mean_loss, 100 * dev_f1, seconds)
            if dev_f1 >= state.best_dev_f1 or self._schedule.keep_last_epoch:
                weights = get_trainable_weights(module)
                state.best_weights = {name: weight.to("cpu", copy=True) for name, weight in weights.items()}
                state.best_epoch = state.epoch
                state.best_dev_f1 = dev_f1
            state.epoch += 1
            state.step = 0
        module.cpu().eval().load_state_dict(state.best_weights, strict=False)
        return state.best_dev_f1

    def _run_epoch(self) -> float:
        """Run the remaining steps of the current epoch, and return their mean loss."""
        state = self._state
        batches = self._task.sample_batches(np.random.default_rng([self._seed % 2**64, state.epoch]))
        losses = []
        with show_progress(f"Epoch {state.epoch + 1} of {self._schedule.epochs}", len(batches)) as advance:
            advance(state.step)
            while state.step < len(batches):
                self._save_checkpoint_if_due()
                self._set_learning_rates((state.epoch + (state.step + 0.5) / len(batches)) / self._schedule.epochs)
                with use_mixed_precision(self._schedule.mixed_precision):
                    loss = self._task.compute_loss(batches[state.step])
                losses.append(self._run_optimizer_step(loss))
                state.step += 1
                advance(1)
        return float(np.mean(losses))

    def _save_checkpoint_if_due(self) -> None:
        start_time = time.monotonic()
        if self._checkpoint and start_time >= self._next_checkpoint_time:
            self._checkpoint.save(self._state)
            interval = (time.monotonic() - start_time) / MAX_CHECKPOINT_TIME_FRACTION
            self._next_checkpoint_time = start_time + max(MIN_CHECKPOINT_INTERVAL, interval)

    def _set_learning_rates(self, completed_fraction: float) -> None:
        factor = self._schedule.compute_learning_rate_factor(completed_fraction)
        groups = [group for optimizer in self._optimizers for group in optimizer.param_groups]
        for group, peak_learning_rate in zip(groups, self._peak_learning_rates, strict=True):
            group["lr"] = peak_learning_rate * factor

    def _run_optimizer_step(self, loss: Tensor) -> float:
        loss.backward()  # type: ignore[no-untyped-call]
        dense_parameters = [
            parameter
            for parameter in self._task.module.parameters()
            if parameter.grad is not None and not parameter.grad.is_sparse
        ]
        gradient_norm = nn.utils.clip_grad_norm_(dense_parameters, MAX_GRADIENT_NORM, foreach=True).item()
        loss_value = loss.item()
        if not math.isfinite(loss_value + gradient_norm):
            raise NamkoshError(
                f"epoch {self._state.epoch + 1}, step {self._state.step + 1}",
                "the loss or its gradient is NaN or infinite, so no model was saved",
                "Lower --set learning_rate",
            )
        for optimizer in self._optimizers:
            optimizer.step()
            optimizer.zero_grad()
        return loss_value
