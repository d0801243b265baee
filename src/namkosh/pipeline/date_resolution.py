"""The stage that resolves relative and partial dates. It runs only for the texts that have a date."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from datetime import date
from functools import cache, partial
from operator import attrgetter

import numpy as np

from namkosh.amounts.lexemes import ABSENT
from namkosh.core.array_types import StructuredArray
from namkosh.core.entity import Entity
from namkosh.dates.expressions import Sentence, TaggedSpan
from namkosh.dates.lexicon import DateLexicon, Unit
from namkosh.dates.resolver import Resolution, TextResolver
from namkosh.languages import TableSource, read_language_table
from namkosh.morphology.lookup import remove_suffix
from namkosh.text.batch import Batch

_RELATIVE_DATE_SCORE = 0.95
"""An estimate of the share of the added entities that are right: see docs/benchmarks/dates.md."""
_get_start = attrgetter("start")


@cache
def get_date_lexicon(source: TableSource) -> DateLexicon | None:
    """Return the date words of a language, or None if it has no `dates.toml`."""
    table = read_language_table(source, "dates")
    return DateLexicon(table) if table else None


def resolve_dates(
    batch: Batch,
    matches: StructuredArray,
    results: list[list[Entity]],
    dates: Sequence[date | None],
    lexicon: DateLexicon,
    identify_country: Callable[[list[Entity]], str | None],
) -> list[list[Entity]]:
    """Return each text's entities, with its relative dates added and its partial dates completed.

    Args:
        batch: The tokenized texts.
        matches: The grammar's dates and periods, of `MATCH_DTYPE`.
        results: Each text's entities, which are not modified.
        dates: Each text's own date, or None.
        lexicon: The date words of the batch's language.
        identify_country: Returns the country that a text's entities indicate, which selects its calendar.
    """
    reader = _SentenceReader(batch, matches)
    revised_results = list(results)
    for text_id, sentence_ids in reader.find_candidate_sentences(lexicon).items():
        if (reference := dates[text_id]) is None:
            continue
        entities = results[text_id]
        resolver = TextResolver(lexicon, reference, partial(identify_country, entities))
        dated_entities = {
            entity.start: entity
            for sentence_id in sentence_ids
            for resolution in resolver.resolve_sentence(reader.read_sentence(sentence_id, text_id, entities))
            for entity in [reader.build_entity(resolution, sentence_id, text_id)]
        }
        if dated_entities:
            kept_entities = [entity for entity in entities if entity.start not in dated_entities]
            revised_results[text_id] = sorted([*kept_entities, *dated_entities.values()], key=_get_start)
    return revised_results


class _SentenceReader:
    """Converts between a batch's arrays and the per-sentence lists that `namkosh.dates` works on."""

    def __init__(self, batch: Batch, matches: StructuredArray) -> None:
        self._source = batch.text
        self._tokens = batch.tokens
        self._matches = matches
        self._word_keys = np.array(batch.words.decode_keys(), object)
        self._sentence_offsets = batch.tokens.sentence_offsets.tolist()
        self._text_offsets = batch.tokens.text_offsets.tolist()
        self._stated_numbers = {
            start: tuple(None if number == ABSENT else number for number in numbers)
            for start, *numbers in matches[["start", "major", "minor"]].tolist()
        }

    def find_candidate_sentences(self, lexicon: DateLexicon) -> dict[int, list[int]]:
        """Return, by text, the sentences that have a match of the grammar or the start of a date's phrase."""
        terms = lexicon.terms
        is_single, is_first, is_second = (
            np.fromiter(map(keys.__contains__, self._word_keys), np.bool_)[self._tokens.word_ids]
            for keys in (terms.single_keys, terms.max_lengths, terms.second_keys)
        )
        starts_phrase = is_single | (is_first & np.roll(is_second, -1))
        token_indices = np.append(np.flatnonzero(starts_phrase), self._matches["start_token"])
        sentence_ids = np.unique(self._tokens.sentence_offsets.searchsorted(token_indices, "right") - 1)
        sentences_by_text: dict[int, list[int]] = {}
        text_ids = self._tokens.sentence_text_ids[sentence_ids]
        for text_id, sentence_id in zip(text_ids.tolist(), sentence_ids.tolist(), strict=True):
            sentences_by_text.setdefault(text_id, []).append(sentence_id)
        return sentences_by_text

    def read_sentence(self, sentence_id: int, text_id: int, entities: list[Entity]) -> Sentence:
        """Return a sentence with its outermost entities. `entities` are those of its whole text."""
        token_range = slice(*self._sentence_offsets[sentence_id : sentence_id + 2])
        offset = self._text_offsets[text_id]
        starts = self._tokens.starts[token_range].tolist()
        first_index = bisect_left(entities, starts[0] - offset, key=_get_start)
        end_index = bisect_left(entities, starts[-1] - offset + 1, first_index, key=_get_start)
        spans = {}
        for entity in reversed(entities[first_index:end_index]):
            start = bisect_left(starts, entity.start + offset)
            numbers = self._stated_numbers.get(entity.start + offset, ())
            spans[start] = TaggedSpan(start, bisect_left(starts, entity.end + offset), entity, *numbers)
        return Sentence(sentence_id, self._word_keys[self._tokens.word_ids[token_range]].tolist(), spans)

    def build_entity(self, resolution: Resolution, sentence_id: int, text_id: int) -> Entity:
        """Return the grammar's DATE entity with its value completed, or else a new entity."""
        expression, unit, value, high = resolution
        if expression.entity and expression.entity.label == "DATE":
            return expression.entity._replace(low=value, high=high) if high else expression.entity._replace(value=value)
        first_token = self._sentence_offsets[sentence_id]
        start = self._tokens.starts.item(first_token + expression.start)
        end = self._tokens.ends.item(first_token + expression.end - 1)
        offset = self._text_offsets[text_id]
        text = self._source[start:end]
        name = remove_suffix(text, expression.term.suffix) if expression.term.suffix else text
        subtype = "date" if unit is Unit.DAY else unit.value
        return Entity(start - offset, end - offset, text, "DATE", _RELATIVE_DATE_SCORE, name, subtype, value)
