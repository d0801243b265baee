"""Tokenization, sentence splitting, normalization and language identification."""

from functools import cache

from namkosh.languages import LANGUAGE_CODES, get_language
from namkosh.text.batch import Batch, Tokenizer
from namkosh.text.normalization import key

__all__ = ["Batch", "Tokenizer", "get_default_tokenizer", "key", "segment"]


@cache
def get_default_tokenizer() -> Tokenizer:
    """Return the tokenizer that all the languages with a table share."""
    return Tokenizer(get_language(LANGUAGE_CODES[0]))


def segment(text: str) -> list[list[tuple[int, int]]]:
    """Split a text into sentences and tokens.

    Args:
        text: The text to split.

    Returns:
        One list for each sentence, holding the start and end offset of each of its tokens.
    """
    batch = get_default_tokenizer()([text])
    token_offsets = list(zip(batch.tokens.starts.tolist(), batch.tokens.ends.tolist(), strict=True))
    return [list(sentence) for sentence in batch.group_by_sentence(token_offsets)]
