"""Converting a corpus to another format, and choosing the format of a command's output."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from namkosh.core.annotation import Example, select_outermost_spans
from namkosh.corpus import ReadOptions, read_examples, save_examples
from namkosh.corpus.files import get_corpus_writer_format, map_labels, protect_inputs
from namkosh.corpus.formats.conll import COMMENTS_FIELD
from namkosh.corpus.registry import FORMATS, get_output_format
from namkosh.errors import NamkoshError
from namkosh.io.files import PathLike


def convert(
    *sources: PathLike,
    output: PathLike = "-",
    to: str | None = None,
    format: str | None = None,
    mapping: Mapping[str, str] | None = None,
    tag_names: Sequence[str] = (),
) -> None:
    """Write the sources as one corpus, and log whatever is lost.

    Args:
        *sources: Files, `FILE#split`, directories, zip archives, or `-` for standard input.
        output: The path to write, or `-` for standard output.
        to: The output format. By default the suffix of `output` gives it.
        format: The input format. By default it is detected for each file.
        mapping: New names for labels. A label that is mapped to `O` is dropped.
        tag_names: The tags that integer `ner_tags` stand for, in order.
    """
    format_name = resolve_output_format(output, to)
    if format_name is None:
        choices = "|".join(name for name, file_format in FORMATS.items() if file_format.can_write_examples)
        raise NamkoshError(output, "the output's name does not say which format to write", f"Add --to {choices}")
    protect_inputs(output, sources)
    options = ReadOptions(labelled=True, tag_names=tuple(tag_names))
    examples = chain.from_iterable(read_examples(source, format, options) for source in sources)
    mapped_examples = (
        replace(example, spans=map_labels(example.spans, mapping)) if mapping else example for example in examples
    )
    save_examples(mapped_examples, output, format_name, options.losses)


def resolve_output_format(output: PathLike, name: str | None) -> str | None:
    """Return the format `name`, or else the one that the suffix of `output` implies, if any.

    Raises:
        NamkoshError: If a corpus cannot be written in that format.
    """
    file_format = get_output_format(Path(output), name)
    if file_format is None:
        return None
    if file_format.name == "tsv":  # Tokens and tags, separated by tabs.
        return "conll"
    return get_corpus_writer_format(file_format.name).name


def choose_lossless_format(examples: Sequence[Example]) -> str:
    """Return a CoNLL format if one can hold all of `examples`, and otherwise `jsonl`."""
    if any(example.tokens is None or example.fields.keys() - {COMMENTS_FIELD} for example in examples):
        return "jsonl"
    is_flat = all(example.spans == select_outermost_spans(example.spans) for example in examples)
    return "conll" if is_flat else "conll-nested"
