"""The choice between a vector file and vectors trained on `--raw`."""

from pathlib import Path

from namkosh.features.vectors import WordVectors
from namkosh.training.config import EmbeddingMethod
from namkosh.training.context import TrainingContext
from namkosh.training.embeddings.readers import read_vectors
from namkosh.training.embeddings.word2vec import train_word_vectors


def load_or_train_vectors(
    context: TrainingContext, method: EmbeddingMethod, vector_file: Path | None
) -> WordVectors | None:
    """Read `vector_file` if it is given, or else train vectors on the raw text of `context`, if there is any."""
    if vector_file:
        return read_vectors(vector_file)
    if context.raw_paths:
        return train_word_vectors(context.iter_raw_batches(), method, seed=context.seed)
    return None
