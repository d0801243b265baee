"""Wikidata's JSON: a dump with an item on each line, or one value, such as the API's response for a few items."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import msgspec

from namkosh.errors import NamkoshError
from namkosh.io.archives import get_json_error_line
from namkosh.io.files import MAX_LINE_BYTES, Block
from namkosh.io.model_directory import BUNDLED_MODELS
from namkosh.languages import LANGUAGE_CODES
from namkosh.linking.builder import KnowledgeBaseBuilder
from namkosh.linking.record import Record
from namkosh.linking.sources.wikidata_classes import classify_by_classes, classify_by_properties

logger = logging.getLogger(__name__)

_DEFAULT_LABEL_CODE = "mul"
"""Wikidata's code for a name that holds for every language that has none of its own."""
_INSTANCE_OF = "P31"
_SUBCLASS_OF = "P279"
_COORDINATES = "P625"
_GEONAMES_ID = "P1566"
_END_TIME = "P582"
_PARENT_PROPERTIES = ("P131", "P749", "P17")  # The administrative area, the parent organization and the country.
_EXCLUDED_CLASSES = {
    *("Q4167410", "Q4167836", "Q11266439", "Q13406463"),  # Disambiguation pages, categories, templates and lists.
    *("Q101352", "Q202444", "Q12308941", "Q11879590", "Q3409032"),  # Family names and given names.
}
_API_KEY = rb'"(?:entities|warnings|errors?|success|batchcomplete|servedby)"'
_API_RESPONSE = re.compile(rb"\s*\{\s*" + _API_KEY)
_ITEM_LINE = re.compile(rb"\A\s*\[?\s*\{[ \t]*(?!" + _API_KEY + rb')"[^\n]*\}[ \t\r]*,?[ \t\r]*(\n|\Z)')
_INDIC_LETTER = re.compile("[\u0900-\u0dff]")
_HINT = "Use Wikidata's JSON dump, whole or cut at a line's end"


class _Term(msgspec.Struct):
    value: str


class _Item(msgspec.Struct):
    """Wikidata writes an empty mapping as `[]`. Claims stay unparsed until they are needed."""

    id: str = ""
    type: str = "item"
    labels: dict[str, _Term] | tuple[()] = ()
    aliases: dict[str, list[_Term]] | tuple[()] = ()
    descriptions: dict[str, _Term] | tuple[()] = ()
    claims: dict[str, msgspec.Raw] | tuple[()] = ()
    sitelinks: dict[str, msgspec.Raw] | tuple[()] = ()
    missing: str | bool | None = None
    """Set by the API for an id or title that does not exist."""

    def __post_init__(self) -> None:
        if not self.id and self.missing is None:
            raise ValueError("the object has no `id`")


class _ApiResponse(msgspec.Struct):
    entities: dict[str, _Item] | None = None
    error: dict[str, Any] = {}


def read_wikidata(blocks: Iterable[Block], name: str, builder: KnowledgeBaseBuilder, languages: Sequence[str]) -> None:
    """Add the items of the file `name` that have a name in one of `languages`.

    If `languages` is empty, it is those of the bundled models, and the items' English names are stored too.
    """
    required_codes = [*(languages or BUNDLED_MODELS)]
    stored_codes = [*required_codes, _DEFAULT_LABEL_CODE] if languages else [*required_codes, "en", _DEFAULT_LABEL_CODE]
    n_items = n_kept = 0
    for line_number, item in _iter_items(iter(blocks), name, required_codes):
        n_items += 1
        if item is None or item.type != "item":
            continue
        try:
            for superclass in _get_item_ids(item, _SUBCLASS_OF):
                builder.stage_row("superclasses", (item.id, superclass))
            if _has_name_in(item, required_codes) and _add_item(item, stored_codes, builder):
                n_kept += 1
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise NamkoshError(f"{name}:{line_number}", f"a claim is malformed ({error!r})", _HINT) from None
    if n_kept < n_items:
        message = "%s: kept %s of %s items. The others have no name in %s, or are only pages or names."
        logger.info(message, name, f"{n_kept:,}", f"{n_items:,}", ", ".join(required_codes))


def _iter_items(blocks: Iterator[Block], name: str, languages: Sequence[str]) -> Iterator[tuple[int, _Item | None]]:
    """Yield each item with its line number. A line that cannot be of use, as most of a dump, is None and unparsed."""
    head_blocks = [*islice(blocks, 2)]
    blocks = chain(head_blocks, blocks)
    if not _ITEM_LINE.match(b"".join(block.data for block in head_blocks)):
        yield from ((1, item) for item in _parse_single_value(blocks, name))
        return
    keys = [*languages, _DEFAULT_LABEL_CODE, _SUBCLASS_OF]
    useful_key = re.compile(b'"(?:%b)"' % b"|".join(re.escape(key.encode()) for key in keys))
    decoder = msgspec.json.Decoder(_Item)
    for block in blocks:
        for line_number, line in enumerate(block.data.split(b"\n"), block.first_line):
            if line := line.strip(b"[], \t\r"):
                is_skipped = line.startswith(b"{") and line.endswith(b"}") and not useful_key.search(line)
                try:
                    yield line_number, None if is_skipped else decoder.decode(line)
                except (ValueError, RecursionError) as error:
                    cause = f"the line is not a Wikidata item ({error})"
                    raise NamkoshError(f"{name}:{line_number}", cause, _HINT) from None


def _parse_single_value(blocks: Iterable[Block], name: str) -> Iterable[_Item]:
    data = bytearray()
    for block in blocks:
        data += block.data
        if len(data) > MAX_LINE_BYTES:
            cause = f"the file is one JSON value of over {MAX_LINE_BYTES:,} bytes"
            raise NamkoshError(name, cause, "Put one item on each line")
    try:
        if data.lstrip().startswith(b"["):
            return msgspec.json.decode(data, type=list[_Item])
        if not _API_RESPONSE.match(data):
            return [msgspec.json.decode(data, type=_Item)]
        response = msgspec.json.decode(data, type=_ApiResponse)
    except (ValueError, RecursionError) as error:
        location = f"{name}:{get_json_error_line(error, data)}"
        raise NamkoshError(location, f"the file is not Wikidata's JSON ({error})", _HINT) from None
    if response.entities is None:
        cause = f"the response of Wikidata's API has no entities ({response.error.get('info', 'it gives no reason')})"
        raise NamkoshError(name, cause, "Repeat the request, with action=wbgetentities")
    return response.entities.values()


def _list_names(item: _Item, languages: Sequence[str]) -> list[str]:
    labels = item.labels or {}
    aliases = item.aliases or {}
    terms = [labels[code] for code in languages if code in labels]
    terms += [term for code in languages for term in aliases.get(code, ())]
    return [term.value for term in terms if term.value.strip()]


def _has_name_in(item: _Item, languages: Sequence[str]) -> bool:
    """Return whether `item` has a name in one of `languages`, or a default name that one of them can use.

    Millions of items have only a default name in Latin letters. That counts for a language with an Indic script only
    if the language's Wikipedia has an article on the item.
    """
    if _list_names(item, languages):
        return True
    default_names = _list_names(item, [_DEFAULT_LABEL_CODE])
    if not default_names:
        return False
    has_article = any(f"{code}wiki" in item.sitelinks for code in languages)
    return has_article or not set(languages) <= set(LANGUAGE_CODES) or any(map(_INDIC_LETTER.search, default_names))


def _get_values(item: _Item, property_id: str, include_ended: bool = False) -> list[Any]:
    """Return a property's values, preferred ones first. Those with an end time come last, if `include_ended`."""
    if not item.claims or property_id not in item.claims:
        return []
    claims = [claim for claim in msgspec.json.decode(item.claims[property_id]) if claim.get("rank") != "deprecated"]
    claims.sort(key=lambda claim: (_has_ended(claim), claim.get("rank") != "preferred"))
    snaks = [claim["mainsnak"] for claim in claims if include_ended or not _has_ended(claim)]
    return [snak["datavalue"]["value"] for snak in snaks if "datavalue" in snak]


def _has_ended(claim: dict[str, Any]) -> bool:
    """Return whether `claim` has an end time. One of `novalue` states that it has not ended."""
    return any(snak.get("snaktype") != "novalue" for snak in (claim.get("qualifiers") or {}).get(_END_TIME, ()))


def _get_item_ids(item: _Item, property_id: str, include_ended: bool = False) -> list[str]:
    values = _get_values(item, property_id, include_ended)
    return [str(value["id"]) if "id" in value else f"Q{value['numeric-id']}" for value in values]


def _add_item(item: _Item, languages: Sequence[str], builder: KnowledgeBaseBuilder) -> bool:
    """Add `item` with its names in `languages`, unless its class is excluded. Return whether it was added."""
    class_ids = _get_item_ids(item, _INSTANCE_OF, include_ended=True)
    if _EXCLUDED_CLASSES.intersection(class_ids):
        return False
    points = [point for point in _get_values(item, _COORDINATES) if (point.get("globe") or "/Q2").endswith("/Q2")]
    label = classify_by_classes(class_ids)
    if label is None:
        for class_id in class_ids:
            builder.stage_row("instances", (item.id, class_id))
        label = classify_by_properties(item.claims) or ("LOC" if points else "OTHER" if class_ids else None)
    description_terms = item.descriptions or {}
    descriptions = [description_terms[code].value for code in languages if code in description_terms]
    record = Record(
        item.id,
        tuple(_list_names(item, languages)),
        next(iter(class_ids), None),
        label,
        next(iter(descriptions), None),
        latitude=float(points[0]["latitude"]) if points else None,
        longitude=float(points[0]["longitude"]) if points else None,
        prior=1 + len(item.sitelinks),
        other_ids=tuple(f"geonames:{value}" for value in _get_values(item, _GEONAMES_ID)[:1]),
    )
    builder.add_record(record, [parent for key in _PARENT_PROPERTIES for parent in _get_item_ids(item, key)[:1]])
    if len(descriptions) > 1:
        builder.add_context(item.id, "\n".join(descriptions[1:]), is_description=True)
    return True
