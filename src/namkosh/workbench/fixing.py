"""Writing a corrected copy of a corpus file. Only problems with one right answer are corrected."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from namkosh.core.annotation import Example
from namkosh.core.garbage_collection import disable_gc
from namkosh.corpus import save_examples
from namkosh.corpus.deduplication import extract_letters
from namkosh.corpus.diagnostics import DiagnosticCounter
from namkosh.corpus.files import iter_splits, make_empty_corpus_error, protect_inputs
from namkosh.corpus.formats.conll import NON_WORD_ROW_PATTERN, detect_source_layout
from namkosh.corpus.formats.conll_layout import MISC_TAG_PATTERN, ColumnLayout, split_row
from namkosh.corpus.registry import Format
from namkosh.corpus.source import Source
from namkosh.corpus.tagged import (
    BROKEN_ROW,
    EMPTY_TOKEN,
    RawItem,
    TaggedSentence,
    attach_detectors,
    decode_sentence,
    validate_sentence,
)
from namkosh.errors import NamkoshError
from namkosh.io.files import PathLike, write_text
from namkosh.tag_schemes.schemes import OUTSIDE
from namkosh.tag_schemes.validation import TagSchemeDetector
from namkosh.workbench.converting import resolve_output_format
from namkosh.workbench.linting import make_lint_options
from namkosh.workbench.problems import Problem

CHANGED = "changed"


def fix(
    source: PathLike,
    output: PathLike,
    *,
    drop_repeats: bool = False,
    scheme: str | None = None,
    format: str | None = None,
) -> list[Problem]:
    """Write a corrected copy of a labelled file. A CoNLL file keeps its scheme, comments and other columns.

    Args:
        source: One file or split, or a brat directory.
        output: The path of the copy.
        drop_repeats: Whether to omit a sentence if an earlier one has the same letters and entities.
        scheme: The tag scheme. By default it is detected.
        format: The input format. By default it is detected.

    Returns:
        Each change, at its line in `source`.
    """
    protect_inputs(output, [source])
    repairs = DiagnosticCounter(keep_occurrences=True)
    options = make_lint_options(scheme)
    splits = list(iter_splits([source], format, options, repairs=repairs))
    first_split, input_format = splits[0]
    if len(splits) > 1 and not all(file_format.is_directory for _, file_format in splits):
        raise NamkoshError(source, "--fix takes one file or part at a time", f"Name one, as in '{first_split.name}'")
    fixer = _Fixer(drop_repeats=drop_repeats)
    with disable_gc():
        if input_format.is_conll:
            lines = fixer.fix_conll_lines(first_split, input_format)
            with write_text(Path(output)) as file:
                file.writelines(f"{line}\n" for line in lines)
        else:
            output_format = _choose_output_format(input_format, output, is_named=format is not None)
            examples = [example for split in splits for example in fixer.fix_examples(*split)]
            save_examples(examples, output, output_format, options.losses)
    return sorted(fixer.changes, key=lambda change: (change.file, change.line))


def _choose_output_format(input_format: Format, output: PathLike, *, is_named: bool) -> str:
    if not input_format.can_write_examples:
        return resolve_output_format(output, None) or "jsonl"
    if is_named or not input_format.is_json:
        return input_format.name
    suffix_format = resolve_output_format(output, None)
    return suffix_format if suffix_format and suffix_format != "label-studio" else "jsonl"


def _read_items(source: Source, file_format: Format) -> list[tuple[RawItem, TagSchemeDetector]]:
    items = list(attach_detectors(file_format.read_raw(source), source.options.scheme))
    if not items:
        raise make_empty_corpus_error(source.name)
    return items


class _Fixer:
    """Corrects sentences, and lists each correction in `changes`."""

    def __init__(self, *, drop_repeats: bool) -> None:
        self.changes: list[Problem] = []
        self._drop_repeats = drop_repeats
        self._seen_keys: set[object] = set()

    def fix_examples(self, source: Source, file_format: Format) -> Iterator[Example]:
        """Yield the corrected examples of a file that is rewritten from its examples."""
        previous_repair_count = len(source.repairs.occurrences)
        items = _read_items(source, file_format)
        reader_repairs = source.repairs.occurrences[previous_repair_count:]
        self.changes += (Problem.from_location(location, CHANGED, detail) for detail, location in reader_repairs)
        for item, detector in items:
            if isinstance(item, TaggedSentence):
                validate_sentence(item, detector, source)
                self.changes += _list_changes(item, [detector.repair_tags(tags) for tags in item.layers], source.name)
                if not item.words:
                    continue
            example = decode_sentence(item, detector, source) if isinstance(item, TaggedSentence) else item
            if not self._check_repeat(example):
                yield example

    def fix_conll_lines(self, source: Source, file_format: Format) -> list[str]:
        """Return the lines of a CoNLL file, of which only those with a correction are changed."""
        lines = dict(enumerate(source.peek_lines(), 1))
        layout = detect_source_layout(source)
        for sentence, detector in _read_items(source, file_format):
            assert isinstance(sentence, TaggedSentence)
            if (
                self._drop_repeats
                and sentence.words
                and self._check_repeat(decode_sentence(sentence, detector, source))
            ):
                _delete_sentence(sentence, lines)
            else:
                self._fix_rows(sentence, detector, lines, layout, source.name)
        return list(lines.values())

    def _fix_rows(
        self,
        sentence: TaggedSentence,
        detector: TagSchemeDetector,
        lines: dict[int, str],
        layout: ColumnLayout,
        file_name: str,
    ) -> None:
        """Correct the rows of `sentence` in `lines`. A broken row is left alone, unless it is a lone token."""
        layers = [detector.repair_tags(tags) for tags in sentence.layers]
        broken_lines = {error.line for error in sentence.row_errors if error.kind == BROKEN_ROW}
        changes = [change for change in _list_changes(sentence, layers, file_name) if change.line not in broken_lines]
        self.changes += changes
        token_indices = {line_number: index for index, line_number in enumerate(sentence.lines)} if changes else {}
        for line_number in {change.line for change in changes}:
            if line_number in token_indices:
                row_tags = [tags[token_indices[line_number]] for tags in layers]
                lines[line_number] = _replace_tags(lines[line_number], row_tags, layout)
            else:
                del lines[line_number]
        for line_number in broken_lines:
            cells = lines[line_number].split()
            if layout.column_count == 2 and len(cells) == 1:
                lines[line_number] = f"{cells[0]}\t{OUTSIDE}"
                self.changes.append(Problem(file_name, line_number, CHANGED, f"no tag to O, on {cells[0]!r}"))

    def _check_repeat(self, example: Example) -> bool:
        """Return whether `example` is to be dropped as a repeat, and if so list the change."""
        if not self._drop_repeats:
            return False
        letters = extract_letters(example.text)
        key = (letters, *((extract_letters(example.text[start:end]), label) for start, end, label in example.spans))
        if letters and key in self._seen_keys:
            self.changes.append(Problem.from_location(example.place, CHANGED, "dropped a repeated sentence"))
            return True
        self._seen_keys.add(key)
        return False


def _list_changes(sentence: TaggedSentence, new_layers: Sequence[Sequence[str]], file_name: str) -> list[Problem]:
    """Return a change for each empty token of `sentence`, and for each tag that differs in `new_layers`."""
    changes = [
        Problem(file_name, error.line, CHANGED, "dropped an empty token")
        for error in sentence.row_errors
        if error.kind == EMPTY_TOKEN
    ]
    for old_tags, new_tags in zip(sentence.layers, new_layers, strict=True):
        for line, word, old_tag, new_tag in zip(sentence.lines, sentence.words, old_tags, new_tags, strict=True):
            if old_tag != new_tag:
                changes.append(Problem(file_name, line, CHANGED, f"'{old_tag}' to {new_tag}, on {word!r}"))
    return changes


def _delete_sentence(sentence: TaggedSentence, lines: dict[int, str]) -> None:
    """Delete the rows of `sentence` from `lines`, including CoNLL-U's multiword tokens and empty nodes."""
    row_lines = {*sentence.lines, *(error.line for error in sentence.row_errors)}
    for line_number in range(min(row_lines) - 1, max(row_lines) + 2):
        if line_number in row_lines or NON_WORD_ROW_PATTERN.match(lines.get(line_number, "")):
            del lines[line_number]


def _replace_tags(line: str, tags: Sequence[str], layout: ColumnLayout) -> str:
    cells = split_row(line)
    cells += [""] * (layout.column_count - len(cells))
    del cells[layout.column_count :]  # The rest of a label with spaces.
    for column, tag in zip(layout.tag_columns, tags, strict=True):
        cells[column] = _replace_misc_tag(cells[column], tag) if layout.has_misc_tags else tag
    return ("\t" if "\t" in line else " ").join(cells)


def _replace_misc_tag(cell: str, tag: str) -> str:
    if match := MISC_TAG_PATTERN.search(cell):
        start, end = match.span(match.lastindex or 0)
        return cell[:start] + tag + cell[end:]
    return f"NER={tag}" if cell == "_" else f"{cell}|NER={tag}"
