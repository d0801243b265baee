"""Results as a pandas data frame."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from namkosh.core.entity import Entity
from namkosh.errors import NamkoshError, require_extra

if TYPE_CHECKING:
    from pandas import DataFrame


def to_frame(results: Iterable[Entity] | Iterable[Iterable[Entity]], ids: Iterable[Any] | None = None) -> DataFrame:
    """Convert entities to a pandas data frame with one row for each.

    Args:
        results: The result of `tag` or `tag_many`.
        ids: An identifier for each text. By default it is the text's index.

    Returns:
        The column `document`, which identifies the text, and one column for each field of `Entity`. Each column has
        one type, as in Parquet output: `value`, `low` and `high` are strings, and `number`, `low_number` and
        `high_number` are the same as floats where they are numbers.

    Raises:
        NamkoshError: If `results` are not entities, or the number of `ids` is not the number of texts.
    """
    with require_extra("tables", "to_frame"):
        import pandas as pd
        import pyarrow as pa

        from namkosh.bulk.arrow import make_entity_columns
    items: list[Any] = list(results)
    documents = [items] if items and isinstance(items[0], Entity) else [list(document) for document in items]
    entities = [entity for document in documents for entity in document]
    if not all(isinstance(entity, Entity) for entity in entities):
        raise NamkoshError("to_frame", "`results` are not entities", "Pass what tag or tag_many returned")
    index = pd.RangeIndex(len(documents)) if ids is None else pd.Index(list(ids), tupleize_cols=False)
    if items and len(index) != len(documents):
        cause = f"there are {len(index):,} ids for the results of {len(documents):,} texts"
        raise NamkoshError("to_frame", cause, "Give one id for each text")
    frame = pa.table(make_entity_columns(entities)).to_pandas(types_mapper={pa.string(): pd.StringDtype()}.get)
    frame.insert(0, "document", index.repeat([len(document) for document in documents] or 0))
    return frame
