"""Parsing and validation of request bodies. No error message contains anything that the client sent."""

import json
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from typing import Any, NamedTuple

import numpy as np
from fastapi import HTTPException

from namkosh.core.dates import parse_date
from namkosh.errors import NamkoshError
from namkosh.languages.months import get_month_numbers
from namkosh.server.json_structure import measure_json
from namkosh.server.json_unescape import unescape_json

MAX_JSON_DEPTH = 32
"""A deeper body gets 422 even if it is also malformed, whatever depth this Python's `json` can parse."""

_FORMAT_HINT = 'Send {"texts": ["...", "..."]}, with an optional "model".'
_MAX_EXTRA_VALUES = 1_000_000
_COUNT_BLOCK_BYTES = 1 << 18


class TagRequest(NamedTuple):
    texts: list[str]
    model_name: str | None
    dates: list[str | None] | None = None
    groups: list[str | None] | None = None
    labels: str | list[str] | None = None


def compile_parser() -> None:
    """Compile the parser's kernels, so that no request waits for them."""
    unescape_json(b"{}")
    measure_json(b"{}")


def parse_request(body: bytes, max_texts: int, list_fields: Sequence[str] = ()) -> TagRequest:
    """Parse the `body` of a request, or raise an `HTTPException` that names the cause.

    `list_fields` are the optional lists that the route takes, each with a string or null for each text.
    """
    if _exceeds_value_count(body, max_texts + _MAX_EXTRA_VALUES):
        _check_depth(body)
        raise _make_too_many_texts_error(max_texts)
    try:
        return _validate_request(_parse_json(body), max_texts, list_fields)
    except HTTPException, RecursionError:
        _check_depth(body)  # A valid request has depth 2, so only a rejected one needs this pass.
        raise


def _validate_request(document: Any, max_texts: int, list_fields: Sequence[str]) -> TagRequest:
    if not isinstance(document, dict) or not isinstance(texts := document.get("texts"), list):
        raise HTTPException(422, f'The body is not an object with a list called "texts". {_FORMAT_HINT}')
    if not document.keys() <= {"texts", "model", "labels", *list_fields, "date"}:
        names = ", ".join(f'"{name}"' for name in ("texts", "date", *list_fields, "labels"))
        raise HTTPException(422, f'The body has a field other than {names} and "model". {_FORMAT_HINT}')
    model_name = document.get("model")
    if not isinstance(model_name, str | None):
        raise HTTPException(422, '"model" is not a string. Use a name from /v1/models.')
    if len(texts) > max_texts:
        raise _make_too_many_texts_error(max_texts)
    if not set(map(type, texts)) <= {str}:
        index = next(index for index, text in enumerate(texts) if not isinstance(text, str))
        raise HTTPException(422, f'texts[{index}] is not a string. Send "" for a missing text.')
    lists = {name: _get_text_list(document, name) for name in list_fields}
    if (shared_date := document.get("date")) is not None:
        if not isinstance(shared_date, str) or lists.get("dates") is not None:
            raise HTTPException(422, '"date" is not a string, or comes with "dates". Send one, as in "2024-05-08".')
        lists["dates"] = [shared_date] * len(texts)
    return TagRequest(texts, model_name, lists.get("dates"), lists.get("groups"), _get_labels(document))


def parse_dates(values: Sequence[str | None]) -> list[date | None]:
    """Parse the dates of a request, or raise an `HTTPException` with the index of the first bad one."""
    date_by_value = {}
    for value in dict.fromkeys(values):
        try:
            date_by_value[value] = parse_date(value, "dates", get_month_numbers())
        except NamkoshError:
            detail = f"The date of texts[{values.index(value)}] is invalid or ambiguous. Send it as YYYY-MM-DD."
            raise HTTPException(422, detail) from None
    return [date_by_value[value] for value in values]


def _get_labels(document: dict[str, Any]) -> str | list[str] | None:
    labels = document.get("labels")
    if isinstance(labels, str | None) or (isinstance(labels, list) and set(map(type, labels)) <= {str}):
        return labels
    raise HTTPException(422, '"labels" is neither a string nor a list of strings. Send "all" or ["PER", "LOC"].')


def _get_text_list(document: dict[str, Any], name: str) -> list[str | None] | None:
    values = document.get(name)
    if values is None:
        return None
    if not isinstance(values, list) or len(values) != len(document["texts"]):
        raise HTTPException(422, f'"{name}" is not a list as long as "texts". Send one item for each text.')
    if not set(map(type, values)) <= {str, type(None)}:
        raise HTTPException(422, f'An item of "{name}" is neither a string nor null. Put it in quotes.')
    return values


def _make_too_many_texts_error(max_texts: int) -> HTTPException:
    return HTTPException(413, f"The request is over the limit of {max_texts:,} texts. Send it as several requests.")


def _check_depth(body: bytes) -> None:
    if measure_json(body).max_depth > MAX_JSON_DEPTH:
        detail = f"The body nests deeper than the limit of {MAX_JSON_DEPTH} levels. {_FORMAT_HINT}"
        raise HTTPException(422, detail) from None


def _exceeds_value_count(body: bytes, max_values: int) -> bool:
    """Return whether `body` has `max_values` values or more. Parsing tiny values would take 25 times their size."""
    if len(body) < max_values:
        return False
    body_bytes = np.frombuffer(body, np.uint8)
    blocks = (body_bytes[start : start + _COUNT_BLOCK_BYTES] for start in range(0, len(body), _COUNT_BLOCK_BYTES))
    upper_bound = sum(int(np.count_nonzero(block == delimiter)) for block in blocks for delimiter in b",[{")
    return upper_bound >= max_values and measure_json(body).n_values >= max_values


def _parse_json(body: bytes) -> Any:
    """Parse `body` with `json`, which, unlike msgspec, accepts a lone surrogate as `Model.tag` does."""
    if body.isascii():
        with suppress(ValueError):  # The second parse reports the error's position in the original body.
            return json.loads(unescape_json(body), parse_int=float)
    try:
        return json.loads(body.decode("utf-8-sig"), parse_int=float)
    except UnicodeDecodeError as error:
        raise HTTPException(400, f"Byte {error.start + 1:,} of the body is not UTF-8. Send it as UTF-8.") from None
    except json.JSONDecodeError as error:
        cause = f"line {error.lineno}, column {error.colno}: {error.msg.removesuffix(' at')}"
        raise HTTPException(400, f"The body is not JSON ({cause}). {_FORMAT_HINT}") from None
