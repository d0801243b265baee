"""Building a gazetteer from the training data's names and the user's lists, without entries of low precision."""

import logging
from collections.abc import Iterable, Sequence

import numpy as np

from namkosh.architectures.gazetteer.config import GazetteerConfig
from namkosh.architectures.gazetteer.entries import MAX_ENTRY_LENGTH, Entry, read_name_lists
from namkosh.architectures.gazetteer.gold_index import NO_LABEL, GoldIndex, LabelCounts
from namkosh.architectures.gazetteer.model import GazetteerTagger
from namkosh.matching.phrases import PhraseMatcher
from namkosh.training.context import TrainingContext

logger = logging.getLogger(__name__)

_PRIOR_PRECISION = 0.75
"""An entry's score before any match. It has the weight of one match in the training data."""


def train_tagger(context: TrainingContext, config: GazetteerConfig) -> GazetteerTagger:
    """Collect entries from `context` and `config.lists`, and score each by its matches in the training data."""
    gold = GoldIndex(context)
    entries = [*_mine_names(gold, config), *_score_listed_names(gold, config)]
    return GazetteerTagger(entries, context.language, context.labels, config.transliterate)


def _mine_names(gold: GoldIndex, config: GazetteerConfig) -> list[Entry]:
    """Return each gold name's base form or, where that is imprecise or misses the name, its surface form."""
    is_personal = gold.flag_personal_ranges(gold.spans.start_tokens, gold.spans.end_tokens)
    if is_personal.any():
        logger.info("Left out %s entities that hold an address or a long number.", f"{is_personal.sum():,}")
    start_tokens, end_tokens, label_ids, _ = gold.spans.select(~is_personal)
    base_forms = list(dict.fromkeys(gold.get_base_forms(start_tokens, end_tokens, label_ids)))
    entries = _select_entries(gold, _drop_overlong(base_forms), config)

    kept_texts = [entry.text for entry in entries]
    matches = PhraseMatcher(kept_texts, gold.context.tokenizer).find_matches(gold.batch, gold.stem_ends)
    is_correct = gold.find_exact_labels(matches.start_tokens, matches.end_tokens) != NO_LABEL
    is_missed = ~np.isin(start_tokens, matches.start_tokens[is_correct])
    surface_forms = set(gold.get_texts(start_tokens[is_missed], end_tokens[is_missed])) - set(base_forms)
    if not surface_forms:
        return entries
    return _select_entries(gold, kept_texts + _drop_overlong(sorted(surface_forms)), config)


def _drop_overlong(names: Iterable[str]) -> list[str]:
    return [name for name in names if len(name) <= MAX_ENTRY_LENGTH]


def _select_entries(gold: GoldIndex, names: Sequence[str], config: GazetteerConfig) -> list[Entry]:
    """Give each of `names` its most frequent gold label, and keep those that pass the thresholds of `config`."""
    counts = _count_matches(gold, names)
    label_ids = counts[:, :-1].argmax(1)
    correct_counts = counts[:, :-1].max(1)
    scores = (correct_counts + _PRIOR_PRECISION) / (counts.sum(1) + 1)
    kept_indices = np.flatnonzero((scores >= config.min_score) & (correct_counts >= config.min_count)).tolist()
    return [Entry(names[index], gold.labels[label_ids[index]], float(scores[index].round(3))) for index in kept_indices]


def _score_listed_names(gold: GoldIndex, config: GazetteerConfig) -> list[Entry]:
    """Return the entries of `config.lists`, rescored by their matches if the training data annotates their label."""
    entries = read_name_lists(config.lists, gold.labels)
    scores = np.array([entry.score * _PRIOR_PRECISION for entry in entries])
    testable_indices = [index for index, entry in enumerate(entries) if entry.label in gold.labels]
    counts = _count_matches(gold, [entries[index].text for index in testable_indices], config.transliterate)
    rejected_texts = set()
    for row in np.flatnonzero(counts.any(1)):
        index = testable_indices[row]
        correct_count = counts[row, gold.labels.index(entries[index].label)]
        scores[index] = (correct_count + scores[index]) / (counts[row].sum() + 1)
        if scores[index] < config.min_score:
            rejected_texts.add(entries[index].text)
    if rejected_texts:
        message = "Left out %s of the lists' %s entries, which are mostly wrong in the training data, such as %s."
        logger.info(message, f"{len(rejected_texts):,}", f"{len(entries):,}", min(rejected_texts))
    return [
        Entry(entry.text, entry.label, score)
        for entry, score in zip(entries, scores.round(3).tolist(), strict=True)
        if entry.text not in rejected_texts
    ]


def _count_matches(gold: GoldIndex, names: Sequence[str], transliterate: bool = False) -> LabelCounts:
    matcher = PhraseMatcher(names, gold.context.tokenizer, transliterate)
    matches = matcher.find_matches(gold.batch, gold.stem_ends).remove_overlaps()
    label_ids = gold.find_exact_labels(matches.start_tokens, matches.end_tokens)
    return gold.count_labels(matches.entry_ids, label_ids, len(names))
