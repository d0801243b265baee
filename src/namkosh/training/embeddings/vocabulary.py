"""The words that vectors are trained for."""

from collections.abc import Iterable

import numpy as np

from namkosh.core.array_types import Int32Array
from namkosh.core.progress import track_progress
from namkosh.errors import NamkoshError
from namkosh.text.batch import Batch

MAX_VOCABULARY_SIZE = 70_000
MIN_WORD_COUNT = 3
DIMENSION = 96
WINDOW_RADIUS = 3
"""A narrow window groups words by type, which NER needs, and not by topic."""

_ZERO_DIGITS = str.maketrans("123456789", "000000000")


def encode_text(batches: Iterable[Batch], max_vocabulary_size: int | None) -> tuple[list[str], Int32Array]:
    """Return the look-up keys of the frequent words, most frequent first, and the text as indices into them.

    Every digit of a key is 0. A rarer word is left out of the text, and -1 follows each sentence.
    """
    key_ids = {"": 0}
    chunks = [np.empty(0, np.int32)]
    for batch in track_progress(batches, "Reading raw text"):
        keys = (key.translate(_ZERO_DIGITS) for key in batch.words.decode_keys())
        batch_key_ids = np.array([key_ids.setdefault(key, len(key_ids)) for key in keys], np.int32)
        token_key_ids = batch_key_ids[batch.tokens.word_ids]
        chunks.append(np.insert(token_key_ids, batch.tokens.sentence_offsets[1:], 0))
    text = np.concatenate(chunks)
    counts = np.bincount(text, minlength=1)
    counts[0] = 0
    frequent_key_ids = np.argsort(-counts, kind="stable")[: (counts >= MIN_WORD_COUNT).sum()][:max_vocabulary_size]
    word_ids = np.full(len(key_ids), -1, np.int32)
    word_ids[frequent_key_ids] = np.arange(len(frequent_key_ids))
    all_keys = list(key_ids)
    return [all_keys[key_id] for key_id in frequent_key_ids], word_ids[text[(word_ids[text] >= 0) | (text == 0)]]


def make_too_little_text_error() -> NamkoshError:
    cause = f"too few words of the raw text occur {MIN_WORD_COUNT} times"
    return NamkoshError("--raw", cause, "Give far more text, or leave --raw out")
