"""The result type of tagging."""

from typing import NamedTuple


class Entity(NamedTuple):
    """A name, amount or date in the caller's string, such that `source[start:end] == text`. Read its fields by name.

    Attributes:
        start: The offset of its first code point.
        end: The offset after its last code point.
        text: The entity as it is written.
        label: Its class, such as `PER` or `DATE`.
        score: The probability that both the span and the label are right.
        name: The text without its case ending.
        subtype: A finer class, such as `facility` or `distance`.
        value: An amount's number, or a date or time in ISO 8601 as far as the text gives it. None if the text does
            not determine one.
        unit: An amount's unit, in English.
        link: Its id in the model's knowledge base, where `model.kb[link]` is its record.
        low: The lower end of a range, as a number or in ISO 8601. A range's `value` is None.
        high: The upper end of a range.
        canonical: For a name, the fullest form of the same thing in this text, without its case ending. It is equal
            for all the mentions of that thing. None for an amount or date.
    """

    start: int
    end: int
    text: str
    label: str
    score: float
    name: str
    subtype: str | None = None
    value: int | float | str | None = None
    unit: str | None = None
    link: str | None = None
    low: int | float | str | None = None
    high: int | float | str | None = None
    canonical: str | None = None
