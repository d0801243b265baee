"""The `transformer` network in PyTorch."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from namkosh.architectures.transformer.model import WindowBatcher
from namkosh.architectures.transformer.subwords import Window
from namkosh.core.array_types import Float32Array
from namkosh.languages import Language
from namkosh.text.batch import Batch
from namkosh.training.neural.tensors import to_array, to_tensor, use_mixed_precision

HEAD_LEARNING_RATE_FACTOR = 20
"""The head is not pretrained, so its learning rate is this many times the encoder's."""
HEAD_DROPOUT = 0.1
TORCH_SUBWORDS_PER_RUN = 2048


class TransformerNetwork(nn.Module):
    """A Hugging Face encoder with a linear head, whose outputs are log-probabilities if `apply_log_softmax`."""

    def __init__(self, encoder: Any, output_width: int, apply_log_softmax: bool = True) -> None:
        super().__init__()
        self.encoder = encoder
        self.dropout = nn.Dropout(HEAD_DROPOUT)
        self.head = nn.Linear(encoder.config.hidden_size, output_width)
        self.apply_log_softmax = apply_log_softmax

    def forward(self, input_ids: Tensor, attention_mask: Tensor | None = None) -> Tensor:
        """Map `(n_windows, n_subwords)` `input_ids` to `(n_windows, n_subwords, output_width)` outputs."""
        states = self.encoder(input_ids=input_ids, attention_mask=attention_mask)[0]
        outputs: Tensor = self.head(self.dropout(states)).float()
        return outputs.log_softmax(-1) if self.apply_log_softmax else outputs

    def score_windows(self, windows: Sequence[Window]) -> Tensor:
        """Pad `windows` into one batch, and return the outputs of their tokens. Shape: `(n_tokens, output_width)`."""
        lengths = np.array([len(window.input_ids) for window in windows])
        max_length = lengths.max()
        attention_mask = np.arange(max_length) < lengths[:, None]
        input_ids = np.full(attention_mask.shape, getattr(self.encoder.config, "pad_token_id", None) or 0)
        input_ids[attention_mask] = np.concatenate([window.input_ids for window in windows])
        positions = np.concatenate([window.token_positions + row * max_length for row, window in enumerate(windows)])
        outputs: Tensor = self(to_tensor(input_ids), to_tensor(attention_mask))
        return outputs.flatten(0, 1)[to_tensor(positions)]

    def freeze_layers(self, layer_count: int) -> None:
        """Freeze the lowest `layer_count` layers, and the word embeddings, which would slow the optimizer."""
        self.encoder.get_input_embeddings().requires_grad_(False)
        depth = getattr(self.encoder.config, "num_hidden_layers", 0)
        layer_lists = [
            module for module in self.encoder.modules() if isinstance(module, nn.ModuleList) and len(module) == depth
        ]
        if layer_count and layer_lists:
            layer_lists[0][:layer_count].requires_grad_(False)
            getattr(self.encoder, "embeddings", nn.Identity()).requires_grad_(False)

    def create_optimizer(self, learning_rate: float, decoder_parameters: Iterable[Tensor] = ()) -> torch.optim.AdamW:
        """Return AdamW with no decay for biases and norms. `decoder_parameters` get the head's learning rate."""
        trainable = [parameter for parameter in self.encoder.parameters() if parameter.requires_grad]
        groups: list[dict[str, Any]] = [
            {"params": [parameter for parameter in trainable if parameter.ndim > 1]},
            {"params": [parameter for parameter in trainable if parameter.ndim == 1], "weight_decay": 0.0},
            {"params": [*self.head.parameters(), *decoder_parameters], "lr": HEAD_LEARNING_RATE_FACTOR * learning_rate},
        ]
        return torch.optim.AdamW(groups, learning_rate, fused=True)


@dataclass(frozen=True)
class TorchEmissionModel[NetworkT: nn.Module]:
    """Computes emissions with a PyTorch `network` on `DEVICE`. Only its ONNX export can be saved."""

    network: NetworkT
    batcher: WindowBatcher
    n_outputs: int

    def compute_emissions(self, batch: Batch) -> tuple[Float32Array, None]:
        """Return the network's outputs. Shape: `(n_tokens, n_outputs)`."""
        with torch.no_grad(), use_mixed_precision():
            return self.batcher.score_tokens(batch, self._run_network, self.n_outputs, TORCH_SUBWORDS_PER_RUN), None

    def _run_network(self, input_ids: NDArray[np.int64]) -> Float32Array:
        return to_array(self.network(to_tensor(input_ids)))

    def save(self, directory: Path) -> dict[str, Any]:
        raise TypeError("a TorchEmissionModel cannot be saved: export it to ONNX first")

    @classmethod
    def load(cls, directory: Path, settings: dict[str, Any], language: Language) -> Self:
        raise TypeError("a TorchEmissionModel is never saved: load a TransformerEmissionModel")
