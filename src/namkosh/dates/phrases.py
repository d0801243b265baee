"""Longest-match look-up of a table's phrases in a list of look-up keys."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from namkosh.morphology.lookup import TOKEN_SEPARATOR, compute_keys, expand_spellings


def parse_words(entries: str) -> frozenset[str]:
    """Return the look-up keys of `entries`, which are separated by whitespace."""
    return frozenset(compute_keys(entries.split()))


class PhraseIndex[T]:
    """A mapping from phrases to values. A phrase also matches when it is typed as one word."""

    def __init__(self, items: Iterable[tuple[str, T]]) -> None:
        """Index pairs of whitespace-separated entries and their value. A later pair overrides an earlier one."""
        pairs = [
            (phrase.split(TOKEN_SEPARATOR), value) for entries, value in items for phrase in expand_spellings(entries)
        ]
        words = list({word for phrase, _ in pairs for word in phrase})
        key_by_word = dict(zip(words, compute_keys(words), strict=True))
        self._values = {tuple(key_by_word[word] for word in phrase): value for phrase, value in pairs}
        self.max_lengths: dict[str, int] = {}
        """The token count of the longest phrase that starts with each key."""
        for phrase in self._values:
            self.max_lengths[phrase[0]] = max(len(phrase), self.max_lengths.get(phrase[0], 0))

    @cached_property
    def second_keys(self) -> frozenset[str]:
        """The second key of each phrase that has several."""
        return frozenset(phrase[1] for phrase in self._values if len(phrase) > 1)

    @cached_property
    def single_keys(self) -> frozenset[str]:
        """The key of each phrase that has only one."""
        return frozenset(phrase[0] for phrase in self._values if len(phrase) == 1)

    def match_phrase(self, keys: Sequence[str], start: int) -> tuple[int, T] | None:
        """Return the end index and the value of the longest phrase at `keys[start]`, or None."""
        if start < len(keys) and (max_length := self.max_lengths.get(keys[start])):
            for end in range(min(start + max_length, len(keys)), start, -1):
                if (phrase := tuple(keys[start:end])) in self._values:
                    return end, self._values[phrase]
        return None
