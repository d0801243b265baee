"""Splitting a corpus so that its labels are balanced and no sentence is in two splits."""

import json
import random
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from math import isfinite
from pathlib import Path

from namkosh.core.annotation import Corpus, Example
from namkosh.core.garbage_collection import disable_gc
from namkosh.corpus import save_examples
from namkosh.corpus.deduplication import extract_letters
from namkosh.corpus.files import get_corpus_writer_format, protect_inputs, read_splits
from namkosh.errors import NamkoshError
from namkosh.evaluation.html import Table
from namkosh.io.files import PathLike, write_atomically
from namkosh.workbench.converting import choose_lossless_format

_SPLIT_NAMES = {2: ("train", "test"), 3: ("train", "dev", "test")}
_EXAMPLE_COUNT_KEY = ""
"""The pseudo-label under which examples are counted, so that they are balanced as labels are."""


def split(
    *sources: PathLike,
    output: PathLike | None = None,
    ratio: Sequence[float] = (80, 10, 10),
    seed: int = 0,
    by: str | None = None,
    to: str | None = None,
    format: str | None = None,
) -> dict[str, Corpus]:
    """Split a corpus, with each label in the same proportions. Repeated sentences stay in one split.

    Args:
        *sources: Files, `FILE#split`, directories, zip archives, or `-` for standard input.
        output: The directory in which to write the splits.
        ratio: The relative sizes of train and test, or of train, dev and test.
        seed: The random seed.
        by: A field. Examples with the same value in it stay in one split.
        to: The output format. By default it is one that loses nothing.
        format: The input format. By default it is detected for each file.

    Returns:
        The corpus of each split, keyed by `train`, `dev` and `test`.
    """
    if len(ratio) not in _SPLIT_NAMES or not all(proportion > 0 and isfinite(proportion) for proportion in ratio):
        cause = f"expected two or three positive numbers, got {list(ratio)}"
        raise NamkoshError("--ratio", cause, "Write it as 80/20 or 80/10/10")
    if output is not None:
        protect_inputs(output, sources)
    with disable_gc():
        corpora = read_splits(sources, format)
        examples = [example for corpus in corpora for example in corpus.examples if example.text.strip()]
        groups = _group_examples(examples, by)
        if len(groups) < len(ratio):
            cause = f"the corpus has {len(groups)} distinct sentences or groups, too few for {len(ratio)} parts"
            raise NamkoshError(sources[0], cause, "Add more text")
        indices_by_split = _assign_groups(groups, examples, ratio, seed)
    splits = {
        name: Corpus.from_examples((examples[index] for index in sorted(indices)), name)
        for name, indices in zip(_SPLIT_NAMES[len(ratio)], indices_by_split, strict=True)
    }
    if output is not None:
        _save_splits(splits, Path(output), to or choose_lossless_format(examples))
    return splits


def _group_examples(examples: Sequence[Example], field_name: str | None) -> list[list[int]]:
    """Return the indices of the examples that share their letters or their value of `field_name`, by union-find."""
    parents = list(range(len(examples)))

    def find_root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    first_indices: dict[tuple[str, str], int] = {}
    for index, example in enumerate(examples):
        keys = [("text", extract_letters(example.text) or example.text)]
        if field_name is not None:
            if field_name not in example.fields:
                cause = f"the record has no field '{field_name}'"
                raise NamkoshError(example.place, cause, "Give --by a field that every record has")
            keys.append(("field", json.dumps(example.fields[field_name], sort_keys=True)))
        for key in keys:
            parents[find_root(index)] = find_root(first_indices.setdefault(key, index))
    groups: defaultdict[int, list[int]] = defaultdict(list)
    for index in range(len(examples)):
        groups[find_root(index)].append(index)
    return list(groups.values())


def _assign_groups(
    groups: list[list[int]], examples: Sequence[Example], ratio: Sequence[float], seed: int
) -> list[list[int]]:
    """Return the example indices of each split, by iterative stratification.

    The groups with the rarest labels are assigned first, each to the split that most lacks its labels.
    """
    random.Random(seed).shuffle(groups)
    counted_groups: list[tuple[list[int], Counter[str]]] = []
    total_counts: Counter[str] = Counter()
    for group in groups:
        label_counts = Counter(span.label for index in group for span in examples[index].spans)
        label_counts[_EXAMPLE_COUNT_KEY] = len(group)
        counted_groups.append((group, label_counts))
        total_counts.update(label_counts)
    counted_groups.sort(key=lambda counted_group: min(total_counts[label] for label in counted_group[1]))
    indices_by_split: list[list[int]] = [[] for _ in ratio]
    counts_by_split: list[Counter[str]] = [Counter() for _ in ratio]
    for assigned_count, (group, label_counts) in enumerate(counted_groups):
        costs = [
            sum(
                count * (split_counts[label] + count / 2) / total_counts[label] ** 2
                for label, count in label_counts.items()
            )
            / proportion
            for split_counts, proportion in zip(counts_by_split, ratio, strict=True)
        ]
        empty_splits = [split_index for split_index, indices in enumerate(indices_by_split) if not indices]
        must_fill_empty_split = len(empty_splits) >= len(groups) - assigned_count
        split_index = empty_splits[0] if must_fill_empty_split else costs.index(min(costs))
        indices_by_split[split_index] += group
        counts_by_split[split_index].update(label_counts)
    return indices_by_split


def _save_splits(splits: dict[str, Corpus], output_directory: Path, format_name: str) -> None:
    suffix = get_corpus_writer_format(format_name).default_suffix
    file_names = {f"{name}{suffix}" for name in splits}
    is_replaceable = not output_directory.exists() or (
        output_directory.is_dir()
        and all(path.name in file_names and path.is_file() for path in output_directory.iterdir())
    )
    if not is_replaceable:
        cause = "the output exists, and is not an earlier split of this kind"
        raise NamkoshError(output_directory, cause, "Name a new or empty directory")
    with write_atomically(output_directory) as temporary_directory:
        temporary_directory.mkdir()
        for name, corpus in splits.items():
            save_examples(corpus.examples, temporary_directory / f"{name}{suffix}", format_name)


def parse_ratio(ratio: str) -> list[float]:
    """Return the numbers in a `ratio` such as `80/10/10`."""
    try:
        return [float(proportion) for proportion in re.split("[/,:]", ratio)]
    except ValueError:
        cause = f"expected two or three positive numbers, got {ratio!r}"
        raise NamkoshError("--ratio", cause, "Write it as 80/20 or 80/10/10") from None


def build_split_table(splits: dict[str, Corpus]) -> Table:
    """Return a table of the examples, and the entities of each label, in each of `splits`."""
    counts_by_split = [
        Counter(span.label for example in corpus.examples for span in example.spans) for corpus in splits.values()
    ]
    rows: list[list[object]] = [["Examples", *(len(corpus.examples) for corpus in splits.values())]]
    labels = sorted(set[str]().union(*counts_by_split))
    rows += [[label, *(counts[label] for counts in counts_by_split)] for label in labels]
    return Table("Split", ("", *splits), rows)
