"""Mining the FIRE paper's context dictionaries from the training data."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from namkosh.architectures.gazetteer.entries import OUTSIDE_LABEL, Entry
from namkosh.architectures.gazetteer.gold_index import NO_LABEL, GoldIndex, LabelCounts
from namkosh.architectures.rules.config import RulesConfig
from namkosh.architectures.rules.dictionaries import (
    ABBREVIATION_PATTERN,
    DIGITS_PATTERN,
    NUMBER_ONLY_SUFFIX,
    PATTERN_DICTIONARY,
    ROLES,
    SKIP_DICTIONARY,
    DictionaryMatcher,
    Role,
    TokenMasks,
    extract_pattern_amounts,
    find_uncovered_numerals,
    flag_alphabetic_tokens,
    flag_initials,
    get_amount_patterns,
)
from namkosh.architectures.rules.model import RuleTagger
from namkosh.core.array_types import BoolArray, Int32Array
from namkosh.core.labels import LabelClass, classify_label
from namkosh.languages import read_language_table
from namkosh.text.normalization import normalize_words
from namkosh.training.context import TrainingContext

_MIN_SKIP_COUNT = 2
"""A word that occurs this often, and never in a span, goes in the skip dictionary."""
_SUFFIX_LENGTHS = (3, 4, 5)
_MIN_WORDS_PER_SUFFIX = 4
"""How many distinct words in spans must share a suffix for it to be a candidate."""
_MAX_MINED_LENGTH = 100
_PSEUDO_COUNT = 1
"""The number of wrong matches that every entry is assumed to have."""
_CONTEXT_PSEUDO_COUNT = 4
"""The same for the words around a span, which are there by chance far more often."""


def train_tagger(context: TrainingContext, config: RulesConfig) -> RuleTagger:
    """Mine each dictionary from `context`, seeded with the language's lexicons."""
    gold = GoldIndex(context)
    table = read_language_table(context.language.table_source, "rules")
    skip_texts = list(dict.fromkeys([*table.get("skip", "").split(), *_mine_skip_texts(gold)]))
    skip_matches = DictionaryMatcher(skip_texts, context.tokenizer).find_matches(gold.batch, gold.stem_ends)
    masks = TokenMasks.from_batch(gold.batch, skip_matches)
    seed_lists = [*context.language.lexicons.values(), table.get("suffixes", "").split()]

    dictionaries = {name: _mine_dictionary(gold, masks, role, seed_lists, config) for name, role in ROLES.items()}
    dictionaries[SKIP_DICTIONARY] = [Entry(text, OUTSIDE_LABEL) for text in skip_texts]
    number_patterns = _mine_number_patterns(gold, config) if config.numbers else []
    dictionaries[PATTERN_DICTIONARY] = number_patterns + _mine_abbreviation_pattern(gold)
    return RuleTagger(dictionaries, context.language, context.labels)


def _filter_storable(texts: Iterable[str]) -> list[str]:
    """Return the distinct `texts` that are short enough for a dictionary, sorted."""
    return sorted({text for text in texts if len(text) < _MAX_MINED_LENGTH})


def _flag_minable_tokens(gold: GoldIndex) -> BoolArray:
    return flag_alphabetic_tokens(gold.batch) & ~gold.is_personal


def _mine_skip_texts(gold: GoldIndex) -> list[str]:
    """Return recurring words that are never in a span, and reduplicated and echo words."""
    texts = gold.batch.get_token_texts()
    word_keys = gold.batch.words.decode_keys()
    keys = [word_keys[word_id] for word_id in gold.batch.tokens.word_ids.tolist()]
    is_outside = gold.token_label_ids == NO_LABEL
    is_candidate = is_outside & _flag_minable_tokens(gold)
    outside_tokens = np.flatnonzero(is_candidate).tolist()
    keys_in_spans = {keys[token] for token in np.flatnonzero(~is_outside)}
    key_counts = Counter(keys[token] for token in outside_tokens)

    text_by_key = {}
    for token in outside_tokens:
        key = keys[token]
        if key_counts[key] >= _MIN_SKIP_COUNT and key not in keys_in_spans:
            text_by_key[key] = texts[token]
        is_hyphenated = keys[token + 1 : token + 2] == ["-"]
        echo = token + 2 if is_hyphenated else token + 1
        if echo < len(keys) and is_candidate[echo] and len(key) > 2 and key[1:] == keys[echo][1:]:
            separator = "-" if is_hyphenated else " "
            text_by_key[" ".join(keys[token : echo + 1])] = f"{texts[token]}{separator}{texts[echo]}"
    return _filter_storable(text_by_key.values())


def _mine_dictionary(
    gold: GoldIndex, masks: TokenMasks, role: Role, seed_lists: Sequence[Sequence[str]], config: RulesConfig
) -> list[Entry]:
    """Return the entries for `role`. The prior of a seed word is the precision of its whole list in that role."""
    entry_by_key: dict[str, Entry] = {}
    for texts in seed_lists:
        counts = _count_firings(gold, masks, role, texts)
        label_id = int(counts[:, :-1].sum(0).argmax())
        prior = counts[:, label_id].sum() / (counts.sum() + 2 * _PSEUDO_COUNT)
        if prior >= config.min_score:
            scores = (counts[:, label_id] + _PSEUDO_COUNT * prior) / (counts.sum(1) + _PSEUDO_COUNT)
            labels = [gold.labels[label_id]] * len(texts)
            entry_by_key |= _build_entries(texts, labels, scores, scores >= config.min_score)

    pseudo_count = _PSEUDO_COUNT if role.labels_match else _CONTEXT_PSEUDO_COUNT
    for texts in _iter_candidate_lists(gold, role):
        counts = _count_firings(gold, masks, role, texts)
        correct_counts = counts[:, :-1].max(1)
        labels = [gold.labels[label_id] for label_id in counts[:, :-1].argmax(1)]
        scores = correct_counts / (counts.sum(1) + pseudo_count)
        is_kept = (scores >= config.min_score) & (correct_counts >= config.min_count)
        entry_by_key = _build_entries(texts, labels, scores, is_kept) | entry_by_key
    return list(entry_by_key.values())


def _build_entries(
    texts: Sequence[str], labels: Sequence[str], scores: NDArray[np.float64], is_kept: BoolArray
) -> dict[str, Entry]:
    """Return the entries that `is_kept` selects, by look-up key."""
    keys = normalize_words(texts).decode_keys()
    return {
        keys[index]: Entry(texts[index], labels[index], round(float(scores[index]), 3))
        for index in np.flatnonzero(is_kept).tolist()
    }


def _count_firings(gold: GoldIndex, masks: TokenMasks, role: Role, texts: Sequence[str]) -> LabelCounts:
    """Count the gold labels of the tokens that each of `texts` labels. A context word must adjoin the span."""
    matcher = DictionaryMatcher(texts, gold.context.tokenizer, allows_suffix=role.allows_suffix)
    firings = masks.apply_rule(matcher.find_matches(gold.batch, gold.stem_ends), role)
    label_ids = gold.find_labels(
        firings.start_tokens,
        firings.end_tokens,
        match_start=role.labels_right and not role.labels_match,
        match_end=role.labels_left and not role.labels_match,
    )
    entry_ids = firings.entry_ids
    if not role.labels_left and not role.labels_right:  # A suffix is counted once for each distinct word.
        is_suffix = np.array([text.startswith("-") for text in texts], np.bool_)[entry_ids]
        unique_ids = -1 - np.arange(len(entry_ids))
        instance_ids = np.where(is_suffix, gold.batch.tokens.word_ids[firings.start_tokens], unique_ids)
        _, entry_ids, label_ids = np.unique([instance_ids, entry_ids, label_ids], axis=1)
    return gold.count_labels(entry_ids, label_ids, len(texts))


def _iter_candidate_lists(gold: GoldIndex, role: Role) -> Iterator[list[str]]:
    """Yield the single words that occur in `role`, then the bigrams or, for the role `alone`, the suffixes."""
    if role.labels_left != role.labels_right:
        for length in (1, 2):
            start_tokens = _locate_boundary_ngrams(gold, role, length)
            yield _collect_candidates(gold, role, start_tokens, gold.spans.label_ids, length)
        return
    tokens_in_spans = np.flatnonzero(gold.token_label_ids != NO_LABEL).astype(np.int32)
    words = _collect_candidates(gold, role, tokens_in_spans, gold.token_label_ids[tokens_in_spans], 1)
    yield words
    if not role.labels_left:
        word_counts = Counter(word[-length:] for word in words for length in _SUFFIX_LENGTHS if len(word) > length + 1)
        yield [f"-{suffix}" for suffix, word_count in word_counts.items() if word_count >= _MIN_WORDS_PER_SUFFIX]


def _locate_boundary_ngrams(gold: GoldIndex, role: Role, length: int) -> Int32Array:
    """Return, for each gold span, the start of the `length` tokens just inside or outside the boundary of `role`."""
    if role.labels_right:
        return gold.spans.start_tokens if role.labels_match else gold.spans.start_tokens - length
    return gold.spans.end_tokens - length if role.labels_match else gold.spans.end_tokens


def _collect_candidates(
    gold: GoldIndex, role: Role, start_tokens: Int32Array, label_ids: Int32Array, length: int
) -> list[str]:
    """Return the distinct texts of the minable n-grams of `length` (1 or 2) tokens at `start_tokens`."""
    is_minable = _flag_minable_tokens(gold)
    is_valid = (start_tokens >= 0) & (start_tokens + length <= gold.batch.n_tokens)
    is_valid[is_valid] = is_minable[start_tokens[is_valid]] & is_minable[start_tokens[is_valid] + length - 1]
    start_tokens = start_tokens[is_valid]
    if role.allows_suffix:
        return _filter_storable(gold.get_base_forms(start_tokens, start_tokens + length, label_ids[is_valid]))
    return _filter_storable(gold.get_texts(start_tokens, start_tokens + length))


def _mine_number_patterns(gold: GoldIndex, config: RulesConfig) -> list[Entry]:
    """Return the gold label of each type of amount, with its last token or without, and that of other numerals."""
    amounts = extract_pattern_amounts(gold.batch, gold.context.language.table_source)
    ranges_by_pattern = defaultdict(list)
    for amount in amounts:
        for pattern, token_range in get_amount_patterns(amount).items():
            ranges_by_pattern[pattern].append(token_range)
    ranges_by_pattern[DIGITS_PATTERN] = [(token, token + 1) for token in find_uncovered_numerals(gold.batch, amounts)]

    entry_by_type: dict[str, Entry] = {}
    for pattern, token_ranges in ranges_by_pattern.items():
        start_tokens, end_tokens = np.array(token_ranges, np.int32).reshape(-1, 2).T
        label_ids = gold.find_exact_labels(start_tokens, end_tokens)
        label_counts = np.bincount(label_ids[label_ids != NO_LABEL], minlength=len(gold.labels))
        score = float(round(label_counts.max() / (len(token_ranges) + _PSEUDO_COUNT), 3))
        amount_type = pattern.removesuffix(NUMBER_ONLY_SUFFIX)
        is_best = amount_type not in entry_by_type or score > entry_by_type[amount_type].score
        if is_best and score >= config.min_score / 2:
            entry_by_type[amount_type] = Entry(pattern, gold.labels[label_counts.argmax()], score)
    return list(entry_by_type.values())


def _mine_abbreviation_pattern(gold: GoldIndex) -> list[Entry]:
    """Return the most frequent label of spans that are only initials. The paper's default is an organization."""
    is_initial = flag_initials(gold.batch)
    label_counts = Counter(
        gold.labels[label_id]
        for start, end, label_id, _ in gold.spans.to_rows()
        if end - start > 1 and is_initial[start:end].all()
    )
    label_counts.update(label for label in gold.labels if classify_label(label) is LabelClass.ORGANIZATION)
    return [
        Entry(ABBREVIATION_PATTERN, label, round(count / (label_counts.total() + _PSEUDO_COUNT), 3))
        for label, count in label_counts.most_common(1)
    ]
