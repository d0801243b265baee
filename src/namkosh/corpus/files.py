"""Reading and writing examples in any registered format."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any, TextIO

from namkosh.core.annotation import Corpus, Example, Span, sort_spans
from namkosh.core.garbage_collection import disable_gc
from namkosh.corpus.diagnostics import DiagnosticCounter
from namkosh.corpus.formats.json_reader import iter_numbered_records
from namkosh.corpus.formats.tool_exports import merge_doccano_annotators
from namkosh.corpus.registry import FORMATS, Format, detect_format, get_format
from namkosh.corpus.source import ErrorHandler, ReadOptions, Source, find_sources, parse_source_path
from namkosh.errors import NamkoshError
from namkosh.io.files import STANDARD_STREAM, PathLike, check_no_overwrite, write_text
from namkosh.tag_schemes.schemes import OUTSIDE


def read_examples(source: PathLike, format: str | None = None, reading: ReadOptions | None = None) -> Iterator[Example]:
    """Stream the examples of one input. By default it is read as text to be tagged, and needs no labels.

    Args:
        source: A file, `FILE#split`, a directory, a zip archive, or `-` for standard input.
        format: The format's name. By default it is detected for each file.
        reading: The read options.

    Yields:
        The examples, in file order. Repairs are logged after the last one.
    """
    repairs = DiagnosticCounter()
    for file in _find_corpus_sources(source, reading or ReadOptions(), repairs, None):
        yield from detect_format(file, format).read(file)
    _log_repairs(repairs, source)


def read_corpus(
    *sources: PathLike,
    mapping: Mapping[str, str] | None = None,
    format: str | None = None,
    reading: ReadOptions | None = None,
) -> Corpus:
    """Read labelled files into one corpus.

    Args:
        *sources: Files, `FILE#split`, directories, zip archives, or `-` for standard input.
        mapping: New names for labels. A label that is mapped to `O` is dropped.
        format: The format's name. By default it is detected for each file.
        reading: The read options.

    Returns:
        The examples of all sources, with the labels that they use.

    Raises:
        NamkoshError: If a source is invalid, is empty or has no labels.
    """
    options = replace(reading or ReadOptions(), labelled=True, require_labels=True)
    examples: list[Example] = []
    with disable_gc():
        for source in sources:
            previous_count = len(examples)
            examples += read_examples(source, format, options)
            if len(examples) == previous_count:
                raise make_empty_corpus_error(source)
    if mapping:
        examples = [replace(example, spans=map_labels(example.spans, mapping)) for example in examples]
    return Corpus.from_examples(examples, ", ".join(map(str, sources)))


def make_empty_corpus_error(source: object) -> NamkoshError:
    """Return the error for a `source` that has no examples."""
    return NamkoshError(source, "the input holds no sentences", "Check that this is the labelled file")


def read_splits(sources: Iterable[PathLike], format: str | None = None) -> list[Corpus]:
    """Return a corpus for each file, each split of a file that has several, and each directory of brat documents."""
    examples_by_name: dict[str, list[Example]] = {}
    with disable_gc():
        for source in sources:
            repairs = DiagnosticCounter()
            for file, file_format in iter_splits([source], format, ReadOptions(labelled=True), repairs=repairs):
                is_document = file_format.is_directory and file.file_path != Path(source)
                name = str(file.file_path.parent) if is_document else file.name
                examples_by_name.setdefault(name, []).extend(file_format.read(file))
            _log_repairs(repairs, source)
    return [Corpus.from_examples(examples, name) for name, examples in examples_by_name.items()]


def iter_splits(
    sources: Iterable[PathLike],
    format_name: str | None,
    options: ReadOptions,
    *,
    repairs: DiagnosticCounter,
    on_error: ErrorHandler | None = None,
) -> Iterator[tuple[Source, Format]]:
    """Yield every file of `sources`, and every split of a file that has several, with its format."""
    for source in sources:
        for file in _find_corpus_sources(source, options, repairs, on_error):
            file_format = detect_format(file, format_name)
            for split in file_format.list_splits(file) if file_format.list_splits else [file]:
                yield split, file_format


def _find_corpus_sources(
    source: PathLike, options: ReadOptions, repairs: DiagnosticCounter, on_error: ErrorHandler | None
) -> Iterator[Source]:
    """Yield the files of `source`. The per-user files of a doccano export, which repeat its texts, become one."""
    files = find_sources(source, options, repairs=repairs, on_error=on_error)
    for _, group in groupby(files, key=lambda file: file.path):
        members = list(group)
        if len(members) == 1 or any(member.suffix != ".jsonl" for member in members):
            yield from members
            continue
        versions = [list(iter_numbered_records(member)) for member in members]
        record_keys = {tuple(_get_doccano_key(record) for _, record in version) for version in versions}
        if len(record_keys) == 1 and None not in record_keys.pop():
            yield members[0].with_records(None, merge_doccano_annotators(versions, members[0]))
        else:
            yield from (member.with_records(None, records) for member, records in zip(members, versions, strict=True))


def _get_doccano_key(record: Any) -> str | None:
    if isinstance(record, dict) and "id" in record and ("text" in record or "data" in record):
        return f"{record['id']} {record.get('text', record.get('data'))}"
    return None


def _log_repairs(repairs: DiagnosticCounter, source: PathLike) -> None:
    repairs.log_summary(f"Repaired in reading {source} (`namkosh corpus lint` lists each)")


def parse_mapping(pairs: Iterable[str]) -> dict[str, str]:
    """Return the label mapping that the values of `--map OLD=NEW` options give."""
    mapping: dict[str, str] = {}
    for pair in pairs:
        old_label, _, new_label = map(str.strip, pair.partition("="))
        if not old_label or not new_label or mapping.setdefault(old_label, new_label) != new_label:
            hint = "Write --map OLD=NEW once for each label, or --map OLD=O to drop one"
            raise NamkoshError(f"--map {pair}", "the value does not give one label one new name", hint)
    return mapping


def map_labels(spans: Iterable[Span], mapping: Mapping[str, str]) -> tuple[Span, ...]:
    """Return `spans` with their labels renamed by `mapping`, without those that it maps to `O`."""
    mapped_spans = (Span(start, end, mapping.get(label, label)) for start, end, label in spans)
    return sort_spans(span for span in mapped_spans if span.label != OUTSIDE)


def protect_inputs(output: PathLike, sources: Iterable[PathLike]) -> None:
    """Raise `NamkoshError` if writing `output` would change one of `sources`, or the text of a brat document."""
    paths = [parse_source_path(source)[0] for source in sources]
    check_no_overwrite(Path(output), paths + [path.with_suffix(".txt") for path in paths if path.suffix == ".ann"])


def get_corpus_writer_format(name: str) -> Format:
    """Return the format called `name`, or raise `NamkoshError` if examples cannot be written in it."""
    file_format = get_format(name)
    if not file_format.can_write_examples:
        choices = ", ".join(choice.name for choice in FORMATS.values() if choice.can_write_examples)
        raise NamkoshError(name, "a corpus can be read but not written in this format", f"Choose from {choices}")
    return file_format


def write_examples(
    examples: Iterable[Example], file: TextIO, format: str, losses: DiagnosticCounter | None = None
) -> None:
    """Write examples to an open text file, and log what the format cannot hold.

    Args:
        examples: The examples to write.
        file: The text stream.
        format: The name of a text format.
        losses: Earlier losses, such as a reader's, to log together with the writer's.
    """
    write = get_corpus_writer_format(format).write
    if write is None:
        raise NamkoshError(format, "this format cannot be printed as text", "Name a path for it with --output")
    losses = losses or DiagnosticCounter()
    write(examples, file, losses)
    losses.log_summary(f"Lost in writing {format}")


def save_examples(
    examples: Iterable[Example], output: PathLike, format: str, losses: DiagnosticCounter | None = None
) -> None:
    """Write examples to a file or directory, whole or not at all, and log what the format cannot hold.

    Args:
        examples: The examples to write.
        output: The path, or `-` for standard output.
        format: The format's name.
        losses: Earlier losses, such as a reader's, to log together with the writer's.
    """
    save = get_corpus_writer_format(format).save
    if save is None or Path(output) == STANDARD_STREAM:
        with write_text(Path(output)) as file:
            write_examples(examples, file, format, losses)
    else:
        losses = losses or DiagnosticCounter()
        save(examples, Path(output), losses)
        losses.log_summary(f"Lost in writing {format}")
