"""Extraction of amounts, dates and times, with their values."""

from functools import cache
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from namkosh.amounts.grammar import RULES
from namkosh.amounts.iso import format_iso_date, format_iso_time
from namkosh.amounts.lexemes import LEXEME_DTYPE, encode_cues
from namkosh.amounts.lexicon import AmountLexicon, build_lexicon
from namkosh.amounts.matcher import BUFFER_TOO_SMALL, N_SCRATCH_MATCHES, MatcherBuffers, match_grammar
from namkosh.amounts.matches import IS_RANGE, MATCH_DTYPE
from namkosh.amounts.numbers import NUMBER_STATE_DTYPE
from namkosh.amounts.patterns import compile_patterns
from namkosh.amounts.rule_index import build_rule_index, compute_entry_masks
from namkosh.amounts.rule_matching import DATE, NO_VALUE, NUMERIC, RULE_DTYPE, TIME, GrammarTables
from namkosh.amounts.values import MAX_EXACT_VALUE, Value, compute_range, round_number
from namkosh.core.array_types import StructuredArray
from namkosh.core.entity import Entity
from namkosh.core.scratch import ScratchPool
from namkosh.languages import TableSource, get_table_path, read_language_table, read_shared_table
from namkosh.morphology.lookup import remove_suffix
from namkosh.morphology.records import make_row_decoder
from namkosh.text.batch import Batch

AMOUNT_LABELS = ("CUR", "PCT", "QTY", "DATE", "TIME")

_INITIAL_RUN_CAPACITY = 48
_VALUE_TYPES = {"DATE": DATE, "TIME": TIME, None: NO_VALUE}
_CUES_BEFORE_CHANGE = encode_cues("rose price_cue")
_FORMATTERS = {"DATE": format_iso_date, "TIME": format_iso_time}
_RULE_OUTPUTS = [(rule.label, rule.subtype, rule.has_value, _FORMATTERS.get(rule.label or "")) for rule in RULES]
_IS_DATE_RULE = np.array([rule.label == "DATE" or rule.subtype == "period" for rule in RULES])
_decode_matches = make_row_decoder(
    MATCH_DTYPE, "value score rule_id status start end text_offset suffix_id unit_id major middle minor qualifier"
)


class Amount(NamedTuple):
    """An amount, date or time over a batch's tokens. The other fields are those of `Entity`."""

    start_token: int
    end_token: int
    label: str
    score: float
    subtype: str | None
    value: Value
    unit: str | None
    name: str
    low: Value
    high: Value


_get_amount_fields = attrgetter(*Amount._fields[2:])


def _allocate_run_buffers(capacity: int) -> tuple[StructuredArray, StructuredArray, StructuredArray]:
    return np.empty(capacity, LEXEME_DTYPE), np.empty(capacity, LEXEME_DTYPE), np.empty(1, NUMBER_STATE_DTYPE)


def _allocate_matches(capacity: int) -> StructuredArray:
    return np.empty(capacity, MATCH_DTYPE)


_run_buffers = ScratchPool(_allocate_run_buffers)
_match_buffers = ScratchPool(_allocate_matches)


@cache
def _compile_rules() -> tuple[StructuredArray, StructuredArray, StructuredArray, tuple[int, int]]:
    """Return the fields of `GrammarTables` that all languages share."""
    steps = compile_patterns([rule.pattern for rule in RULES])
    rules = np.zeros(len(RULES), RULE_DTYPE)
    rules["score"] = [rule.score for rule in RULES]
    rules["value_type"] = [_VALUE_TYPES.get(rule.label, NUMERIC) if rule.has_value else NO_VALUE for rule in RULES]
    rules["follows_person"] = [rule.follows_person for rule in RULES]
    entry_masks = compute_entry_masks(steps)
    opening_roles, opening_cues, _, _ = np.bitwise_or.reduce(entry_masks).tolist()
    return steps, rules, build_rule_index(entry_masks), (opening_roles, opening_cues | _CUES_BEFORE_CHANGE)


class AmountExtractor:
    """The grammar with one language's words. It keeps no state between calls."""

    def __init__(self, lexicon: AmountLexicon) -> None:
        self._spellings = lexicon.spellings
        self._units = lexicon.units
        self._is_period_unit = np.array([subtype == "period" for _, subtype, _ in lexicon.units])
        self._grammar = GrammarTables(lexicon.hash_index, lexicon.entries, *_compile_rules())

    def extract_amounts(self, batch: Batch, joins_ranges: bool = True) -> list[Amount]:
        """Return the amounts of `batch` in text order. No two overlap. Ages are left out, since they need names.

        Without `joins_ranges`, each end of a range is an amount of its own.
        """
        matches = self.find_matches(batch, joins_ranges)
        matches = matches[matches["follows_person"] == 0]
        entities = self.build_entities(batch.text, matches)
        return [
            Amount(start_token, end_token, *_get_amount_fields(entity))
            for (start_token, end_token), entity in zip(
                matches[["start_token", "end_token"]].tolist(), entities, strict=True
            )
        ]

    def find_matches(self, batch: Batch, joins_ranges: bool = True) -> StructuredArray:
        """Return the grammar's matches in `batch`, of `MATCH_DTYPE`. They are valid until this thread's next call."""
        grammar = self._grammar if joins_ranges else self._grammar._replace(joins_ranges=False)
        n_tokens = len(batch.tokens.starts)
        matches = _match_buffers.get_scratch(n_tokens + N_SCRATCH_MATCHES)
        run_capacity = _INITIAL_RUN_CAPACITY
        while True:
            is_skippable = np.zeros(len(batch.words.hashes), np.uint8)
            buffers = tuple.__new__(MatcherBuffers, (is_skippable, *_run_buffers.get_scratch(run_capacity)))
            n_matches = match_grammar(batch.tokens, batch.words, grammar, buffers, matches)
            if n_matches != BUFFER_TOO_SMALL:
                return matches[:n_matches]
            run_capacity = 4 * run_capacity + n_tokens

    def select_dates_and_periods(self, matches: StructuredArray) -> StructuredArray:
        """Return those of `matches` whose entity has the label DATE or the subtype `period`."""
        return matches.compress(_IS_DATE_RULE[matches["rule_id"]] | self._is_period_unit[matches["unit_id"]])

    def build_entities(self, source: str, matches: StructuredArray) -> list[Entity]:
        """Return the entity of each of `matches`. `source` is the text of their batch."""
        entities: list[Entity] = []
        for row in _decode_matches(matches.tobytes()):
            value, score, rule_id, status, start, end, offset, suffix_id, unit_id, major, middle, minor, qualifier = row
            label, subtype, has_value, format_fields = _RULE_OUTPUTS[rule_id]
            unit = low = high = None
            if status or not has_value:
                value = None
                if status == IS_RANGE and has_value:
                    low, high = compute_range(tuple(matches.item(len(entities))), label)
            elif format_fields:
                value = format_fields(major, middle, minor, qualifier)
            else:
                value = int(value) if value.is_integer() and value < MAX_EXACT_VALUE else round_number(value)
            if subtype == "age":
                unit = "year"
            elif unit_id and not format_fields:
                label, subtype, unit = self._units[unit_id]
            text = source[start:end]
            name = remove_suffix(text, self._spellings[suffix_id]) if suffix_id else text
            fields = start - offset, end - offset, text, label, score, name, subtype, value, unit, None, low, high, None
            entities.append(tuple.__new__(Entity, fields))
        return entities


@cache
def get_amount_extractor(source: TableSource) -> AmountExtractor | None:
    """Return the extractor of a language, or None if it has no table of amounts."""
    table = read_language_table(source, "amounts")
    if not table:
        return None
    return AmountExtractor(
        build_lexicon(str(get_table_path(source, "amounts.toml")), read_shared_table("signs"), table)
    )
