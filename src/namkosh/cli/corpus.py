"""`namkosh corpus`: the workbench's commands."""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from namkosh.cli.tables import print_json, print_table
from namkosh.errors import NamkoshError

if TYPE_CHECKING:
    from namkosh.workbench.problems import Problem

app = typer.Typer(help="Build, check, convert and split labelled corpora.", no_args_is_help=True)

SourcesArgument = Annotated[
    list[str], typer.Argument(metavar="CORPUS...", help="Files, FILE#part, directories, zip archives, or - for stdin.")
]
InputFormatOption = Annotated[
    str | None, typer.Option("--from", metavar="FORMAT", help="The input's format, if it is not detected.")
]
OutputFormatOption = Annotated[
    str | None, typer.Option(metavar="FORMAT", help="The format to write; see `corpus convert --help`.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
MappingOption = Annotated[
    list[str] | None, typer.Option("--map", metavar="OLD=NEW", help="Rename a label. OLD=O drops it.")
]


def _split_list(comma_separated: str) -> list[str]:
    return comma_separated.replace(",", " ").split()


def _print_problems(problems: Sequence[Problem], heading: str) -> None:
    """Print `problems` on standard output, and their counts on standard error."""
    sys.stdout.write("".join([f"{problem}\n" for problem in problems]))
    sys.stdout.flush()
    kind_counts = Counter(problem.kind for problem in problems).most_common()
    counts = f" ({', '.join(f'{count:,} × {kind}' for kind, count in kind_counts)})" if len(kind_counts) > 1 else ""
    typer.echo(f"{heading}: {len(problems):,}{counts}", err=True)


@app.command("collect")
def run_collect(  # noqa: PLR0913
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE...", help="Pages, directories of pages, URL lists, feeds, sitemaps: paths or URLs."
        ),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIRECTORY", help="Give it again to resume.")],
    block_list: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Set aside sentences with these words.")
    ] = None,
    drop_english: Annotated[bool, typer.Option("--drop-english", help="Delete Latin letters and digits.")] = False,
    delay: Annotated[float, typer.Option(help="Seconds between requests to one host.")] = 1.0,
    timeout: Annotated[float, typer.Option(help="Seconds for a whole request.")] = 30.0,
    max_bytes: Annotated[int, typer.Option(help="Skip a larger page.")] = 10_000_000,
    max_pages: Annotated[int, typer.Option(help="Fetch no more pages in this run.")] = 10_000,
) -> None:
    """Turn web pages into clean, distinct sentences, each with its source."""
    from namkosh import workbench
    from namkosh.workbench.collecting import FAILURES_FILE, SENTENCES_FILE, SET_ASIDE_FILE

    collection = workbench.collect(
        *sources,
        output=output,
        block_list=block_list,
        drop_english=drop_english,
        delay=delay,
        timeout=timeout,
        max_bytes=max_bytes,
        max_pages=max_pages,
    )
    print(f"Articles: {collection.n_articles:,} ({collection.n_new_articles:,} new)")
    print(f"Sentences: {collection.n_sentences:,} in {output / SENTENCES_FILE}")
    print(f"Left out: {collection.n_repeats:,} repeats, and {collection.n_wordless:,} with no words")
    print(f"Set aside: {collection.set_aside.total():,} in {output / SET_ASIDE_FILE}")
    print(f"Failed: {len(collection.failures):,} in {output / FAILURES_FILE}")
    if not collection.n_articles:
        raise NamkoshError(output / FAILURES_FILE, "no page gave an article", "See the reasons in this file")


@app.command("lint")
def run_lint(  # noqa: PLR0913
    sources: SourcesArgument,
    labels: Annotated[str | None, typer.Option(metavar="PER,LOC,...", help="The labels that are allowed.")] = None,
    scheme: Annotated[str | None, typer.Option(help="The tag scheme, in place of the detected one.")] = None,
    ignore: Annotated[list[str] | None, typer.Option(metavar="KIND", help="Leave out a kind, such as repeat.")] = None,
    fix: Annotated[bool, typer.Option("--fix", help="Write a corrected copy, and list each change.")] = False,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="The copy. By default, NAME.fixed.EXT.")] = None,
    drop_repeats: Annotated[bool, typer.Option("--drop-repeats", help="With --fix, leave out exact repeats.")] = False,
    model: Annotated[
        str | None, typer.Option(metavar="NAME|PATH", help="Rank the labels that this model disagrees with.")
    ] = None,
    top: Annotated[int, typer.Option(min=1, help="How many doubtful labels to show.")] = 50,
    mapping_pairs: MappingOption = None,
    format: InputFormatOption = None,
) -> None:
    """Print FILE:LINE: problem for each problem, and exit with 1 if there are any."""
    import namkosh
    from namkosh import workbench
    from namkosh.corpus import parse_mapping

    if (output or drop_repeats) and not fix:
        raise NamkoshError("corpus lint", "--output and --drop-repeats are for a corrected copy", "Add --fix")
    if str(output) == "-":
        raise NamkoshError("--output -", "standard output is for the list of changes", "Name a file for the copy")
    if mapping_pairs and not model:
        raise NamkoshError("--map", "lint renames labels only for --model", "Use corpus convert --map to rename them")
    if (fix and (len(sources) > 1 or model)) or (model and "-" in sources):
        cause = "--fix takes one file and no --model, and --model cannot read standard input"
        raise NamkoshError("corpus lint", cause, "Change the inputs or options")
    if fix:
        output = output or _choose_fixed_path(sources[0])
        changes = workbench.fix(sources[0], output, drop_repeats=drop_repeats, scheme=scheme, format=format)
        _print_problems(changes, "Changes")
        typer.echo(f"Wrote {output}. Lint it to see what is left for a person to decide.", err=True)
        return
    allowed_labels = _split_list(labels) if labels else None
    ignored_kinds = _split_list(",".join(kind.strip().replace(" ", "-") for kind in ignore or ()))
    predictor = namkosh.load(model) if model else None
    problems = workbench.lint(*sources, labels=allowed_labels, scheme=scheme, ignore=ignored_kinds, format=format)
    _print_problems(problems, "Problems")
    if predictor:
        mapping = parse_mapping(mapping_pairs or ())
        suspects = workbench.rank_labels(*sources, model=predictor, mapping=mapping, format=format)
        top_problems = [suspect.problem for suspect in suspects[:top]]
        _print_problems(top_problems, f"Doubtful labels shown, of {len(suspects):,}")
        problems += top_problems
    if problems:
        raise typer.Exit(1)


def _choose_fixed_path(source: str) -> Path:
    """Return `NAME.fixed.EXT` beside `source`, or `NAME.fixed.jsonl` if its format cannot be written."""
    from namkosh.corpus import parse_source_path
    from namkosh.corpus.registry import find_format_by_suffix
    from namkosh.io.files import get_format_suffix

    hint = "Name the corrected copy with --output"
    if source == "-":
        raise NamkoshError(source, "standard input has no name", hint)
    path, split = parse_source_path(source)
    stem, dot, suffixes = path.resolve().name.partition(".")
    suffix = get_format_suffix(path)
    file_format = find_format_by_suffix(suffix)
    if suffix == ".zip" or (file_format and not file_format.can_write_examples and file_format.name != "tsv"):
        suffixes = "jsonl"
    fixed_path = path.resolve().with_name(f"{stem}{f'.{split}' if split else ''}.fixed{dot}{suffixes}")
    if fixed_path.exists():
        raise NamkoshError(fixed_path, "the file exists already", hint)
    return fixed_path


@app.command("stats")
def run_stats(
    sources: SourcesArgument,
    as_json: JsonOption = False,
    html: Annotated[Path | None, typer.Option("--html", "--report", metavar="PAGE.html", help="Write charts.")] = None,
    format: InputFormatOption = None,
) -> None:
    """Count sentences, tokens, tags and entities, for each file and in all."""
    from namkosh import workbench
    from namkosh.corpus.files import protect_inputs

    if html:
        protect_inputs(html, sources)
    statistics = workbench.stats(*sources, format=format)
    if html:
        statistics.write_page(html)
    if as_json:
        print_json(statistics.to_dict())
    else:
        for table in statistics.build_tables():
            print_table(table)


@app.command("convert")
def run_convert(
    sources: SourcesArgument,
    to: OutputFormatOption = None,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="PATH", help="A file, or a directory for brat.")
    ] = "-",
    mapping_pairs: MappingOption = None,
    tag_names: Annotated[
        str, typer.Option(metavar="O,B-PER,...", help="The tags that numbered ner_tags stand for.")
    ] = "",
    format: InputFormatOption = None,
) -> None:
    """Write a corpus in another format, and say what is lost.

    These formats are read and written: text, jsonl, conll, iob1, iob2, io, iobe, bioes, bilou, ioe1, ioe2, conll-nested, conllu, hf, doccano, label-studio, brat, spacy, enamex, span-tag and word-tag.

    These are only read: paragraphs, csv, tsv, xlsx, parquet, arrow, ssf, webanno, html and docx.
    """  # noqa: E501
    from namkosh import workbench
    from namkosh.corpus import parse_mapping

    mapping = parse_mapping(mapping_pairs or ())
    workbench.convert(*sources, output=output, to=to, format=format, mapping=mapping, tag_names=_split_list(tag_names))


@app.command("split")
def run_split(  # noqa: PLR0913
    sources: SourcesArgument,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIRECTORY", help="Where the parts go.")
    ] = None,
    ratio: Annotated[str, typer.Option(help="Shares for train/dev/test, or for train/test.")] = "80/10/10",
    seed: int = 0,
    by: Annotated[str | None, typer.Option(metavar="FIELD", help="Keep records with one value of it together.")] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Only check the given parts for leaks; exit 1 on any.")
    ] = False,
    to: OutputFormatOption = None,
    format: InputFormatOption = None,
) -> None:
    """Split a corpus with balanced labels and no leaks, or check a split for leaks."""
    from namkosh import workbench
    from namkosh.workbench.splitting import build_split_table, parse_ratio

    if check == (output is not None):
        raise NamkoshError(
            "corpus split", "the command either writes a split or checks one", "Give one of --output and --check"
        )
    if check:
        leaks = workbench.find_leaks(*sources, format=format)
        _print_problems(leaks, "Leaks")
        for file, count in Counter(leak.file for leak in leaks).items():
            distinct_count = len({leak.detail for leak in leaks if leak.file == file})
            typer.echo(f"  {file}: {count:,} sentences, {distinct_count:,} of them distinct", err=True)
        raise typer.Exit(bool(leaks))
    splits = workbench.split(*sources, output=output, ratio=parse_ratio(ratio), seed=seed, by=by, to=to, format=format)
    print_table(build_split_table(splits))


@app.command("agree")
def run_agree(
    sources: Annotated[list[str], typer.Argument(metavar="CORPUS...", help="Each annotator's version of the text.")],
    merge: Annotated[
        Path | None, typer.Option("--merge", "--output", "-o", metavar="PATH", help="Write the majority's spans.")
    ] = None,
    as_json: JsonOption = False,
    to: OutputFormatOption = None,
    format: InputFormatOption = None,
) -> None:
    """Measure agreement between annotators, and merge their work by majority, listing the ties."""
    from namkosh import workbench

    agreement = workbench.agree(*sources, merge=merge, to=to, format=format)
    if as_json:
        print_json(agreement.to_dict())
        return
    for table in agreement.build_tables():
        print_table(table)
    if merge:
        _print_problems(agreement.ties, f"Ties left unlabelled in {merge}, for review")
