"""Splitting a batch's words into an encoder's subwords, in overlapping windows."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from namkosh.core.array_types import BoolArray, Int32Array
from namkosh.text.batch import Batch
from namkosh.text.characters import CHARACTER_TABLES, FOLD_TABLE_SIZE, UPPER
from namkosh.text.normalization import normalize_ranges

if TYPE_CHECKING:
    from tokenizers import Tokenizer

MAX_WORD_SUBWORDS = 16
"""A word is scored at its first subword. The encoder reads at most this many subwords of a word, such as a URL."""
MIN_WINDOW_SIZE = 2 * MAX_WORD_SUBWORDS
ASSAMESE_LETTERS = "ৰৱ"

_PRIVATE_USE_OFFSET = 0xF0000
"""A character that is shifted into this private-use plane passes through normalization unchanged."""
_CONVENTIONAL_SPELLINGS = (
    (re.compile("ত্(?![তথনবমযরৰৱ])"), "ৎ"),
    (re.compile("(?<=[\u0985-\u09e3]):"), "ঃ"),
    (re.compile("(?<=[\u0904-\u0963]):"), "ः"),
    (re.compile("(?<=[^ර]්)(?=[රය])"), "\u200d"),
)
"""Substitutions from a look-up key back to the spelling that encoders were pretrained on."""


@cache
def _build_preserved_mask(preserved_letters: str) -> BoolArray:
    """Return, for every code point, whether it is a capital or one of `preserved_letters`."""
    is_preserved: BoolArray = np.zeros(len(CHARACTER_TABLES.flags), np.bool_)
    is_preserved[:FOLD_TABLE_SIZE] = CHARACTER_TABLES.flags[:FOLD_TABLE_SIZE] & UPPER
    is_preserved[list(map(ord, preserved_letters))] = True
    return is_preserved


def normalize_spellings(batch: Batch, preserved_letters: str) -> list[str]:
    """Return the conventional spelling of each distinct word. Capitals and `preserved_letters` are not folded."""
    tokens = batch.tokens
    _, first_tokens = np.unique(tokens.word_ids, return_index=True)
    is_preserved = _build_preserved_mask(preserved_letters)
    shifted = np.where(is_preserved[tokens.code_points], tokens.code_points + _PRIVATE_USE_OFFSET, tokens.code_points)
    words = normalize_ranges(shifted, tokens.starts[first_tokens], tokens.ends[first_tokens])
    words.code_points[is_preserved[np.maximum(words.code_points - _PRIVATE_USE_OFFSET, 0)]] -= _PRIVATE_USE_OFFSET
    text = "\n".join(words.decode_keys()).encode(errors="replace").decode()
    for pattern, replacement in _CONVENTIONAL_SPELLINGS:
        text = pattern.sub(replacement, text)
    return unicodedata.normalize("NFC", text).split("\n")[: len(first_tokens)]


class Window(NamedTuple):
    """One input sequence of the encoder. Each token of a batch is scored in exactly one window."""

    input_ids: Int32Array
    first_token: int
    """The first of the consecutive tokens that are scored in this window."""
    token_positions: Int32Array
    """The position in `input_ids` of the first subword of each of those tokens."""

    @property
    def token_slice(self) -> slice:
        return slice(self.first_token, self.first_token + len(self.token_positions))


@dataclass(frozen=True)
class SubwordTokenizer:
    tokenizer: Tokenizer
    prefix_ids: Sequence[int]
    """The special subwords before a text."""
    suffix_ids: Sequence[int]
    """The special subwords after a text."""
    unknown_id: int
    window_size: int
    """The maximum number of a sentence's subwords in one window."""
    preserved_letters: str

    def encode_tokens(self, batch: Batch) -> tuple[Int32Array, Int32Array]:
        """Return the concatenated subword ids of all tokens, and the `(n_tokens + 1,)` offsets of the tokens."""
        words = [f" {word}" for word in normalize_spellings(batch, self.preserved_letters)]
        encodings = self.tokenizer.encode_batch_fast(words, add_special_tokens=False)
        word_subwords = [encoding.ids[:MAX_WORD_SUBWORDS] or [self.unknown_id] for encoding in encodings]
        token_subwords = [word_subwords[word_id] for word_id in batch.tokens.word_ids.tolist()]
        subword_ids = np.fromiter(chain.from_iterable(token_subwords), np.int32)
        return subword_ids, np.cumsum([0, *map(len, token_subwords)], dtype=np.int32)

    def build_windows(self, batch: Batch, contexts: Sequence[Int32Array] | None = None) -> list[Window]:
        """Return one window per sentence, or several for a long one. `contexts` has subwords to append to each."""
        subword_ids, offsets = self.encode_tokens(batch)
        prefix_ids = np.array(self.prefix_ids, np.int32)
        suffix_ids = np.array(self.suffix_ids, np.int32)
        windows = []
        for sentence, (start, end) in enumerate(pairwise(batch.tokens.sentence_offsets.tolist())):
            context_ids = (contexts[sentence], suffix_ids) if contexts and len(contexts[sentence]) else ()
            for read_tokens, scored_tokens in self._split_sentence(offsets, start, end):
                sentence_ids = subword_ids[offsets[read_tokens.start] : offsets[read_tokens.stop]]
                input_ids = np.concatenate([prefix_ids, sentence_ids, suffix_ids, *context_ids])
                token_positions = offsets[scored_tokens] - offsets[read_tokens.start] + len(prefix_ids)
                windows.append(Window(input_ids, scored_tokens.start, token_positions))
        return windows

    def _split_sentence(self, offsets: Int32Array, start: int, end: int) -> Iterator[tuple[slice, slice]]:
        """Yield the tokens that each window reads and those that it scores, for the sentence `[start, end)`.

        Where a window ends inside the sentence, its outer quarter is read but not scored.
        """
        margin = np.int32(self.window_size // 4)
        scored_start = start
        while scored_start < end:
            read_start = max(start, int(offsets.searchsorted(offsets[scored_start] - margin)))
            max_offset = offsets[read_start] + np.int32(self.window_size)
            read_end = min(end, int(offsets.searchsorted(max_offset, "right")) - 1)
            scored_end = end
            if read_end < end:
                scored_end = max(scored_start + 1, int(offsets.searchsorted(offsets[read_end] - margin)))
            yield slice(read_start, read_end), slice(scored_start, scored_end)
            scored_start = scored_end
