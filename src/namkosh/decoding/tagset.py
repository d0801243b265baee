"""The tags of a linear-chain model, with their scheme's constraints as arrays."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from namkosh.core.annotation import Span, select_outermost_spans
from namkosh.core.array_types import BoolArray, Int32Array
from namkosh.tag_schemes.schemes import OUTSIDE, SCHEMES, get_label
from namkosh.text.spans import TokenSpans


class TagArrays(NamedTuple):
    """The attributes of a `TagSet` that kernels read."""

    label_ids: Int32Array
    continues_span: BoolArray


class TagSet:
    """Tags in a scheme that marks where each entity starts, such as IOB2 or BIOES. Tag 0 is `O`.

    `tags` may be a subset of the scheme's tags: a part-of-speech tagger needs only the `S-` tags of BIOES.

    Attributes:
        tag_label_ids: `(n_tags,)` Each tag's index in `labels`, or -1 for `O`.
        allowed_transitions: `(n_tags, n_tags)` Whether the column's tag may follow the row's. The row and column
            of `O` also apply to sentence boundaries.
        continues_span: `(n_tags, n_tags)` Whether the column's tag continues the entity of the row's.
    """

    def __init__(self, scheme: str, tags: Sequence[str]) -> None:
        self.scheme = SCHEMES[scheme]
        self.tags = tuple(tags)
        self.labels = tuple(dict.fromkeys(label for tag in tags if (label := get_label(tag))))
        self.tag_label_ids: Int32Array = np.array([-1, *(self.labels.index(tag[2:]) for tag in tags[1:])], np.int32)
        self.allowed_transitions: BoolArray = np.array(
            [[self.scheme.allows_transition(tag, next_tag) for next_tag in tags] for tag in tags]
        )
        self.continues_span: BoolArray = np.array(
            [[self.scheme.continues_entity(tag, next_tag) for next_tag in tags] for tag in tags]
        )
        self.arrays = TagArrays(self.tag_label_ids, self.continues_span)

    @classmethod
    def from_labels(cls, scheme: str, labels: Sequence[str]) -> Self:
        """Build the set of all the tags that `scheme` has for `labels`."""
        return cls(scheme, SCHEMES[scheme].list_tags(labels))

    def __len__(self) -> int:
        return len(self.tags)

    def encode_spans(self, spans: TokenSpans, n_tokens: int) -> Int32Array:
        """Return each token's tag id. `spans.label_ids` index `labels`, and of nested spans only the outer is used."""
        flat_spans = select_outermost_spans(
            Span(start, end, self.labels[label_id]) for start, end, label_id, _ in spans.to_rows()
        )
        tag_ids = {tag: tag_id for tag_id, tag in enumerate(self.tags)}
        return np.array([tag_ids[tag] for tag in self.scheme.encode_spans(flat_spans, n_tokens)], np.int32)

    def get_compatible_tags(self, gold_tag_ids: Int32Array, annotated_labels: Sequence[str]) -> BoolArray:
        """Return which tags agree with each gold tag. Shape: `(n_tokens, n_tags)`.

        A gold `O` agrees with every tag whose label is not in `annotated_labels`.
        """
        is_compatible = np.eye(len(self), dtype=np.bool_)
        is_compatible[0] = [tag == OUTSIDE or get_label(tag) not in annotated_labels for tag in self.tags]
        return is_compatible[gold_tag_ids]
