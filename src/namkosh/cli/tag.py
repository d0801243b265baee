"""`namkosh tag`."""

import sys
from typing import Annotated, Literal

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


def run_tag(  # noqa: PLR0913 - The parameters are the command's options.
    files: FilesArgument = None,
    model: ModelOption = "auto",
    to: Annotated[
        str | None,
        Option(metavar="FORMAT", help="jsonl, csv, conll or another. Default: jsonl, or highlights in a terminal."),
    ] = None,
    output: OutputOption = None,
    format: FormatOption = None,
    column: ColumnOption = None,
    date: Annotated[
        str | None, Option(metavar="YYYY-MM-DD", help="The texts' own date, against which relative dates are resolved.")
    ] = None,
    date_column: Annotated[
        str | None, Option(metavar="NAME", help="The column or field with each text's own date.")
    ] = None,
    date_order: DateOrderOption = None,
    labels: LabelsOption = None,
    per: Annotated[Literal["document", "entity"], Option(help="What each row of the output is for.")] = "document",
    rejects: RejectsOption = None,
    verbatim: VerbatimOption = False,
    nested: Annotated[bool, Option("--nested", help="Also give the names inside names.")] = False,
    kb: KbOption = None,
    no_links: NoLinksOption = False,
    names: NamesOption = None,
    amounts: Annotated[
        bool | None, Option(help="Find amounts, dates and times. Default: with shipped models.", show_default=False)
    ] = None,
    jobs: JobsOption = None,
    ray: RayOption = False,
    ray_address: RayAddressOption = None,
) -> None:
    """Find the names, amounts and dates in text."""
    from namkosh.api.tagging import tag_files
    from namkosh.model import load

    protect_model_inputs((output, rejects), model, names, kb)
    loaded_model = load(
        model, names=names, amounts=amounts, nested=nested, kb=resolve_kb_option(kb, no_links), labels=labels
    )
    if sys.stdout.isatty() and not (output or to or rejects or jobs or ray or ray_address or per == "entity"):
        from namkosh.bulk.document_dates import DateOptions
        from namkosh.cli.highlight import print_highlights

        print_highlights(
            files or [], loaded_model, format, column, DateOptions.from_arguments(date, date_column, date_order)
        )
        return
    tag_files(
        files or ["-"],
        output or "-",
        model=loaded_model,
        to=to,
        format=format,
        column=column,
        date=date,
        date_column=date_column,
        date_order=date_order,
        per=per,
        rejects=rejects,
        verbatim=verbatim,
        jobs=jobs,
        ray=ray_address or ray,
    )
