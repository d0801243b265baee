"""Running text as fixed-width windows of subwords, which end at sentence boundaries."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer as SubwordTokenizer

from namkosh.features.vectors import WordVectors
from namkosh.languages import get_language
from namkosh.text.batch import Tokenizer
from namkosh.training.neural.batching import expand_ranges

PADDING_ID, UNKNOWN_ID, OPENING_ID, SEPARATOR_ID = 0, 100, 101, 102
WINDOW_WIDTH = 192
_MAX_WORD_SUBWORDS = 10
_ASSAMESE_TO_BENGALI = str.maketrans("ৰৱ", "রব")
"""The encoder has seen far more Bengali than Assamese."""


class Windows(NamedTuple):
    """Windows over a list of texts. Tokens are numbered through all the texts."""

    subword_ids: np.ndarray
    """(window_count, WINDOW_WIDTH)"""
    token_bounds: np.ndarray
    """(window_count + 1,) Each window's first token."""
    first_positions: np.ndarray
    """(token_count,) The position of each token's first subword in its window, as `last_positions` is of its last."""
    last_positions: np.ndarray
    text_indices: np.ndarray
    """(token_count,)"""
    starts: np.ndarray
    """(token_count,) Code points within the token's text, as are `ends`."""
    ends: np.ndarray
    vectors: np.ndarray
    """(token_count, vector_width) The tokens' word vectors."""
    language: str


def build_windows(
    texts: Sequence[str], language: str, subword_tokenizer: SubwordTokenizer, vectors: WordVectors
) -> Windows:
    """Tokenize `texts`, and pack consecutive sentences into windows, with `SEPARATOR_ID` after each text."""
    batch = Tokenizer(get_language(language))(texts)
    text_indices = batch.tokens.sentence_text_ids.repeat(np.diff(batch.tokens.sentence_offsets))
    _, first_tokens, form_ids = np.unique(batch.tokens.word_ids, return_index=True, return_inverse=True)
    forms = [
        unicodedata.normalize("NFC", batch.text[batch.tokens.starts[token] : batch.tokens.ends[token]])
        for token in first_tokens
    ]
    encodings = subword_tokenizer.encode_batch(
        [form.translate(_ASSAMESE_TO_BENGALI) for form in forms], add_special_tokens=False
    )
    form_subwords = np.full((len(forms), _MAX_WORD_SUBWORDS), PADDING_ID, np.int32)
    for row, encoding in zip(form_subwords, encodings, strict=True):
        ids = encoding.ids[:_MAX_WORD_SUBWORDS] or [UNKNOWN_ID]
        row[: len(ids)] = ids
    subword_counts = (form_subwords != PADDING_ID).sum(1)[form_ids]
    ends_text = np.append(text_indices[1:] != text_indices[:-1], True)
    offsets = np.append(0, (subword_counts + ends_text).cumsum())
    token_bounds = _pack_sentences(offsets, batch.tokens.sentence_offsets)

    window_indices = np.arange(len(token_bounds) - 1).repeat(np.diff(token_bounds))
    first_positions = offsets[:-1] - offsets[token_bounds[window_indices]] + 1
    last_positions = first_positions + subword_counts - 1
    subword_ids = np.full((len(token_bounds) - 1, WINDOW_WIDTH), PADDING_ID, np.int32)
    subword_ids[:, 0] = OPENING_ID
    subword_ids[window_indices, last_positions + 1] = SEPARATOR_ID  # The next token overwrites it, unless a text ends.
    subword_ids.reshape(-1)[expand_ranges(window_indices * WINDOW_WIDTH + first_positions, subword_counts)] = (
        form_subwords.reshape(-1)[expand_ranges(form_ids * _MAX_WORD_SUBWORDS, subword_counts)]
    )
    text_starts = batch.tokens.text_offsets[text_indices]
    return Windows(
        subword_ids,
        token_bounds,
        first_positions.astype(np.int16),
        last_positions.astype(np.int16),
        text_indices,
        batch.tokens.starts - text_starts,
        batch.tokens.ends - text_starts,
        vectors.embed_words(batch.words)[1].astype(np.float16)[batch.tokens.word_ids],
        language,
    )


def _pack_sentences(offsets: np.ndarray, sentence_bounds: np.ndarray) -> np.ndarray:
    """Return each window's first token, given each token's subword offset. Only an overlong sentence is split."""
    sentence_bounds = sentence_bounds.astype(np.int64)
    bounds = [0]
    while bounds[-1] < len(offsets) - 1:
        limit = offsets.searchsorted(offsets[bounds[-1]] + WINDOW_WIDTH - 2, "right") - 1
        sentence_end = sentence_bounds[sentence_bounds.searchsorted(limit, "right") - 1]
        bounds.append(int(sentence_end if sentence_end > bounds[-1] else limit))
    return np.array(bounds)
