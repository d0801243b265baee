"""The base class and field types of a kind's settings, and the parser of `--set KEY=VALUE`."""

import math
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, inspect

from namkosh.errors import NamkoshError
from namkosh.io.model_directory import BUNDLED_MODELS

PositiveInt = Annotated[int, Meta(ge=1)]
NonNegativeInt = Annotated[int, Meta(ge=0)]
NonNegativeFloat = Annotated[float, Meta(ge=0)]
Proportion = Annotated[float, Meta(ge=0, le=1)]
ModelName = Annotated[str, Meta(extra={"may_be_directory": True})]
"""The name of a bundled or published model, or a model directory, which training must not overwrite."""

EmbeddingMethod = Literal["fasttext", "skipgram", "cbow"]

_BOOLEAN_SYNONYMS = {"yes": "true", "on": "true", "no": "false", "off": "false"}


class BaseSettings(msgspec.Struct, frozen=True, kw_only=True):
    """The base of each kind's config class. Subclasses repeat `frozen=True, kw_only=True`.

    A field's name is its `--set` key, its keyword in `namkosh.train` and its key in `about.json`. Its type is `bool`,
    `int`, `float`, `str`, `Path`, a `Literal` or one of this module's aliases, optionally `| None`, or a
    `tuple[..., ...]` of one of those, which `--set` takes as a comma-separated list.
    """

    def get_initial_model(self) -> str | None:
        """Return the name of the model that training starts from, if any."""
        return None


def parse_settings[Config: BaseSettings](config_class: type[Config], values: Mapping[str, object]) -> Config:
    """Validate `values` and build a config from them.

    Args:
        config_class: The kind's config class.
        values: Python values, or strings as typed after `--set`. A key may have hyphens in place of underscores.

    Raises:
        NamkoshError: If a key is unknown, or a value has the wrong type or is out of range.
    """
    fields = {field.name: field for field in msgspec.structs.fields(config_class)}
    arguments = {}
    for key, value in values.items():
        field = fields.get(key.replace("-", "_"))
        location = f"--set {key}={value}"
        if field is None:
            defaults = " ".join(f"{name}={_format_value(field.default)}" for name, field in fields.items())
            raise NamkoshError(location, "this kind has no such setting", f"Its settings are {defaults}")
        type_info = inspect.type_info(field.type)
        try:
            arguments[field.name] = msgspec.convert(
                _normalize_value(value, type_info), field.type, strict=False, dec_hook=_decode_path
            )
        except ValueError:  # Includes msgspec.ValidationError.
            hint = f"Give {_describe_type(type_info)}"
            raise NamkoshError(location, f"'{value}' is not a valid value of {field.name}", hint) from None
    return config_class(**arguments)


def serialize_settings(config: BaseSettings) -> dict[str, Any]:
    """Return the `settings` of `about.json`. A path keeps only its last component if it is absolute."""
    return {name: _serialize_value(value) for name, value in msgspec.structs.asdict(config).items()}


def iter_input_paths(config: BaseSettings) -> Iterator[Path]:
    """Yield the values of the `Path` fields of `config`, and those of its `ModelName` fields that are directories."""
    for field in msgspec.structs.fields(config):
        is_model_name = isinstance(_get_item_type(inspect.type_info(field.type)), inspect.Metadata)
        value = getattr(config, field.name)
        for item in value if isinstance(value, tuple) else [value]:
            if isinstance(item, Path):
                yield item
            elif is_model_name and item and item not in BUNDLED_MODELS and Path(item).is_dir():
                yield Path(item)


def _get_item_type(type_info: inspect.Type) -> inspect.Type:
    """Return the scalar type inside an optional or tuple type."""
    match type_info:
        case inspect.UnionType(types=[first_type, *_]) | inspect.VarTupleType(item_type=first_type):
            return _get_item_type(first_type)
    return type_info


def _normalize_value(value: object, type_info: inspect.Type) -> object:
    """Handle the spellings that msgspec does not: comma lists, `none`, `yes`, `.5`, other digits and letter case."""
    text = str(value).strip().lower()
    match type_info:
        case inspect.UnionType(types=[first_type, *_]):
            return None if value is None or value == "none" else _normalize_value(value, first_type)
        case inspect.VarTupleType(item_type=item_type):
            items = value if isinstance(value, list | tuple) else filter(None, str(value).split(","))
            return [_normalize_value(item, item_type) for item in items]
        case inspect.LiteralType(values=choices):
            return {str(choice).lower(): choice for choice in choices}.get(text, text)
        case inspect.BoolType():
            return _BOOLEAN_SYNONYMS.get(text, text)
        case inspect.IntType():
            return int(text)
        case inspect.FloatType():
            if not math.isfinite(float(text)):
                raise ValueError(f"{text} is not finite")
            return float(text)
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def _decode_path(path_class: type[Path], value: str) -> Path:
    return path_class(value)


def _describe_type(type_info: inspect.Type) -> str:
    """Describe the values that a field accepts, for an error message."""
    match item_type := _get_item_type(type_info):
        case inspect.LiteralType(values=choices):
            return f"one of {', '.join(map(str, choices))}"
        case inspect.IntType(ge=minimum, le=maximum) | inspect.FloatType(ge=minimum, le=maximum):
            noun = "a whole number" if isinstance(item_type, inspect.IntType) else "a number"
            if minimum is None:
                return noun
            return f"{noun} of at least {minimum}" if maximum is None else f"{noun} from {minimum} to {maximum}"
    return "true or false"


def _format_value(value: object) -> str:
    """Format `value` as `--set` takes it."""
    return ",".join(map(str, value)) if isinstance(value, tuple) else str(value).lower()


def _serialize_value(value: object) -> object:
    if isinstance(value, tuple | list):
        return [_serialize_value(item) for item in value]
    if isinstance(value, Path | str):
        return Path(value).name if Path(value).is_absolute() else str(value)
    return value
