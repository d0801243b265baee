"""Build the bundled romanizer: its lexicon, and its transducer.

    python -m recipes.romanization --data DIR

Build the knowledge base first, since its places are part of the data. The transducer never trains on the words that
`pairs.get_split` holds out. The lexicon does list them, so the benchmark bypasses it.
"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from namkosh import KnowledgeBase, open_kb
from namkosh.io.files import write_bytes
from namkosh.romanization.romanizer import LEXICON_PATH, TRANSDUCER_PATH, Lexicon
from namkosh.romanization.words import INDIC_WORD, make_lookup_key, normalize_name
from recipes.romanization.alignment import Aligner
from recipes.romanization.pairs import (
    SPELLINGS,
    Pair,
    get_split,
    mine_parallel_news,
    parse_listed_pairs,
    read_dakshina_words,
    read_names,
    select_english_loanwords,
    select_transliterations,
    split_into_words,
)
from recipes.romanization.training import AlignedWord, train_transducer

STYLES_AND_WEIGHTS = {
    "dakshina": ("general", 1),
    "listed": ("newspaper", 6),
    "people": ("newspaper", 3),
    "local places": ("newspaper", 3),
    "titles": ("foreign", 2),
    "world places": ("foreign", 2),
    "world news": ("foreign", 2),
}
"""By source."""
ASSAMESE_WEIGHT = 2
LEXICON_SOURCES = ("people", "world news", "local places", "world places", "loanwords")
"""Where these spell a word differently, the first is used."""
_MIN_LEXICON_WORD_LENGTH = 4


def make_name_key(name: str) -> str:
    return "".join(map(make_lookup_key, INDIC_WORD.findall(normalize_name(name))))


def parse_listed_spellings(texts: Iterable[str]) -> dict[str, str]:
    return {make_name_key(native): latin for text in texts for native, latin in parse_listed_pairs(text)}


def choose_word_spellings(words: Sequence[Pair]) -> dict[str, str]:
    """Return each word's commonest spelling in the first of `LEXICON_SOURCES` that has it."""
    spellings: dict[str, str] = {}
    for source in LEXICON_SOURCES:
        counts_by_key: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for pair in words:
            if pair.source == source and len(pair.native) >= _MIN_LEXICON_WORD_LENGTH:
                counts_by_key[make_lookup_key(pair.native)][pair.latin.capitalize()] += 1
        spellings = {key: counts.most_common(1)[0][0] for key, counts in counts_by_key.items()} | spellings
    return spellings


def build_lexicon(words: Sequence[Pair], kb: KnowledgeBase) -> Lexicon:
    """Combine spellings.toml, the aligned `words` and the places of `kb`."""
    tables = [SPELLINGS["translations"], SPELLINGS["names"]]
    listed = parse_listed_spellings(table[code] for table in tables for code in ("bn", "si", "hi"))
    assamese = parse_listed_spellings(table["as"] for table in tables)
    names: dict[str, str] = {}
    place_phrases: dict[str, str] = {}
    word_spellings = choose_word_spellings(words)
    for record in sorted(kb.values(), key=lambda record: -(record.prior or 0)):
        for name in filter(INDIC_WORD.match, record.names) if not record.needs_context else ():
            key = make_name_key(name)
            is_prominent = record.type in ("country", "state", "district") or (record.prior or 0) >= 100_000
            is_level_name = name.rpartition(" ")[0] in record.names
            if not is_level_name and (record.type == "country" or not (key in listed or key in assamese)):
                names.setdefault(key, record.name)
                if is_prominent:
                    place_phrases.setdefault(key, record.name)
    names |= {make_name_key(name): english for name, english in SPELLINGS["organizations"].items()}
    phrases = word_spellings | place_phrases | parse_listed_spellings([SPELLINGS["names"]["as"]]) | listed
    names = {key: spelling for key, spelling in names.items() if phrases.get(key) != spelling or key in assamese}
    return Lexicon(names, phrases, assamese, parse_listed_spellings([SPELLINGS["letter_names"]]))


def align_training_words(pairs: Sequence[Pair], aligner: Aligner) -> list[AlignedWord]:
    pairs = [pair for pair in pairs if get_split(pair.native) == "train"]
    examples = []
    for pair, chunks in zip(pairs, aligner.align_pairs([pair[:2] for pair in pairs])[0], strict=True):
        style, weight = STYLES_AND_WEIGHTS[pair.source]
        weight *= pair.weight * (ASSAMESE_WEIGHT if pair.language == "as" else 1)
        examples.append(AlignedWord(pair.native, chunks, pair.language, style, weight))
    return examples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the directory of public data")
    parser.add_argument("--steps", type=int, default=5000, help="training steps; 0 rebuilds only the lexicon")
    arguments = parser.parse_args()
    kb = open_kb()
    general_words = [*read_dakshina_words(arguments.data)]
    name_words = [*split_into_words(read_names(arguments.data, kb))]
    aligner = Aligner([pair[:2] for pair in general_words[::3] + name_words])
    name_words = select_transliterations(name_words, aligner)
    name_words += mine_parallel_news(arguments.data, aligner)
    print(Counter((pair.language, pair.source) for pair in name_words))
    lexicon = build_lexicon(name_words + select_english_loanwords(general_words, arguments.data), kb)
    with write_bytes(LEXICON_PATH) as file:
        file.write(json.dumps(lexicon._asdict(), ensure_ascii=False, sort_keys=True).encode())
    if arguments.steps:
        examples = align_training_words(select_transliterations(general_words, aligner) + name_words, aligner)
        train_transducer(examples, arguments.steps).save(TRANSDUCER_PATH)


if __name__ == "__main__":
    main()
