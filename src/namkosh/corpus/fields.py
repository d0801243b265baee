"""Keeping a user's field when Namkosh needs its name."""

from collections.abc import Container, Mapping
from typing import Any

RENAMED_FIELD_PREFIX = "original_"


def rename_colliding_field(name: str, taken_names: Container[str]) -> str:
    """Return `original_NAME`, with the prefix repeated until the result is not in `taken_names`."""
    name = RENAMED_FIELD_PREFIX + name
    while name in taken_names:
        name = RENAMED_FIELD_PREFIX + name
    return name


def merge_fields(user_fields: Mapping[str, Any], reserved_fields: Mapping[str, Any]) -> dict[str, Any]:
    """Return `user_fields`, with those that collide renamed, followed by `reserved_fields`."""
    if reserved_fields.keys().isdisjoint(user_fields):
        return {**user_fields, **reserved_fields}
    taken_names = {*user_fields, *reserved_fields}
    merged_fields = {}
    for name, value in user_fields.items():
        output_name = rename_colliding_field(name, taken_names) if name in reserved_fields else name
        taken_names.add(output_name)
        merged_fields[output_name] = value
    merged_fields.update(reserved_fields)
    return merged_fields
