"""The options that several commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from namkosh.errors import NamkoshError

FilesArgument = Annotated[
    list[str] | None, Argument(metavar="[FILE]...", help="Text, tables or corpora, or directories. Default: stdin.")
]
ModelOption = Annotated[str, Option(metavar="NAME|PATH", help="bn, as, si, hi, brx, auto, or a model directory.")]
OutputOption = Annotated[Path | None, Option("--output", "-o", help="Write here, once the whole run succeeds.")]
FormatOption = Annotated[str | None, Option("--from", metavar="FORMAT", help="The input's format.")]
ColumnOption = Annotated[str | None, Option(metavar="NAME", help="The column or field with the text. Default: text.")]
RejectsOption = Annotated[
    Path | None, Option(metavar="FILE", help="Set bad records aside here, rather than stop at the first.")
]
VerbatimOption = Annotated[
    bool, Option("--verbatim", help="In CSV and TSV, put no apostrophe before cells that look like formulas.")
]
KbOption = Annotated[str | None, Option(metavar="PATH", help="The knowledge base to link to, or `shipped`.")]
NoLinksOption = Annotated[bool, Option("--no-links", help="Link to no knowledge base.")]
NamesOption = Annotated[
    list[Path] | None, Option(metavar="FILE", help="Your own names, a name and its label a line. Can be repeated.")
]
JobsOption = Annotated[int | None, Option("--jobs", "-j", metavar="N", help="Tag in N processes.")]
RayOption = Annotated[bool, Option("--ray", help="Tag on a private Ray, on every core or on --jobs of them.")]
RayAddressOption = Annotated[str | None, Option(metavar="HOST:PORT", help="Tag on this Ray cluster.")]
LabelsOption = Annotated[
    str | None,
    Option(metavar="all|LABEL,...", help="The labels to return. `all` adds GROUP, EVENT, WORK and PRODUCT."),
]
DateOrderOption = Annotated[Literal["dmy", "mdy"] | None, Option(help="How to read a date such as 05/08/2024.")]


def resolve_kb_option(kb: str | None, no_links: bool) -> str | Literal[False] | None:
    """Return the `kb` argument of `namkosh.load` for the options `--kb` and `--no-links`."""
    if kb and no_links:
        raise NamkoshError("--no-links", f"this option contradicts --kb {kb}", "Leave one out")
    return False if no_links else kb


def protect_model_inputs(outputs: Iterable[Path | None], model: str, names: list[Path] | None, kb: str | None) -> None:
    """Raise `NamkoshError` if one of `outputs` would change a file of `--model`, `--names` or `--kb`."""
    from namkosh.io.files import check_no_overwrite
    from namkosh.io.model_directory import BUNDLED_MODELS
    from namkosh.model import AUTO

    model_inputs = list(names or [])
    if model not in (AUTO, *BUNDLED_MODELS):
        model_inputs.append(Path(model))
    if kb:
        model_inputs.append(Path(kb))
    for output_path in filter(None, outputs):
        check_no_overwrite(output_path, model_inputs)
