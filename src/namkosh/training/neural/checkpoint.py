"""Checkpoints from which an interrupted training run resumes exactly."""

import json
import logging
import zlib
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.optim import Optimizer

from namkosh.io.files import write_atomically
from namkosh.training.context import TrainingContext

logger = logging.getLogger(__name__)


@dataclass
class TrainerState:
    """The progress of a training run. `epoch` and `step` are the next ones to run, counted from 0."""

    epoch: int = 0
    step: int = 0
    best_epoch: int = -1
    best_dev_f1: float = -1.0
    best_weights: dict[str, Tensor] = field(default_factory=dict)


def get_trainable_weights(module: nn.Module) -> dict[str, Tensor]:
    """Return the `state_dict` of `module` without its frozen parameters."""
    parameters = module.named_parameters(remove_duplicate=False)
    frozen_names = {name for name, parameter in parameters if not parameter.requires_grad}
    return {name: weight for name, weight in module.state_dict().items() if name not in frozen_names}


def compute_run_key(context: TrainingContext, run_identity: object, module: nn.Module) -> str:
    """Return a checksum of the data in `context`, of `repr(run_identity)` and of the weights of `module`."""
    raw_files = [(path, path.stat().st_size, path.stat().st_mtime_ns) for path in context.raw_paths if path.is_file()]
    corpora = [
        (corpus.labels, [(example.text, example.spans) for example in corpus.examples])
        for corpus in (*context.corpora, context.dev)
    ]
    checksum = zlib.crc32(ascii((corpora, raw_files, context.language, context.seed, run_identity)).encode())
    for weight in module.state_dict().values():
        checksum = zlib.crc32(weight.cpu().contiguous().flatten().view(torch.uint8).numpy().data, checksum)
    return f"{checksum:08x}"


@dataclass(frozen=True)
class Checkpoint:
    """One safetensors file, whose keys are `SECTION/NAME`. Values that are not tensors are JSON in its metadata."""

    path: Path
    run_key: str
    module: nn.Module
    optimizers: tuple[Optimizer, ...]

    def save(self, state: TrainerState) -> None:
        """Write `state`, the trainable weights, the optimizers' state and PyTorch's random state."""
        values: dict[str, Any] = {"random/cpu": torch.get_rng_state()}
        if torch.cuda.is_available():
            values["random/cuda"] = torch.cuda.get_rng_state()
        values |= {f"weights/{name}": weight.clone() for name, weight in get_trainable_weights(self.module).items()}
        values |= {f"best_weights/{name}": weight for name, weight in state.best_weights.items()}
        values |= {f"state/{name}": value for name, value in vars(state).items() if name != "best_weights"}
        for optimizer_index, optimizer in enumerate(self.optimizers):
            for parameter_index, parameter_state in optimizer.state_dict()["state"].items():
                prefix = f"optimizer{optimizer_index}/{parameter_index}"
                values |= {f"{prefix}/{name}": value for name, value in parameter_state.items()}
        tensors = {key: value.contiguous() for key, value in values.items() if isinstance(value, Tensor)}
        scalars = {key: value for key, value in values.items() if key not in tensors}
        with write_atomically(self.path) as temporary_path:
            save_file(tensors, temporary_path, {"key": self.run_key, "scalars": json.dumps(scalars)})

    def restore(self) -> TrainerState:
        """Load what `save` wrote. Return a new state if the file is missing, damaged or from another run."""
        try:
            sections = self._read_sections()
        except FileNotFoundError:
            return TrainerState()
        except SafetensorError, OSError, KeyError, TypeError, ValueError:
            logger.warning("%s is damaged, so training restarts from the beginning", self.path)
            return TrainerState()
        if sections is None:
            logger.warning("%s is from other data or settings, so training restarts from the beginning", self.path)
            return TrainerState()
        self.module.load_state_dict(sections["weights"], strict=False)
        for optimizer_index, optimizer in enumerate(self.optimizers):
            parameter_states: dict[int, dict[str, Any]] = defaultdict(dict)
            for key, value in sections[f"optimizer{optimizer_index}"].items():
                parameter_index, name = key.split("/")
                parameter_states[int(parameter_index)][name] = value
            optimizer.load_state_dict(optimizer.state_dict() | {"state": parameter_states})
        torch.set_rng_state(sections["random"]["cpu"])
        if "cuda" in sections["random"] and torch.cuda.is_available():
            torch.cuda.set_rng_state(sections["random"]["cuda"])
        state = TrainerState(**sections["state"], best_weights=sections["best_weights"])
        logger.info("Resuming epoch %d at step %d from %s", state.epoch + 1, state.step, self.path)
        return state

    def _read_sections(self) -> dict[str, dict[str, Any]] | None:
        """Return the file's values by section and name, or None if its run key differs."""
        with safe_open(self.path, "pt") as file:
            metadata = file.metadata()
            if metadata["key"] != self.run_key:
                return None
            tensors = {key: file.get_tensor(key).clone() for key in file.offset_keys()}
        sections: dict[str, dict[str, Any]] = defaultdict(dict)
        for key, value in (tensors | json.loads(metadata["scalars"])).items():
            section, name = key.split("/", 1)
            sections[section][name] = value
        return sections
