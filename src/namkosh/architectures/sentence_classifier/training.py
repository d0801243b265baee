"""Training the sentence classifier. Each example is one sentence, with one span that covers it and has its class."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from namkosh.architectures.sentence_classifier.config import SentenceClassifierConfig
from namkosh.architectures.sentence_classifier.model import SentenceClassifierTagger, encode_tokens
from namkosh.architectures.sentence_classifier.torch_module import SentenceClassifierNetwork
from namkosh.training.context import TrainingContext
from namkosh.training.neural.batching import batch_by_length, gather_tokens
from namkosh.training.neural.feature_counts import build_word_vocabulary
from namkosh.training.neural.loop import Schedule, TrainingTask, train_module
from namkosh.training.neural.tensors import export_weights, seed_torch, to_tensor


def train_tagger(context: TrainingContext, config: SentenceClassifierConfig) -> SentenceClassifierTagger:
    """Train a `SentenceClassifierNetwork` with cross-entropy, and export it."""
    tokens = context.batch.tokens
    vocabulary = build_word_vocabulary(context.batch)
    embedding_rows = encode_tokens(vocabulary, context.batch)
    lengths = np.diff(tokens.sentence_offsets)
    gold_labels = [context.examples[text_id].spans[0].label for text_id in tokens.sentence_text_ids]
    gold_label_ids = np.array([context.labels.index(label) for label in gold_labels])
    with seed_torch(context.seed):
        network = SentenceClassifierNetwork(vocabulary.n_rows, config.width, len(context.labels))

    def compute_loss(sentence_ids: NDArray[np.intp]) -> Tensor:
        token_ids, _ = gather_tokens(tokens.sentence_offsets, sentence_ids)
        logits = network(embedding_rows[token_ids], lengths[sentence_ids])
        return nn.functional.cross_entropy(logits, to_tensor(gold_label_ids[sentence_ids]))

    def export_tagger() -> SentenceClassifierTagger:
        return SentenceClassifierTagger(context.labels, vocabulary, export_weights(network))

    task = TrainingTask(
        module=network,
        sample_batches=lambda rng: batch_by_length(lengths, config.batch_tokens, rng),
        compute_loss=compute_loss,
        create_optimizers=lambda: [torch.optim.Adam(network.parameters(), config.learning_rate, fused=True)],
        compute_dev_f1=lambda: context.compute_dev_f1(export_tagger()),
    )
    train_module(task, Schedule(config.epochs, config.patience, mixed_precision=False), context, run_identity=config)
    return export_tagger()
