"""`namkosh count`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from namkosh.cli.options import (
    ColumnOption,
    DateOrderOption,
    FilesArgument,
    FormatOption,
    JobsOption,
    KbOption,
    LabelsOption,
    ModelOption,
    NamesOption,
    NoLinksOption,
    OutputOption,
    RayAddressOption,
    RayOption,
    RejectsOption,
    VerbatimOption,
    protect_model_inputs,
    resolve_kb_option,
)

if TYPE_CHECKING:
    from namkosh.counting.table import CountTable

_TERMINAL_ROWS = 40
_TERMINAL_ROWS_PER_GROUP = 10
# The native names go last, because terminals disagree about the width of these scripts.
_TERMINAL_COLUMNS = ("mentions", "documents", "label", "latin", "other_latin", "name", "other_name")


def run_count(  # noqa: PLR0913 - The parameters are the command's options.
    files: FilesArgument = None,
    by: Annotated[
        str | None, Option(metavar="COLUMN|month|file", help="Count separately for each value of this.")
    ] = None,
    pairs: Annotated[bool, Option("--pairs", help="Count the pairs of things that share a document.")] = False,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Also write a page with the top names, a map and a timeline.")
    ] = None,
    output: OutputOption = None,
    to: Annotated[
        str | None,
        Option(metavar="FORMAT", help="csv, tsv, jsonl, xlsx or parquet. Default: csv, except in a terminal."),
    ] = None,
    top: Annotated[int | None, Option(metavar="N", help="Keep only the first N rows of each group.")] = None,
    bare_names: Annotated[
        Literal["separate", "merge", "omit"],
        Option(help="A lone first name or surname has a row for each document, one row, or none."),
    ] = "separate",
    model: ModelOption = "auto",
    format: FormatOption = None,
    column: ColumnOption = None,
    date_column: Annotated[
        str | None, Option(metavar="NAME", help="The column or field with each document's date. Default: date.")
    ] = None,
    date_order: DateOrderOption = None,
    labels: LabelsOption = None,
    rejects: RejectsOption = None,
    verbatim: VerbatimOption = False,
    nested: Annotated[bool, Option("--nested", help="Also count the names inside names.")] = False,
    kb: KbOption = None,
    no_links: NoLinksOption = False,
    names: NamesOption = None,
    jobs: JobsOption = None,
    ray: RayOption = False,
    ray_address: RayAddressOption = None,
) -> None:
    """Count the people, places and organizations in a collection, most mentioned first."""
    from namkosh.api.counting import CountJob, run_count_job
    from namkosh.counting.table import TableOptions
    from namkosh.model import load

    options = TableOptions(by, pairs, top, bare_names)
    protect_model_inputs((output, report, rejects), model, names, kb)
    loaded_model = load(model, names=names, nested=nested, kb=resolve_kb_option(kb, no_links), labels=labels)
    is_for_terminal = sys.stdout.isatty() and not (output or to)
    job = CountJob(
        sources=files or ["-"],
        output=None if is_for_terminal else output or "-",
        report=report,
        to=to,
        format=format,
        column=column,
        date_column=date_column,
        date_order=date_order,
        rejects=rejects,
        verbatim=verbatim,
        jobs=jobs,
        ray=ray_address or ray,
    )
    with run_count_job(job, loaded_model, options) as table:
        if is_for_terminal:
            print_counts(table)


def print_counts(table: CountTable) -> None:
    """Print the top rows of `table` for a person to read."""
    import rich.table
    from rich import box
    from rich.console import Console
    from rich.text import Text

    from namkosh.cli.highlight import CONTROL_SYMBOLS
    from namkosh.evaluation.html import format_cell

    is_grouped = table.options.by is not None
    rows = table.select_top_rows(table.options.top or (_TERMINAL_ROWS_PER_GROUP if is_grouped else _TERMINAL_ROWS))
    columns = table.columns
    all_names = list(columns)
    shown_names = [*all_names[:1]] if is_grouped else []
    shown_names += [name for name in _TERMINAL_COLUMNS if name in columns]
    rich_table = rich.table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in shown_names:
        heading = Text(name.translate(CONTROL_SYMBOLS))
        rich_table.add_column(heading, justify="right" if columns[name] is int else "left", overflow="fold")
    for batch in table.iter_row_batches(rows):
        for row in batch:
            cells = (format_cell(row[all_names.index(name)]) for name in shown_names)
            rich_table.add_row(*(Text(cell.translate(CONTROL_SYMBOLS)) for cell in cells))
    console = Console(file=sys.stdout)
    console.print(rich_table)
    if len(rows) < len(table.rows):
        summary = f"{len(rows):,} of {len(table.rows):,} rows. --top N shows more; --output FILE has every column too."
        console.print(Text(summary, "dim"))
