"""The word vectors that the teacher and the students share."""

from functools import cache
from pathlib import Path

from namkosh.features.vectors import WordVectors
from namkosh.io.files import write_atomically
from namkosh.languages import get_language
from namkosh.text.batch import Tokenizer, iter_batches
from namkosh.training.embeddings.word2vec import train_word_vectors
from recipes.sources import Sources

VECTOR_WIDTH = 64
_VOCABULARY_SIZE = 100_000


def build_vector_file(sources: Sources, language: str) -> Path:
    """Return the file of fastText vectors from all of a language's raw text, training them on first use."""
    path = sources.work_directory / "vectors" / f"{language}.safetensors"
    if not path.exists():
        texts = (text for text_set in sources.read_unlabelled_sets(language) for text in text_set.texts)
        batches = map(Tokenizer(get_language(language)), iter_batches(texts, len))
        vectors = train_word_vectors(batches, dimension=VECTOR_WIDTH, vocabulary_size=_VOCABULARY_SIZE)
        with write_atomically(path) as temporary_path:
            vectors.save(temporary_path)
    return path


@cache
def load_vectors(sources: Sources, language: str) -> WordVectors:
    return WordVectors.load(build_vector_file(sources, language))
