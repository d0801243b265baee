"""A tagger that finds the longest matches of listed names."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from namkosh.architectures.gazetteer.entries import OUTSIDE_LABEL, Entry, read_name_lists, write_entries
from namkosh.components.base import Tagger
from namkosh.components.cascade import CascadeTagger, Stage
from namkosh.errors import NamkoshError
from namkosh.io.files import PathLike
from namkosh.io.model_directory import EDITABLE_DIRECTORY
from namkosh.languages import Language
from namkosh.matching.phrases import PhraseMatcher
from namkosh.matching.suffixes import SuffixMatcher
from namkosh.text.batch import Batch, Tokenizer
from namkosh.text.spans import TokenSpans

logger = logging.getLogger(__name__)

NameLists = PathLike | Sequence[PathLike] | Mapping[str, str]
"""The path of a name list, several paths, or a mapping from name to label."""


class GazetteerTagger:
    """Matches `entries`, whose last word may have a case suffix. Of entries with one spelling, the best scored counts.

    Its labels are `labels`, followed by any others that the entries have.
    """

    def __init__(
        self, entries: Iterable[Entry], language: Language, labels: Sequence[str] = (), transliterate: bool = True
    ) -> None:
        self.entries = sorted(entries, key=lambda entry: -entry.score)
        self.transliterate = transliterate
        self.labels = (*labels, *sorted({entry.label for entry in self.entries} - {*labels, OUTSIDE_LABEL}))
        label_ids = {label: label_id for label_id, label in enumerate(self.labels)}
        self._entry_label_ids = np.array([label_ids.get(entry.label, -1) for entry in self.entries], np.int32)
        self._entry_scores = np.array([entry.score for entry in self.entries], np.float32)
        self._phrase_matcher = PhraseMatcher([entry.text for entry in self.entries], Tokenizer(language), transliterate)
        self._suffix_matcher = SuffixMatcher((*language.suffixes, "'s"))

    def predict_spans(self, batch: Batch) -> TokenSpans:
        stem_ends = self._suffix_matcher.find_stem_ends(batch.words)
        matches = self._phrase_matcher.find_matches(batch, stem_ends).remove_overlaps()
        label_ids = self._entry_label_ids[matches.entry_ids]
        spans = TokenSpans(matches.start_tokens, matches.end_tokens, label_ids, self._entry_scores[matches.entry_ids])
        return spans.select(label_ids >= 0)

    def save(self, directory: Path) -> dict[str, Any]:
        comment = "Names. Edit this list, or put more beside it. The label O marks what is not a name."
        write_entries(directory / EDITABLE_DIRECTORY / "names.tsv", self.entries, comment)
        return {"labels": self.labels, "transliterates": self.transliterate}

    @classmethod
    def load(cls, directory: Path, settings: dict[str, Any], language: Language) -> Self:
        list_directory = directory / EDITABLE_DIRECTORY
        entries = read_name_lists([list_directory], settings["labels"]) if list_directory.is_dir() else []
        return cls(entries, language, settings["labels"], settings["transliterates"])


def add_name_lists(tagger: Tagger, names: NameLists, language: Language) -> CascadeTagger:
    """Return `tagger` with the user's `names` added. They override its spans, except inside a longer span."""
    if isinstance(names, Mapping):
        entries = _convert_mapping(names, tagger.labels)
    else:
        paths = [Path(names)] if isinstance(names, str | os.PathLike) else list(map(Path, names))
        entries = read_name_lists(paths, tagger.labels)
        if paths and not entries:
            logger.warning("There are no names in %s.", ", ".join(map(str, paths)))
    taggers = {"model": tagger, "names": GazetteerTagger(entries, language)}
    return CascadeTagger(taggers, [Stage("model"), Stage("names", "refine")])


def _convert_mapping(label_by_name: Mapping[str, str], labels: Sequence[str]) -> list[Entry]:
    """Return an entry for each name. A label that differs from one of `labels` only in case becomes it."""
    for name, label in label_by_name.items():
        if not all(isinstance(value, str) and value.strip() for value in (name, label)):
            raise NamkoshError("names", f"{name!r}: {label!r} is not a name and a label", "Give both as strings")
    known_labels = {label.casefold(): label for label in labels}
    return [Entry(name, known_labels.get(label.casefold(), label)) for name, label in label_by_name.items()]
