"""Tagging of files into a file. `namkosh tag` calls this."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from namkosh.bulk.document_dates import NO_DATES, DateOptions
from namkosh.bulk.processor import ChunkProcessor, ChunkResult
from namkosh.bulk.readers import InputReader
from namkosh.bulk.records import RowUnit, check_row_unit
from namkosh.bulk.runs import REPAIRS_HEADING, ResultAggregator, start_executor
from namkosh.bulk.segments import ErrorCollector
from namkosh.bulk.summary import RunSummary, log_summary, summarize_predictions
from namkosh.bulk.writers import OutputOptions, check_writer_installed, write_output
from namkosh.core.dates import DateOrder
from namkosh.core.label_selection import LabelSelection
from namkosh.core.progress import show_progress
from namkosh.corpus.files import protect_inputs
from namkosh.corpus.registry import FORMATS, Format, get_format, get_output_format
from namkosh.errors import NamkoshError
from namkosh.io.files import STANDARD_STREAM, PathLike
from namkosh.model import AUTO, DateLike, Model, resolve_model
from namkosh.text.spans import Prediction


def tag_files(  # noqa: PLR0913 - A documented signature.
    sources: PathLike | Sequence[PathLike],
    output: PathLike = "-",
    *,
    model: Model | PathLike = AUTO,
    to: str | None = None,
    format: str | None = None,
    column: str | None = None,
    date: DateLike = None,
    date_column: str | None = None,
    date_order: DateOrder | None = None,
    labels: LabelSelection | None = None,
    per: RowUnit = "document",
    rejects: PathLike | None = None,
    verbatim: bool = False,
    jobs: int | None = None,
    ray: bool | str = False,
) -> None:
    """Tag files or directories, and write one file completely or not at all.

    A run from a directory to a file resumes where an earlier one stopped.

    Args:
        sources: Files or directories in any format. `-` is standard input.
        output: The file to write. `-` is standard output.
        model: A loaded model, or the name or directory of one.
        to: The format of the output. By default it is the one that the name of `output` implies, or else JSONL.
        format: The format of the input. By default it is detected for each file.
        column: The column or JSON field that holds the text. By default it is `text`.
        date: The date of all the texts, against which relative dates are resolved.
        date_column: The column or JSON field that holds each text's date, in place of `date`.
        date_order: `dmy` or `mdy`, for dates such as 05/08/2024.
        labels: `all`, or the labels to return, as for `load`.
        per: Whether each output row is a `document` or an `entity`.
        rejects: A file in which to set bad records aside. Without it, the first one stops the run.
        verbatim: Whether to leave CSV and TSV cells that look like formulas unescaped.
        jobs: The number of worker processes.
        ray: True for a private Ray instance, or the address of a cluster.

    Raises:
        NamkoshError: If the input is bad, every record is rejected, or the output would change an input.
    """
    source_paths = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
    output_path = Path(output)
    output_format = _choose_output_format(output_path, to, per)
    date_options = DateOptions.from_arguments(date, date_column, date_order)
    reader = InputReader(
        source_paths, format, column, convert_parquet=output_format.name != "parquet", date_column=date_column
    )
    _check_output_paths(output_path, rejects, source_paths)
    options = OutputOptions(output_format.name, per, reader.has_directory, verbatim)
    processor = ChunkProcessor(resolve_model(model, labels), options, rejects is not None, date_options)
    date_options.check_model(processor.model)
    is_resumable = (
        reader.has_directory and output_path != STANDARD_STREAM and (output_path.is_file() or not output_path.exists())
    )
    with ExitStack() as stack:
        map_chunks = stack.enter_context(start_executor(processor, jobs, ray))
        aggregator = ResultAggregator(reader.repairs, Path(rejects) if rejects else None)
        stack.enter_context(aggregator.open_rejects_file())
        if is_resumable or output_format.is_tabular:
            from namkosh.bulk.checkpoint import get_checkpoint_path, open_checkpoint

            settings = (processor.model.signature, options, processor.keep_rejects, format, column, date_options)
            settings_digest = hashlib.sha256(ascii(settings).encode()).hexdigest()
            checkpoint_path = get_checkpoint_path(output_path) if is_resumable else None
            checkpoint = stack.enter_context(open_checkpoint(checkpoint_path, settings_digest))
            chunks = checkpoint.skip_finished_chunks(reader.iter_chunks())
            checkpoint.add_results(_track_results(map_chunks(chunks), output_path))
            for result in checkpoint.iter_results():
                aggregator.add_result(result)
            if aggregator.is_everything_rejected:
                checkpoint.clear_results()
            aggregator.check_any_tagged()
            write_output(checkpoint, output_path, options)
        else:
            results = _track_results(map_chunks(reader.iter_chunks()), output_path)
            write_output(aggregator.iter_encoded_chunks(results), output_path, options)
    reader.repairs.log_summary(REPAIRS_HEADING)
    log_summary(aggregator.summary, per, rejects)


def iter_predictions(
    sources: Sequence[PathLike],
    model: Model,
    format: str | None = None,
    column: str | None = None,
    date_options: DateOptions = NO_DATES,
) -> Iterator[Prediction]:
    """Stream the predictions for the texts of `sources`, and at the end log those that could not be read."""
    reader = InputReader(sources, format, column)
    errors = ErrorCollector(keep_rejects=False, repairs=reader.repairs)
    summary = RunSummary()
    for chunk in reader.iter_chunks():
        segments = [date_options.read_segment(segment, errors) for segment in chunk.segments]
        examples = [example for segment_examples, _ in segments for example in segment_examples]
        dates = [date for _, segment_dates in segments for date in segment_dates]
        predictions = list(model.predict_examples(examples, dates or None))
        summary.add_summary(summarize_predictions(predictions))
        yield from predictions
    reader.repairs.log_summary(REPAIRS_HEADING)
    log_summary(summary)


def _choose_output_format(output: Path, name: str | None, per: RowUnit) -> Format:
    check_row_unit(per)
    format = get_output_format(output, name) or get_format("jsonl")
    if per == "entity" and not (format.is_tabular or format.name == "jsonl"):
        tables = ", ".join(name for name, candidate in FORMATS.items() if candidate.is_tabular)
        raise NamkoshError("--per entity", f"{format.name} has no row for each entity", f"Use jsonl, {tables}")
    check_writer_installed(format.name)
    if format.is_tabular and format.is_binary and output == STANDARD_STREAM:
        raise NamkoshError(format.name, "this format cannot be printed as text", "Name a path for it with --output")
    if output.is_dir() and not format.is_directory:
        raise NamkoshError(output, "the output path is a directory", "Name a file to write")
    return format


def _check_output_paths(output: Path, rejects: PathLike | None, sources: Sequence[PathLike]) -> None:
    protect_inputs(output, sources)
    if rejects is not None:
        protect_inputs(rejects, sources)
        if Path(rejects).resolve() == output.resolve():
            raise NamkoshError(rejects, "the path is named for both the output and the rejects", "Name two files")


def _track_results(results: Iterator[ChunkResult], output: Path) -> Iterator[ChunkResult]:
    """Yield `results` under a progress bar, unless the output goes to standard output."""
    if output == STANDARD_STREAM:
        yield from results
        return
    with show_progress("Tagging") as advance:
        for result in results:
            advance(result.summary.text_count)
            yield result
