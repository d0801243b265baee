"""The stage that sets `Entity.canonical`."""

from collections.abc import Sequence
from struct import Struct
from typing import Any

import numpy as np

from namkosh.core.array_types import Int32Array, StructuredArray, create_tuple
from namkosh.core.entity import Entity
from namkosh.core.scratch import ScratchPool
from namkosh.coreference.definitions import MAX_CONTEXT_LENGTH, MAX_MARKER_LENGTH
from namkosh.coreference.grouping import GroupingTables, group_mentions
from namkosh.coreference.lexicon import encode_name_classes, encode_suffix_edits, get_lexicon
from namkosh.coreference.state import Scratch, allocate_scratch
from namkosh.languages import TableSource
from namkosh.linking.schema import NO_ENTRY
from namkosh.matching.name_keys import make_name_keys
from namkosh.morphology.mentions import MENTION_DTYPE
from namkosh.text.characters import encode_code_points
from namkosh.text.line_breaks import unwrap_lines

NO_ENTRY_ROWS = np.empty(0, np.int32)
_decode_assignments = Struct("@ii").iter_unpack
_CANONICAL_FIELD = Entity._fields.index("canonical")


def _allocate_arrays(n_mentions: int) -> tuple[Scratch, Int32Array]:
    return allocate_scratch(n_mentions), np.empty((n_mentions, 2), np.int32)


_scratch_pool = ScratchPool(_allocate_arrays)


class Canonicalizer:
    """Gives all the mentions of one thing in a text the same name. No call affects another."""

    def __init__(self, table_sources: tuple[TableSource, ...], labels: Sequence[str], suffix_edits: Int32Array) -> None:
        """Build the tables.

        Args:
            table_sources: The languages whose word lists and aliases apply, in order of precedence.
            labels: The label of each label id.
            suffix_edits: The result of `encode_suffix_edits` for the suffix of each suffix id.
        """
        self._arguments = table_sources, labels, suffix_edits
        lexicon = get_lexicon(table_sources)
        self._full_names = lexicon.full_names
        self._tables = GroupingTables(lexicon.arrays, encode_name_classes(labels), suffix_edits)

    def assign_names(
        self,
        entities: list[Entity],
        mentions: StructuredArray,
        text_ends: Int32Array,
        entry_rows: Int32Array,
        code_points: Int32Array,
    ) -> None:
        """Replace each of `entities` whose canonical name is not its `name`.

        Args:
            entities: The entity of each mention. A name's `canonical` must equal its `name`.
            mentions: Rows of `MENTION_DTYPE`, grouped by text.
            text_ends: The end index in `mentions` of each text. Shape: `(n_texts,)`.
            entry_rows: Each mention's row in the knowledge base, or `NO_ENTRY_ROWS`.
            code_points: The texts that the offsets of `mentions` refer to.
        """
        scratch, assignments = _scratch_pool.get_scratch(len(entities))
        n_assignments = group_mentions(mentions, text_ends, entry_rows, code_points, self._tables, scratch, assignments)
        if not n_assignments:
            return
        for index, source in _decode_assignments(assignments[:n_assignments].tobytes()):
            entity = entities[index]
            canonical = entities[source].name if source >= 0 else self._full_names[-source]
            if canonical != entity.name:
                fields = [*entity]  # A third of the cost of `_replace`.
                fields[_CANONICAL_FIELD] = canonical
                entities[index] = create_tuple(Entity, fields)

    def __reduce__(self) -> tuple[type[Canonicalizer], tuple[Any, ...]]:
        return type(self), self._arguments


def regroup_entities(text: str, entities: list[Entity], table_sources: tuple[TableSource, ...]) -> list[Entity]:
    """Return `entities` with canonical names for the whole of `text`, which was tagged in parts.

    Args:
        text: One text.
        entities: All its entities, in text order. Those whose `canonical` is None are not names.
        table_sources: The languages whose word lists and aliases apply, in order of precedence.
    """
    indices = [index for index, entity in enumerate(entities) if entity.canonical is not None]
    if not indices:
        return entities
    names = [entities[index] for index in indices]
    names = [name if name.canonical == name.name else name._replace(canonical=name.name) for name in names]
    # In a text in visual order, `text` is not `name` plus a suffix.
    spellings = [name.text if name.text.startswith(name.name[:-1]) else name.name for name in names]
    label_ids = {label: index for index, label in enumerate(dict.fromkeys(name.label for name in names))}
    suffix_ids, suffix_edits = _find_suffix_edits(spellings, [name.name for name in names])
    excerpt, starts = _build_excerpt(unwrap_lines(text), names, spellings)

    mentions = np.zeros(len(names), MENTION_DTYPE)
    mentions["start"] = starts
    mentions["end"] = mentions["start"] + [*map(len, spellings)]
    mentions["end_token"] = [name.end for name in names]  # Only their order is used, to find nested names.
    mentions["label_id"] = [label_ids[name.label] for name in names]
    mentions["suffix_id"] = suffix_ids
    mentions["subtype_id"] = [name.subtype is not None for name in names]
    rows_by_link: dict[str | None, int] = {None: NO_ENTRY}
    entry_rows = np.array([rows_by_link.setdefault(name.link, len(rows_by_link)) for name in names], np.int32)
    text_ends = np.array([len(names)], np.int32)
    canonicalizer = Canonicalizer(table_sources, [*label_ids], suffix_edits)
    canonicalizer.assign_names(names, mentions, text_ends, entry_rows, encode_code_points(excerpt))

    results = entities.copy()
    for index, name in zip(indices, names, strict=True):
        results[index] = name
    return results


def _find_suffix_edits(spellings: list[str], stems: list[str]) -> tuple[list[int], Int32Array]:
    """Return a suffix id for each of `spellings`, and the edits that turn them into `stems`."""
    pairs = [*zip(spellings, stems, strict=True)]
    pair_ids = {pair: index for index, pair in enumerate(dict.fromkeys(pairs))}
    keys = make_name_keys([string for pair in pair_ids for string in pair])
    suffixes = [
        (key[len(stem) :], "") if key.startswith(stem) else (key[len(stem) - 1 :], stem[-1:])
        for key, stem in zip(keys[::2], keys[1::2], strict=True)
    ]
    return [pair_ids[pair] for pair in pairs], encode_suffix_edits(suffixes)


def _build_excerpt(text: str, names: list[Entity], spellings: list[str]) -> tuple[str, list[int]]:
    """Return the parts of `text` that the kernel reads, and the offset of each name in them.

    A name is kept with any definition that can follow it. A nested name is copied to the end.
    """
    is_outer = []
    outer_end = 0
    for name in names:
        is_outer.append(name.end > outer_end)
        outer_end = max(outer_end, name.end)
    order = sorted(range(len(names)), key=lambda index: not is_outer[index])
    parts = []
    starts = [0] * len(names)
    length = 0
    for index, next_index in zip(order, [*order[1:], None], strict=True):
        end = names[index].end
        next_start = names[next_index].start if next_index is not None and is_outer[next_index] else len(text)
        gap = text[end : min(next_start, end + MAX_CONTEXT_LENGTH)] if is_outer[index] else ""
        if end + len(gap) < next_start:
            gap += "\n" * MAX_MARKER_LENGTH
        starts[index] = length
        parts += [spellings[index], gap]
        length += len(spellings[index]) + len(gap)
    return "".join([*parts, "\n"]), starts
