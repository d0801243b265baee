"""A tagger that applies the context dictionaries of the FIRE paper's section 4.

Each matching entry proposes its label for some tokens. The longest entry wins a token, and among those the best scored.
Adjacent tokens with one label form a span. Amounts and dates override these spans.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from namkosh.architectures.gazetteer.entries import OUTSIDE_LABEL, Entry, read_entries, write_entries
from namkosh.architectures.rules.dictionaries import (
    ABBREVIATION_PATTERN,
    DICTIONARY_DESCRIPTIONS,
    DIGITS_PATTERN,
    PATTERN_DICTIONARY,
    PATTERN_NAMES,
    ROLES,
    SKIP_DICTIONARY,
    DictionaryMatcher,
    RuleFirings,
    TokenMasks,
    clear_ranges,
    extract_pattern_amounts,
    find_uncovered_numerals,
    flag_initials,
    get_amount_patterns,
)
from namkosh.components.cascade import merge_spans
from namkosh.core.array_types import BoolArray, Float32Array, Int32Array
from namkosh.errors import NamkoshError
from namkosh.io.directories import list_data_files
from namkosh.io.model_directory import EDITABLE_DIRECTORY
from namkosh.kernels.jit import inline_kernel, kernel
from namkosh.languages import Language
from namkosh.matching.suffixes import SuffixMatcher
from namkosh.text.batch import Batch, TokenArrays, Tokenizer
from namkosh.text.spans import TokenSpans

_NO_RULE = 0
"""The rule id of a token that no entry labels."""
_MAX_FINAL_LETTER_LENGTH = 2
_ABBREVIATED_WORD_ROLES = ("before", "last")
"""A dotted word in these dictionaries, such as Dr. or Ltd., is not an initial."""


class RuleTable(NamedTuple):
    """The entries of all dictionaries, indexed by rule id. The label id of `O` is -1."""

    label_ids: Int32Array
    scores: Float32Array


@kernel
def _assign_rules(
    firings: RuleFirings, first_rule_id: int, rules: RuleTable, priorities: Float32Array, token_rule_ids: Int32Array
) -> None:
    """Give each token of `firings` to the rule with the highest priority so far. `O` wins only by a longer match."""
    for firing in range(len(firings.entry_ids)):
        rule_id = first_rule_id + firings.entry_ids[firing]
        tie_breaker = rules.scores[rule_id] if rules.label_ids[rule_id] >= 0 else -0.5
        priority = 2 * firings.match_lengths[firing] + tie_breaker
        for token in range(firings.start_tokens[firing], firings.end_tokens[firing]):
            if priority > priorities[token]:
                priorities[token] = priority
                token_rule_ids[token] = rule_id


@inline_kernel
def _is_final_letter(tokens: TokenArrays, token: int) -> bool:
    """Return whether `token`, which follows initials, is their last letter written without a dot."""
    is_attached = tokens.starts[token] == tokens.ends[token - 1]
    return bool(is_attached and tokens.ends[token] - tokens.starts[token] <= _MAX_FINAL_LETTER_LENGTH)


@kernel
def _assign_initials(
    tokens: TokenArrays,
    is_initial: BoolArray,
    masks: TokenMasks,
    rules: RuleTable,
    abbreviation_rule_id: int,
    token_rule_ids: Int32Array,
) -> None:
    """Join each run of initials to the name after it, extend an honorific's label over it, or mark an abbreviation."""
    end = 0
    while end < len(token_rule_ids):
        start = end
        end += 1
        if not is_initial[start]:
            continue
        while not masks.is_sentence_start[end] and is_initial[end]:
            end += 1
        precedes_word = not masks.is_sentence_start[end] and masks.is_eligible[end]
        if precedes_word and _is_final_letter(tokens, end):
            end += 1
            precedes_word = False
        if precedes_word and rules.label_ids[token_rule_ids[end]] >= 0:
            token_rule_ids[start:end] = token_rule_ids[end]
        elif rules.label_ids[token_rule_ids[start]] >= 0:
            name_end = end + 1 if precedes_word else end
            token_rule_ids[start:name_end] = token_rule_ids[start]
        elif end - start > 1:
            token_rule_ids[start:end] = abbreviation_rule_id


@kernel
def _collect_spans(
    token_rule_ids: Int32Array, is_sentence_start: BoolArray, rules: RuleTable, spans: TokenSpans
) -> int:
    """Write each run of tokens with one label to `spans`, with its lowest rule's score, and return their number."""
    span_count = 0
    for token in range(len(token_rule_ids)):
        label_id = rules.label_ids[token_rule_ids[token]]
        if label_id < 0:
            continue
        score = rules.scores[token_rule_ids[token]]
        if is_sentence_start[token] or rules.label_ids[token_rule_ids[token - 1]] != label_id:
            spans.start_tokens[span_count] = token
            spans.label_ids[span_count] = label_id
            spans.scores[span_count] = score
            span_count += 1
        spans.end_tokens[span_count - 1] = token + 1
        spans.scores[span_count - 1] = min(score, spans.scores[span_count - 1])
    return span_count


class RuleTagger:
    """Applies `dictionaries`, which are keyed as `DICTIONARY_DESCRIPTIONS` is. Any may be missing."""

    def __init__(self, dictionaries: Mapping[str, Sequence[Entry]], language: Language, labels: Sequence[str]) -> None:
        self.dictionaries = {
            name: sorted(dictionaries.get(name, ()), key=lambda entry: -entry.score) for name in DICTIONARY_DESCRIPTIONS
        }
        self.labels = tuple(labels)
        self._table_source = language.table_source
        self._suffix_matcher = SuffixMatcher(language.suffixes)

        tokenizer = Tokenizer(language)
        self._matchers = {}
        self._first_rule_ids = {}
        all_entries = [Entry("", OUTSIDE_LABEL)]  # The entry of `_NO_RULE`.
        for name, entries in self.dictionaries.items():
            texts = [entry.text for entry in entries]
            self._matchers[name] = DictionaryMatcher(
                texts, tokenizer, allows_suffix=name in ROLES and ROLES[name].allows_suffix
            )
            self._first_rule_ids[name] = len(all_entries)
            all_entries += entries
        label_ids = [-1 if entry.label == OUTSIDE_LABEL else self.labels.index(entry.label) for entry in all_entries]
        self._rules = RuleTable(
            np.array(label_ids, np.int32), np.array([entry.score for entry in all_entries], np.float32)
        )

        self._pattern_rule_ids: dict[str, int] = {}
        for rule_id, entry in enumerate(
            self.dictionaries[PATTERN_DICTIONARY], self._first_rule_ids[PATTERN_DICTIONARY]
        ):
            if entry.label != OUTSIDE_LABEL:
                self._pattern_rule_ids.setdefault(entry.text, rule_id)

    def predict_spans(self, batch: Batch) -> TokenSpans:
        return merge_spans(self._predict_names(batch), self._predict_numbers(batch), "override")

    def _predict_names(self, batch: Batch) -> TokenSpans:
        stem_ends = self._suffix_matcher.find_stem_ends(batch.words)
        masks = TokenMasks.from_batch(batch, self._matchers[SKIP_DICTIONARY].find_matches(batch, stem_ends))
        is_initial = flag_initials(batch)
        priorities = np.zeros(batch.n_tokens, np.float32)
        token_rule_ids = np.full(batch.n_tokens, _NO_RULE, np.int32)
        for name, role in ROLES.items():
            matches = self._matchers[name].find_matches(batch, stem_ends)
            if name in _ABBREVIATED_WORD_ROLES:
                clear_ranges(matches.start_tokens, matches.end_tokens, is_initial)
            firings = masks.apply_rule(matches, role)
            _assign_rules(firings, self._first_rule_ids[name], self._rules, priorities, token_rule_ids)
        abbreviation_rule_id = self._pattern_rule_ids.get(ABBREVIATION_PATTERN, _NO_RULE)
        _assign_initials(batch.tokens, is_initial, masks, self._rules, abbreviation_rule_id, token_rule_ids)

        buffers = TokenSpans._make(
            np.empty(batch.n_tokens, dtype) for dtype in (np.int32, np.int32, np.int32, np.float32)
        )
        span_count = _collect_spans(token_rule_ids, masks.is_sentence_start, self._rules, buffers)
        return TokenSpans._make(column[:span_count] for column in buffers)

    def _predict_numbers(self, batch: Batch) -> TokenSpans:
        rule_ids = self._pattern_rule_ids
        has_number_patterns = bool(rule_ids.keys() - {ABBREVIATION_PATTERN})
        amounts = extract_pattern_amounts(batch, self._table_source) if has_number_patterns else []
        rows = []
        for amount in amounts:
            for pattern, (start, end) in get_amount_patterns(amount).items():
                if pattern in rule_ids:
                    rows.append((start, end, rule_ids[pattern]))
                    break
        if DIGITS_PATTERN in rule_ids:
            rows += [(token, token + 1, rule_ids[DIGITS_PATTERN]) for token in find_uncovered_numerals(batch, amounts)]
        start_tokens, end_tokens, span_rule_ids = np.array(sorted(rows), np.int32).reshape(-1, 3).T.copy()
        return TokenSpans(
            start_tokens, end_tokens, self._rules.label_ids[span_rule_ids], self._rules.scores[span_rule_ids]
        )

    def save(self, directory: Path) -> dict[str, Any]:
        for name, entries in self.dictionaries.items():
            write_entries(directory / EDITABLE_DIRECTORY / f"{name}.tsv", entries, DICTIONARY_DESCRIPTIONS[name])
        return {"labels": self.labels}

    @classmethod
    def load(cls, directory: Path, settings: dict[str, Any], language: Language) -> Self:
        dictionaries: dict[str, list[Entry]] = {name: [] for name in DICTIONARY_DESCRIPTIONS}
        dictionary_directory = directory / EDITABLE_DIRECTORY
        for path in list_data_files(dictionary_directory) if dictionary_directory.is_dir() else ():
            name = path.stem.partition("-")[0]
            if name not in dictionaries:
                hint = f"Name it after one of {', '.join(dictionaries)}, as in last.tsv or last-mine.tsv"
                raise NamkoshError(path, f"the rules have no dictionary called '{name}'", hint)
            dictionaries[name] += read_entries(
                path,
                (*settings["labels"], OUTSIDE_LABEL),
                is_closed=True,
                default_label=OUTSIDE_LABEL if name == SKIP_DICTIONARY else "",
                allowed_texts=PATTERN_NAMES if name == PATTERN_DICTIONARY else (),
            )
        return cls(dictionaries, language, settings["labels"])
