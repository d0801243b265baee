"""Training the teacher and labelling text with it. Every finished step is kept in the work directory."""

import logging
import zlib
from functools import cached_property
from itertools import batched

import numpy as np
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer as SubwordTokenizer
from transformers import AutoTokenizer

from namkosh.io.files import write_atomically
from namkosh.training.neural.checkpoint import get_trainable_weights
from namkosh.training.neural.tensors import DEVICE, seed_torch
from recipes.sources import LANGUAGES, Sources
from recipes.standoff import SPAN_DTYPE, SpanArray, TextSet
from recipes.teacher.encoder import ENCODER, Encoder, quantize_layers
from recipes.teacher.span_model import SpanModel, fine_tune, join_windows, predict_spans
from recipes.teacher.training import list_conventions, sample_training_windows
from recipes.teacher.windows import Windows, build_windows
from recipes.vectors import VECTOR_WIDTH, load_vectors

logger = logging.getLogger(__name__)

_TEXTS_PER_SHARD = 1000
_CALIBRATION_WINDOW_COUNT = 14


class Teacher:
    """Labels text sets. The model is trained, or loaded, only when some labels are not yet on disk."""

    def __init__(self, sources: Sources, encoder_name: str = ENCODER) -> None:
        self._sources = sources
        self._encoder_name = encoder_name
        self._directory = sources.work_directory / "teacher"

    def label_texts(self, text_set: TextSet) -> SpanArray:
        """Return the teacher's spans with their probabilities, under the shipped models' policy."""
        shards = [np.empty(0, SPAN_DTYPE)]
        for index, texts in enumerate(batched(text_set.texts, _TEXTS_PER_SHARD, strict=False)):
            checksum = zlib.crc32("\0".join(texts).encode(errors="replace"))
            path = self._directory / "labels" / f"{text_set.name}-{checksum:08x}.npy"
            if not path.exists():
                logger.info("Labelling %s from text %d", text_set.name, index * _TEXTS_PER_SHARD)
                windows = self._build_windows(TextSet(text_set.name, text_set.language, texts))
                spans = predict_spans(self._model, windows)
                with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
                    np.save(file, spans)
            shards.append(np.load(path))
            shards[-1]["text"] += index * _TEXTS_PER_SHARD
        return np.concatenate(shards)

    def _build_windows(self, text_set: TextSet) -> Windows:
        vectors = load_vectors(self._sources, text_set.language)
        return build_windows(text_set.texts, text_set.language, self._tokenizer, vectors)

    @cached_property
    def _tokenizer(self) -> SubwordTokenizer:
        return AutoTokenizer.from_pretrained(self._encoder_name).backend_tokenizer

    @cached_property
    def _model(self) -> SpanModel:
        """The tuned model. On a CPU, the frozen layers are quantized before tuning, and the others after it."""
        text_sets = [text_set for language in LANGUAGES for text_set in self._sources.read_training_sets(language)]
        with seed_torch(0):
            model = SpanModel(Encoder(self._encoder_name), len(list_conventions(text_sets)), VECTOR_WIDTH)
        windows = sample_training_windows(text_sets, self._build_windows)
        sample = join_windows(windows[:_CALIBRATION_WINDOW_COUNT])
        if DEVICE.type == "cpu":
            quantize_layers(model.encoder.frozen_layers, lambda: model(sample))
        path = self._directory / "model.safetensors"
        if not path.exists():
            fine_tune(model, windows, self._directory / "checkpoint")
            with write_atomically(path) as temporary_path:
                save_file(get_trainable_weights(model), temporary_path)
        model.load_state_dict(load_file(path), strict=False)
        if DEVICE.type == "cpu":
            quantize_layers(model.encoder.tuned_layers, lambda: model(sample))
        return model.to(DEVICE)
