"""Entities in colour, for a terminal."""

import sys
import zlib
from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from namkosh.api.tagging import iter_predictions
from namkosh.bulk.document_dates import NO_DATES, DateOptions
from namkosh.bulk.summary import log_summary, summarize_predictions
from namkosh.core.descriptions import describe_entity
from namkosh.core.entity import Entity
from namkosh.corpus import read_examples
from namkosh.integrations.segments import split_segments
from namkosh.model import Model

_LABEL_COLOURS = {"PER": "magenta", "LOC": "green", "ORG": "blue", "DATE": "cyan", "TIME": "cyan"}
_OTHER_COLOURS = ("yellow", "red")
# A text must not send escape sequences to the terminal, so control characters are replaced with visible symbols.
CONTROL_SYMBOLS = {
    **{code: 0x2400 + code for code in range(0x20) if chr(code) not in "\t\n"},
    **dict.fromkeys(range(0x7F, 0xA0), 0xFFFD),
}


def highlight_entities(text: str, entities: Sequence[Entity]) -> Text:
    """Return `text` with each entity coloured and captioned. A nested entity is also underlined."""
    highlighted = Text()
    for segment in split_segments(text, entities):
        highlighted.append(segment.text.translate(CONTROL_SYMBOLS), _get_style(segment.entities))
        for entity in reversed(segment.entities):
            if entity.end == segment.end:
                highlighted.append(f" [{describe_entity(entity)}]".translate(CONTROL_SYMBOLS), _get_colour(entity))
    return highlighted


def _get_style(covering_entities: Sequence[Entity]) -> str:
    if not covering_entities:
        return ""
    style = f"bold {_get_colour(covering_entities[-1])}"
    return f"{style} underline" if len(covering_entities) > 1 else style


def _get_colour(entity: Entity) -> str:
    return _LABEL_COLOURS.get(entity.label) or _OTHER_COLOURS[zlib.crc32(entity.label.encode()) % len(_OTHER_COLOURS)]


def print_highlights(
    files: Sequence[str],
    model: Model,
    format: str | None,
    column: str | None = None,
    date_options: DateOptions = NO_DATES,
) -> None:
    """Tag `files`, or standard input if there are none, and print each text with its entities in colour."""
    date_options.check_model(model)
    console = Console(soft_wrap=True)
    if files or not sys.stdin.isatty():
        for prediction in iter_predictions(files or ["-"], model, format, column, date_options):
            console.print(highlight_entities(prediction.example.text, prediction.entities))
        return
    console.print("Type or paste a line of text. Ctrl-D ends.", style="dim")
    for example in read_examples("-", format or "text"):  # A user who types expects each line's result at once.
        [prediction] = model.predict_examples([example], [date_options.read_date(example.fields, example.place)])
        console.print(highlight_entities(example.text, prediction.entities))
        log_summary(summarize_predictions([prediction]))
