"""`namkosh eval`."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from namkosh.cli.tables import print_json, print_table
from namkosh.core.label_selection import ALL_LABELS
from namkosh.errors import NamkoshError

if TYPE_CHECKING:
    from namkosh.evaluation import Scores
    from namkosh.evaluation.significance import Comparison


def evaluate_command(  # noqa: PLR0913
    gold: Annotated[str, Argument(help="The labelled corpus: a file, FILE#split or a directory.")],
    model: Annotated[str | None, Option(metavar="NAME|PATH", help="The model to score.")] = None,
    predictions: Annotated[str | None, Option(metavar="FILE", help="Predictions for the gold's text.")] = None,
    label_pairs: Annotated[
        list[str] | None, Option("--map", metavar="OLD=NEW", help="Rename a label on both sides. OLD=O drops it.")
    ] = None,
    labels: Annotated[
        str | None, Option(metavar="all|LABEL,...", help="The labels to score. Default: all that the gold marks.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print every score and its interval as JSON.")] = False,
    report: Annotated[Path | None, Option(metavar="PAGE.html", help="Write a page with intervals and errors.")] = None,
    against: Annotated[str | None, Option(metavar="NAME|PATH", help="A second model to compare with.")] = None,
    against_predictions: Annotated[str | None, Option(metavar="FILE", help="Predictions to compare with.")] = None,
    train: Annotated[
        list[str] | None, Option(metavar="FILE", help="Training data, to search for leaks and seen names.")
    ] = None,
    mode: Annotated[
        str, Option(help="The mode of the per-label table: strict, exact, partial, type or lima.")
    ] = "strict",
    repair: Annotated[str, Option(help="How to read illegal tag sequences: conlleval or discard.")] = "conlleval",
    scheme: Annotated[str | None, Option(help="The tag scheme. By default it is detected from the tags.")] = None,
    format: Annotated[str | None, Option("--from", metavar="FORMAT", help="The gold's format.")] = None,
) -> None:
    """Score a model, or a file of predictions, against a labelled corpus."""
    import namkosh
    from namkosh.corpus import parse_mapping
    from namkosh.corpus.files import protect_inputs
    from namkosh.evaluation import evaluate
    from namkosh.evaluation.report import write_report
    from namkosh.evaluation.runner import read_labelled_corpus
    from namkosh.evaluation.scores import MODES
    from namkosh.evaluation.significance import compare
    from namkosh.evaluation.warning_capture import capture_warnings

    if mode not in MODES:
        raise NamkoshError(f"--mode {mode}", "unknown scoring mode", f"Choose from {', '.join(MODES)}")
    if against and against_predictions:
        cause = "expected one system to compare with; got two"
        raise NamkoshError("eval", cause, "Give one of --against and --against-predictions")
    if report:
        protect_inputs(report, filter(None, (gold, model, predictions, against, against_predictions, *(train or ()))))
    options: dict[str, Any] = {
        "mapping": parse_mapping(label_pairs or ()),
        "repair": repair,
        "scheme": scheme,
        "labels": labels,
    }
    first_model = namkosh.load(model, labels=ALL_LABELS) if model else None
    second_model = namkosh.load(against, labels=ALL_LABELS) if against else None
    comparison = None
    with capture_warnings() as warnings:
        corpus = read_labelled_corpus(gold, format, repair, scheme)
        scores = evaluate(corpus, model=first_model, predictions=predictions, train=train or (), **options)
        if against or against_predictions:
            second_scores = evaluate(corpus, model=second_model, predictions=against_predictions, **options)
            comparison = compare(scores, second_scores)
    scores = replace(scores, warnings=tuple(warnings))
    if report:
        write_report(scores, report, comparison)
    if as_json:
        _print_scores_as_json(scores, comparison)
    else:
        _print_score_tables(scores, mode, comparison)


def _print_scores_as_json(scores: Scores, comparison: Comparison | None) -> None:
    from namkosh.evaluation.significance import compute_intervals

    output = scores.to_dict() | {"intervals": asdict(compute_intervals(scores))}
    if comparison:
        output["comparison"] = asdict(comparison)
    print_json(output)


def _print_score_tables(scores: Scores, mode: str, comparison: Comparison | None) -> None:
    from namkosh.evaluation import tables

    for table in (
        tables.build_mode_table(scores),
        tables.build_label_table(scores, mode),
        tables.build_nested_table(scores),
        tables.build_seen_names_table(scores),
    ):
        if table:
            print_table(table)
    print(tables.format_summary(scores))
    if comparison:
        print(comparison)
