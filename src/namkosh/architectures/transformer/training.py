"""Fine-tuning a pretrained encoder, and exporting it in the precision that dev supports."""

import logging
import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from namkosh.architectures.transformer.config import Precision, TransformerConfig
from namkosh.architectures.transformer.model import TransformerEmissionModel, WindowBatcher
from namkosh.architectures.transformer.onnx_export import export_network, measure_activation_maxima
from namkosh.architectures.transformer.onnx_session import require_onnx_export
from namkosh.architectures.transformer.pretrained import MAX_SPECIAL_SUBWORDS, build_subword_tokenizer, load_pretrained
from namkosh.architectures.transformer.retrieval import PassageIndex, drop_personal_data
from namkosh.architectures.transformer.subwords import MIN_WINDOW_SIZE
from namkosh.architectures.transformer.torch_module import TorchEmissionModel, TransformerNetwork
from namkosh.components.base import Tagger
from namkosh.components.chain import ChainTagger
from namkosh.components.softmax import build_softmax_tagger
from namkosh.decoding.tagset import TagSet
from namkosh.errors import NamkoshError
from namkosh.text.batch import Batch
from namkosh.training.context import TrainingContext
from namkosh.training.neural.batching import batch_by_length
from namkosh.training.neural.loop import Schedule, TrainingTask, train_module
from namkosh.training.neural.losses import compute_token_losses
from namkosh.training.neural.tensors import DEVICE, seed_torch, to_tensor

logger = logging.getLogger(__name__)

type TrainableModel = TorchEmissionModel[TransformerNetwork]

WARMUP_FRACTION = 0.08
MAX_LAYER_BYTES = 1_600_000_000
"""With the word embeddings, more would exceed the 2 GB limit of an ONNX file."""
MAX_PASSAGES = 500_000
MAX_INT8_F1_LOSS = 0.005
"""How much dev F1 `precision=auto` gives up for the speed of int8."""
CALIBRATION_SENTENCE_COUNT = 128


def train_tagger(context: TrainingContext, config: TransformerConfig) -> ChainTagger:
    """Fine-tune `config.encoder` as a token classifier, and export it to ONNX."""
    require_onnx_export("train transformer")
    if unknown_labels := sorted(set(config.oversample) - set(context.labels)):
        cause = f"the corpus has no label {unknown_labels[0]}"
        raise NamkoshError("--set oversample", cause, f"Choose from {', '.join(context.labels)}")
    if config.context and not context.raw_paths:
        raise NamkoshError("--set context", "there is no text to retrieve context from", "Add --raw FILE")
    tag_set = TagSet.from_labels(config.scheme, context.labels)
    model = build_torch_model(context, config, len(tag_set))
    dev_f1 = fine_tune_model(model, context, config, tag_set)
    return export_tagger(partial(build_softmax_tagger, tag_set), model, context, config.precision, dev_f1)


def build_torch_model(
    context: TrainingContext, config: TransformerConfig, output_width: int, apply_log_softmax: bool = True
) -> TrainableModel:
    """Load `config.encoder`, and add an untrained head of `output_width`, the tokenizer and any retrieval index."""
    location = f"--set encoder={config.encoder}"
    with seed_torch(context.seed):
        pretrained = load_pretrained(config.encoder, location)
        network = TransformerNetwork(pretrained.model, output_width, apply_log_softmax)
    _check_export_size(pretrained.model, location)
    network.freeze_layers(config.frozen_layers)
    max_window_size = pretrained.max_text_subwords - config.context
    if max_window_size < MIN_WINDOW_SIZE:
        raise NamkoshError(
            f"--set context={config.context}" if config.context else location,
            f"the encoder reads {pretrained.max_text_subwords} subwords, and a sentence needs {MIN_WINDOW_SIZE}",
            "Lower context, or use another encoder",
        )
    tokenizer = build_subword_tokenizer(pretrained.tokenizer, min(config.window, max_window_size), context.batch)
    passages = PassageIndex.from_batches(_iter_passage_batches(context), tokenizer) if config.context else None
    return TorchEmissionModel(network, WindowBatcher(tokenizer, passages, config.context), output_width)


def _check_export_size(encoder: Any, location: str) -> None:
    """Raise `NamkoshError` if the layers of `encoder` would not fit in one ONNX file, in either precision."""
    parameter_count = encoder.num_parameters() - encoder.get_input_embeddings().weight.numel()
    # In int8 a parameter takes one byte instead of four, but a layer that ALBERT shares is stored once per use.
    group_count = getattr(encoder.config, "num_hidden_groups", None)
    use_count = encoder.config.num_hidden_layers // group_count if group_count else 1
    byte_count = parameter_count * max(4, use_count)
    if byte_count > MAX_LAYER_BYTES:
        cause = f"the encoder's layers need {byte_count:,} bytes in ONNX, and the limit is {MAX_LAYER_BYTES:,}"
        raise NamkoshError(location, cause, "Use a base or large encoder")


def _iter_passage_batches(context: TrainingContext) -> Iterator[Batch]:
    sentence_count = 0
    private_count = 0
    for batch in context.iter_raw_batches():
        if sentence_count >= MAX_PASSAGES:
            logger.warning("Context is retrieved only from the first %s sentences of --raw", f"{sentence_count:,}")
            break
        passage_batch = drop_personal_data(batch)
        sentence_count += passage_batch.n_sentences
        private_count += batch.n_sentences - passage_batch.n_sentences
        yield passage_batch
    if private_count:
        logger.info("%s sentences of --raw have personal data, and are not stored as context", f"{private_count:,}")
    if not sentence_count:
        raise NamkoshError("--raw", "there is no text to retrieve context from", "Give a file with text")


def fine_tune_model(
    model: TrainableModel, context: TrainingContext, config: TransformerConfig, tag_set: TagSet
) -> float:
    """Train `model.network` in place with cross-entropy, and return the dev F1 of its best epoch."""
    gold_tags = context.encode_gold_tags(tag_set)
    allowed_tags = context.compute_allowed_tags(tag_set)
    tag_weights = np.ones(len(tag_set))
    if config.class_weights:
        tag_weights -= np.bincount(gold_tags, minlength=len(tag_set)) / len(gold_tags)
    token_weights = tag_weights.astype(np.float32)[gold_tags]
    token_weights /= token_weights.mean()

    oversampled_label_ids = [tag_set.labels.index(label) for label in config.oversample]
    is_oversampled = np.isin(tag_set.tag_label_ids[gold_tags], oversampled_label_ids)
    windows = model.batcher.build_windows(context.batch)
    windows += [window for window in windows if is_oversampled[window.token_slice].any()]
    lengths = np.array([len(window.input_ids) for window in windows])

    def compute_loss(window_ids: NDArray[np.intp]) -> Tensor:
        batch_windows = [windows[window_id] for window_id in window_ids]
        token_ids = np.r_[*(window.token_slice for window in batch_windows)]
        losses = compute_token_losses(model.network.score_windows(batch_windows), to_tensor(allowed_tags[token_ids]))
        return (losses * to_tensor(token_weights[token_ids])).mean()

    task = TrainingTask(
        module=model.network,
        sample_batches=lambda rng: batch_by_length(lengths, config.batch_pieces, rng),
        compute_loss=compute_loss,
        create_optimizers=lambda: [model.network.create_optimizer(config.learning_rate)],
        compute_dev_f1=lambda: context.compute_dev_f1(build_softmax_tagger(tag_set, model)),
    )
    return train_module(task, Schedule(config.epochs, config.patience, WARMUP_FRACTION), context, run_identity=config)


def export_tagger[TaggerT: Tagger](
    build_tagger: Callable[[TransformerEmissionModel], TaggerT],
    model: TrainableModel,
    context: TrainingContext,
    precision: Precision,
    dev_f1: float,
) -> TaggerT:
    """Export `model` to ONNX, and return `build_tagger` of the result.

    With `precision="auto"` it is in int8, unless that scores more than `MAX_INT8_F1_LOSS` below `dev_f1`.
    """
    batcher = model.batcher
    max_length = batcher.tokenizer.window_size + batcher.context_size + MAX_SPECIAL_SUBWORDS

    def export_with_maxima(activation_maxima: dict[str, Tensor]) -> TaggerT:
        session = export_network(model.network.cpu(), activation_maxima, max_length)
        return build_tagger(TransformerEmissionModel(batcher, session, model.n_outputs))

    logger.info("Exporting to ONNX")
    if precision == "float32":
        return export_with_maxima({})
    stride = math.ceil(context.batch.n_sentences / CALIBRATION_SENTENCE_COUNT)
    sample = context.batch.select_sentences(np.arange(context.batch.n_sentences) % stride == 0)
    activation_maxima = measure_activation_maxima(model.network.to(DEVICE), lambda: model.compute_emissions(sample))
    int8_tagger = export_with_maxima(activation_maxima)
    if precision == "int8":
        return int8_tagger
    int8_f1 = context.compute_dev_f1(int8_tagger)
    is_accurate = int8_f1 >= dev_f1 - MAX_INT8_F1_LOSS
    logger.info("Dev F1 in int8 is %.2f, so the model is in %s", 100 * int8_f1, "int8" if is_accurate else "float32")
    return int8_tagger if is_accurate else export_with_maxima({})
