"""Inference for the `transformer` kind, through ONNX Runtime."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import batched, groupby
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from namkosh.architectures.transformer.onnx_session import OnnxSession
from namkosh.architectures.transformer.retrieval import PassageIndex
from namkosh.architectures.transformer.subwords import MIN_WINDOW_SIZE, SubwordTokenizer, Window
from namkosh.core.array_types import Float32Array
from namkosh.errors import NamkoshError, require_extra
from namkosh.io.tensors import RESTORE_MODEL_HINT, check_condition, check_indices
from namkosh.languages import Language
from namkosh.text.batch import Batch

SUBWORDS_PER_RUN = 384
"""How many subwords go through the encoder at once. A larger input does not fit in the CPU cache."""

_STORED_TOKENIZER_KEYS = {
    "prefix_ids": "opening",
    "suffix_ids": "closing",
    "unknown_id": "unknown",
    "window_size": "width",
    "preserved_letters": "kept_letters",
}


@dataclass(frozen=True)
class WindowBatcher:
    """Converts tokens to the encoder's inputs, and the encoder's outputs back to one row per token."""

    tokenizer: SubwordTokenizer
    passages: PassageIndex | None = None
    context_size: int = 0
    """The maximum number of subwords that are retrieved from `passages` for a sentence."""

    def build_windows(self, batch: Batch) -> list[Window]:
        contexts = self.passages.retrieve_contexts(batch, self.context_size) if self.passages else None
        return self.tokenizer.build_windows(batch, contexts)

    def score_tokens(
        self,
        batch: Batch,
        run_network: Callable[[NDArray[np.int64]], Float32Array],
        output_width: int,
        subwords_per_run: int,
    ) -> Float32Array:
        """Return the network's output at each token's first subword. Shape: `(n_tokens, output_width)`.

        `run_network` maps `(n_windows, n_subwords)` ids to `(n_windows, n_subwords, output_width)`. Each call gets
        about `subwords_per_run` ids, from windows of one length, so that none is padded.
        """
        outputs = np.empty((batch.n_tokens, output_width), np.float32)
        windows = sorted(self.build_windows(batch), key=_get_window_length)
        for length, equal_windows in groupby(windows, _get_window_length):
            for run_windows in batched(equal_windows, max(1, subwords_per_run // length), strict=False):
                run_outputs = run_network(np.array([window.input_ids for window in run_windows], np.int64))
                for window, window_outputs in zip(run_windows, run_outputs, strict=True):
                    outputs[window.token_slice] = window_outputs[window.token_positions]
        return outputs


def _get_window_length(window: Window) -> int:
    return len(window.input_ids)


@dataclass(frozen=True)
class TransformerEmissionModel:
    batcher: WindowBatcher
    session: OnnxSession
    n_outputs: int

    def compute_emissions(self, batch: Batch) -> tuple[Float32Array, None]:
        """Return `(n_tokens, n_outputs)` tag log-probabilities or, as the encoder of a `nested` model, states."""
        return self.batcher.score_tokens(batch, self.session.run_network, self.n_outputs, SUBWORDS_PER_RUN), None

    def save(self, directory: Path) -> dict[str, Any]:
        tokenizer = self.batcher.tokenizer
        self.session.save(directory / "network.onnx")
        (directory / "tokenizer.json").write_bytes(tokenizer.tokenizer.to_str().encode())
        if self.batcher.passages:
            self.batcher.passages.save(directory / "passages.safetensors")
        return {
            "cutter": {key: getattr(tokenizer, field) for field, key in _STORED_TOKENIZER_KEYS.items()},
            "n_context_pieces": self.batcher.context_size,
            "n_tags": self.n_outputs,
        }

    @classmethod
    def load(cls, directory: Path, settings: dict[str, Any], language: Language) -> Self:
        tokenizer = _load_tokenizer(directory, settings["cutter"])
        vocabulary_size = tokenizer.tokenizer.get_vocab_size()
        context_size = settings["n_context_pieces"]
        passages = PassageIndex.load(directory / "passages.safetensors", vocabulary_size) if context_size else None
        session = OnnxSession.load(directory / "network.onnx", vocabulary_size, settings["n_tags"])
        return cls(WindowBatcher(tokenizer, passages, context_size), session, settings["n_tags"])


def _load_tokenizer(directory: Path, settings: dict[str, Any]) -> SubwordTokenizer:
    with require_extra("onnx", "tag with a transformer model"):
        import onnxruntime  # noqa: F401  Its absence is reported first, since installing the extra may not fix it.
        from tokenizers import Tokenizer
    path = directory / "tokenizer.json"
    try:
        backend = Tokenizer.from_buffer(path.read_bytes())
    except ValueError as error:
        raise NamkoshError(path, f"cannot read the tokenizer ({error})", RESTORE_MODEL_HINT) from None
    tokenizer = SubwordTokenizer(backend, **{field: settings[key] for field, key in _STORED_TOKENIZER_KEYS.items()})
    special_ids = np.array([*tokenizer.prefix_ids, *tokenizer.suffix_ids, tokenizer.unknown_id])
    check_indices(directory / "part.json", "cutter", special_ids, backend.get_vocab_size())
    cause = f"the window's width is {tokenizer.window_size}, expected at least {MIN_WINDOW_SIZE}"
    check_condition(directory / "part.json", tokenizer.window_size >= MIN_WINDOW_SIZE, cause)
    return tokenizer
