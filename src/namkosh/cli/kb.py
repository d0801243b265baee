"""`namkosh kb`: building a knowledge base, and looking up its records."""

from pathlib import Path
from typing import Annotated

import typer

from namkosh.cli.tables import print_json
from namkosh.errors import NamkoshError

app = typer.Typer(help="Build a knowledge base for links, and look up its records.", no_args_is_help=True)

_SOURCES_HELP = "CSV, Excel, Wikidata's JSON, GeoNames, Who's On First, linked text, a knowledge base, or `shipped`."
_LANG_HELP = "Keep Wikidata's items with a name in this language. Repeatable. By default bn, as, si, hi, brx."


@app.command("build")
def run_build(
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE...", help=_SOURCES_HELP)],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="PATH", help="Written whole or not at all.")],
    languages: Annotated[list[str] | None, typer.Option("--lang", metavar="LANG", help=_LANG_HELP)] = None,
) -> None:
    """Build a knowledge base, for `namkosh tag --kb`."""
    from namkosh.linking.build import build_kb

    kb = build_kb(sources, output, languages=languages or ())
    print(f"Entries: {len(kb):,}\nNames: {kb.n_names:,}")


@app.command("show")
def run_show(
    query: Annotated[str, typer.Argument(metavar="ID|NAME", help="A link, or a name without its case ending.")],
    kb_path: Annotated[str, typer.Option("--kb", metavar="PATH", help="A file that `kb build` wrote.")] = "shipped",
) -> None:
    """Print the record of an id, or the records of a name, as JSON."""
    from namkosh.linking.knowledge_base import open_kb

    kb = open_kb(kb_path)
    records = [kb[query]] if query in kb else kb.find(query)
    if not records:
        hint = "Check the spelling, and leave off any case ending"
        raise NamkoshError(kb_path, f"no entry has the id or name {query!r}", hint)
    print_json([record._asdict() for record in records])
