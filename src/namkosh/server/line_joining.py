"""Joining of the page's input lines where hard wrapping has split an entity."""

from collections.abc import Sequence
from itertools import pairwise

from namkosh.model import Model
from namkosh.text.line_breaks import find_soft_breaks


def group_split_lines(lines: Sequence[str], model: Model) -> list[range]:
    """Partition the indices of `lines` into the runs to tag as one text.

    Lines are joined only at a soft break that an entity crosses.
    """
    paragraphs = [indices for indices in _group_indices(find_soft_breaks(lines)) if len(indices) > 1]
    joins_next = [False] * len(lines)
    if paragraphs:
        entity_lists, _ = model.tag_batch([join_lines(lines, indices) for indices in paragraphs])
        for indices, entities in zip(paragraphs, entity_lists, strict=True):
            covered_offsets = {offset for entity in entities for offset in range(entity.start, entity.end)}
            break_offset = -1
            for index in indices[:-1]:
                break_offset += len(lines[index]) + 1
                joins_next[index] = break_offset in covered_offsets
    return _group_indices(joins_next)


def join_lines(lines: Sequence[str], indices: range) -> str:
    """Join the `lines` at `indices` with spaces."""
    return " ".join(lines[indices.start : indices.stop])


def _group_indices(joins_next: Sequence[bool]) -> list[range]:
    boundaries = [0, *(index + 1 for index, is_joined in enumerate(joins_next) if not is_joined)]
    return [range(start, end) for start, end in pairwise(boundaries)]
