"""Training the `nested` kind, with either encoder and either decoder."""

import logging

import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn

from namkosh.architectures.nested.config import BILSTM, NestedConfig
from namkosh.architectures.nested.dataset import TrainingDataset
from namkosh.architectures.nested.model import Encoder, NestedTagger
from namkosh.architectures.nested.torch_decoders import BubbleDecoder, SpanDecoder
from namkosh.architectures.nested.torch_module import BiLstmNetwork
from namkosh.architectures.transformer.config import TransformerConfig
from namkosh.architectures.transformer.onnx_session import require_onnx_export
from namkosh.errors import require_extra
from namkosh.training.context import TrainingContext
from namkosh.training.embeddings.vectors import load_or_train_vectors
from namkosh.training.neural.batching import batch_by_length
from namkosh.training.neural.loop import Schedule, TrainingTask, train_module
from namkosh.training.neural.tensors import export_weights, seed_torch

logger = logging.getLogger(__name__)

TARGET_STEPS_PER_EPOCH = 150
"""A small corpus gets smaller batches, down to `MIN_BATCH_TOKENS`, to approach this."""
MIN_BATCH_TOKENS = 64
BILSTM_BATCH_TOKENS = 1000
BILSTM_EPOCHS = 20
BILSTM_LEARNING_RATE = 0.004


def train_tagger(context: TrainingContext, config: NestedConfig) -> NestedTagger:
    """Train the encoder and the decoder that `config` selects, jointly."""
    config.check_unused_settings()
    if config.encoder == BILSTM:
        return NestedTrainer(context, config).train_with_bilstm()
    require_onnx_export(f"train nested --set encoder={config.encoder}")
    return NestedTrainer(context, config).train_with_pretrained_encoder()


class NestedTrainer:
    """Holds the gold spans and the decoder, which are the same for either encoder."""

    def __init__(self, context: TrainingContext, config: NestedConfig) -> None:
        self._context = context
        self._config = config
        self._dataset = TrainingDataset(context, config.max_width, needs_head_words=config.decoder == "bubbles")
        label_count = len(context.labels)
        self._decoder: SpanDecoder | BubbleDecoder
        with seed_torch(context.seed):
            if config.decoder == "spans":
                self._decoder = SpanDecoder(label_count, self._dataset.max_width)
            else:
                self._decoder = BubbleDecoder(label_count, self._dataset.max_width, config.alpha, config.pointer)

    def train_with_bilstm(self) -> NestedTagger:
        context = self._context
        config = self._config
        vectors = load_or_train_vectors(context, "fasttext", config.vector_file)
        with seed_torch(context.seed + 1):
            network = BiLstmNetwork(context, vectors, config, self._decoder.input_width)
        lengths = np.diff(context.batch.tokens.sentence_offsets)
        learning_rate = BILSTM_LEARNING_RATE if config.learning_rate is None else config.learning_rate
        task = TrainingTask(
            module=nn.ModuleList([network, self._decoder]),
            sample_batches=lambda rng: self._sample_batches(lengths, BILSTM_BATCH_TOKENS, rng),
            compute_loss=lambda sentence_ids: self._compute_loss(network(sentence_ids), sentence_ids),
            create_optimizers=lambda: network.create_optimizers(learning_rate, self._decoder.parameters()),
            compute_dev_f1=lambda: context.compute_dev_f1(self._build_tagger(network.export_encoder())),
        )
        schedule = Schedule(config.epochs or BILSTM_EPOCHS, config.patience, warmup_fraction=0.03)
        train_module(task, schedule, context, run_identity=config)
        return self._build_tagger(network.export_encoder())

    def train_with_pretrained_encoder(self) -> NestedTagger:
        context = self._context
        config = self._config
        with require_extra("neural", "train nested"):  # Importing `transformers` takes seconds.
            from namkosh.architectures.transformer.training import WARMUP_FRACTION, build_torch_model, export_tagger
        if context.raw_paths:
            logger.warning("--raw is not used, since the encoder is pretrained.")
        encoder_config = TransformerConfig(
            encoder=config.encoder, frozen_layers=config.frozen_layers, precision=config.precision
        )
        encoder = build_torch_model(context, encoder_config, self._decoder.input_width, apply_log_softmax=False)
        windows = encoder.batcher.build_windows(context.batch)
        first_tokens = [window.first_token for window in windows]
        window_offsets = np.searchsorted(first_tokens, context.batch.tokens.sentence_offsets)
        lengths = np.add.reduceat([len(window.input_ids) for window in windows], window_offsets[:-1])
        learning_rate = encoder_config.learning_rate if config.learning_rate is None else config.learning_rate

        def compute_loss(sentence_ids: NDArray[np.intp]) -> Tensor:
            batch_windows = [
                window
                for sentence in sentence_ids
                for window in windows[window_offsets[sentence] : window_offsets[sentence + 1]]
            ]
            return self._compute_loss(encoder.network.score_windows(batch_windows), sentence_ids)

        task = TrainingTask(
            module=nn.ModuleList([encoder.network, self._decoder]),
            sample_batches=lambda rng: self._sample_batches(lengths, encoder_config.batch_pieces, rng),
            compute_loss=compute_loss,
            create_optimizers=lambda: [encoder.network.create_optimizer(learning_rate, self._decoder.parameters())],
            compute_dev_f1=lambda: context.compute_dev_f1(self._build_tagger(encoder)),
        )
        schedule = Schedule(config.epochs or encoder_config.epochs, config.patience, WARMUP_FRACTION)
        dev_f1 = train_module(task, schedule, context, run_identity=config)
        return export_tagger(self._build_tagger, encoder, context, config.precision, dev_f1)

    def _sample_batches(
        self, lengths: NDArray[np.integer], max_batch_size: int, rng: np.random.Generator
    ) -> list[NDArray[np.intp]]:
        default_size = int(np.clip(lengths.sum() // TARGET_STEPS_PER_EPOCH, MIN_BATCH_TOKENS, max_batch_size))
        return batch_by_length(lengths, self._config.batch_tokens or default_size, rng)

    def _compute_loss(self, states: Tensor, sentence_ids: NDArray[np.intp]) -> Tensor:
        return self._decoder.compute_loss(states, self._dataset.build_batch(sentence_ids))

    def _build_tagger(self, encoder: Encoder) -> NestedTagger:
        return NestedTagger(
            labels=self._context.labels,
            encoder=encoder,
            decoder_name=self._config.decoder,
            decoder_weights=export_weights(self._decoder),
            max_width=self._dataset.max_width,
            threshold=self._config.threshold or self._decoder.default_threshold,
        )
