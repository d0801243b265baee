"""Converting one JSON record, with a text and spans or with tokens and tags, to an example or a tagged sentence."""

from collections.abc import Mapping, Sequence
from itertools import chain, pairwise
from typing import Any

from namkosh.core.annotation import Example, SourceLocation, Span, sort_spans
from namkosh.corpus.fields import RENAMED_FIELD_PREFIX, rename_colliding_field
from namkosh.corpus.source import Source
from namkosh.corpus.spans import Utf16Offsets, trim_span, validate_span
from namkosh.corpus.tagged import BROKEN_ROW, EMPTY_TOKEN, RawItem, RowError, TaggedSentence
from namkosh.errors import NamkoshError
from namkosh.tag_schemes.schemes import OUTSIDE

type Record = dict[str, Any]

WORD_KEYS = ("tokens", "words", "sentence")
TAG_KEYS = ("ner_tags", "iob_tags", "bioes_tags", "ner", "tags", "labels")
SPAN_KEYS = ("entities", "spans", "label", "labels")

_OFFSET_KEYS = frozenset(("start", "end", "start_offset", "end_offset", "token_start", "token_end"))
_LABEL_KEYS = frozenset(("label", "labels", "entity", "entity_group", "entity_type", "tag"))
_KNOWN_ENTITY_KEYS = _OFFSET_KEYS | {"id", "label", "labels", "type", "text"}


def is_list_of(value: Any, item_type: type) -> bool:
    """Return whether `value` is a non-empty list whose items all have exactly the type `item_type`."""
    return isinstance(value, list) and set(map(type, value)) == {item_type}


def is_label_studio_spans(value: Any) -> bool:
    """Return whether `value` is a list of Label Studio's regions, each with offsets and a list of labels."""
    return is_list_of(value, dict) and "start" in value[0] and isinstance(value[0].get("labels"), list)


def is_span_list(value: Any) -> bool:
    """Return whether `value` starts with a `[start, end, label]` list, or an object with an offset and a label."""
    if not isinstance(value, list) or not value:
        return False
    item = value[0]
    if isinstance(item, list):
        return list(map(type, item)) == [int, int, str]
    has_start = isinstance(item, dict) and ("start" in item or "start_offset" in item)
    return has_start and ("label" in item or "labels" in item)


class RecordParser:
    """A parser of the records of `source`. `tag_names` names the integer tags of each field."""

    def __init__(self, source: Source, tag_names: Mapping[str, Sequence[str]]) -> None:
        self._source = source
        self._options = source.options
        self._tag_names = tag_names

    def parse_record(self, record: Any, location: SourceLocation) -> RawItem:
        """Return `record` as a tagged sentence if it has tokens, and otherwise as an example. It is consumed."""
        if not isinstance(record, dict):
            raise NamkoshError(location, "the record is not a JSON object", 'Write {"text": "..."}')
        return self._parse_token_record(record, location) or self._parse_text_record(record, location)

    def _parse_token_record(self, record: Record, location: SourceLocation) -> TaggedSentence | None:
        word_key = next((key for key in WORD_KEYS if isinstance(record.get(key), list)), None)
        if word_key is None or not set(map(type, words := record[word_key])) <= {str}:
            return None
        tag_key = self._find_tag_key(record)
        if "text" in record and (tag_key is None or (not self._options.labelled and tag_key != "ner_tags")):
            return None
        tags = self._name_tags(record[tag_key], tag_key, location) if tag_key else None
        row_errors = []
        if tags is None:
            tag_key = None
            self._source.reject_if_labels_required(f"tokens without a list of tags, such as '{TAG_KEYS[0]}'")
        elif len(tags) != len(words):
            row_errors.append(RowError(location.line, BROKEN_ROW, f"{len(words)} tokens have {len(tags)} tags"))
            tags = (tags + [OUTSIDE] * len(words))[: len(words)]
        layers = [] if tags is None else [tags]
        if not all(map(str.strip, words)):
            indices = [index for index, word in enumerate(words) if word.strip()]
            row_errors += [RowError(location.line, EMPTY_TOKEN, "a token is blank")] * (len(words) - len(indices))
            words, *layers = ([column[index] for index in indices] for column in (words, *layers))
        consumed_keys = (word_key, tag_key, "bioes_tags" if tag_key == "iob_tags" else None)
        fields = {key: value for key, value in record.items() if key not in consumed_keys}
        return TaggedSentence([location.line] * len(words), words, layers, fields, row_errors)

    def _find_tag_key(self, record: Record) -> str | None:
        """Return the field with the tags: one of `TAG_KEYS`, or else one whose name starts or ends with `ner`."""
        for key in TAG_KEYS:
            if isinstance(record.get(key), list):
                return key
        for key, value in record.items():
            if isinstance(value, list) and (key.lower() in ("label", "tag") or "ner" in key.lower().split("_")):
                return key
        return None

    def _name_tags(self, tags: list[Any], tag_key: str, location: SourceLocation) -> list[str] | None:
        """Return `tags` as strings, or None if they are unnamed integers and labels are not needed."""
        if set(map(type, tags)) <= {str}:
            return tags
        names = self._options.tag_names or self._tag_names.get(tag_key, ())
        if is_list_of(tags, int) and 0 <= min(tags) <= max(tags) < len(names):
            return [names[tag] for tag in tags]
        if self._options.labelled:
            hint = "Name them in order: namkosh corpus convert --tag-names O,B-PER,I-PER,..."
            raise NamkoshError(location, f"'{tag_key}' holds numbers whose tags are not known", hint)
        return None

    def _parse_text_record(self, record: Record, location: SourceLocation) -> Example:
        if not self._options.labelled and "text" in record and record["text"] is None:  # pandas' empty cell.
            record["text"] = ""
        text = record.pop("text", None)
        if not isinstance(text, str):
            field_names = ", ".join(record)[:200]
            cause = f"the record has no string 'text' and no list 'tokens' (its other fields: {field_names})"
            raise NamkoshError(location, cause, "Put the text in a field named 'text', or name its field with --column")
        spans = self._extract_spans(record, text, location) if record else []
        if record.get("entities") is not None:  # Another tool's field, such as a post's hashtags.
            record[rename_colliding_field("entities", record)] = record.pop("entities")
        return Example(text, sort_spans(spans), _extract_tokens(record, text, spans), location, record)

    def _extract_spans(self, record: Record, text: str, location: SourceLocation) -> list[Span]:
        """Remove the span fields from `record`, and return their spans."""
        span_keys = self._find_span_keys(record)
        if not span_keys and self._options.labelled:
            self._report_unreadable_entities(record, location)
        spans = []
        try:
            for key in span_keys:
                if record[key]:
                    is_doccano = key.startswith("label") or "Comments" in record or isinstance(record.get("cats"), list)
                    span_parser = _SpanParser(text, location, self._source, lists_count_utf16=is_doccano)
                    spans += [span for item in record[key] for span in span_parser.parse_entity(item)]
        except NamkoshError:
            if self._options.labelled:
                raise
            return []
        for key in span_keys:
            del record[key]
        return [trimmed for span in spans if (trimmed := trim_span(span, text, location, self._source.repairs))]

    def _report_unreadable_entities(self, record: Record, location: SourceLocation) -> None:
        """Count the fields that hold labelled objects in an unknown shape, so the text is not silently unlabelled."""
        for key, value in record.items():
            if is_list_of(value, dict) and not _LABEL_KEYS.isdisjoint(value[0]):
                self._source.repairs.add(f"field '{key}' with labels but no start and end, not read as spans", location)

    def _find_span_keys(self, record: Record) -> list[str]:
        """Return the fields that hold spans. Annotation tools let each project choose their names."""
        list_keys = [key for key in SPAN_KEYS if isinstance(record.get(key), list)]
        span_keys = [key for key in list_keys if _is_span_field(key, record[key])][:1]
        if self._options.labelled and (not list_keys or list_keys[0] != "entities" or record["entities"]):
            other_keys = [key for key in record if not key.startswith(RENAMED_FIELD_PREFIX)]
            span_keys = span_keys or [key for key in other_keys if is_span_list(record[key])][:1]
            if span_keys and is_label_studio_spans(record[span_keys[0]]):  # A project can have several label sets.
                span_keys = [key for key in other_keys if is_label_studio_spans(record[key])]
        if not span_keys and list_keys and not record[list_keys[0]]:
            return list_keys[:1] if self._options.labelled or list_keys[0] == "entities" else []
        return span_keys


def _is_span_field(key: str, items: list[Any]) -> bool:
    """Return whether `items`, under one of `SPAN_KEYS`, are meant as spans, valid or not."""
    if not items or key == "entities":
        return bool(items)
    if isinstance(items[0], dict):
        return "start" in items[0] or "start_offset" in items[0]
    return isinstance(items[0], list) and len(items[0]) == 3


class _SpanParser:
    """A parser of the entities of one `text`. doccano's offsets are in UTF-16 code units, and others in code points."""

    def __init__(self, text: str, location: SourceLocation, source: Source, *, lists_count_utf16: bool) -> None:
        self._text = text
        self._location = location
        self._source = source
        self._lists_count_utf16 = lists_count_utf16
        self._utf16_offsets = Utf16Offsets(text)

    def parse_entity(self, item: Any) -> list[Span]:
        """Return a span for each label of the entity `item`."""
        if isinstance(item, list) and len(item) == 3:
            start, end = map(self._utf16_offsets.to_code_points, item[:2]) if self._lists_count_utf16 else item[:2]
            return [validate_span(self._text, start, end, item[2], self._location)]
        entity = item if isinstance(item, dict) else {}
        for name in entity.keys() - _KNOWN_ENTITY_KEYS:
            if entity[name] is not None:
                self._source.options.losses.add(f"entity field '{name}'", self._location)
        if isinstance(entity.get("labels"), list):
            return self._parse_label_studio_region(entity)
        start = entity.get("start")
        end = entity.get("end")
        label = entity.get("label", entity.get("type"))
        if "start_offset" in entity:
            start = self._utf16_offsets.to_code_points(entity["start_offset"])
            end = self._utf16_offsets.to_code_points(entity.get("end_offset"))
            if type(label) is int:  # doccano 1.0 exports the ids of labels without their names.
                label = str(label)
                repair = f"label id {label} read as a label; rename it with --map {label}=NAME"
                self._source.repairs.add(repair, str(self._location))
        return [validate_span(self._text, start, end, label, self._location, entity.get("text"))]

    def _parse_label_studio_region(self, region: Record) -> list[Span]:
        start = region.get("start")
        end = region.get("end")
        quoted_text = region.get("text")
        # Label Studio escapes line breaks in the quoted text, which then cannot be compared.
        if not isinstance(quoted_text, str) or "\\" in quoted_text or type(start) is not int or type(end) is not int:
            quoted_text = None
        elif self._text[start:end].split() != quoted_text.split():
            utf16_start, utf16_end = map(self._utf16_offsets.to_code_points, (start, end))
            if self._text[utf16_start:utf16_end].split() == quoted_text.split():  # Older versions count UTF-16 units.
                start = utf16_start
                end = utf16_end
            elif not self._is_shifted(start, end, quoted_text):  # Resizing a region does not update its text.
                self._source.repairs.add("entity whose quoted text is out of date, read by its offsets", self._location)
                quoted_text = None
        return [validate_span(self._text, start, end, label, self._location, quoted_text) for label in region["labels"]]

    def _is_shifted(self, start: int, end: int, quoted_text: str) -> bool:
        """Return whether the offsets have the length of `quoted_text` but miss it, so that they are what is wrong."""
        length = end - start
        return len(quoted_text) == length and quoted_text in self._text[max(start - length, 0) : end + length]


def _extract_tokens(record: Record, text: str, spans: list[Span]) -> tuple[tuple[int, int], ...] | None:
    """Remove and return the field `tokens` if it holds offsets that are consistent with `text` and `spans`."""
    tokens: Any = record.get("tokens")
    if not is_list_of(tokens, list) or set(map(len, tokens)) != {2}:
        return None
    offsets = list(chain.from_iterable(tokens))
    if not is_list_of(offsets, int) or any(first > second for first, second in pairwise([0, *offsets, len(text)])):
        return None
    starts = set(offsets[::2])
    ends = set(offsets[1::2])
    if len(starts) < len(tokens) or any(span.start not in starts or span.end not in ends for span in spans):
        return None
    return tuple(map(tuple, record.pop("tokens")))
