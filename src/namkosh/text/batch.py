"""A batch of tokenized texts as arrays, which is the input of every tagger."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, pairwise, repeat
from operator import contains
from typing import NamedTuple

import numpy as np

from namkosh.core.array_types import BoolArray, HashArray, Int32Array, create_tuple
from namkosh.errors import NamkoshError
from namkosh.kernels.hashing import build_hash_index
from namkosh.kernels.jit import kernel
from namkosh.languages import Language
from namkosh.text.characters import CHARACTER_TABLES, PRE_BASE_VOWEL_SIGN, CharacterTables, encode_code_points
from namkosh.text.line_breaks import unwrap_lines
from namkosh.text.normalization import WordArrays, allocate_word_arrays, normalize_words
from namkosh.text.sentences import split_sentences
from namkosh.text.tokenizer import KEY_BUFFER_SIZE, PADDING, TokenizerContext, find_tokens
from namkosh.text.tokens import TokenArrays, allocate_word_table, index_words

__all__ = [
    "BATCH_CHARACTERS",
    "BATCH_TEXTS",
    "LARGE_BATCH_CHARACTERS",
    "MAX_BATCH_CHARACTERS",
    "Batch",
    "TokenArrays",
    "Tokenizer",
    "iter_batches",
]

MAX_BATCH_CHARACTERS = 500_000_000
"""The limit set by 32-bit offsets into the look-up keys."""
BATCH_CHARACTERS = 150_000
"""About 25,000 words: enough that most words repeat, and few enough that the arrays fit in the processor's cache."""
LARGE_BATCH_CHARACTERS = 400_000
"""For jobs in which latency does not matter. The work for each distinct word is shared by more tokens."""
BATCH_TEXTS = 8192

# The tokenizer's int32 arrays are the rows of one allocation, since each allocation adds to the time of a short text.
_SENTENCE_OFFSETS, _SENTENCE_TEXT_IDS, _STARTS, _ENDS, _WORD_IDS, _KEY_BUFFER, _N_TOKEN_COLUMNS = range(7)


class Batch(NamedTuple):
    """Texts that are split into sentences and tokens."""

    text: str
    """The texts, joined by line feeds."""
    tokens: TokenArrays
    words: WordArrays
    """The distinct words."""
    has_line_breaks: bool = False
    """Whether any text has several lines."""
    may_be_in_visual_order: bool = False
    """Whether a word starts with a pre-base vowel sign. See `text.visual_order`."""

    @property
    def n_texts(self) -> int:
        return len(self.tokens.text_offsets) - 1

    @property
    def n_sentences(self) -> int:
        return len(self.tokens.sentence_text_ids)

    @property
    def n_tokens(self) -> int:
        return len(self.tokens.starts)

    def get_token_texts(self) -> list[str]:
        """Return the tokens as they were typed. This allocates a string for each, so fast paths avoid it."""
        offsets = zip(self.tokens.starts.tolist(), self.tokens.ends.tolist(), strict=True)
        return [self.text[start:end] for start, end in offsets]

    def group_by_sentence[T](self, token_values: Sequence[T]) -> list[Sequence[T]]:
        """Split `token_values`, which has one item for each token, into one slice for each sentence."""
        return [token_values[start:end] for start, end in pairwise(self.tokens.sentence_offsets.tolist())]

    def get_text_ids(self, token_indices: Int32Array) -> Int32Array:
        """Return the index of the text that contains each of `token_indices`."""
        return self.tokens.sentence_text_ids[self.tokens.sentence_offsets.searchsorted(token_indices, "right") - 1]

    def select_sentences(self, sentence_mask: BoolArray) -> Batch:
        """Return the same texts with only the sentences in `sentence_mask`. Tokens and words are renumbered."""
        sentence_lengths = np.diff(self.tokens.sentence_offsets)
        token_mask = np.repeat(sentence_mask, sentence_lengths)
        starts = self.tokens.starts[token_mask]
        ends = self.tokens.ends[token_mask]
        tokens = self.tokens._replace(
            sentence_offsets=np.concatenate([[0], sentence_lengths[sentence_mask].cumsum()]).astype(np.int32),
            sentence_text_ids=self.tokens.sentence_text_ids[sentence_mask],
            starts=starts,
            ends=ends,
            word_ids=np.empty_like(starts),
        )
        words = allocate_word_arrays(len(starts), len(tokens.code_points))
        n_words = _reindex_words(tokens, CHARACTER_TABLES, allocate_word_table(len(starts)), words)
        return Batch(self.text, tokens, words.truncate(n_words))


class Tokenizer:
    """Splits texts into a `Batch`. It uses only the abbreviations and visarga stems of `language`."""

    def __init__(self, language: Language) -> None:
        stem_index = build_hash_index(normalize_words(language.abbreviations + language.visarga_stems).hashes)
        self._tables = (CHARACTER_TABLES, stem_index)

    def __call__(self, texts: Sequence[str], is_sentence: BoolArray | None = None) -> Batch:
        """Tokenize `texts`. A text whose `is_sentence` is true is one sentence, and is not split."""
        text = "\n".join([*texts, PADDING])
        capacity = len(text)
        if capacity > MAX_BATCH_CHARACTERS:
            cause = f"the batch has {capacity:,} characters, and the limit is {MAX_BATCH_CHARACTERS:,}"
            raise NamkoshError("texts", cause, "Split the texts")
        if is_sentence is None:
            is_sentence = np.zeros(len(texts), np.bool_)
        has_line_breaks = any(map(contains, texts, repeat("\n")))
        code_points = encode_code_points(_join_unwrapped(texts, is_sentence) if has_line_breaks else text)
        text_offsets = np.array([0, *accumulate([len(item) + 1 for item in texts])], np.int32)
        columns = np.empty((_N_TOKEN_COLUMNS, capacity + KEY_BUFFER_SIZE), np.int32)
        words = allocate_word_arrays(capacity, capacity)
        n_sentences, n_tokens, n_words, may_be_in_visual_order = _tokenize_texts(
            code_points, text_offsets, is_sentence, self._tables, columns, allocate_word_table(capacity), words
        )
        token_arrays = (
            code_points,
            text_offsets,
            columns[_SENTENCE_OFFSETS, : n_sentences + 1],
            columns[_SENTENCE_TEXT_IDS, :n_sentences],
            columns[_STARTS, :n_tokens],
            columns[_ENDS, :n_tokens],
            columns[_WORD_IDS, :n_tokens],
        )
        tokens = create_tuple(TokenArrays, token_arrays)
        return create_tuple(Batch, (text, tokens, words.truncate(n_words), has_line_breaks, may_be_in_visual_order))


def _join_unwrapped(texts: Sequence[str], is_sentence: BoolArray) -> str:
    """Join `texts` as `Batch.text` does, but with spaces for the line breaks inside sentences."""
    unwrapped_texts = [
        unwrap_lines(text) if "\n" in text and not is_whole else text
        for text, is_whole in zip(texts, is_sentence.tolist(), strict=True)
    ]
    return "\n".join([*unwrapped_texts, PADDING])


@kernel
def _tokenize_texts(
    code_points: Int32Array,
    text_offsets: Int32Array,
    is_sentence: BoolArray,
    tables: tuple[CharacterTables, HashArray],
    columns: Int32Array,
    word_table: HashArray,
    words: WordArrays,
) -> tuple[int, int, int, bool]:
    """Fill `columns` and `words`. Return the sentence, token and word counts, and `Batch.may_be_in_visual_order`."""
    characters, stem_index = tables
    tokens = TokenArrays(
        code_points,
        text_offsets,
        columns[_SENTENCE_OFFSETS],
        columns[_SENTENCE_TEXT_IDS],
        columns[_STARTS],
        columns[_ENDS],
        columns[_WORD_IDS],
    )
    n_tokens = find_tokens(TokenizerContext(code_points, characters, stem_index, columns[_KEY_BUFFER]), tokens)
    n_sentences = split_sentences(tokens, n_tokens, is_sentence, characters)
    n_words = index_words(tokens, n_tokens, characters, word_table, words)
    first_character_flags = 0
    for word_id in range(n_words):
        first_character_flags |= characters.flags[words.code_points[words.offsets[word_id]]]
    return n_sentences, n_tokens, n_words, first_character_flags & PRE_BASE_VOWEL_SIGN != 0


@kernel
def _reindex_words(tokens: TokenArrays, characters: CharacterTables, word_table: HashArray, words: WordArrays) -> int:
    return index_words(tokens, len(tokens.starts), characters, word_table, words)


def iter_batches[T](
    items: Iterable[T], get_size: Callable[[T], int], target_size: int | None = None
) -> Iterator[list[T]]:
    """Group `items` into lists of at most `BATCH_TEXTS` items, whose sizes by `get_size` sum to about `target_size`.

    The default for `target_size` is `BATCH_CHARACTERS`.
    """
    target_size = target_size or BATCH_CHARACTERS
    batch: list[T] = []
    batch_size = 0
    for item in items:
        batch.append(item)
        batch_size += get_size(item)
        if batch_size >= target_size or len(batch) >= BATCH_TEXTS:
            yield batch
            batch = []
            batch_size = 0
    if batch:
        yield batch
