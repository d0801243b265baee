"""The counts of a run, and the messages that report them."""

import logging
from collections.abc import Sequence

import msgspec

from namkosh.bulk.records import RowUnit, escape_surrogates
from namkosh.bulk.unreadable_text import UnreadableText, diagnose_text
from namkosh.io.files import PathLike
from namkosh.text.spans import Prediction

logger = logging.getLogger(__name__)


class UnreadableCount(msgspec.Struct):
    """The number of texts with one diagnosis, and the location of the first."""

    diagnosis: UnreadableText
    count: int
    first_location: str


class RunSummary(msgspec.Struct):
    """The counts of one chunk, or of a whole run."""

    text_count: int = 0
    texts_without_entities: int = 0
    reject_count: int = 0
    unreadable: list[UnreadableCount] = []

    def add_summary(self, other: RunSummary) -> None:
        """Add the counts of a later chunk."""
        self.text_count += other.text_count
        self.texts_without_entities += other.texts_without_entities
        self.reject_count += other.reject_count
        for entry in other.unreadable:
            self.add_unreadable(entry.diagnosis, entry.count, entry.first_location)

    def add_unreadable(self, diagnosis: UnreadableText, count: int, location: str) -> None:
        """Count `count` texts with `diagnosis`, the first of which is at `location`."""
        for entry in self.unreadable:
            if entry.diagnosis == diagnosis:
                entry.count += count
                return
        self.unreadable.append(UnreadableCount(diagnosis, count, escape_surrogates(location)))


def summarize_predictions(predictions: Sequence[Prediction], reject_count: int = 0) -> RunSummary:
    """Count the texts of `predictions`, and those that their model could not read."""
    summary = RunSummary(len(predictions), reject_count=reject_count)
    for prediction in predictions:
        if not prediction.entities:
            summary.texts_without_entities += 1
        if diagnosis := diagnose_text(prediction.example.text, prediction.lang):
            summary.add_unreadable(diagnosis, 1, str(prediction.example.place))
    return summary


def log_summary(summary: RunSummary, per: RowUnit = "document", rejects_path: PathLike | None = None) -> None:
    """Log everything that was set aside, has no output row or could not be read."""
    if summary.reject_count:
        rejects = format_count(summary.reject_count, "bad record")
        logger.warning("Set %s aside in %s, and tagged %s.", rejects, rejects_path, format_count(summary.text_count))
    if per == "entity" and summary.texts_without_entities:
        logger.info("%s had no entities, and so no rows.", format_count(summary.texts_without_entities))
    for entry in summary.unreadable:
        verb = "was" if entry.count == 1 else "were"
        diagnosis = entry.diagnosis
        logger.warning(
            "%s %s %s, first at %s. %s.",
            format_count(entry.count),
            verb,
            diagnosis.problem,
            entry.first_location,
            diagnosis.explanation,
        )


def format_count(count: int, noun: str = "text") -> str:
    """Return `1 text` or `2,000 texts`."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
