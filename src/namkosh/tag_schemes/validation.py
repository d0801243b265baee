"""Normalizing a file's tags, detecting their scheme, and finding where they violate it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

from namkosh.core.annotation import Span
from namkosh.tag_schemes.schemes import FILE_SCHEMES, OUTSIDE, TagScheme, decode_tags, get_label

UNTYPED_LABEL = "ENTITY"
"""The label of the entities in a file whose tags are only prefixes: `B`, `I` and `O`."""

OUTSIDE_WORDS = frozenset(("other", "others", "outside", "none"))
"""Lower-case words that corpora write in place of `O`."""

_PREFIXED_TAG = re.compile(r"(?P<prefix>[BIESLUMO])[-_–](?P<label>\S+(?: (?![O0]$|[BI]-)\S+)*)", re.IGNORECASE)
_SUFFIXED_TAG = re.compile(r"(?P<label>[A-Za-z]{2,})[-_](?P<prefix>[BIESLU])")
_BARE_LABEL = re.compile(r"-?(?P<label>[A-Za-z]{2}[A-Za-z0-9_./-]*)")
_BARE_PREFIXES = frozenset("BIESLUbi")
_ZEROS = frozenset("0০०෦")
_PREFIX_SYNONYMS = {"O": "E", "M": "I"}
_RARE_SCHEME_PENALTY = 10

type TagPairCounts = Counter[tuple[str, str]]


class TagErrorKind(StrEnum):
    """What is wrong with a tag. The values are the problem kinds that `corpus lint` prints."""

    MISSING = "missing tag"
    ZERO = "0 for O"
    WRONG_CASE = "wrong case"
    NO_PREFIX = "no prefix"
    MISSPELLED = "misspelt tag"
    UNKNOWN = "unknown tag"
    ILLEGAL_SEQUENCE = "illegal sequence"


class TagError(NamedTuple):
    """An error in the tag of one token of a sentence."""

    token_index: int
    kind: TagErrorKind
    detail: str


def normalize_tag(raw_tag: str) -> tuple[str, TagErrorKind | None]:
    """Return the tag that `raw_tag` stands for, and its error if it has one. An unreadable tag stands for `O`."""
    if raw_tag in ("O", "o"):
        return OUTSIDE, None if raw_tag == OUTSIDE else TagErrorKind.WRONG_CASE
    if raw_tag in _ZEROS:
        return OUTSIDE, TagErrorKind.ZERO
    if raw_tag in ("", "-", "_"):
        return OUTSIDE, TagErrorKind.MISSING
    if raw_tag.lower() in OUTSIDE_WORDS:
        return OUTSIDE, TagErrorKind.MISSPELLED
    if match := _PREFIXED_TAG.fullmatch(raw_tag) or _SUFFIXED_TAG.fullmatch(raw_tag):
        prefix = match["prefix"].upper()
        tag = f"{_PREFIX_SYNONYMS.get(prefix, prefix)}-{match['label']}"
        if tag == raw_tag:
            return tag, None
        return tag, TagErrorKind.WRONG_CASE if tag.upper() == raw_tag.upper() else TagErrorKind.MISSPELLED
    if match := _BARE_LABEL.fullmatch(raw_tag):
        return f"I-{match['label']}", TagErrorKind.NO_PREFIX
    return OUTSIDE, TagErrorKind.UNKNOWN


def count_tag_pairs(tag_sequences: Iterable[Sequence[str]]) -> TagPairCounts:
    """Count the pairs of adjacent tags, with `O` at each sequence's start and end."""
    all_tags = [OUTSIDE]
    for tags in tag_sequences:
        all_tags += tags
        all_tags.append(OUTSIDE)
    # Most pairs are two `O` tags, and are counted by subtraction.
    entity_indices = [index for index, tag in enumerate(all_tags) if tag != OUTSIDE]
    pair_counts = Counter([(all_tags[index - 1], all_tags[index]) for index in entity_indices])
    pair_counts.update([(all_tags[index], OUTSIDE) for index in entity_indices if all_tags[index + 1] == OUTSIDE])
    pair_counts[OUTSIDE, OUTSIDE] = len(all_tags) - 1 - pair_counts.total()
    return pair_counts


class TagSchemeDetector:
    """The interpretation of a file's tags, computed once from the counts of its distinct tag pairs.

    Attributes:
        scheme: The given scheme, or else the one with the fewest illegal transitions.
    """

    def __init__(self, pair_counts: TagPairCounts, scheme: TagScheme | None = None) -> None:
        self._tag_counts: Counter[str] = Counter()
        for (_, raw_tag), count in pair_counts.items():
            self._tag_counts[raw_tag] += count
        self._normalized_tags: dict[str, str] = {OUTSIDE: OUTSIDE}
        self._error_kinds: dict[str, TagErrorKind] = {}
        for raw_tag in self._tag_counts:
            self._normalized_tags[raw_tag], error_kind = normalize_tag(raw_tag)
            if error_kind:
                self._error_kinds[raw_tag] = error_kind
        self._is_untyped = set(self._normalized_tags.values()) == {OUTSIDE}
        if self._is_untyped:
            self._accept_bare_prefixes()
        self._normalize_label_case()
        self.scheme = scheme or min(
            FILE_SCHEMES.values(), key=lambda candidate: self._compute_penalty(candidate, pair_counts)
        )
        self._illegal_pairs = self._find_illegal_pairs(self.scheme, pair_counts)
        self._nonstandard_tags = {raw_tag for raw_tag, tag in self._normalized_tags.items() if raw_tag != tag}
        self._illegal_pair_tags = {second if second != OUTSIDE else first for first, second in self._illegal_pairs}

    def _accept_bare_prefixes(self) -> None:
        """Give `B`, `I` and the like the label `UNTYPED_LABEL`, in a file that has no labels of its own."""
        for raw_tag in _BARE_PREFIXES.intersection(self._tag_counts):
            self._normalized_tags[raw_tag] = f"{raw_tag.upper()}-{UNTYPED_LABEL}"
            del self._error_kinds[raw_tag]

    def _normalize_label_case(self) -> None:
        """Merge labels that differ only in case, and upper-case a rare lower-case label among upper-case ones."""
        label_counts: Counter[str] = Counter()
        for raw_tag, count in self._tag_counts.items():
            if label := get_label(self._normalized_tags[raw_tag]):
                label_counts[label] += count
        total_count = label_counts.total()
        is_mostly_upper = 2 * sum(count for label, count in label_counts.items() if label.isupper()) >= total_count
        labels_by_frequency = sorted(label_counts, key=lambda label: (label_counts[label], label.isupper()))
        most_frequent_spellings = {label.upper(): label for label in labels_by_frequency}
        for raw_tag, tag in self._normalized_tags.items():
            if label := get_label(tag):
                spelling = most_frequent_spellings[label.upper()]
                if is_mostly_upper and spelling.islower() and label_counts[spelling] <= max(2, total_count / 100):
                    spelling = spelling.upper()
                if spelling != label:
                    self._normalized_tags[raw_tag] = tag[:2] + spelling
                    self._error_kinds.setdefault(raw_tag, TagErrorKind.WRONG_CASE)

    def _find_illegal_pairs(self, scheme: TagScheme, pair_counts: TagPairCounts) -> set[tuple[str, str]]:
        """Return the pairs that `scheme` forbids. Unprefixed and unknown tags are separate errors, and are skipped."""
        unprefixed_tags = {tag for tag, kind in self._error_kinds.items() if kind is TagErrorKind.NO_PREFIX}
        unknown_tags = {tag for tag, kind in self._error_kinds.items() if kind is TagErrorKind.UNKNOWN}
        normalized_tags = self._normalized_tags
        return {
            (first, second)
            for first, second in pair_counts
            if second not in unprefixed_tags
            and second not in unknown_tags
            and not scheme.allows_transition(normalized_tags[first], normalized_tags[second])
            and (first not in unprefixed_tags or not scheme.allows_transition(OUTSIDE, normalized_tags[second]))
        }

    def _compute_penalty(self, scheme: TagScheme, pair_counts: TagPairCounts) -> int:
        # IOB2 with errors resembles IOB1, IO and IOE, and is far more common than any of them.
        weight = _RARE_SCHEME_PENALTY if scheme.first == "I" else 1
        return weight * sum(pair_counts[pair] for pair in self._find_illegal_pairs(scheme, pair_counts))

    def find_errors(self, tags: Sequence[str]) -> list[TagError]:
        """Return the errors in one sentence's raw `tags`."""
        return list(self._iter_errors(tags)) if self.has_errors(tags) else []

    def has_errors(self, tags: Sequence[str]) -> bool:
        """Return whether raw `tags` have any error."""
        if self._error_kinds and not self._error_kinds.keys().isdisjoint(tags):
            return True
        if not self._illegal_pairs or self._illegal_pair_tags.isdisjoint(tags):
            return False
        return not self._illegal_pairs.isdisjoint(pairwise((OUTSIDE, *tags, OUTSIDE)))

    def _iter_errors(self, tags: Sequence[str]) -> Iterator[TagError]:
        for index, pair in enumerate(pairwise((OUTSIDE, *tags, OUTSIDE))):
            previous_tag, raw_tag = pair
            if error_kind := self._error_kinds.get(raw_tag):
                repair = "" if error_kind is TagErrorKind.UNKNOWN else f", read as {self._normalized_tags[raw_tag]}"
                yield TagError(index, error_kind, f"'{raw_tag}'{repair}")
            if pair in self._illegal_pairs:
                before = (previous_tag or OUTSIDE) if index else "the sentence's start"
                after = (raw_tag or OUTSIDE) if index < len(tags) else "the sentence's end"
                detail = f"{after} after {before} in {self.scheme.name}"
                yield TagError(min(index, len(tags) - 1), TagErrorKind.ILLEGAL_SEQUENCE, detail)

    def decode_spans(self, tags: Sequence[str], *, discard_illegal: bool = False) -> list[Span]:
        """Return the spans, over token indices, of one sentence's raw `tags`.

        With `discard_illegal`, an entity whose tags violate the scheme is omitted.
        """
        normalized_tags = tags
        if self._nonstandard_tags and not self._nonstandard_tags.isdisjoint(tags):
            normalized_tags = [self._normalized_tags[raw_tag] for raw_tag in tags]
        spans = decode_tags(normalized_tags)
        if not discard_illegal or not self.has_errors(tags):
            return spans
        legal_tags = self.scheme.encode_spans(spans, len(tags))
        return [
            span
            for span in spans
            if all(
                normalized_tags[index] == legal_tags[index]
                or self._error_kinds.get(tags[index]) is TagErrorKind.NO_PREFIX
                for index in range(span.start, span.end)
            )
        ]

    def repair_tags(self, tags: Sequence[str]) -> list[str]:
        """Return `tags` as the scheme encodes their entities. Unknown tags are left for a person to correct."""
        if not self.has_errors(tags):
            return list(tags)
        legal_tags = self.scheme.encode_spans(self.decode_spans(tags), len(tags))
        if self._is_untyped:
            legal_tags = [tag[0] for tag in legal_tags]
        return [
            raw_tag if self._error_kinds.get(raw_tag) is TagErrorKind.UNKNOWN else legal_tag
            for raw_tag, legal_tag in zip(tags, legal_tags, strict=True)
        ]
