"""The table of commands."""

from typing import Annotated

import typer

from namkosh.cli import corpus, count, evaluate, kb, serve, tag, train
from namkosh.core.version import VERSION

app = typer.Typer(
    name="namkosh",
    help="Find names, amounts and dates in Bengali, Assamese, Sinhala and Hindi.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command("tag")(tag.run_tag)
app.command("count")(count.run_count)
app.command("train", epilog=train.KINDS_HELP)(train.train_model)
app.command("eval")(evaluate.evaluate_command)
app.command("serve")(serve.serve_command)
app.add_typer(corpus.app, name="corpus")
app.add_typer(kb.app, name="kb")


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"namkosh {VERSION}")
        raise typer.Exit


@app.callback()
def _parse_global_options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass
