"""Checks over all of a corpus's names: unknown labels, conflicting labels, and words that are not names."""

import tomllib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from difflib import SequenceMatcher
from operator import ne
from pathlib import Path

from namkosh.core.labels import LabelClass, classify_label
from namkosh.corpus.deduplication import extract_letters, extract_letters_of_segments
from namkosh.languages import LANGUAGE_CODES, get_language
from namkosh.tag_schemes.validation import TagErrorKind
from namkosh.workbench.problems import COMMON_NOUN, CONFLICT, DEMONYM, PRONOUN, Problem

_STANDARD_LABELS = frozenset(
    "PER PERSON LOC LOCATION GPE FAC ORG ORGANIZATION ORGANISATION MISC NORP EVENT LAW PROD PRODUCT "  # noqa: SIM905
    "GROUP WORK DATE TIME TIM NUM QTY CUR PCT MONEY PERCENT QUANTITY CARDINAL ORDINAL".split()
)
_COMMON_NOUN_LEXICONS = ("designation", "relation", "place")
_MAX_RARE_COUNT = 10
_MIN_COMMON_NOUN_FRACTION = 0.02

type MentionLocations = defaultdict[tuple[str, str], list[tuple[str, int]]]
"""The file and line of every mention, keyed by name and label."""
type LabelCountsByName = dict[str, dict[str, int]]
"""The number of mentions with each label, keyed by the name's letters."""
type WordLists = dict[str, set[str]]


def check_names(mention_locations: MentionLocations, allowed_labels: Collection[str] | None) -> Iterator[Problem]:
    """Check each distinct pair of name and label once, and yield its problems at each of its locations."""
    names = [name for name, _ in mention_locations]
    all_letters = extract_letters_of_segments("\0".join([name.replace("\0", "") for name in names]))
    name_keys = [letters or name for letters, name in zip(all_letters, names, strict=False)]
    label_counts_by_name: LabelCountsByName = defaultdict(dict)
    total_label_counts: Counter[str] = Counter()
    for name_key, ((_, label), locations) in zip(name_keys, mention_locations.items(), strict=True):
        label_counts = label_counts_by_name[name_key]
        label_counts[label] = label_counts.get(label, 0) + len(locations)
        total_label_counts[label] += len(locations)
    unknown_labels = _find_unknown_labels(total_label_counts, allowed_labels)
    non_names = _find_non_names(label_counts_by_name, total_label_counts.total())
    for name_key, ((name, label), locations) in zip(name_keys, mention_locations.items(), strict=True):
        if label in unknown_labels:
            yield from _repeat_problem(locations, str(TagErrorKind.UNKNOWN), unknown_labels[label])
            continue
        if kind := non_names.get((name_key, label)):
            yield from _repeat_problem(locations, kind, f"{name!r} is labelled {label}")
        label_counts = label_counts_by_name[name_key]
        if len(label_counts) > 1:
            known_labels = (other_label for other_label in label_counts if other_label not in unknown_labels)
            majority_label = max(known_labels, key=label_counts.__getitem__)
            if majority_label != label:
                counts = f"{label_counts[label]:,} × {label}, {label_counts[majority_label]:,} × {majority_label}"
                detail = f"{name!r} is {label} here but {majority_label} elsewhere ({counts})"
                yield from _repeat_problem(locations, CONFLICT, detail)


def _repeat_problem(locations: list[tuple[str, int]], kind: str, detail: str) -> list[Problem]:
    return [tuple.__new__(Problem, (file, line, kind, detail)) for file, line in locations]


def _find_unknown_labels(label_counts: Counter[str], allowed_labels: Collection[str] | None) -> dict[str, str]:
    """Return a message for each label outside `allowed_labels` or, without those, that is probably a typo."""
    messages = {}
    for label, count in label_counts.items():
        if label in (allowed_labels or ()) or (allowed_labels is None and count > _MAX_RARE_COUNT):
            continue
        candidates = allowed_labels or [
            candidate
            for candidate, candidate_count in label_counts.most_common()
            if candidate_count > count or candidate in _STANDARD_LABELS
        ]
        similar_label = next((other for other in candidates if other != label and _are_similar(label, other)), None)
        suggestion = f"; did you mean {similar_label}?" if similar_label else ""
        if allowed_labels is not None:
            messages[label] = f"the label {label} is not one of {', '.join(allowed_labels)}{suggestion}"
        elif _is_probable_typo(label, similar_label, label_counts):
            messages[label] = f"the label {label} is rare ({count} of {label_counts.total():,}){suggestion}"
    return messages


def _is_probable_typo(label: str, similar_label: str | None, label_counts: Counter[str]) -> bool:
    count = label_counts[label]
    if label in _STANDARD_LABELS:
        if similar_label is None or label_counts[similar_label] <= count:
            return False
        return similar_label.startswith(label) or label.startswith(similar_label)
    if similar_label and (similar_label in _STANDARD_LABELS or label_counts[similar_label] > _MAX_RARE_COUNT * count):
        return True
    total_count = label_counts.total()
    standard_count = sum(label_counts[standard_label] for standard_label in _STANDARD_LABELS)
    return 1_000 * count <= total_count or (count == 1 and (2 * standard_count >= total_count or total_count > 100))


def _are_similar(first_label: str, second_label: str) -> bool:
    shorter, longer = sorted((first_label.upper(), second_label.upper()), key=len)
    is_abbreviation = len(shorter) > 1 and longer.startswith(shorter)
    is_one_substitution = len(shorter) == len(longer) > 2 and sum(map(ne, shorter, longer, strict=True)) == 1
    is_anagram = sorted(shorter) == sorted(longer)
    return is_abbreviation or is_one_substitution or is_anagram or SequenceMatcher(None, shorter, longer).ratio() >= 0.8


def _find_non_names(label_counts_by_name: LabelCountsByName, mention_count: int) -> dict[tuple[str, str], str]:
    """Return the problem kind for each name key and label that is a pronoun, a demonym or a common noun."""
    table = tomllib.loads(Path(__file__).with_name("not_names.toml").read_text(encoding="utf-8"))
    word_lists = {list_name: set(map(extract_letters, words.split())) for list_name, words in table.items()}

    def select_labelled_as_names(words: set[str]) -> list[tuple[str, str]]:
        labelled_words = words & label_counts_by_name.keys()
        return [
            (word, label) for word in labelled_words for label in label_counts_by_name[word] if classify_label(label)
        ]

    problem_kinds = dict.fromkeys(select_labelled_as_names(word_lists["pronouns"]), PRONOUN)
    demonym_suffixes = tuple(word_lists["demonym_endings"])
    for name_key, label_counts in label_counts_by_name.items():
        if name_key.endswith(demonym_suffixes) or name_key in word_lists["demonyms"]:
            for label in label_counts:
                is_location = classify_label(label) is LabelClass.LOCATION
                if is_location and _is_demonym(name_key, label, word_lists, label_counts_by_name):
                    problem_kinds[name_key, label] = DEMONYM
    # Some of these nouns are also names, such as কবির, so they count only in a corpus that labels them regularly.
    labelled_nouns = select_labelled_as_names(_list_inflected_common_nouns(word_lists["common_nouns"]))
    noun_count = sum(label_counts_by_name[word][label] for word, label in labelled_nouns)
    if noun_count >= max(_MAX_RARE_COUNT, _MIN_COMMON_NOUN_FRACTION * mention_count):
        return dict.fromkeys(labelled_nouns, COMMON_NOUN) | problem_kinds
    return problem_kinds


def _list_inflected_common_nouns(common_nouns: set[str]) -> set[str]:
    """Return `common_nouns` and every language's titles and place words, with and without each case suffix."""
    forms = set()
    for language in map(get_language, LANGUAGE_CODES):
        words = (word for name in _COMMON_NOUN_LEXICONS for word in language.lexicons.get(name, ()) if word[-1] != ".")
        suffixes = ["", *map(extract_letters, language.suffixes)]
        forms |= {stem + suffix for stem in {*map(extract_letters, words), *common_nouns} for suffix in suffixes}
    return forms


def _is_demonym(name_key: str, label: str, word_lists: WordLists, label_counts_by_name: LabelCountsByName) -> bool:
    """Return whether the name is a listed demonym, or a location of this corpus with a demonym's suffix.

    জার্মানি is not one, since its stem জার্মান is a demonym and not a location.
    """
    if name_key in word_lists["demonyms"]:
        return True
    stems = {name_key.removesuffix(suffix) for suffix in word_lists["demonym_endings"] if name_key.endswith(suffix)}
    return any(
        len(stem) > 3 and stem in label_counts_by_name and label_counts_by_name[stem].get(label, 0) >= 3
        for stem in stems - word_lists["demonyms"]
    )
