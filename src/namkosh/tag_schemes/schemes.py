"""Tag schemes as data. Every scheme writes `I-` inside an entity; they differ in how they mark its boundaries."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import override

from namkosh.core.annotation import Span
from namkosh.errors import NamkoshError

OUTSIDE = "O"


def get_label(tag: str) -> str | None:
    """Return the label of `tag`: `PER` for `B-PER`, and None for `O`."""
    return None if tag == OUTSIDE else tag[2:]


@dataclass(frozen=True, slots=True)
class TagScheme:
    """The tag prefixes with which a scheme marks entity boundaries.

    Attributes:
        name: The scheme's name, such as `IOB2`.
        single: The prefix of a one-token entity.
        first: The prefix of the first token of a longer entity.
        last: The prefix of the last token of a longer entity.
        touching: The prefix that opens an entity directly after another with the same label, if the scheme has one.
    """

    name: str
    single: str
    first: str
    last: str
    touching: str | None = None

    @property
    def prefixes(self) -> str:
        """The distinct prefixes, in the order in which models store their tags."""
        return "".join(dict.fromkeys((self.touching or self.first, "I", self.last, self.single)))

    def list_tags(self, labels: Iterable[str]) -> list[str]:
        """Return every tag for `labels`, with `O` first."""
        return [OUTSIDE, *(f"{prefix}-{label}" for label in labels for prefix in self.prefixes)]

    def encode_spans(self, spans: Iterable[Span], token_count: int) -> list[str]:
        """Return one tag per token for `spans`, which are over token indices and must not overlap."""
        tags = [OUTSIDE] * token_count
        previous_end = 0
        for start, end, label in sorted(spans):
            if not previous_end <= start < end <= token_count:
                raise ValueError(f"span [{start}, {end}) is empty, overlaps another or exceeds {token_count=}")
            tags[start:end] = [f"I-{label}"] * (end - start)
            tags[end - 1] = f"{self.last}-{label}"
            opening_prefix = self.single if end - start == 1 else self.first
            if self.touching and start and get_label(tags[start - 1]) == label:
                opening_prefix = self.touching
            tags[start] = f"{opening_prefix}-{label}"
            previous_end = end
        return tags

    def continues_entity(self, previous_tag: str, tag: str) -> bool:
        """Return whether `tag` extends the entity that contains `previous_tag`."""
        is_open = previous_tag[0] in (self.first, "I", self.touching)
        return is_open and tag[0] in ("I", self.last) and previous_tag[2:] == tag[2:]

    def allows_transition(self, previous_tag: str, tag: str) -> bool:
        """Return whether `tag` may follow `previous_tag`. `O` also stands for a sentence's start and end."""
        if self.continues_entity(previous_tag, tag):
            return True
        closing_prefixes = (self.single, self.last, self.touching)
        if previous_tag != OUTSIDE and previous_tag[0] in self.prefixes and previous_tag[0] not in closing_prefixes:
            return False
        if tag[0] == self.touching:
            return get_label(previous_tag) == get_label(tag)
        return tag == OUTSIDE or tag[0] in (self.single, self.first)


class _Ioe1Scheme(TagScheme):
    """IOE2 with `E-` only directly before another entity with the same label."""

    __slots__ = ()

    @override
    def encode_spans(self, spans: Iterable[Span], token_count: int) -> list[str]:
        tags = super().encode_spans(spans, token_count)
        return [
            f"I-{tag[2:]}" if tag[0] == "E" and get_label(next_tag) != tag[2:] else tag
            for tag, next_tag in pairwise([*tags, OUTSIDE])
        ]

    @override
    def allows_transition(self, previous_tag: str, tag: str) -> bool:
        if previous_tag[0] == "E" and get_label(previous_tag) != get_label(tag):
            return False
        return tag[0] in "OIE"


SCHEMES = {
    scheme.name: scheme
    for scheme in (
        TagScheme("IOB2", single="B", first="B", last="I"),
        TagScheme("IO", single="I", first="I", last="I"),
        TagScheme("IOB1", single="I", first="I", last="I", touching="B"),
        TagScheme("IOBE", single="B", first="B", last="E"),
        TagScheme("BIOES", single="S", first="B", last="E"),
        TagScheme("BILOU", single="U", first="B", last="L"),
    )
}
"""The schemes that models can be trained with."""

FILE_SCHEMES = SCHEMES | {
    "IOE2": TagScheme("IOE2", single="E", first="I", last="E"),
    "IOE1": _Ioe1Scheme("IOE1", single="E", first="I", last="E"),
}
"""The schemes that corpus files can use."""

_SCHEME_ALIASES = {"BIO": "IOB2", "IOE": "IOE2"}


def get_scheme(name: str) -> TagScheme:
    """Return the scheme called `name`, in any case."""
    canonical_name = _SCHEME_ALIASES.get(name.upper(), name.upper())
    if canonical_name not in FILE_SCHEMES:
        raise NamkoshError(name, "there is no such tag scheme", f"Choose from {', '.join(FILE_SCHEMES)}")
    return FILE_SCHEMES[canonical_name]


def decode_tags(tags: Iterable[str]) -> list[Span]:
    """Return the spans, over token indices, that normalized `tags` of any scheme mark.

    An illegal sequence is read as conlleval reads it: a tag that cannot extend an entity opens one.
    """
    spans: list[Span] = []
    start = 0
    open_label = ""
    index = -1
    for index, tag in enumerate(tags):
        if tag == OUTSIDE:
            if open_label:
                spans.append(tuple.__new__(Span, (start, index, open_label)))  # Half the cost of calling `Span`.
                open_label = ""
            continue
        prefix = tag[0]
        label = tag[2:]
        if label != open_label or prefix in "BSU":
            if open_label:
                spans.append(Span(start, index, open_label))
            start = index
            open_label = label
        if prefix in "ELSU":
            spans.append(Span(start, index + 1, open_label))
            open_label = ""
    if open_label:
        spans.append(Span(start, index + 1, open_label))
    return spans
