"""Analysis of a name into its uninflected form and its subtype.

`recipes/names.py` learns from raw text whether a word is inflected or only looks so, as সাভার does. Its table maps
word-final letter sequences to suffixes, and lists the whole words that are exceptions to them. It also
lists frequent names, since a *joined* suffix such as the দা of রনিদা is removed only from one of those.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from namkosh.core.array_types import BoolArray, HashArray, Int32Array, StructuredArray, UInt8Array
from namkosh.core.labels import LabelClass, classify_label
from namkosh.kernels.hashing import HASH_SEED, build_hash_index, find_row, hash_code_points, mix_hash
from namkosh.kernels.jit import inline_kernel, kernel
from namkosh.languages import TableSource, get_table_path, read_language_file, read_language_table
from namkosh.languages.directory import SUFFIX_TABLE_FILENAME
from namkosh.morphology.learned_table import LearnedTable
from namkosh.morphology.lookup import TOKEN_SEPARATOR, compute_keys, find_suffix_row, remove_suffix
from namkosh.morphology.mentions import MENTION_DTYPE
from namkosh.morphology.suffixes import ANY_NAME, OTHER_NAMES, PERSON_NAMES, Suffix, list_joined_suffixes, list_suffixes
from namkosh.text.batch import Batch, TokenArrays
from namkosh.text.normalization import WordArrays, normalize_words
from namkosh.text.spans import TokenSpans

MIN_STEM_LENGTH = 2

_CLASS_MASKS = {PERSON_NAMES: 1, OTHER_NAMES: 2, ANY_NAME: 3}
PERSON_MASK = _CLASS_MASKS[PERSON_NAMES]
OTHER_MASK = _CLASS_MASKS[OTHER_NAMES]
ANY_MASK = _CLASS_MASKS[ANY_NAME]
UNSPLITTABLE = 4
"""In the mask of a known word: it only looks like a known name with a joined suffix."""
KNOWN_WORD_MARKER = "@"
"""Ends the key of a known word, to keep its row apart from the one that gives its suffix."""
_KNOWN_WORD_CODE = ord(KNOWN_WORD_MARKER)

_SUFFIX_ID, _LAST_WORD_SUBTYPE, _FIRST_WORD_SUBTYPE, _KNOWN_MASK = range(4)  # The columns of `NameTables.entries`.
_LENGTH, _CLASS_MASK, _IS_DETACHED = range(3)  # The columns of `NameTables.suffix_properties`.


class NameTables(NamedTuple):
    """The arrays of a `NameAnalyzer` that kernels read.

    Attributes:
        hash_index: Maps the hash of a word, or of marked word-final letters, to a row of `entries`.
        entries: `(n_entries, 4)` suffix id, subtype id as a last word, subtype id as a first word, and the mask of the
            name classes of a known word. Row 0 is zeros.
        suffix_properties: `(n_suffixes, 3)` key length, mask of the name classes that take the suffix, and whether it
            is a token of its own.
        joined_suffixes: `(n_joined, 2)` the suffix id and the last code point of each joined suffix, longest first.
        suffix_hashes: `(n_joined,)` the hashes of their keys.
        title_index: Indexes the hashes of titles and ranks.
        class_masks: `(n_labels,)` the name class of each of the tagger's labels.
        is_optional: `(n_labels,)` whether each label is returned only on request.
    """

    hash_index: HashArray
    entries: UInt8Array
    suffix_properties: UInt8Array
    joined_suffixes: Int32Array
    suffix_hashes: HashArray
    title_index: HashArray
    class_masks: UInt8Array
    is_optional: BoolArray


@inline_kernel
def _find_entry(word_hash: np.uint64, tables: NameTables) -> int:
    """Return the row of a whole word in `tables.entries`, or 0."""
    return max(find_row(tables.hash_index, word_hash), 0)


@inline_kernel
def _find_suffix_entry(word_id: int, words: WordArrays, tables: NameTables) -> int:
    """Return the row of the whole word if it is listed, or else that of its longest listed final letters."""
    row = find_row(tables.hash_index, words.hashes[word_id])
    if row >= 0:
        return row
    row = 0
    for offset in range(words.offsets[word_id + 1] - 2, words.offsets[word_id] - 1, -1):
        longer_row = find_suffix_row(words.code_points, offset, tables.hash_index, len(tables.entries))
        if not longer_row:
            break
        row = longer_row
    return row


@inline_kernel
def get_suffix_length(suffix_id: int, tables: NameTables) -> int:
    return int(tables.suffix_properties[suffix_id, _LENGTH])


@inline_kernel
def _get_known_mask(word_hash: np.uint64, tables: NameTables) -> int:
    return int(tables.entries[_find_entry(mix_hash(word_hash, _KNOWN_WORD_CODE), tables), _KNOWN_MASK])


@inline_kernel
def find_joined_suffix(word_id: int, class_mask: int, words: WordArrays, tables: NameTables) -> int:
    """Return the id of the joined suffix that follows a known name of a class in `class_mask` in a word, or 0."""
    start = words.offsets[word_id]
    end = words.offsets[word_id + 1] - 1
    for index in range(len(tables.suffix_hashes)):
        if end <= start or words.code_points[end - 1] != tables.joined_suffixes[index, 1]:
            continue
        suffix_id = tables.joined_suffixes[index, 0]
        stem_end = end - get_suffix_length(suffix_id, tables)
        if stem_end - start < MIN_STEM_LENGTH:
            continue
        if hash_code_points(HASH_SEED, words.code_points, stem_end, end) != tables.suffix_hashes[index]:
            continue
        stem_mask = _get_known_mask(hash_code_points(HASH_SEED, words.code_points, start, stem_end), tables)
        if stem_mask & class_mask & tables.suffix_properties[suffix_id, _CLASS_MASK]:
            return 0 if _get_known_mask(words.hashes[word_id], tables) & UNSPLITTABLE else int(suffix_id)
    return 0


@inline_kernel
def is_title(phrase_hash: np.uint64, tables: NameTables) -> bool:
    """Return whether the hash of a token's key, or of several keys concatenated, is that of a title or rank."""
    return find_row(tables.title_index, phrase_hash) >= 0


@inline_kernel
def analyze_name(mention: Any, word_ids: Int32Array, words: WordArrays, tables: NameTables) -> None:
    """Set the `suffix_id` and `subtype_id` of a `MENTION_DTYPE` record from its tokens and label."""
    class_mask = tables.class_masks[mention["label_id"]]
    last_word = word_ids[mention["end_token"] - 1]
    is_multiword = mention["end_token"] - mention["start_token"] > 1
    row = _find_suffix_entry(last_word, words, tables)
    suffix_id = (
        find_joined_suffix(last_word, int(np.int64(class_mask)), words, tables) or tables.entries[row, _SUFFIX_ID]
    )
    subtype_id = tables.entries[row, _LAST_WORD_SUBTYPE]

    stem_start = words.offsets[last_word]
    stem_end = words.offsets[last_word + 1] - 1 - tables.suffix_properties[suffix_id, _LENGTH]
    is_detached = tables.suffix_properties[suffix_id, _IS_DETACHED]
    has_stem = is_multiword if is_detached else stem_end - stem_start >= MIN_STEM_LENGTH
    if has_stem and tables.suffix_properties[suffix_id, _CLASS_MASK] & class_mask:
        stem_hash = hash_code_points(HASH_SEED, words.code_points, stem_start, stem_end)
        subtype_id = tables.entries[_find_entry(stem_hash, tables), _LAST_WORD_SUBTYPE]
    else:
        suffix_id = 0
    if is_multiword and not subtype_id:
        first_hash = words.hashes[word_ids[mention["start_token"]]]
        subtype_id = tables.entries[_find_entry(first_hash, tables), _FIRST_WORD_SUBTYPE]
    mention["suffix_id"] = suffix_id
    mention["subtype_id"] = 0 if class_mask == PERSON_MASK else subtype_id


@inline_kernel
def is_detached_suffix(word_hash: np.uint64, tables: NameTables) -> bool:
    """Return whether a token is only a suffix, as after a hyphen."""
    suffix_id = tables.entries[_find_entry(word_hash, tables), _SUFFIX_ID]
    return bool(tables.suffix_properties[suffix_id, _IS_DETACHED])


@kernel
def _analyze_mentions(mentions: StructuredArray, tokens: TokenArrays, words: WordArrays, tables: NameTables) -> None:
    for index in range(len(mentions)):
        analyze_name(mentions[index], tokens.word_ids, words, tables)


class NameAnalyzer:
    """The suffixes and subtypes of one language. It keeps no state between calls.

    Attributes:
        suffixes: The letters of each suffix, and what its stem regains. Row 0 is no suffix.
        removable_suffixes: Each suffix's letters if `str.removesuffix` is enough to remove it, or else "".
        subtypes: The subtype of each subtype id. Row 0 is None.
        splits_joined_suffixes: Whether joined suffixes are normally separate words, so that a tagger has not seen them.
        final_mark: The code point of a mark that spells a word's last sound, and so is not stray punctuation.
    """

    def __init__(self, table: Mapping[str, Any], learned: LearnedTable) -> None:
        """Combine a parsed `names.toml` with the table that was learned from raw text."""
        detached_suffixes = table.get("apart", "").split()
        joined_suffixes = sorted(list_joined_suffixes(table), key=lambda suffix: -len(suffix.letters))
        joined_keys = compute_keys([suffix.letters for suffix in joined_suffixes])
        forms = [*learned.forms, *(f"{suffix_key}>" for suffix_key in joined_keys)]
        suffixes = [*_find_suffixes(table, learned.forms), *joined_suffixes]
        self.suffixes, self._suffix_properties = _describe_suffixes(suffixes, forms, detached_suffixes)
        joined_rows = [(suffix_id, ord(key[-1])) for suffix_id, key in enumerate(joined_keys, len(learned.forms))]
        self._joined_suffixes = np.array(joined_rows, np.int32).reshape(-1, 2)
        self._joined_hashes = normalize_words(joined_keys).hashes
        self.splits_joined_suffixes = bool(table.get("joined_are_words"))
        self._first_detached_id = len(forms)
        self.removable_suffixes = [
            "" if restored or suffix_id >= self._first_detached_id else letters
            for suffix_id, (letters, restored) in enumerate(self.suffixes)
        ]
        self.final_mark = ord(table.get("final_mark", " "))

        last_words = table.get("last_words", {})
        first_words = table.get("first_words", {})
        self.subtypes: list[str | None] = [None, *(last_words | first_words)]
        listed_entries = {word: [0, 0, 0, 0] for word in ("\0", *table.get("whole", "").split())}
        for suffix_id, word in enumerate(detached_suffixes, self._first_detached_id):
            listed_entries[word] = [suffix_id, 0, 0, 0]
        for column, words_by_subtype in ((_LAST_WORD_SUBTYPE, last_words), (_FIRST_WORD_SUBTYPE, first_words)):
            for subtype, words in words_by_subtype.items():
                for word in words.split():
                    listed_entries.setdefault(word, [0, 0, 0, 0])[column] = self.subtypes.index(subtype)

        titles = table.get("non_names", "").replace(TOKEN_SEPARATOR, "").split()
        self._title_index = build_hash_index(normalize_words(titles).hashes)

        hashes = np.concatenate([normalize_words(list(listed_entries)).hashes, learned.hashes, learned.known_hashes])
        self._hash_index = build_hash_index(hashes)
        self._entries = np.zeros((len(hashes), 4), np.uint8)
        learned_start = len(listed_entries)
        known_start = learned_start + len(learned.hashes)
        self._entries[:learned_start] = list(listed_entries.values())
        self._entries[learned_start:known_start, _SUFFIX_ID] = learned.suffix_ids
        self._entries[known_start:, _KNOWN_MASK] = learned.known_masks

    def build_tables(self, labels: Sequence[str], optional_labels: Collection[str] = ()) -> NameTables:
        """Return the arrays with which kernels analyze the names of a tagger that has `labels`."""
        name_classes = [PERSON_NAMES if classify_label(label) is LabelClass.PERSON else OTHER_NAMES for label in labels]
        class_masks = np.array([_CLASS_MASKS[name_class] for name_class in name_classes], np.uint8)
        return NameTables(
            self._hash_index,
            self._entries,
            self._suffix_properties,
            self._joined_suffixes,
            self._joined_hashes,
            self._title_index,
            class_masks,
            np.array([label in optional_labels for label in labels], np.bool_),
        )

    def analyze_spans(self, batch: Batch, spans: TokenSpans, labels: Sequence[str]) -> StructuredArray:
        """Return a `MENTION_DTYPE` row for each of `spans`, whose label ids index `labels`, in the order given."""
        mentions = np.zeros(spans.n_spans, MENTION_DTYPE)
        mentions["start_token"] = spans.start_tokens
        mentions["end_token"] = spans.end_tokens
        mentions["label_id"] = spans.label_ids
        mentions["score"] = spans.scores
        mentions["start"] = batch.tokens.starts[spans.start_tokens]
        mentions["end"] = batch.tokens.ends[spans.end_tokens - 1]
        mentions["text_offset"] = batch.tokens.text_offsets[batch.get_text_ids(spans.start_tokens)]
        _analyze_mentions(mentions, batch.tokens, batch.words, self.build_tables(labels))
        return mentions

    def describe_spans(
        self, batch: Batch, spans: TokenSpans, labels: Sequence[str], texts: list[str]
    ) -> tuple[list[str], list[str | None]]:
        """Return the uninflected name and the subtype of each span. `texts` holds the spans' own strings."""
        if not texts:
            return [], []
        mentions = self.analyze_spans(batch, spans, labels)
        names = [
            self.strip_suffix(text, suffix_id) if suffix_id else text
            for text, suffix_id in zip(texts, mentions["suffix_id"].tolist(), strict=True)
        ]
        return names, [self.subtypes[subtype_id] for subtype_id in mentions["subtype_id"].tolist()]

    def strip_suffix(self, text: str, suffix_id: int) -> str:
        """Return `text` without the suffix `suffix_id`."""
        letters, restored = self.suffixes[suffix_id]
        stem = remove_suffix(text, letters)
        if suffix_id < self._first_detached_id:
            return stem + restored
        return stem.rstrip(" -–") or text


def _find_suffixes(table: Mapping[str, Any], forms: Sequence[str]) -> list[Suffix | None]:
    """Return the suffix of `table` that has each of the normalized `forms`, or None."""
    # Of equal keys the last is kept, which must be the shortest spelling: ে, and not ে with the clitic ে.
    suffixes = sorted(list_suffixes(table), key=lambda suffix: -len(suffix.letters))
    suffix_by_form = dict(zip(compute_keys([suffix.form for suffix in suffixes]), suffixes, strict=True))
    return [suffix_by_form.get(form) for form in forms]


def _describe_suffixes(
    suffixes: Sequence[Suffix | None], forms: Sequence[str], detached_suffixes: Sequence[str]
) -> tuple[list[tuple[str, str]], UInt8Array]:
    """Return `NameAnalyzer.suffixes` and `NameTables.suffix_properties`: `suffixes`, then `detached_suffixes`."""
    spellings = [(suffix.letters, suffix.restored) if suffix else ("", "") for suffix in suffixes]
    properties = [
        (form.find(">"), _CLASS_MASKS[suffix.name_class] if suffix else 0, False)
        for suffix, form in zip(suffixes, forms, strict=True)
    ]
    spellings += [(letters, "") for letters in detached_suffixes]
    properties += [(len(suffix_key), ANY_MASK, True) for suffix_key in compute_keys(detached_suffixes)]
    return spellings, np.array(properties, np.uint8)


@cache
def get_name_analyzer(source: TableSource) -> NameAnalyzer:
    """Return the analyzer of a language. For a language with no table, it leaves names unchanged."""
    table = read_language_table(source, "names")
    content = read_language_file(source, SUFFIX_TABLE_FILENAME)
    if content is None:
        return NameAnalyzer(table, LearnedTable.from_rules(table, get_table_path(source, "names.toml")))
    return NameAnalyzer(table, LearnedTable.deserialize(content, get_table_path(source, SUFFIX_TABLE_FILENAME)))
