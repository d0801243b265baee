"""Training the `recurrent` kind."""

import logging

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from namkosh.architectures.recurrent.config import RecurrentConfig
from namkosh.architectures.recurrent.model import RecurrentVocabulary
from namkosh.architectures.recurrent.torch_module import RecurrentNetwork
from namkosh.components.chain import ChainTagger
from namkosh.core.array_types import Int32Array
from namkosh.decoding.tagset import TagSet
from namkosh.features.vectors import WordVectors, compute_pattern_hashes
from namkosh.text.batch import Batch
from namkosh.training.context import TrainingContext
from namkosh.training.embeddings.glove import train_glove_vectors
from namkosh.training.embeddings.readers import read_vectors
from namkosh.training.embeddings.word2vec import train_word_vectors
from namkosh.training.neural.batching import batch_by_length, gather_tokens
from namkosh.training.neural.feature_counts import build_word_vocabulary
from namkosh.training.neural.loop import Schedule, TrainingTask, train_module
from namkosh.training.neural.losses import compute_crf_loss, compute_dice_loss, compute_focal_loss, compute_token_losses
from namkosh.training.neural.tensors import seed_torch, to_tensor

logger = logging.getLogger(__name__)

_TOKEN_LOSSES = {"focal": compute_focal_loss, "dice": compute_dice_loss}


def train_tagger(context: TrainingContext, config: RecurrentConfig) -> ChainTagger:
    """Train a `RecurrentNetwork` with Nadam, as the paper does, and export it."""
    batch = context.batch
    tag_set = TagSet.from_labels("BIOES", context.labels)
    vectors = _load_or_train_vectors(context, config)
    if vectors:
        coverage = compute_vector_coverage(vectors, batch)
        logger.info("The word vectors cover %.1f%% of the corpus's distinct words", 100 * coverage)
    vocabulary = build_vocabulary(batch, vectors)
    with seed_torch(context.seed):
        network = RecurrentNetwork(config, vocabulary, tag_set)
    inputs = vocabulary.encode_words(batch.words)
    allowed_tags = context.compute_allowed_tags(tag_set)
    lengths = np.diff(batch.tokens.sentence_offsets)

    def compute_batch_loss(sentence_ids: NDArray[np.intp]) -> Tensor:
        token_ids, sentence_offsets = gather_tokens(batch.tokens.sentence_offsets, sentence_ids)
        emissions = network(inputs, batch.tokens.word_ids[token_ids], lengths[sentence_ids])
        return _compute_loss(network, emissions, to_tensor(allowed_tags[token_ids]), sentence_offsets)

    task = TrainingTask(
        module=network,
        sample_batches=lambda rng: batch_by_length(lengths, config.batch_tokens, rng),
        compute_loss=compute_batch_loss,
        create_optimizers=lambda: [torch.optim.NAdam(network.parameters(), config.learning_rate, foreach=True)],
        compute_dev_f1=lambda: context.compute_dev_f1(network.export_tagger()),
    )
    schedule = Schedule(config.epochs, config.patience, warmup_fraction=0.02, mixed_precision=False)
    train_module(task, schedule, context, run_identity=config)
    return network.export_tagger()


def _compute_loss(
    network: RecurrentNetwork, emissions: Tensor, allowed_tags: Tensor, sentence_offsets: Int32Array
) -> Tensor:
    """Return the loss that the setting `loss` selects, plus the CRF's if the network has one."""
    config = network.config
    default_loss_name = "dice" if config.crf else "focal"
    loss_name = default_loss_name if config.loss == "auto" else config.loss
    terms = []
    if loss_name in _TOKEN_LOSSES:
        terms.append(_TOKEN_LOSSES[loss_name](emissions, allowed_tags))
    if config.crf:
        transitions = (network.transitions, network.boundary_transitions)
        terms.append(compute_crf_loss(emissions, *transitions, allowed_tags, sentence_offsets, network.tag_set))
    return torch.stack(terms).sum() if terms else compute_token_losses(emissions, allowed_tags).mean()


def _load_or_train_vectors(context: TrainingContext, config: RecurrentConfig) -> WordVectors | None:
    if config.vector_file:
        if context.raw_paths:
            logger.warning("--raw is not used, since the word vectors come from %s.", config.vector_file)
        return read_vectors(config.vector_file)
    if not context.raw_paths:
        logger.warning("There are no word vectors. With --raw FILE or --set vector_file=FILE the model is far better.")
        return None
    if config.embedding == "glove":
        return train_glove_vectors(context.iter_raw_batches(), seed=context.seed)
    return train_word_vectors(context.iter_raw_batches(), config.embedding, seed=context.seed)


def compute_vector_coverage(vectors: WordVectors, batch: Batch) -> float:
    """Return the fraction of the distinct words of `batch` that are in the vocabulary of `vectors`."""
    _, distinct_word_ids = np.unique(compute_pattern_hashes(batch.words), return_index=True)
    vocabulary_rows, _ = vectors.embed_words(batch.words)
    return float((vocabulary_rows[distinct_word_ids] >= 0).mean())


def build_vocabulary(batch: Batch, vectors: WordVectors | None) -> RecurrentVocabulary:
    """Collect the words and characters of `batch`. Those that occur once are left out, and train the unknown row."""
    code_points, counts = np.unique(batch.words.code_points, return_counts=True)
    return RecurrentVocabulary(build_word_vocabulary(batch), code_points[counts >= min(2, int(counts.max()))], vectors)
