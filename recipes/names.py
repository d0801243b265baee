"""Learn from raw text which words carry a case suffix, and write each language's `names.safetensors`.

    python -m recipes.names --data DIR --work DIR [LANG ...]

A word is uninflected if it takes case suffixes itself: সাভারের shows that সাভার is not a genitive. Otherwise it is
inflected if its stem occurs in other forms. Otherwise a character model of uninflected words decides. Between two
stems, the one that the bundled model tags as a name is preferred: পেলের is from পেলে, and not from the verb পেল.
"""

import argparse
import csv
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np

import namkosh
from namkosh.core.labels import LabelClass, classify_label
from namkosh.io.files import read_lines, write_atomically
from namkosh.languages import LANGUAGES_DIRECTORY, read_language_table
from namkosh.languages.directory import SUFFIX_TABLE_FILENAME
from namkosh.morphology.analyzer import KNOWN_WORD_MARKER, MIN_STEM_LENGTH, OTHER_MASK, PERSON_MASK, UNSPLITTABLE
from namkosh.morphology.learned_table import NO_SUFFIX_FORM, LearnedTable
from namkosh.morphology.lookup import SUFFIX_MARKER, compute_keys
from namkosh.morphology.suffixes import OTHER_NAMES, PERSON_NAMES, list_joined_suffixes, list_suffixes
from namkosh.text import get_default_tokenizer, key
from namkosh.text.batch import iter_batches
from namkosh.text.normalization import normalize_words
from recipes.sources import Sources

LANGUAGES = ("bn", "as", "si", "hi", "brx")
CASE_PRIOR = 0.15
"""How often a name has a given case suffix, relative to having none."""
RARE_SUFFIX_PRIOR = 0.004
"""The same for a suffix with a clitic, or one that only persons take."""
MIN_INFLECTION_RATIO = 0.02
"""A word is uninflected if its own inflections are this frequent relative to it. Fewer are taken for typing errors."""
UNKNOWN_WORD_PRIOR_EXPONENT = 1.4
"""Lowers the priors for an unknown word, because truncating a name is worse than leaving a suffix on it."""
CONTEXT_LENGTH = 3
MAX_SUFFIX_LENGTH = 8
MAX_WORD_LENGTH = 29
MIN_NAME_COUNT = 3
"""How often a word must occur in a tagged name to be a known name."""
MIN_NAME_SHARE = 0.5
"""The share of its occurrences in which it must do so, to take joined suffixes."""
MAX_JOINED_RATIO = 0.1
"""A name with a joined suffix is rarer than this, relative to the name alone. A more frequent word is another word."""


class WordCounts(NamedTuple):
    """Counts of each key: in all, before a title, in the name of a person or ending another, and in a person's."""

    total: Counter[str]
    titled: Counter[str]
    name: Counter[str]
    person: Counter[str]


class CharacterModel:
    """A character n-gram model of uninflected words, with Witten-Bell smoothing."""

    def __init__(self, words: Iterable[str]) -> None:
        self._next_counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for word in words:
            padded = "^" * CONTEXT_LENGTH + word + "$"
            for index in range(CONTEXT_LENGTH, len(padded)):
                for length in range(CONTEXT_LENGTH + 1):
                    self._next_counts[padded[index - length : index]][padded[index]] += 1
        self.n_words = self._next_counts[""]["$"]
        self._get_probability = cache(self._compute_probability)

    def _compute_probability(self, ngram: str) -> float:
        backoff = self._get_probability(ngram[1:]) if len(ngram) > 1 else 0.01
        counts = self._next_counts.get(ngram[:-1])
        if not counts:
            return backoff
        return (counts[ngram[-1]] + 3 * len(counts) * backoff) / (counts.total() + 3 * len(counts))

    def compute_expected_count(self, word: str) -> float:
        """Return the expected number of the language's uninflected words that equal `word`."""
        padded = "^" * CONTEXT_LENGTH + word + "$"
        expected_count = float(self.n_words)
        for index in range(CONTEXT_LENGTH, len(padded)):
            expected_count *= self._get_probability(padded[index - CONTEXT_LENGTH : index + 1])
        return expected_count


class Paradigms:
    """The words of a text, grouped by the stems of which they could be inflections.

    A *form* is the normalized `Suffix.form` of a word's suffix, or `NO_SUFFIX_FORM`.
    """

    def __init__(self, lang: str, counts: WordCounts, listed_names: set[str]) -> None:
        self.word_counts = word_counts = counts.total
        self.name_counts = counts.name
        self._titled_counts = counts.titled
        self._person_forms = set()
        self._stem_finals: defaultdict[str, set[str]] = defaultdict(set)
        self.case_forms = set()
        self._common_forms = set()
        for suffix in list_suffixes(read_language_table(lang, "names")):
            form = key(suffix.form)
            self._stem_finals[form].add(suffix.stem_final)
            if suffix.name_class != OTHER_NAMES:
                self._person_forms.add(form)
            if suffix.is_case:
                self.case_forms.add(form)
                if suffix.name_class != PERSON_NAMES:
                    self._common_forms.add(form)
        self._forms_by_letters = defaultdict(list)
        for form in self._stem_finals:
            self._forms_by_letters[form.partition(">")[0]].append(form)
        self._inflections: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for word in word_counts:
            for stem, form in self.iter_analyses(word):
                self._inflections[stem][word] = form
        self.marginal_forms = {form for form, stem_finals in self._stem_finals.items() if "" in stem_finals}
        self._listed_names = listed_names | set(self._iter_uninflected_persons(counts))
        uninflected_words = [word for word in word_counts if self._has_inflections(word, 2)]
        self._character_model = CharacterModel([*uninflected_words, *listed_names, *listed_names])
        self.form_by_word: dict[str, str] = {}
        for word in sorted(word_counts.keys() | listed_names, key=self._get_sort_key):
            self.form_by_word[word] = self.classify_word(word)

    def _get_sort_key(self, word: str) -> tuple[int, bool, str]:
        """Order words so that each follows its possible stems, also a stem of its own length."""
        return len(word), any(len(stem) == len(word) for stem, _ in self.iter_analyses(word)), word

    def _iter_uninflected_persons(self, counts: WordCounts) -> Iterator[str]:
        """Yield the names of persons that end in no suffix that a person can take, as পেলে does."""
        for word, count in counts.person.items():
            is_person = count >= max(MIN_NAME_COUNT, 0.9 * counts.name[word])
            if is_person and not any(form in self._person_forms for _, form in self.iter_analyses(word)):
                yield word

    def iter_analyses(self, word: str) -> Iterator[tuple[str, str]]:
        """Yield each possible stem and form of `word`."""
        for split in range(max(MIN_STEM_LENGTH, len(word) - MAX_SUFFIX_LENGTH), len(word)):
            for form in self._forms_by_letters.get(word[split:], ()):
                if self.can_attach(word[:split], form):
                    yield word[:split] + form.partition(">")[2], form

    def can_attach(self, stem: str, form: str) -> bool:
        """Return whether the last sound of `stem` allows the suffix `form`."""
        final_sounds = _get_final_sounds(stem[-1])
        if _is_vowel_sign(form[0]):
            return final_sounds == {"consonant"}
        return bool(self._stem_finals[form] & {"", *final_sounds})

    def _list_common_inflections(self, stem: str) -> list[str]:
        return [word for word, form in self._inflections.get(stem, {}).items() if form in self._common_forms]

    def _has_inflections(self, word: str, min_count: int = 1) -> bool:
        """Return whether `word` has inflections that are not also inflections of a shorter stem."""
        rival_paradigms = [self._inflections.get(stem, {}) for stem, _ in self.iter_analyses(word)]
        count = self._titled_counts[word] + sum(
            self.word_counts[inflection]
            for inflection in self._list_common_inflections(word)
            if not any(inflection in paradigm for paradigm in rival_paradigms)
        )
        return count >= max(min_count, MIN_INFLECTION_RATIO * self.word_counts[word])

    def _get_prior(self, form: str) -> float:
        return CASE_PRIOR if form in self._common_forms else RARE_SUFFIX_PRIOR

    def classify_unknown_word(self, word: str) -> str:
        """Return the most probable form of `word` under the character model alone."""
        compute_expected_count = self._character_model.compute_expected_count
        scores = [
            (compute_expected_count(stem) * self._get_prior(form) ** UNKNOWN_WORD_PRIOR_EXPONENT, form)
            for stem, form in self.iter_analyses(word)
        ]
        return max([(compute_expected_count(word), NO_SUFFIX_FORM), *scores])[1] if scores else NO_SUFFIX_FORM

    def classify_word(self, word: str) -> str:
        """Return the most probable form of `word`, given the forms of all shorter words."""
        analyses = list(self.iter_analyses(word))
        if not analyses or word in self._listed_names or self._has_inflections(word):
            return NO_SUFFIX_FORM
        uninflected_score = min(self._character_model.compute_expected_count(word), 1.0) / (1 + self.word_counts[word])
        scores = [self._score_analysis(word, stem, form) for stem, form in analyses]
        if max(scores) < uninflected_score:
            return NO_SUFFIX_FORM
        return max(
            (score * (1 + self._count_as_name(stem)) ** 0.5, form)
            for score, (stem, form) in zip(scores, analyses, strict=True)
        )[1]

    def _count_as_name(self, stem: str) -> int:
        """Return how often `stem` is tagged as a name, or 0 if it is itself inflected."""
        return self.name_counts[stem] if self.form_by_word.get(stem, NO_SUFFIX_FORM) == NO_SUFFIX_FORM else 0

    def _score_analysis(self, word: str, stem: str, form: str) -> float:
        count = self.word_counts[word]
        prior = self._get_prior(form)
        score = min(self._character_model.compute_expected_count(stem), 1.0) / (1 + count) ** 1.5
        if self.form_by_word.get(stem, NO_SUFFIX_FORM) != NO_SUFFIX_FORM:
            return score * RARE_SUFFIX_PRIOR * prior
        word_inflections = self._inflections.get(word, {})
        stem_count = self.word_counts[stem] + (20 if stem in self._listed_names else 0)
        stem_count += sum(
            self.word_counts[inflection]
            for inflection in self._list_common_inflections(stem)
            if inflection != word and inflection not in word_inflections and self._is_best_stem(inflection, stem)
        )
        score = max(score, min(1.0, stem_count / 2, (30 * prior * stem_count / (1 + count)) ** 2))
        return score * (1 + stem_count) ** 0.02 * prior  # Of two frequent stems, prefer the more frequent.

    def _is_best_stem(self, word: str, stem: str) -> bool:
        """Return whether no other analysis explains `word` better than `stem`."""
        rival_counts = (self.word_counts[rival] for rival, _ in self.iter_analyses(word) if rival != stem)
        return not self._has_inflections(word) and not any(count > self.word_counts[stem] for count in rival_counts)


@cache
def _is_vowel_sign(letter: str) -> bool:
    return "VOWEL SIGN" in unicodedata.name(letter, "")


@cache
def _get_final_sounds(letter: str) -> set[str]:
    """Return the possible last sounds of a stem that ends in `letter`. A Latin letter or an apostrophe has two."""
    if letter.isascii():
        return {"vowel", "consonant"}
    name = unicodedata.name(letter, "")
    if "VIRAMA" in name or "AL-LAKUNA" in name:
        return {"virama"}
    is_consonant = "NUKTA" in name or ("LETTER" in name and not re.search(r"LETTER [AEIOU]+(YANNA)?$", name))
    return {"consonant"} if is_consonant else {"vowel"}


def count_words(lang: str, paths: Iterable[Path], titles: set[str]) -> WordCounts:
    """Count the keys in `paths`. `titles` are the words that take the case suffix instead of the name before them."""
    result = WordCounts(Counter(), Counter(), Counter(), Counter())
    word_counts, titled_counts = result.total, result.titled
    model = namkosh.load(lang, amounts=False, kb=False)
    for lines in iter_batches((line for path in paths for line in read_lines(path)), len):
        batch = get_default_tokenizer()(lines)
        keys = batch.words.decode_keys()
        word_ids = batch.tokens.word_ids
        precedes_title = np.array([word in titles for word in keys])[word_ids[1:]]
        for counter, counted_ids in ((word_counts, word_ids), (titled_counts, word_ids[:-1][precedes_title])):
            unique_ids, counts = np.unique(counted_ids, return_counts=True)
            for word_id, count in zip(unique_ids.tolist(), counts.tolist(), strict=True):
                if keys[word_id][:1].isalpha() and len(keys[word_id]) <= MAX_WORD_LENGTH:
                    counter[keys[word_id]] += count
        names = [entity for entities in model.tag_many(lines) for entity in entities]
        persons = [name for name in names if classify_label(name.label) is LabelClass.PERSON]
        others = [name for name in names if classify_label(name.label) is not LabelClass.PERSON]
        person_words = compute_keys([word for name in persons for word in name.text.split()])
        result.person.update(person_words)
        result.name.update(person_words + compute_keys([name.text.split()[-1] for name in others]))
    return result


def read_listed_names(data_directory: Path, lang: str) -> list[str]:
    """Return uninflected names from the openly licensed lists."""

    def read_all_lines(pattern: str) -> list[str]:
        return [line for path in sorted((data_directory / "gazetteers").glob(pattern)) for line in read_lines(path)]

    if lang == "si":
        rows = read_all_lines("si-places/*.sql")
        return [name for row in rows for name in re.findall(r"'([\u0d80-\u0dff][^']*)'", row)]
    if lang == "bn":
        rows = csv.reader(read_all_lines("bn-places/*.csv"))
        return [cell for row in rows for cell in row if not cell.isascii()] + read_all_lines("bn-people/*.txt")
    if lang == "hi":
        kb = namkosh.load(lang).kb
        return [name for entry_id in kb for name in kb[entry_id].names if re.fullmatch(r"[\u0900-\u097f]+", name)]
    return []


def build_suffix_tree(examples: list[tuple[str, str]], suffix: str = "") -> dict[str, str]:
    """Return a pruned tree of word-final letters, each with the most frequent form of the `examples` that end so."""
    form_counts = Counter(form if form.find(">") <= len(suffix) else NO_SUFFIX_FORM for _, form in examples)
    majority_form = max(sorted(form_counts), key=form_counts.__getitem__)
    tree = {suffix: majority_form}
    groups = defaultdict(list)
    for word, form in examples:
        if len(word) > len(suffix) < MAX_SUFFIX_LENGTH:
            groups[word[-len(suffix) - 1 :]].append((word, form))
    for longer_suffix, group in groups.items():
        if len(group) >= 3 and any(form != majority_form for _, form in group):
            subtree = build_suffix_tree(group, longer_suffix)
            if any(form != majority_form for form in subtree.values()):
                tree |= subtree
    return tree


def _classify_unseen_inflections(paradigms: Paradigms, listed_names: set[str]) -> dict[str, str]:
    """Return the forms of the inflections of frequent or listed words that do not occur in the text.

    Frequent names also get the marginal suffixes.
    """
    form_by_word = {}
    for stem, stem_form in paradigms.form_by_word.items():
        is_frequent_name = paradigms.name_counts[stem] >= MIN_NAME_COUNT
        if stem_form == NO_SUFFIX_FORM and (paradigms.word_counts[stem] >= 5 or stem in listed_names):
            for form in paradigms.case_forms | (paradigms.marginal_forms if is_frequent_name else set()):
                word = stem + form[:-1]
                is_plain_suffix = form.endswith(">") and form[0] != "'"
                if is_plain_suffix and word not in paradigms.form_by_word and paradigms.can_attach(stem, form):
                    form_by_word[word] = paradigms.classify_word(word)
    return form_by_word


def learn_suffix_forms(lang: str, counts: WordCounts, listed_names: set[str]) -> dict[str, str]:
    """Return the form of word-final letters, keyed behind `SUFFIX_MARKER`, and of the words that are exceptions."""
    if not list_suffixes(read_language_table(lang, "names")):
        return {}
    paradigms = Paradigms(lang, counts, listed_names)
    examples = [
        (word, paradigms.classify_unknown_word(word)) for word in paradigms.form_by_word if not word[0].isascii()
    ]
    for form in sorted(paradigms.case_forms):  # What follows a Latin letter is always a suffix.
        if form.endswith(">") and not _is_vowel_sign(form[0]):
            examples += [(first + last + form[:-1], form) for first in "abc" for last in ascii_lowercase]
    tree = build_suffix_tree(examples)

    def predict_form(word: str) -> str:
        return next(tree[word[start:]] for start in range(len(word) + 1) if word[start:] in tree)

    form_by_word = paradigms.form_by_word | _classify_unseen_inflections(paradigms, listed_names)
    exceptions = {
        word: form for word, form in form_by_word.items() if form != predict_form(word) and not word[0].isascii()
    }
    return {SUFFIX_MARKER + suffix: form for suffix, form in tree.items() if suffix} | exceptions


def learn_known_words(lang: str, counts: WordCounts, listed_names: set[str]) -> dict[str, int]:
    """Return the class mask of each name that takes joined suffixes, and `UNSPLITTABLE` for their look-alikes."""
    suffixes = list_joined_suffixes(read_language_table(lang, "names"))
    if not suffixes:
        return {}
    takes_only_persons = all(suffix.name_class == PERSON_NAMES for suffix in suffixes)
    masks: defaultdict[str, int] = defaultdict(int)
    for word, count in (counts.person if takes_only_persons else counts.name).items():
        if len(word) > MIN_STEM_LENGTH and count >= max(MIN_NAME_COUNT, MIN_NAME_SHARE * counts.total[word]):
            masks[word] = PERSON_MASK if takes_only_persons else PERSON_MASK | OTHER_MASK
    if not takes_only_persons:
        masks |= {word: PERSON_MASK | OTHER_MASK for word in listed_names if not counts.total[word] and len(word) > 3}
    suffix_keys = compute_keys([suffix.letters for suffix in suffixes])
    for stem in list(masks):
        for suffix_key in suffix_keys:
            # হামিদার is unsplittable if হামিদা is.
            shorter_words = [stem + other_key for other_key in suffix_keys if suffix_key.startswith(other_key)]
            max_count = max(1, MAX_JOINED_RATIO * counts.total[stem])
            if any(word in listed_names or counts.total[word] > max_count for word in shorter_words):
                masks[stem + suffix_key] |= UNSPLITTABLE
    return masks


def learn_table(lang: str, raw_paths: Iterable[Path], names: Iterable[str]) -> LearnedTable:
    """Learn a language's table from raw text and from `names`, which are uninflected."""
    table = read_language_table(lang, "names")
    listed_names = {key(name.split()[-1]) for name in (*names, *table.get("whole", "").split()) if name.strip()}
    counts = count_words(lang, raw_paths, set(compute_keys(table.get("titles", "").split())))
    form_by_key = dict(sorted(learn_suffix_forms(lang, counts, listed_names).items()))
    mask_by_word = dict(sorted(learn_known_words(lang, counts, listed_names).items()))
    forms = [NO_SUFFIX_FORM, *sorted(set(form_by_key.values()) - {NO_SUFFIX_FORM})]
    return LearnedTable(
        forms=forms,
        hashes=normalize_words(list(form_by_key)).hashes,
        suffix_ids=np.array([forms.index(form) for form in form_by_key.values()], np.uint8),
        known_hashes=normalize_words([word + KNOWN_WORD_MARKER for word in mask_by_word]).hashes,
        known_masks=np.array(list(mask_by_word.values()), np.uint8),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("languages", nargs="*", default=LANGUAGES, metavar="LANG")
    parser.add_argument("--data", type=Path, required=True, help="the directory of public data")
    parser.add_argument("--work", type=Path, required=True, help="a directory for the filtered raw text")
    options = parser.parse_args()
    sources = Sources(options.data, options.work)
    for lang in options.languages:
        table = learn_table(lang, sources.export_raw_files(lang), read_listed_names(options.data, lang))
        with write_atomically(LANGUAGES_DIRECTORY / lang / SUFFIX_TABLE_FILENAME) as temporary_path:
            temporary_path.write_bytes(table.serialize())
        print(f"{lang}: {len(table.hashes):,} suffix entries and {len(table.known_hashes):,} known words")


if __name__ == "__main__":
    main()
