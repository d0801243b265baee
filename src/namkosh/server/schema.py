"""The OpenAPI schemas of requests and responses. For speed, tag results are not validated against them."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, Field

from namkosh.server.limits import Limits
from namkosh.server.parsing import MAX_JSON_DEPTH
from namkosh.server.workers import SAMPLE_TEXTS


class Entity(BaseModel):
    start: int = Field(description="In Unicode code points, which differ from JavaScript's indices after an emoji.")
    end: int = Field(description="Exclusive.")
    text: str
    label: str
    score: float = Field(ge=0, le=1, description="The probability that both the span and the label are correct.")
    name: str = Field(description="The text without its case suffix.")
    subtype: str | None
    value: float | str | None = Field(
        description="An amount's number, or a date or time in ISO 8601. Null for a range."
    )
    unit: str | None
    link: str | None = Field(description="The id in the model's knowledge base.")
    low: float | str | None = Field(description="The start of a range, in the same form as `value`.")
    high: float | str | None = Field(description="The end of a range, in the same form as `value`.")
    canonical: str | None = Field(
        description="For a name, the fullest form of the same thing in this text, equal for all its mentions."
    )


class Result(BaseModel):
    text: str
    lang: str | None = Field(description="Null if the text is in none of the model's languages.")
    entities: list[Entity]


class Results(BaseModel):
    model: str = Field(description="The model's name and version.")
    results: list[Result] = Field(description="One for each text, in order.")


class Counts(BaseModel):
    model: str = Field(description="The model's name and version.")
    rows: list[dict[str, str | int | float | None]] = Field(description="The rows of `namkosh count`.")


class ModelInfo(BaseModel):
    name: str = Field(description="The value of `model` that selects it in a request.")
    version: str
    lang: str | None = Field(description="The language code. Null if the model detects the language.")
    language_name: str | None = Field(description="The language's name in English.")
    labels: list[str] = Field(description="The labels that it returns by default.")
    available_labels: list[str] = Field(description="The labels that a request can select.")


class Catalogue(BaseModel):
    models: list[ModelInfo] = Field(description="The first is the default.")
    limits: Limits


class Record(BaseModel):
    id: str
    name: str
    names: list[str] = Field(description="The primary name, followed by its aliases.")
    type: str | None
    label: str | None
    description: str | None
    parent: str | None = Field(description="The id of the entry that contains this one.")
    parent_name: str | None
    latitude: float | None
    longitude: float | None
    other_ids: list[str]


class Health(BaseModel):
    status: str = "ok"


class Problem(BaseModel):
    detail: str = Field(description="The cause of the error, and how to correct it.")


def build_error_responses(descriptions: dict[int, str]) -> dict[int | str, dict[str, Any]]:
    """Build FastAPI's `responses` argument from `descriptions`, which is keyed by status code."""
    return {status: {"model": Problem, "description": description} for status, description in descriptions.items()}


TAG_ERROR_RESPONSES = build_error_responses(
    {
        400: "The body is not JSON in UTF-8.",
        408: "The body did not arrive within the timeout.",
        413: "The body has too many bytes or texts.",
        415: "The body is compressed.",
        422: f"The JSON has the wrong shape, nests over {MAX_JSON_DEPTH} deep, or names a model that is not served.",
        429: "Too many requests are in progress. Retry after `Retry-After` seconds.",
    }
)
RECORD_ERROR_RESPONSES = build_error_responses({404: "No entry has this id.", 422: "No id, or an unknown model."})


def build_tag_request_schema(model_names: Sequence[str], limits: Limits) -> dict[str, Any]:
    """Build the OpenAPI description of the body of `/v1/tag`."""
    body_schema = {
        "title": "TagRequest",
        "type": "object",
        "required": ["texts"],
        "additionalProperties": False,
        "properties": {
            "texts": {"type": "array", "items": {"type": "string"}, "maxItems": limits.max_texts},
            "model": {"type": ["string", "null"], "enum": [*model_names, None], "default": model_names[0]},
            "date": {"type": ["string", "null"], "format": "date", "description": "The date of all the texts."},
            "dates": {
                "type": ["array", "null"],
                "items": {"type": ["string", "null"]},
                "maxItems": limits.max_texts,
                "description": "Each text's own date, in place of `date`.",
            },
            "labels": {
                "type": ["string", "array", "null"],
                "items": {"type": "string"},
                "description": "`all`, or some of the model's `available_labels`.",
            },
        },
        "examples": [{"texts": SAMPLE_TEXTS, "model": model_names[0]}],
    }
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": body_schema}}}}


def build_count_request_schema(model_names: Sequence[str], limits: Limits) -> dict[str, Any]:
    """Build the OpenAPI description of the body of `/v1/count`."""
    description = build_tag_request_schema(model_names, limits)
    body_schema = description["requestBody"]["content"]["application/json"]["schema"]
    list_schema = {"type": ["array", "null"], "items": {"type": ["string", "null"]}, "maxItems": limits.max_texts}
    body_schema["title"] = "CountRequest"
    body_schema["properties"] |= {"groups": list_schema}
    return description
