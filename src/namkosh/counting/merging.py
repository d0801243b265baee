"""Decides which variants, in different documents, name the same referent."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from namkosh.core.labels import LabelClass, classify_label
from namkosh.counting.chunk_counter import Variant
from namkosh.languages import LANGUAGE_CODES, read_language_table
from namkosh.linking.record import Record
from namkosh.matching.name_keys import get_aliases, make_name_keys
from namkosh.morphology.suffixes import list_suffixes
from namkosh.romanization import romanize_many

_MIN_STEM_LENGTH = 3
_MAX_SHORT_NAME_WORDS = 2
"""Such a name keeps its national prefix, without which it would be a common noun."""
_MIN_STEM_RATIO = 2
"""A name loses a case suffix only if its stem has this many times its mentions."""
_MIN_LABEL_RATIO = 3
"""A name takes another label if that has this many times the mentions of its own."""
_MIN_RESOLVED_SHARE = 0.05
"""The share of a short form's mentions that their own documents must resolve, for the rest to follow."""
_MIN_AGREEMENT = 0.8
"""The share of those that must resolve to the same full name."""
_MAX_RARITY = 5
"""A person's longer name that is this many times rarer than the shorter takes its row. It is often two names in one."""
_MIN_ROMANIZED_MENTIONS = 5
_MIN_LINKED_SHARE = 0.25
"""The share of a name's mentions that must have one link, for its unlinked mentions to take it."""
_MAX_PARENT_DEPTH = 8
_WORD_BOUNDARY = re.compile(r"[\s.]+\S")

type _Form = tuple[str, str]
"""A label and a name key."""


class Referent(NamedTuple):
    """One person, place, organization or other named thing.

    Attributes:
        label: The commonest label of its mentions.
        name: The commonest spelling of its fullest name.
        link: Its id in the knowledge base.
        lang: The language of `name`.
        is_bare: Whether it is only a first name or surname, which can be a different person in each document.
    """

    label: str
    name: str
    link: str | None
    lang: str | None
    is_bare: bool


def merge_variants(
    variants: Sequence[Variant], mention_counts: Sequence[int], kb: Mapping[str, Record] | None
) -> tuple[list[Referent], list[int]]:
    """Return the referents, and the index of each variant's. `mention_counts` has one number for each variant."""
    index = _FormIndex(variants, mention_counts)
    index.redirect_same_romanizations()
    index.redirect_short_forms()
    index.redirect_inflected_forms()
    index.redirect_minority_labels()
    roots = [*map(index.find_root, index.forms)]
    links = _choose_links(variants, mention_counts, roots, kb or {})
    ids_by_identity: dict[_Form | str, int] = {}
    referent_ids = [
        ids_by_identity.setdefault(link or root, len(ids_by_identity)) for link, root in zip(links, roots, strict=True)
    ]
    members: list[list[int]] = [[] for _ in ids_by_identity]
    for variant_id, referent_id in enumerate(referent_ids):
        members[referent_id].append(variant_id)
    referents = []
    for variant_ids in members:
        first_id = variant_ids[0]
        label, name, _, _, lang = variants[first_id]
        if len(variant_ids) > 1:
            label_counts: Counter[str] = Counter()
            name_counts: Counter[tuple[bool, str, str | None]] = Counter()
            for variant_id in variant_ids:
                label, _, _, _, lang = variants[variant_id]
                is_full, name = index.choose_name(variant_id, roots[variant_id])
                label_counts[label] += mention_counts[variant_id]
                name_counts[is_full or bool(links[first_id]), name, lang] += mention_counts[variant_id]
            label = max(label_counts, key=label_counts.__getitem__)
            (_, name, lang), _ = max(name_counts.items(), key=lambda item: (item[0][0], item[1]))
        referents.append(Referent(label, name, links[first_id], lang, roots[first_id] in index.bare_forms))
    return referents, referent_ids


class _FormIndex:
    """The form of each variant, and the redirects from one form to another that means the same."""

    def __init__(self, variants: Sequence[Variant], mention_counts: Sequence[int]) -> None:
        self._variants = variants
        self._variant_counts = mention_counts
        self._redirects: dict[_Form, _Form] = {}
        self._form_counts: Counter[_Form] = Counter()
        self.forms: list[_Form] = []
        # The keys of the variants, before a well-known short form is expanded.
        self._canonical_keys: list[str] = []
        self._name_keys: dict[int, str] = {}
        self.bare_forms: set[_Form] = set()
        complete_forms: set[_Form] = set()
        keys = make_name_keys([variant[1] for variant in variants])
        for (label, name, link, _, lang), key, count in zip(variants, keys, mention_counts, strict=True):
            written_key, form = _make_form(label, name, key, lang)
            self._canonical_keys.append(written_key)
            self.forms.append(form)
            self._form_counts[form] += count
            if classify_label(label) is LabelClass.PERSON:
                (complete_forms if link or _WORD_BOUNDARY.search(name) else self.bare_forms).add(form)
        # A full name that is typed without its space has the key of the full name, and is not bare.
        self.bare_forms -= complete_forms

    def find_root(self, form: _Form) -> _Form:
        """Return the form at the end of the redirects from `form`."""
        while form in self._redirects:
            form = self._redirects[form]
        return form

    def _add_redirect(self, source: _Form, target: _Form) -> None:
        is_bare = source in self.bare_forms or target in self.bare_forms
        if not is_bare and source not in self._redirects and self.find_root(target) != source:
            self._redirects[source] = target

    def redirect_short_forms(self) -> None:
        """Merge an acronym or a person's partial name with its expansion, using the documents that expand it."""
        expansions, written_counts = self._collect_expansions()
        # The longest go first, so that a short form's expansions are already merged with each other.
        for short_form in sorted(expansions, key=lambda form: len(form[1]), reverse=True):
            is_person = classify_label(short_form[0]) is LabelClass.PERSON
            root_counts: Counter[_Form] = Counter()
            for full_form, count in expansions[short_form].items():
                root = self.find_root(full_form)
                if is_person and _MAX_RARITY * written_counts[root] < written_counts[short_form]:
                    self._add_redirect(root, short_form)
                else:
                    root_counts[root] += count
            for root, count in root_counts.most_common(1):
                is_agreed = count >= _MIN_AGREEMENT * root_counts.total()
                if is_agreed and count >= _MIN_RESOLVED_SHARE * written_counts[short_form]:
                    self._add_redirect(short_form, root)

    def _collect_expansions(self) -> tuple[dict[_Form, Counter[_Form]], Counter[_Form]]:
        """Return the mentions of each short form by its expansion, and the mentions that are written as each form."""
        variant_ids = [index for index, variant in enumerate(self._variants) if variant[1] != variant[3]]
        keys = make_name_keys([self._variants[variant_id][3] for variant_id in variant_ids])
        expansions: defaultdict[_Form, Counter[_Form]] = defaultdict(Counter)
        written_counts = self._form_counts.copy()
        for variant_id, key in zip(variant_ids, keys, strict=True):
            label, _, _, name, lang = self._variants[variant_id]
            self._name_keys[variant_id], short_form = _make_form(label, name, key, lang)
            full_form = self.forms[variant_id]
            count = self._variant_counts[variant_id]
            written_counts[full_form] -= count
            written_counts[short_form] += count
            # Part of an organization's name, such as "Foreign Ministry", can be another one in another document.
            is_one_word = not _WORD_BOUNDARY.search(name)
            is_person = classify_label(label) is LabelClass.PERSON
            is_specific = not is_one_word if is_person else is_one_word and key not in full_form[1]
            if is_specific and len(short_form[1]) < len(full_form[1]):
                expansions[short_form][full_form] += count
        return expansions, written_counts

    def redirect_same_romanizations(self) -> None:
        """Merge the frequent names of one language, other than places, that have the same Latin spelling."""
        names_by_language: defaultdict[str | None, dict[_Form, str]] = defaultdict(dict)
        for (label, name, _, _, lang), form in zip(self._variants, self.forms, strict=True):
            is_frequent = self._form_counts[form] >= _MIN_ROMANIZED_MENTIONS
            if is_frequent and classify_label(label) is not LabelClass.LOCATION and form not in self.bare_forms:
                names_by_language[lang].setdefault(form, name)
        for names in names_by_language.values():
            forms = sorted(names, key=self._form_counts.__getitem__, reverse=True)
            first_forms: dict[tuple[str, str], _Form] = {}
            for form, latin in zip(forms, romanize_many([names[form] for form in forms]), strict=True):
                self._add_redirect(self.find_root(form), first_forms.setdefault((form[0], latin.lower()), form))

    def choose_name(self, variant_id: int, root: _Form) -> tuple[bool, str]:
        """Return whether a variant spells out `root`, and its canonical name, or its own name if only that does."""
        _, canonical_name, _, name, _ = self._variants[variant_id]
        if self._canonical_keys[variant_id] == root[1]:
            return True, canonical_name
        return (True, name) if self._name_keys.get(variant_id) == root[1] else (False, canonical_name)

    def redirect_inflected_forms(self) -> None:
        """Remove a case suffix that tagging left on a name, if the name is much commoner without it."""
        suffixes_by_last_letter = _get_case_suffixes()
        for form, count in self._form_counts.items():
            label, key = form
            for suffix in suffixes_by_last_letter.get(key[-1:], ()):
                if key.endswith(suffix) and len(key) - len(suffix) >= _MIN_STEM_LENGTH:
                    stem_form = (label, key.removesuffix(suffix))
                    if self._form_counts.get(stem_form, 0) >= _MIN_STEM_RATIO * count:
                        self._add_redirect(form, stem_form)

    def redirect_minority_labels(self) -> None:
        """Correct a person, place or organization that nearly always has another of these labels."""
        labels = {label for label, _ in self._form_counts if classify_label(label)}
        for form, count in self._form_counts.items():
            if count >= _MIN_LABEL_RATIO and form[0] in labels:
                for label in labels:
                    other_form = (label, form[1])
                    if 0 < _MIN_LABEL_RATIO * self._form_counts.get(other_form, 0) <= count:
                        self._add_redirect(other_form, form)


def _make_form(label: str, name: str, key: str, lang: str | None) -> tuple[str, _Form]:
    """Return the `key` of `name` without its optional parts, and its form."""
    if classify_label(label) is LabelClass.PERSON:
        return key, (label, key)
    key = _strip_optional_parts(name, key, lang)
    return key, (label, _get_full_keys(lang).get(key, key))


def _strip_optional_parts(name: str, key: str, lang: str | None) -> str:
    aliases = get_aliases(lang)
    for prefix, word_count in aliases.optional_prefixes.items():
        if key.startswith(prefix) and len(name.split()) > max(word_count, _MAX_SHORT_NAME_WORDS):
            key = key.removeprefix(prefix)
            break
    for suffix in aliases.citation_suffixes:
        if key.endswith(suffix) and len(key) - len(suffix) >= _MIN_STEM_LENGTH:
            return key.removesuffix(suffix)
    return key


@cache
def _get_full_keys(lang: str | None) -> dict[str, str]:
    """Return the key of the full name of each well-known short form, both without their optional parts."""
    full_keys: dict[str, str] = {}
    for full_name, short_forms in get_aliases(lang).short_forms.items():
        names = [full_name, *short_forms]
        keys = [_strip_optional_parts(name, key, lang) for name, key in zip(names, make_name_keys(names), strict=True)]
        full_keys |= dict.fromkeys(keys, keys[0])
    return full_keys


@cache
def _get_case_suffixes() -> dict[str, list[str]]:
    """Return the keys of every language's case suffixes, by their last letter."""
    suffixes = [suffix for code in LANGUAGE_CODES for suffix in list_suffixes(read_language_table(code, "names"))]
    keys_by_last_letter = defaultdict(list)
    for key in sorted(set(make_name_keys([suffix.letters for suffix in suffixes if suffix.is_case]))):
        keys_by_last_letter[key[-1:]].append(key)
    return dict(keys_by_last_letter)


def _choose_links(
    variants: Sequence[Variant], mention_counts: Sequence[int], roots: Sequence[_Form], kb: Mapping[str, Record]
) -> list[str | None]:
    """Return each variant's link. A name keeps several only for places that do not contain one another."""
    link_counts: defaultdict[_Form, Counter[str | None]] = defaultdict(Counter)
    linked_roots = {root for variant, root in zip(variants, roots, strict=True) if variant[2]}
    for variant, count, root in zip(variants, mention_counts, roots, strict=True):
        if root in linked_roots:
            link_counts[root][variant[2]] += count
    replacements: dict[tuple[_Form, str | None], str] = {}
    for root, counts in link_counts.items():
        if len(counts) == 1:
            continue
        main_link, *other_links = [link for link, _ in counts.most_common() if link]
        nested_links = [
            link for link in other_links if _is_inside(link, main_link, kb) or _is_inside(main_link, link, kb)
        ]
        replacements |= {(root, link): main_link for link in nested_links}
        if sum(counts[link] for link in (main_link, *nested_links)) >= _MIN_LINKED_SHARE * counts.total():
            replacements[root, None] = main_link
    return [replacements.get((root, variant[2]), variant[2]) for variant, root in zip(variants, roots, strict=True)]


def _is_inside(inner_id: str, outer_id: str, kb: Mapping[str, Record]) -> bool:
    for _ in range(_MAX_PARENT_DEPTH):
        record = kb.get(inner_id)
        if record is None or record.parent is None:
            break
        if record.parent == outer_id:
            return True
        inner_id = record.parent
    return False
