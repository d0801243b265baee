"""The recipe's data: bilingual names and words, and the rule for which words are held out."""

import csv
import re
import tomllib
import zlib
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

from namkosh import KnowledgeBase
from namkosh.io.files import read_lines
from namkosh.romanization.words import INDIC_WORD, detect_language, has_assamese_letter, make_lookup_key, normalize_name
from recipes.romanization.alignment import Aligner, is_alignable

SPELLINGS = tomllib.loads(Path(__file__).with_name("spellings.toml").read_text(encoding="utf-8"))
MIN_ALIGNMENT_SCORE = -1.9
"""A pair whose mean log probability is lower is a translation, an exonym or a mistake."""
_MIN_MINED_SCORE = -1.3
_MIN_MINED_LENGTH = 5
_MIN_LOANWORD_LENGTH = 4
_MIN_LOANWORD_SHARE = 0.3
_LISTED_PAIR = re.compile(r"([^\x00-\x7f]\S*)\s+([A-Za-z]\S*)")
_LATIN_WORD = re.compile(r"[A-Za-z']+")
_CAPITALIZED_WORD = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+\b")
_SOUTH_ASIA = {"iso:IN", "iso:NP", "Q902", "Q854"}
_NAME_TYPES = re.compile(r"\b(Person|Place)\b")


class Pair(NamedTuple):
    """A name or word with its Latin spelling."""

    native: str
    latin: str
    language: str
    source: str
    weight: float = 1


def get_split(word: str) -> str:
    """Return `dev` or `test` for a twentieth of normalized words each, and `train` for the others."""
    return {0: "dev", 1: "test"}.get(zlib.crc32(make_lookup_key(word).encode()) % 20, "train")


def parse_listed_pairs(text: str) -> Iterator[tuple[str, str]]:
    """Yield the `(native, latin)` pairs of a list in spellings.toml, where `_` stands for a space."""
    for native_spellings, latin in _LISTED_PAIR.findall(text):
        for native in native_spellings.split("|"):
            yield native.replace("_", " "), latin.replace("_", " ")


def _read_rows(path: Path) -> Iterator[list[str]]:
    return csv.reader(read_lines(path), delimiter="\t", quoting=csv.QUOTE_NONE)


def read_dakshina_words(data_directory: Path) -> Iterator[Pair]:
    """Yield general words. The weights of one word's spellings sum to 1."""
    for language in ("bn", "hi", "si"):
        counts_by_word: dict[str, dict[str, int]] = {}
        for word, latin, count in _read_rows(data_directory / "names" / f"{language}-romanised.tsv.gz"):
            counts_by_word.setdefault(normalize_name(word), {})[latin] = int(count)
        for word, counts in counts_by_word.items():
            for latin, count in counts.items():
                if INDIC_WORD.fullmatch(word) and is_alignable(word, latin):
                    yield Pair(word, latin, language, "dakshina", count / sum(counts.values()))


def read_names(data_directory: Path, kb: KnowledgeBase) -> Iterator[Pair]:
    """Yield whole names from spellings.toml, the public lists of people and places, and `kb`."""
    for language, text in SPELLINGS["names"].items():
        yield from (Pair(native, latin, language, "listed") for native, latin in parse_listed_pairs(text))
    for _, label, language, native, latin in _read_rows(data_directory / "names" / "politicians-wikidata.tsv.gz"):
        if label == "PER":
            yield Pair(native, latin, language, "people")
    for _, latin, native, types in _read_rows(data_directory / "names" / "si-en-wikipedia-links.tsv.gz"):
        if _NAME_TYPES.search(types):
            yield Pair(native, latin, "si", "people" if "Person" in types else "titles")
    parents = dict(kb.run_query("SELECT id, parent FROM entries"))
    for record in sorted(kb.values(), key=lambda record: -(record.prior or 0)):
        ancestor_ids = [record.id]
        while parents[ancestor_ids[-1]]:
            ancestor_ids.append(parents[ancestor_ids[-1]])
        source = "local places" if ancestor_ids[-1] in _SOUTH_ASIA else "world places"
        for native in filter(INDIC_WORD.match, record.names):
            is_assamese = has_assamese_letter(native) or ("iso:IN-AS" in ancestor_ids and "র" not in native)
            yield Pair(native, record.name, detect_language(native, is_assamese), source)


def split_into_words(names: Iterable[Pair]) -> Iterator[Pair]:
    """Yield the distinct word pairs of the `names` that have as many words in both scripts."""
    seen_pairs = set()
    for name in names:
        native_words = INDIC_WORD.findall(normalize_name(name.native))
        latin_words = _LATIN_WORD.findall(name.latin)
        if len(native_words) != len(latin_words):
            continue
        for word, latin in zip(native_words, latin_words, strict=True):
            pair = name._replace(native=word, latin=latin.lower())
            if not latin.isupper() and is_alignable(word, pair.latin) and pair[:3] not in seen_pairs:
                seen_pairs.add(pair[:3])
                yield pair


def select_transliterations(pairs: Iterable[Pair], aligner: Aligner) -> list[Pair]:
    """Return the word `pairs` whose two sides sound alike."""
    pairs = list(pairs)
    _, scores = aligner.align_pairs([pair[:2] for pair in pairs])
    return [pair for pair, score in zip(pairs, scores, strict=True) if score > MIN_ALIGNMENT_SCORE]


def select_english_loanwords(general_words: Iterable[Pair], data_directory: Path) -> list[Pair]:
    """Return the `general_words` whose usual spelling is a word of NTREX's English text."""
    rows = _read_rows(data_directory / "names" / "ntrex.tsv.gz")
    english_words = {word.lower() for row in rows for word in _LATIN_WORD.findall(row[0])}
    return [
        pair._replace(source="loanwords")
        for pair in general_words
        if pair.latin in english_words
        and len(pair.latin) >= _MIN_LOANWORD_LENGTH
        and pair.weight >= _MIN_LOANWORD_SHARE
    ]


def mine_parallel_news(data_directory: Path, aligner: Aligner) -> Iterator[Pair]:
    """Yield each capitalized English word of NTREX with the word of its translation that aligns best, if well."""
    rows = [*_read_rows(data_directory / "names" / "ntrex.tsv.gz")]
    for column, language in enumerate(("bn", "hi", "si"), 1):
        candidates = {
            (word, latin.lower()): None
            for row in rows
            for word, latin in product(
                INDIC_WORD.findall(normalize_name(row[column])), _CAPITALIZED_WORD.findall(row[0])
            )
            if len(latin) >= _MIN_MINED_LENGTH and is_alignable(word, latin.lower())
        }
        _, scores = aligner.align_pairs([*candidates])
        best_words = {
            latin: word
            for score, (word, latin) in sorted(zip(scores, candidates, strict=True))
            if score > _MIN_MINED_SCORE
        }
        yield from (Pair(word, latin, language, "world news") for latin, word in best_words.items())
