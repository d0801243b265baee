"""Finding duplicate sentences: repeats within one split of a corpus, and leaks between splits."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from namkosh.corpus.deduplication import extract_letters
from namkosh.corpus.files import read_splits
from namkosh.errors import NamkoshError
from namkosh.io.files import PathLike
from namkosh.workbench.problems import LEAK, REPEAT, Problem

type SentenceKey = tuple[str, int, str]
"""A file, a line, and the letters of the sentence that starts there."""


def find_duplicates(splits: Mapping[str, Iterable[SentenceKey]]) -> Iterator[Problem]:
    """Yield each occurrence of a sentence after its first. Training splits come first, so a leak is in a test split."""
    first_occurrences: dict[str, tuple[str, SentenceKey]] = {}
    for split_name in sorted(splits, key=_is_held_out):
        for sentence in splits[split_name]:
            file, line, letters = sentence
            first_split_name, first_sentence = first_occurrences.setdefault(letters, (split_name, sentence))
            if letters and first_sentence is not sentence:
                kind = REPEAT if first_split_name == split_name else LEAK
                yield Problem(file, line, kind, f"the sentence is also at {first_sentence[0]}:{first_sentence[1]}")


def _is_held_out(split_name: str) -> bool:
    path = Path(split_name.lower())
    is_in_saved_train_split = path.parent.name == "train" and path.suffix == ".arrow"
    return "train" not in path.name and not is_in_saved_train_split


def find_leaks(*sources: PathLike, format: str | None = None) -> list[Problem]:
    """Find the sentences that are in more than one file or split.

    Args:
        *sources: The splits of a corpus: files, `FILE#split` or directories.
        format: The input format. By default it is detected for each file.

    Returns:
        A problem for each sentence that is also in an earlier split.
    """
    splits = {
        corpus.name: [
            (*(example.place or (corpus.name, 0)), extract_letters(example.text)) for example in corpus.examples
        ]
        for corpus in read_splits(sources, format)
    }
    if len(splits) < 2:
        raise NamkoshError("--check", f"expected 2 or more parts, got {len(splits)}", "Name every part of the split")
    return [problem for problem in find_duplicates(splits) if problem.kind == LEAK]
