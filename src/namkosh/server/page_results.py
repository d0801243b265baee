"""The private representation of `/v1/tag` that the web page requests.

It holds the command's own JSONL and CSV output and the plain-English descriptions, so the page duplicates neither.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from functools import cache
from typing import Any
from urllib.parse import unquote

from fastapi import HTTPException

from namkosh.bulk.records import encode_json
from namkosh.bulk.writers import encode_results
from namkosh.core import descriptions
from namkosh.core.annotation import Example, SourceLocation
from namkosh.io.model_directory import BUNDLED_MODELS
from namkosh.languages import LANGUAGE_CODES, get_language
from namkosh.server.line_joining import group_split_lines, join_lines
from namkosh.server.workers import EncodedBatch, ModelWorker
from namkosh.text import get_default_tokenizer
from namkosh.text.language_identification import LanguageIdentifier

PAGE_MEDIA_TYPE = "application/vnd.namkosh.page+json"

_MAX_SOURCE_CHARACTERS = 255
_MAX_LINE_DIGITS = 12


class PageEncoder:
    """Encodes the consecutive batches of one request, each as one item of `results`."""

    def __init__(self, worker: ModelWorker, headers: Mapping[str, str]) -> None:
        """Read the name of the user's file, and the line number of the first text, from `headers`."""
        first_line = headers.get("namkosh-first-line", "1")
        if not (first_line.isdecimal() and len(first_line) <= _MAX_LINE_DIGITS):
            raise HTTPException(422, "The header Namkosh-First-Line is not a line number. Send a positive integer.")
        self._source_name = unquote(headers.get("namkosh-source", "<stdin>"))
        if len(self._source_name) > _MAX_SOURCE_CHARACTERS:
            detail = f"The header Namkosh-Source is over {_MAX_SOURCE_CHARACTERS} characters. Rename the file."
            raise HTTPException(422, detail)
        self._is_file = "namkosh-source" in headers
        self._worker = worker
        self._next_line = int(first_line)

    def encode_batch(self, texts: list[str], dates: list[date | None] | None = None) -> EncodedBatch:
        """Tag `texts`, and encode the download files with the descriptions of their labels, values and links."""
        line_groups = group_split_lines(texts, self._worker.model)
        n_split_entities = len(texts) - len(line_groups)
        if self._is_file:  # As in the command, each line of a file is a record, and may be unrelated to the next.
            line_groups = [range(index, index + 1) for index in range(len(texts))]
        line_numbers = [self._next_line + indices.start for indices in line_groups]
        examples = [
            Example(join_lines(texts, indices), place=SourceLocation(self._source_name, line_number))
            for indices, line_number in zip(line_groups, line_numbers, strict=True)
        ]
        self._next_line += len(texts)
        example_dates = dates and [dates[indices.start] for indices in line_groups]
        predictions = list(self._worker.model.predict_examples(examples, example_dates))
        entities = [entity for prediction in predictions for entity in prediction.entities]
        item = {
            "jsonl": encode_results(predictions, "jsonl", "document").decode(),
            "csv": encode_results(predictions, "csv", "entity").decode(),
            "lineCount": len(texts),
            "splitEntityCount": n_split_entities,
            "lineNumbers": line_numbers,
            "values": [list(map(descriptions.describe_value, prediction.entities)) for prediction in predictions],
            "labels": [_describe_label(label) for label in {entity.label for entity in entities}],
            "links": [self._describe_link(link) for link in {entity.link for entity in entities} if link],
            "languages": count_languages(texts),
        }
        return EncodedBatch(encode_json(item), len(entities))

    def _describe_link(self, link: str) -> dict[str, Any]:
        record = self._worker.find_record(link) or {}
        return {
            "id": link,
            "reference": descriptions.describe_link(link),
            "url": descriptions.get_link_url(link),
            "name": record.get("name"),
            "description": record.get("description") or record.get("type"),
            "parentName": record.get("parent_name"),
        }


def get_language_name(code: str) -> str:
    """Return the English name of the language `code`, or `code` itself for a language with no built-in table."""
    return get_language(code).name if code in LANGUAGE_CODES else code


def count_languages(texts: Sequence[str]) -> list[dict[str, Any]]:
    """Count the `texts` in each detected language. Unidentified texts with letters are counted under the code None."""
    identifier = _get_language_identifier()
    language_ids = identifier(get_default_tokenizer()(texts)).text_language_ids
    codes = Counter(
        (identifier.codes[language_id] or None) if language_id >= 0 else None
        for text, language_id in zip(texts, language_ids.tolist(), strict=True)
        if any(map(str.isalpha, text))
    )
    return [{"code": code, "name": code and get_language_name(code), "count": count} for code, count in codes.items()]


@cache
def _get_language_identifier() -> LanguageIdentifier:
    return LanguageIdentifier([get_language(code) for code in LANGUAGE_CODES], BUNDLED_MODELS)


def _describe_label(label: str) -> dict[str, Any]:
    return {
        "label": label,
        "name": descriptions.describe_label(label),
        "explanation": descriptions.explain_label(label),
        "hue": descriptions.get_label_hue(label),
    }
