"""Counting of the names in files or texts. `namkosh count` calls this."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from namkosh.bulk.readers import InputReader
from namkosh.bulk.row_writer import write_rows
from namkosh.bulk.runs import REPAIRS_HEADING, ResultAggregator, start_executor
from namkosh.bulk.summary import log_summary
from namkosh.bulk.writers import check_writer_installed
from namkosh.core.dates import DateOrder, check_date_order
from namkosh.core.label_selection import LabelSelection
from namkosh.core.progress import show_progress
from namkosh.corpus.files import protect_inputs
from namkosh.corpus.registry import FORMATS, get_format, get_output_format
from namkosh.counting.chunk_counter import ChunkCounter, decode_counts
from namkosh.counting.collection import Collection
from namkosh.counting.memory_input import iter_memory_chunks
from namkosh.counting.metadata import MetadataReader
from namkosh.counting.report import render_report
from namkosh.counting.table import BareNamePolicy, CountTable, TableOptions
from namkosh.errors import NamkoshError
from namkosh.io.files import STANDARD_STREAM, PathLike, write_text
from namkosh.model import AUTO, Model, resolve_model


@dataclass(frozen=True, kw_only=True)
class CountJob:
    """What to read, where to tag it and what to write. The attributes are as for `count`."""

    sources: Sequence[PathLike]
    texts: Iterable[Any] | None = None
    output: PathLike | None = None
    report: PathLike | None = None
    to: str | None = None
    format: str | None = None
    column: str | None = None
    date_column: str | None = None
    date_order: DateOrder | None = None
    rejects: PathLike | None = None
    verbatim: bool = False
    jobs: int | None = None
    ray: bool | str = False


def count(  # noqa: PLR0913 - A documented signature.
    sources: PathLike | Sequence[PathLike] = (),
    output: PathLike | None = None,
    *,
    texts: Iterable[Any] | None = None,
    model: Model | PathLike = AUTO,
    labels: LabelSelection | None = None,
    by: str | None = None,
    pairs: bool = False,
    top: int | None = None,
    bare_names: BareNamePolicy = "separate",
    report: PathLike | None = None,
    date_column: str | None = None,
    date_order: DateOrder | None = None,
    to: str | None = None,
    format: str | None = None,
    column: str | None = None,
    rejects: PathLike | None = None,
    verbatim: bool = False,
    jobs: int | None = None,
    ray: bool | str = False,
) -> list[dict[str, Any]]:
    """Count the people, places, organizations and other things that a collection names.

    Args:
        sources: Files or directories in any format that `tag_files` reads. `-` is standard input.
        output: A file to also write the table to. `-` is standard output.
        texts: Documents in memory, in place of `sources`: strings, dictionaries, spaCy `Doc` objects, a pandas data
            frame or a Ray dataset.
        model: A loaded model, or the name or directory of one.
        labels: `all`, or the labels to count, as for `load`.
        by: A column to group by, or `month` or `file`.
        pairs: Whether to count the pairs of things that share a document.
        top: The number of rows to keep in each group. By default, all.
        bare_names: What a first name or surname gets if its document lacks the full name: a `separate` row for each
            document, one row (`merge`), or none (`omit`).
        report: An HTML file to write, with the top names, their sentences, a map and a timeline.
        date_column: The column of the documents' dates, for `by="month"` and the timeline. By default it is `date`.
        date_order: `dmy` or `mdy`, for dates such as 05/08/2024.
        to: The format of `output`. By default it is the one that its name implies, or else CSV.
        format: The format of the input. By default it is detected for each file.
        column: The column or JSON field that holds the text. By default it is `text`.
        rejects: A file in which to set bad records aside. Without it, the first one stops the run.
        verbatim: Whether to leave CSV and TSV cells that look like formulas unescaped.
        jobs: The number of worker processes.
        ray: True for a private Ray instance, or the address of a cluster.

    Returns:
        One dictionary for each row, most mentioned first. Its keys are `label`, `name`, `latin`, `link`, `latitude`,
        `longitude`, `mentions`, `documents`, `type` and `source`, after the group's. A pair has no `type` or
        `source`, and has `other_label` to `other_longitude`.

    Raises:
        NamkoshError: If the input is bad, every record is rejected, or an output would change an input.
    """
    source_paths = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
    if (source_paths and texts is not None) or not all(isinstance(path, str | os.PathLike) for path in source_paths):
        raise NamkoshError("sources", "expected either paths or `texts`", "Pass documents in memory as texts=")
    job = CountJob(
        sources=source_paths,
        texts=texts,
        output=output,
        report=report,
        to=to,
        format=format,
        column=column,
        date_column=date_column,
        date_order=date_order,
        rejects=rejects,
        verbatim=verbatim,
        jobs=jobs,
        ray=ray,
    )
    options = TableOptions(by, pairs, top, bare_names)
    with run_count_job(job, resolve_model(model, labels), options) as table:
        return list(table.iter_records())


@contextmanager
def run_count_job(job: CountJob, model: Model, options: TableOptions) -> Iterator[CountTable]:
    """Count, write the files of `job`, and yield the table."""
    output_format = _choose_output_format(Path(job.output or STANDARD_STREAM), job.to)
    reader = InputReader(job.sources, job.format, job.column)
    _check_output_paths(job)
    check_date_order(job.date_order)
    metadata_reader = MetadataReader(options.by, job.date_column, job.report is not None, job.date_order)
    counter = ChunkCounter(model, metadata_reader, job.report is not None, job.rejects is not None)
    aggregator = ResultAggregator(reader.repairs, Path(job.rejects) if job.rejects else None)
    with Collection() as collection:
        with ExitStack() as stack:
            map_chunks = stack.enter_context(start_executor(counter, job.jobs, job.ray))
            # The files are opened first, so that a path which cannot be written is reported before the work.
            report_file = stack.enter_context(write_text(Path(job.report))) if job.report else None
            stack.enter_context(aggregator.open_rejects_file())
            chunks = reader.iter_chunks() if job.texts is None else iter_memory_chunks(job.texts, job.column)
            with show_progress("Counting") as advance:
                for result in map_chunks(chunks):
                    aggregator.add_result(result)
                    collection.add_counts(decode_counts(result))
                    advance(result.summary.text_count)
            aggregator.check_any_tagged()
            table = CountTable(collection, model.kb, options)
            if report_file:
                report_file.write(render_report(table))
            if job.output is not None:
                write_rows(table.iter_row_batches(), table.columns, Path(job.output), output_format, job.verbatim)
        reader.repairs.log_summary(REPAIRS_HEADING)
        log_summary(aggregator.summary, rejects_path=job.rejects)
        yield table


def _choose_output_format(output: Path, name: str | None) -> str:
    format = get_output_format(output, name) or get_format("csv")
    if not (format.is_tabular or format.name == "jsonl"):
        tables = ", ".join(name for name, candidate in FORMATS.items() if candidate.is_tabular)
        raise NamkoshError(name or output, f"the format {format.name} cannot hold counts", f"Use jsonl, {tables}")
    check_writer_installed(format.name)
    if format.is_binary and output == STANDARD_STREAM:
        raise NamkoshError(format.name, "this format cannot be printed as text", "Name a path for it with --output")
    return format.name


def _check_output_paths(job: CountJob) -> None:
    paths = [Path(path) for path in (job.output, job.report, job.rejects) if path is not None]
    for index, path in enumerate(paths):
        protect_inputs(path, job.sources)
        if path.is_dir():
            raise NamkoshError(path, "the output path is a directory", "Name a file to write")
        if path.resolve() in map(Path.resolve, paths[:index]):
            raise NamkoshError(path, "the path is named for two outputs", "Name a different file for each")
    if job.report is not None and Path(job.report).suffix.lower() not in (".html", ".htm"):
        raise NamkoshError(job.report, "the report is a web page", "Give --report a name that ends in .html")
