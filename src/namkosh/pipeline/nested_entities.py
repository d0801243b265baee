"""Nested entities from a flat tagger, with no training.

Token ranges inside the name of an organization or a location are inserted into neutral sentence templates. Those that
the same tagger then labels as a location or a person become inner entities. Names of persons are never searched.
"""

from pathlib import Path
from typing import Any, Self

import numpy as np

from namkosh.architectures.nested.model import NestedTagger
from namkosh.components.base import Tagger, load_tagger, save_component
from namkosh.components.cascade import CascadeTagger
from namkosh.core.array_types import BoolArray, Float32Array, Int32Array
from namkosh.core.labels import LabelClass, classify_label
from namkosh.errors import NamkoshError
from namkosh.features.vectors import compute_pattern_hashes
from namkosh.features.words import LexiconFeatures
from namkosh.kernels.hashing import find_rows
from namkosh.kernels.jit import inline_kernel, kernel
from namkosh.languages import Language, read_language_table
from namkosh.text.batch import Batch, Tokenizer, iter_batches
from namkosh.text.characters import LETTER
from namkosh.text.spans import TokenSpans

MAX_INNER_TOKENS = 5

# Thresholds on the best template's score. Taggers tend to extend a location over the adjacent word, so one of several
# words needs more.
MIN_SCORE = 0.7
MIN_MULTIWORD_LOCATION_SCORE = 0.8

# Thresholds on the mean score over all templates, because taggers label many unknown words as persons. A listed surname
# is sufficient without them.
MIN_MULTIWORD_PERSON_SCORE = 0.75
MIN_SINGLE_WORD_PERSON_SCORE = 0.8

_PERSON, _LOCATION, _ORGANIZATION, _OTHER = range(4)
_CLASS_IDS = {
    LabelClass.PERSON: _PERSON,
    LabelClass.LOCATION: _LOCATION,
    LabelClass.ORGANIZATION: _ORGANIZATION,
    None: _OTHER,
}
# The roles of a word. The first three are in the order of the lexicons that `InnerTagger` builds.
_QUALIFIER, _HEAD_NOUN, _SUFFIX, _ORDINARY_WORD, _NON_WORD = range(5)


@inline_kernel
def _strip_non_words(start_token: int, end_token: int, roles: Int32Array, word_ids: Int32Array) -> tuple[int, int]:
    """Return the token range without leading and trailing non-words, and without trailing detached suffixes."""
    while start_token < end_token and roles[word_ids[start_token]] == _NON_WORD:
        start_token += 1
    while start_token < end_token and roles[word_ids[end_token - 1]] in (_NON_WORD, _SUFFIX):
        end_token -= 1
    return start_token, end_token


@inline_kernel
def _is_candidate(start_token: int, end_token: int, roles: Int32Array, word_ids: Int32Array) -> bool:
    """Return whether the roles of the words in a token range allow it to be a name."""
    for token in range(start_token, end_token):
        if roles[word_ids[token]] == _QUALIFIER:
            return False
    last_role = roles[word_ids[end_token - 1]]
    has_valid_end = last_role == _ORDINARY_WORD or (last_role == _HEAD_NOUN and end_token - start_token > 1)
    return has_valid_end and roles[word_ids[start_token]] in (_ORDINARY_WORD, _HEAD_NOUN)


@kernel
def _list_candidates(
    outer_spans: TokenSpans, class_ids: Int32Array, roles: Int32Array, word_ids: Int32Array, candidates: Int32Array
) -> int:
    """Write the start and end token of each possible inner name to `candidates`, `(2, capacity)`, longest first.

    Inside a location, a candidate must precede a head noun such as "bridge": New York does not contain York.
    """
    n_candidates = 0
    for span in range(len(outer_spans.start_tokens)):
        start_token, end_token = _strip_non_words(
            outer_spans.start_tokens[span], outer_spans.end_tokens[span], roles, word_ids
        )
        limit = end_token
        if class_ids[outer_spans.label_ids[span]] == _LOCATION:
            limit = start_token
            for token in range(start_token, end_token):
                if roles[word_ids[token]] in (_QUALIFIER, _HEAD_NOUN):
                    limit = token
        for length in range(min(MAX_INNER_TOKENS, end_token - start_token - 1), 0, -1):
            for token in range(start_token, limit - length + 1):
                if _is_candidate(token, token + length, roles, word_ids):
                    candidates[0, n_candidates] = token
                    candidates[1, n_candidates] = token + length
                    n_candidates += 1
    return n_candidates


@kernel
def _select_candidates(
    candidates: TokenSpans, class_ids: Int32Array, token_classes: Int32Array, is_selected: BoolArray
) -> None:
    """Greedily select candidates that do not overlap. A location directly after a person is rejected as a surname.

    `token_classes`, `(n_tokens,)`, is scratch space filled with `_OTHER`.
    """
    for index in range(len(is_selected)):
        token_range = range(candidates.start_tokens[index], candidates.end_tokens[index])
        is_selected[index] = True
        for token in token_range:
            is_selected[index] &= token_classes[token] == _OTHER
        if is_selected[index]:
            for token in token_range:
                token_classes[token] = class_ids[candidates.label_ids[index]]
    for index in range(len(is_selected)):
        start_token = candidates.start_tokens[index]
        if class_ids[candidates.label_ids[index]] == _LOCATION and start_token:
            is_selected[index] &= token_classes[start_token - 1] != _PERSON


class InnerTagger:
    """A flat tagger whose organizations and locations are followed by the locations and persons inside them."""

    def __init__(self, tagger: Tagger, language: Language) -> None:
        self.tagger = tagger
        self.labels = tagger.labels
        self._tokenizer = Tokenizer(language)
        self._class_ids = np.array([_CLASS_IDS[classify_label(label)] for label in self.labels], np.int32)

        inner_table = read_language_table(language.table_source, "inner")
        names_table = read_language_table(language.table_source, "names")
        self._templates = [template.split("{}") for template in inner_table.get("frames", ["{}"])]
        self._template_margins = np.array([list(map(len, template)) for template in self._templates])
        head_nouns = " ".join([inner_table.get("kinds", ""), *names_table.get("last_words", {}).values()]).split()
        head_nouns += [word for name in ("place", "organisation") for word in language.lexicons.get(name, ())]
        role_words = {
            "qualifiers": inner_table.get("qualifiers", "").split(),
            "head_nouns": head_nouns,
            "suffixes": names_table.get("apart", "").split(),
        }
        role_lexicons = LexiconFeatures.from_lexicons(role_words, language.suffixes)
        self._role_index = role_lexicons.hash_index
        # Each lexicon has two ids, for uninflected and inflected words. Row -1 is a word in none.
        self._roles = np.append(role_lexicons.lexicon_ids // 2, np.int32(_ORDINARY_WORD))
        surnames = {"surnames": language.lexicons.get("name_part", ())}
        self._surname_index = LexiconFeatures.from_lexicons(surnames, language.suffixes).hash_index

    def predict_spans(self, batch: Batch) -> TokenSpans:
        """Return the tagger's spans, each followed by the spans nested in it."""
        outer_spans = self.tagger.predict_spans(batch)
        class_ids = self._class_ids[outer_spans.label_ids]
        lengths = outer_spans.end_tokens - outer_spans.start_tokens
        is_container = (lengths > 1) & ((class_ids == _LOCATION) | (class_ids == _ORGANIZATION))
        if not is_container.any():
            return outer_spans

        word_ids = batch.tokens.word_ids
        hashes = compute_pattern_hashes(batch.words)
        roles = self._roles[find_rows(self._role_index, hashes)]
        roles[batch.words.flags & LETTER == 0] = _NON_WORD
        candidates = np.empty((2, MAX_INNER_TOKENS * lengths[is_container].sum()), np.int32)
        n_candidates = _list_candidates(outer_spans.select(is_container), self._class_ids, roles, word_ids, candidates)
        if not n_candidates:
            return outer_spans
        start_tokens, end_tokens = candidates[:, :n_candidates]
        has_surname = find_rows(self._surname_index, hashes[word_ids[end_tokens - 1]]) >= 0
        inner_spans = self._classify_candidates(batch, start_tokens, end_tokens, has_surname)
        return TokenSpans.concatenate([outer_spans, inner_spans]).sort()

    def _classify_candidates(
        self, batch: Batch, start_tokens: Int32Array, end_tokens: Int32Array, has_surname: BoolArray
    ) -> TokenSpans:
        """Return the candidates that are locations or persons."""
        row_by_text: dict[str, int] = {}
        starts = batch.tokens.starts[start_tokens].tolist()
        ends = batch.tokens.ends[end_tokens - 1].tolist()
        rows = [
            row_by_text.setdefault(batch.text[start:end], len(row_by_text))
            for start, end in zip(starts, ends, strict=True)
        ]
        label_scores = self._score_in_templates(list(row_by_text))[rows]
        label_ids = label_scores.max(1).argmax(1).astype(np.int32)
        template_scores = label_scores[np.arange(len(label_ids)), :, label_ids]
        scores = template_scores.max(1)

        class_ids = self._class_ids[label_ids]
        is_multiword = end_tokens - start_tokens > 1
        location_thresholds = np.where(is_multiword, MIN_MULTIWORD_LOCATION_SCORE, MIN_SCORE)
        person_thresholds = np.where(is_multiword, MIN_MULTIWORD_PERSON_SCORE, MIN_SINGLE_WORD_PERSON_SCORE)
        is_location = (class_ids == _LOCATION) & ~has_surname & (scores > location_thresholds)
        is_confident = is_location | (has_surname & is_multiword) | (template_scores.mean(1) > person_thresholds)
        is_plausible = is_location | ((class_ids == _PERSON) & (scores > MIN_SCORE))

        candidates = TokenSpans(start_tokens, end_tokens, label_ids, scores).select(is_plausible)
        is_selected = np.empty(candidates.n_spans, np.bool_)
        _select_candidates(candidates, self._class_ids, np.full(batch.n_tokens, _OTHER, np.int32), is_selected)
        return candidates.select(is_selected & is_confident[is_plausible])

    def _score_in_templates(self, texts: list[str]) -> Float32Array:
        """Return the score with which each whole text gets each label. Shape: `(n_texts, n_templates, n_labels)`."""
        n_templates = len(self._templates)
        scores = np.zeros((len(texts), n_templates, len(self.labels)), np.float32)
        for rows in iter_batches(range(len(texts)), lambda row: len(texts[row]) * n_templates):
            sentences = [prefix + texts[row] + suffix for row in rows for prefix, suffix in self._templates]
            batch = self._tokenizer(sentences, np.ones(len(sentences), np.bool_))
            tokens = batch.tokens
            spans = self.tagger.predict_spans(batch)
            sentence_ids = batch.get_text_ids(spans.start_tokens)
            row_offsets, template_ids = np.divmod(sentence_ids, n_templates)
            slot_starts = tokens.text_offsets[sentence_ids] + self._template_margins[template_ids, 0]
            slot_ends = tokens.text_offsets[sentence_ids + 1] - 1 - self._template_margins[template_ids, 1]
            fills_slot = tokens.starts[spans.start_tokens] == slot_starts
            fills_slot &= tokens.ends[spans.end_tokens - 1] == slot_ends
            text_rows = rows[0] + row_offsets[fills_slot]
            scores[text_rows, template_ids[fills_slot], spans.label_ids[fills_slot]] = spans.scores[fills_slot]
        return scores

    def save(self, directory: Path) -> dict[str, Any]:
        save_component(self.tagger, directory / "outer")
        return {}

    @classmethod
    def load(cls, directory: Path, settings: dict[str, Any], language: Language) -> Self:
        return cls(load_tagger(directory / "outer", language), language)


def add_nested_entities(tagger: Tagger, language: Language) -> Tagger:
    """Return a tagger that gives the spans of `tagger`, each followed by the locations and persons inside it.

    A tagger that already gives nested spans is returned unchanged.
    """
    if _predicts_nested_spans(tagger):
        return tagger
    if {LabelClass.LOCATION, LabelClass.ORGANIZATION}.isdisjoint(map(classify_label, tagger.labels)):
        labels = ", ".join(tagger.labels)
        cause = f"inner names are sought in places and organisations, and the model has no label LOC or ORG: {labels}"
        raise NamkoshError("--nested", cause, "Leave it out, or train the kind `nested`")
    return InnerTagger(tagger, language)


def _predicts_nested_spans(tagger: Tagger) -> bool:
    if isinstance(tagger, CascadeTagger):
        return any(map(_predicts_nested_spans, tagger.taggers.values()))
    return isinstance(tagger, NestedTagger | InnerTagger)
