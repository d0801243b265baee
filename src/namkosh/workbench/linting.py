"""Finding the problems in corpus files, each at its own line."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, repeat
from operator import attrgetter

from namkosh.core.annotation import Example
from namkosh.core.garbage_collection import disable_gc
from namkosh.corpus.deduplication import extract_letters, extract_letters_of_segments
from namkosh.corpus.diagnostics import DiagnosticCounter
from namkosh.corpus.files import iter_splits, make_empty_corpus_error
from namkosh.corpus.registry import Format
from namkosh.corpus.source import ReadOptions, Source
from namkosh.corpus.tagged import SENTENCE_BREAK, TaggedSentence, attach_detectors, locate_offset
from namkosh.errors import NamkoshError
from namkosh.io.files import PathLike
from namkosh.tag_schemes.schemes import get_scheme
from namkosh.tag_schemes.validation import TagSchemeDetector
from namkosh.workbench.leakage import SentenceKey, find_duplicates
from namkosh.workbench.name_checks import MentionLocations, check_names
from namkosh.workbench.problems import BAD_RECORD, LINT_PROBLEM_KINDS, Problem


def lint(
    *sources: PathLike,
    labels: Collection[str] | None = None,
    scheme: str | None = None,
    ignore: Collection[str] = (),
    format: str | None = None,
) -> list[Problem]:
    """Find every problem in labelled files. Names and repeated sentences are compared across all of them.

    Args:
        *sources: Files, `FILE#split`, directories, zip archives, or `-` for standard input.
        labels: The labels that are allowed. By default, rare and unusual labels are reported.
        scheme: The tag scheme. By default it is detected.
        ignore: The kinds of problem to omit.
        format: The input format. By default it is detected for each file.

    Returns:
        The problems, sorted by file and line.
    """
    ignored_kinds = set(map(_parse_problem_kind, ignore))
    with disable_gc():
        collector = _ProblemCollector()
        repairs = DiagnosticCounter(keep_occurrences=True)
        options = replace(make_lint_options(scheme), merge_sentences=True)
        for source, file_format in iter_splits(sources, format, options, repairs=repairs, on_error=collector.add_error):
            collector.add_file(source, file_format)
        problems_by_file = defaultdict(list, {file_name: list[Problem]() for file_name in collector.file_names})
        for problem in collector.iter_problems(repairs, labels):
            if problem.kind not in ignored_kinds:
                problems_by_file[problem.file].append(problem)
        get_line = attrgetter("line")
        return [problem for problems in problems_by_file.values() for problem in sorted(problems, key=get_line)]


def make_lint_options(scheme: str | None) -> ReadOptions:
    """Return the options with which `lint` and `fix` read files."""
    return ReadOptions(labelled=True, require_labels=True, scheme=get_scheme(scheme) if scheme else None)


class _ProblemCollector:
    """Collects the problems of single sentences, and the names and sentence keys to compare across files."""

    def __init__(self) -> None:
        self.file_names: list[str] = []
        self._problems: list[Problem] = []
        self._mention_locations: MentionLocations = defaultdict(list)
        self._sentence_keys: dict[str, list[SentenceKey]] = {}

    def add_error(self, error: NamkoshError) -> None:
        """Record the error of an invalid record."""
        file_name, _, line = error.location.rpartition(":")
        if not line.isdigit():
            raise error
        self._problems.append(Problem(file_name, int(line), BAD_RECORD, error.cause))

    def add_file(self, source: Source, file_format: Format) -> None:
        """Read `source` without repairing it."""
        file_name = source.name
        self.file_names.append(file_name)
        split_name = str(source.file_path.parent) if file_format.is_directory else file_name
        sentence_keys = self._sentence_keys.setdefault(split_name, [])
        initial_problem_count = len(self._problems)
        item = None
        for item, detector in attach_detectors(file_format.read_raw(source), source.options.scheme):
            if isinstance(item, TaggedSentence):
                self._add_sentence(item, detector, file_name)
                if item.is_merged:
                    keys = extract_letters_of_segments("".join(item.words))
                    sentence_keys += zip(repeat(file_name), _iter_first_lines(item), keys)
                elif item.words:
                    sentence_keys.append((file_name, item.lines[0], extract_letters("".join(item.words))))
            else:
                self._add_example(item, file_name)
                sentence_keys.append((file_name, item.place.line if item.place else 0, extract_letters(item.text)))
        if item is None and len(self._problems) == initial_problem_count:
            raise make_empty_corpus_error(file_name)

    def _add_example(self, example: Example, file_name: str) -> None:
        for start, end, label in example.spans:
            location = locate_offset(example, start) or (file_name, 0)
            self._mention_locations[example.text[start:end], label].append(location)

    def _add_sentence(self, sentence: TaggedSentence, detector: TagSchemeDetector, file_name: str) -> None:
        lines, words, layers, _, row_errors, is_merged = sentence
        if is_merged and any(map(detector.has_errors, layers)):  # Messages name the start and end of a sentence.
            for single_sentence in sentence.split_merged():
                self._add_sentence(single_sentence, detector, file_name)
            return
        if row_errors:
            self._problems += (Problem(file_name, *row_error) for row_error in row_errors)
        for tags in layers:
            for index, kind, detail in () if is_merged else detector.find_errors(tags):
                self._problems.append(Problem(file_name, lines[index], kind, f"{detail}, on {words[index]!r}"))
            for start, end, label in detector.decode_spans(tags):
                name = words[start] if end - start == 1 else " ".join(words[start:end])
                self._mention_locations[name, label].append((file_name, lines[start]))

    def iter_problems(self, repairs: DiagnosticCounter, labels: Collection[str] | None) -> Iterator[Problem]:
        """Yield the problems of all files, including the readers' `repairs`."""
        return chain(
            self._problems,
            (Problem.from_location(location, BAD_RECORD, detail) for detail, location in repairs.occurrences),
            find_duplicates(self._sentence_keys),
            check_names(self._mention_locations, labels),
        )


def _iter_first_lines(merged: TaggedSentence) -> Iterator[int]:
    """Yield the first line of each sentence in `merged`."""
    index = -1
    with suppress(ValueError):
        while True:
            yield merged.lines[index + 1]
            index = merged.words.index(SENTENCE_BREAK, index + 1)


def _parse_problem_kind(name: str) -> str:
    for kind in LINT_PROBLEM_KINDS:
        if kind.lower() == name.lower().replace("-", " "):
            return kind
    choices = ", ".join(kind.replace(" ", "-") for kind in LINT_PROBLEM_KINDS)
    raise NamkoshError(f"--ignore {name}", "there is no such kind of problem", f"Choose from {choices}")
