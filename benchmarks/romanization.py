"""The figures of docs/benchmarks/romanization.md.

    python -m benchmarks.romanization --data DIR [--dev]

The held-out words are those of people's and places' names that the transducer never trained on. The lexicon is
bypassed. A spelling is correct if it equals any that the lists give for the word, ignoring case. The character error
rate is the edit distance to the nearest of them, over its length.
"""

import argparse
import re
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from anyascii import anyascii
from uroman import Uroman

from namkosh import open_kb
from namkosh.romanization import romanize_many
from namkosh.romanization.romanizer import TRANSDUCER_PATH
from namkosh.romanization.transducer import LANGUAGES, Transducer
from recipes.romanization.alignment import Aligner
from recipes.romanization.pairs import (
    get_split,
    read_dakshina_words,
    read_names,
    select_transliterations,
    split_into_words,
)

UROMAN_CODES = {"bn": "ben", "as": "asm", "si": "sin", "hi": "hin"}


def compute_edit_distance(source: str, target: str) -> int:
    distances = [*range(len(target) + 1)]
    for row, source_letter in enumerate(source, 1):
        previous_distances = distances
        distances = [row]
        for column, target_letter in enumerate(target):
            substitution = previous_distances[column] + (source_letter != target_letter)
            distances.append(min(substitution, previous_distances[column + 1] + 1, distances[-1] + 1))
    return distances[-1]


def format_scores(spellings: Sequence[str], references: Sequence[set[str]]) -> str:
    """Return the word accuracy and the character error rate, as percentages."""
    errors = [
        min((compute_edit_distance(re.sub("[^a-z]", "", spelling.lower()), latin), len(latin)) for latin in accepted)
        for spelling, accepted in zip(spellings, references, strict=True)
    ]
    accuracy = sum(distance == 0 for distance, _ in errors) / len(errors)
    error_rate = sum(distance for distance, _ in errors) / sum(length for _, length in errors)
    return f"{100 * accuracy:.1f} / {100 * error_rate:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the directory of public data")
    parser.add_argument("--dev", action="store_true", help="score the words that are for tuning")
    arguments = parser.parse_args()
    general_words = [*read_dakshina_words(arguments.data)]
    name_words = [*split_into_words(read_names(arguments.data, open_kb()))]
    aligner = Aligner([pair[:2] for pair in general_words[::3] + name_words])
    references: defaultdict[str, defaultdict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for pair in select_transliterations(name_words, aligner):
        if get_split(pair.native) == ("dev" if arguments.dev else "test"):
            references[pair.language][pair.native].add(pair.latin)

    transducer = Transducer.load(TRANSDUCER_PATH)
    uroman = Uroman()
    systems: dict[str, Callable[[list[str], str], list[str]]] = {
        "Namkosh": lambda words, lang: transducer.transliterate_words(words, [LANGUAGES.index(lang)] * len(words)),
        "uroman": lambda words, lang: [uroman.romanize_string(word, lcode=UROMAN_CODES[lang]) for word in words],
        "uroman, long vowels shortened": lambda words, lang: [
            re.sub(r"([aeiou])\1", r"\1", spelling) for spelling in systems["uroman"](words, lang)
        ],
        "anyascii": lambda words, _: [*map(anyascii, words)],
    }
    names = [*dict.fromkeys(pair.native for pair in general_words)][::5]
    romanize_many(names[:1])
    print(
        "| | " + " | ".join(f"{lang} ({len(references[lang])} words)" for lang in LANGUAGES) + " | Words per second |"
    )
    for name, spell_words in systems.items():
        cells = [
            format_scores(spell_words([*references[lang]], lang), [*references[lang].values()]) for lang in LANGUAGES
        ]
        start_time = time.process_time()
        if name == "Namkosh":
            romanize_many(names)  # With segmentation and the lexicon.
        else:
            spell_words(names, "bn")
        print(f"| {name} | {' | '.join(cells)} | {len(names) / (time.process_time() - start_time):,.0f} |")


if __name__ == "__main__":
    main()
