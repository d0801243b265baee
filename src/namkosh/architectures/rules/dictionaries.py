"""The dictionaries of the `rules` kind: their roles, how their entries match, and which tokens a match labels."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from namkosh.amounts.extractor import Amount, get_amount_extractor
from namkosh.core.array_types import BoolArray, Int32Array
from namkosh.kernels.jit import kernel
from namkosh.languages import TableSource
from namkosh.matching.phrases import PhraseMatcher, PhraseMatches
from namkosh.matching.suffixes import SuffixMatcher
from namkosh.text.batch import Batch, Tokenizer
from namkosh.text.characters import DIGIT, LETTER
from namkosh.text.normalization import DOT


class Role(NamedTuple):
    """Which tokens a dictionary's entries label.

    Attributes:
        description: The comment at the top of the dictionary's file.
        labels_left: Whether an entry labels the token before its match.
        labels_match: Whether it labels the tokens of its match.
        labels_right: Whether it labels the token after its match.
        allows_suffix: Whether its last word matches with a case suffix too.
    """

    description: str
    labels_left: bool = False
    labels_match: bool = False
    labels_right: bool = False
    allows_suffix: bool = False


ROLES = {
    "before": Role("Words before a name, such as honorifics.", labels_right=True),
    "after": Role("Words after a name, such as terms of kinship.", labels_left=True, allows_suffix=True),
    "first": Role("Words that open a name of several words.", labels_match=True, labels_right=True),
    "middle": Role(
        "Words inside a name, such as middle names.", labels_left=True, labels_match=True, labels_right=True
    ),
    "last": Role(
        "Words that close a name, such as surnames and kinds of organisation.",
        labels_left=True,
        labels_match=True,
        allows_suffix=True,
    ),
    "alone": Role(
        "Words that are in a name whatever is beside them, and -suffixes of such.",
        labels_match=True,
        allows_suffix=True,
    ),
}
SKIP_DICTIONARY = "skip"
PATTERN_DICTIONARY = "patterns"
DICTIONARY_DESCRIPTIONS = {
    **{name: role.description for name, role in ROLES.items()},
    SKIP_DICTIONARY: "Words, phrases and -suffixes that are never labelled as a neighbour. Their label is O.",
    PATTERN_DICTIONARY: "The labels of abbreviations, digits and amounts. 'money number' leaves the last word out.",
}
"""Every dictionary, by the stem of its file in a saved model."""

ABBREVIATION_PATTERN = "abbreviation"
DIGITS_PATTERN = "digits"
NUMBER_ONLY_SUFFIX = " number"
"""After an amount's type, this selects the amount without its last token, which is usually the unit."""
_AMOUNT_TYPES = (
    *("money", "percent", "count", "ordinal", "distance", "quantity"),
    *("period", "time", "date", "month", "year"),
)
PATTERN_NAMES = (
    ABBREVIATION_PATTERN,
    DIGITS_PATTERN,
    *_AMOUNT_TYPES,
    *(amount_type + NUMBER_ONLY_SUFFIX for amount_type in _AMOUNT_TYPES),
)
_MAX_INITIAL_LENGTH = 5


class DictionaryMatcher:
    """Matches phrases, and word suffixes, which are written with a leading hyphen. An entry id indexes `texts`."""

    def __init__(self, texts: Sequence[str], tokenizer: Tokenizer, *, allows_suffix: bool = False) -> None:
        is_suffix = np.array([text.startswith("-") and len(text) > 1 and " " not in text for text in texts], bool)
        self._phrase_entry_ids = np.flatnonzero(~is_suffix).astype(np.int32)
        self._suffix_entry_ids = np.flatnonzero(is_suffix).astype(np.int32)
        self._phrase_matcher = PhraseMatcher([texts[index] for index in self._phrase_entry_ids.tolist()], tokenizer)
        self._suffix_matcher = SuffixMatcher([texts[index][1:] for index in self._suffix_entry_ids.tolist()])
        self._stem_count = None if allows_suffix else 1  # A word's first stem is the whole word.

    def find_matches(self, batch: Batch, stem_ends: Int32Array) -> PhraseMatches:
        """Return the matches of phrases, followed by those of suffixes."""
        stem_ends = np.ascontiguousarray(stem_ends[:, : self._stem_count])
        matches = self._phrase_matcher.find_matches(batch, stem_ends)
        matches = matches._replace(entry_ids=self._phrase_entry_ids[matches.entry_ids])
        if not len(self._suffix_entry_ids):
            return matches
        suffix_ids = self._suffix_matcher.find_longest_suffixes(batch.words, stem_ends)[batch.tokens.word_ids]
        tokens = np.flatnonzero(suffix_ids >= 0).astype(np.int32)
        suffix_matches = PhraseMatches(tokens, tokens + 1, self._suffix_entry_ids[suffix_ids[tokens]])
        return PhraseMatches._make(map(np.concatenate, zip(matches, suffix_matches, strict=True)))


class RuleFirings(NamedTuple):
    """The matches of a dictionary that have the neighbours that its role needs. Each array has shape `(n_firings,)`.

    Attributes:
        start_tokens: The start of the range that the firing labels.
        end_tokens: The end of that range.
        match_lengths: The number of tokens that the entry matched.
        entry_ids: The entry.
    """

    start_tokens: Int32Array
    end_tokens: Int32Array
    match_lengths: Int32Array
    entry_ids: Int32Array


class TokenMasks(NamedTuple):
    """The properties of tokens that decide whether a rule fires.

    Attributes:
        is_eligible: `(n_tokens,)`. Whether a rule may label the token as a neighbour: it is a word, and not skipped.
        is_sentence_start: `(n_tokens + 1,)`. The last item marks the end of the batch.
    """

    is_eligible: BoolArray
    is_sentence_start: BoolArray

    @classmethod
    def from_batch(cls, batch: Batch, skip_matches: PhraseMatches) -> Self:
        is_eligible = flag_alphabetic_tokens(batch)
        clear_ranges(skip_matches.start_tokens, skip_matches.end_tokens, is_eligible)
        is_sentence_start = np.zeros(batch.n_tokens + 1, np.bool_)
        is_sentence_start[batch.tokens.sentence_offsets] = True
        return cls(is_eligible, is_sentence_start)

    def apply_rule(self, matches: PhraseMatches, role: Role) -> RuleFirings:
        """Return the `matches` that fire under `role`, with the token range that each labels."""
        fires = np.ones(len(matches.entry_ids), np.bool_)
        if role.labels_left:
            fires &= ~self.is_sentence_start[matches.start_tokens] & self.is_eligible[matches.start_tokens - 1]
        if role.labels_right:
            fires &= ~self.is_sentence_start[matches.end_tokens] & self.is_eligible.take(
                matches.end_tokens, mode="clip"
            )
        match_starts = matches.start_tokens[fires]
        match_ends = matches.end_tokens[fires]
        start_tokens = match_starts if role.labels_match else match_ends
        end_tokens = match_ends if role.labels_match else match_starts
        if role.labels_left:
            start_tokens = match_starts - 1
        if role.labels_right:
            end_tokens = match_ends + 1
        return RuleFirings(start_tokens, end_tokens, match_ends - match_starts, matches.entry_ids[fires])


@kernel
def clear_ranges(start_tokens: Int32Array, end_tokens: Int32Array, mask: BoolArray) -> None:
    """Set `mask` to false in each token range."""
    for index in range(len(start_tokens)):
        mask[start_tokens[index] : end_tokens[index]] = False


def flag_alphabetic_tokens(batch: Batch) -> BoolArray:
    """Return whether each token has a letter and no digit."""
    is_alphabetic: BoolArray = batch.words.flags & (LETTER | DIGIT) == LETTER
    return is_alphabetic[batch.tokens.word_ids]


def flag_initials(batch: Batch) -> BoolArray:
    """Return whether each token is a few letters followed by a dot."""
    words = batch.words
    key_lengths = np.diff(words.offsets) - 1  # Each key is followed by a separator.
    is_initial: BoolArray = (words.code_points[words.offsets[1:] - 2] == DOT) & (key_lengths <= _MAX_INITIAL_LENGTH)
    return is_initial[batch.tokens.word_ids] & flag_alphabetic_tokens(batch)


def extract_pattern_amounts(batch: Batch, source: TableSource) -> list[Amount]:
    """Return the amounts whose type has a pattern. Any other is left to the pattern `digits`.

    The ends of a range stay apart, as corpora label them.
    """
    extractor = get_amount_extractor(source)
    amounts = extractor.extract_amounts(batch, joins_ranges=False) if extractor else []
    return [amount for amount in amounts if _get_amount_type(amount) in _AMOUNT_TYPES]


def _get_amount_type(amount: Amount) -> str:
    return amount.subtype or "percent"


def find_uncovered_numerals(batch: Batch, amounts: Sequence[Amount]) -> list[int]:
    """Return the tokens that have a digit and are not in any of `amounts`."""
    is_numeral = (batch.words.flags & DIGIT != 0)[batch.tokens.word_ids]
    for amount in amounts:
        is_numeral[amount.start_token : amount.end_token] = False
    return np.flatnonzero(is_numeral).tolist()


def get_amount_patterns(amount: Amount) -> dict[str, tuple[int, int]]:
    """Return the token range of `amount` under each of the two patterns for its type, the whole amount first."""
    amount_type = _get_amount_type(amount)
    number_end = max(amount.end_token - 1, amount.start_token + 1)
    return {
        amount_type: (amount.start_token, amount.end_token),
        amount_type + NUMBER_ONLY_SUFFIX: (amount.start_token, number_end),
    }
