"""Subjects and objects from the phrase patterns in figure 1 of HelaNER 2.0.

The patterns are regular expressions over a string with one word-class letter per token: see `crf.noun_chunks`.
"""

import re
import reprlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from namkosh.architectures.crf.noun_chunks import CHUNK_PATTERN, map_word_classes
from namkosh.architectures.crf.pos_tagger import POS_KIND, find_pos_tagger
from namkosh.components.serialization import SavedModel
from namkosh.core.version import VERSION
from namkosh.corpus.files import protect_inputs
from namkosh.corpus.tagged import join_words
from namkosh.errors import NamkoshError, require_extra
from namkosh.io.files import PathLike
from namkosh.io.model_directory import BUNDLED_MODELS_DIRECTORY, check_replaceable
from namkosh.languages import load_language
from namkosh.text.batch import Tokenizer, iter_batches

BUNDLED_PARSERS = {"si": BUNDLED_MODELS_DIRECTORY / "si-pos"}
"""The directory of the bundled part-of-speech tagger for each language that has one."""

_CHUNK_OR_NAME_PATTERN = re.compile(f"{CHUNK_PATTERN.pattern}|(P+|R)")
_HEADED_CHUNK_PATTERN = re.compile("((?:J*P)*J*N)|(B*V+)|(J*P+|R)")
"""For a tagger that has `_MODIFIER_NOUN_TAG`. Any other noun is then a head, and ends its phrase."""
_MODIFIER_NOUN_TAG = "J_NOUN"
_NAME_BEFORE_NOUN_PATTERN = re.compile("P+(?=J*N)")
_VERB_PHRASE_GROUP = 2
_OTHER_CLASS = "-"


class Phrase(NamedTuple):
    """A range of a text.

    Attributes:
        start: The offset of its first character.
        end: The offset after its last character.
        text: The characters in that range.
    """

    start: int
    end: int
    text: str


class Clause(NamedTuple):
    """The phrases of one sentence.

    Attributes:
        sentence: The whole sentence.
        noun_phrases: Its noun phrases, in order.
        verb_phrases: Its verb phrases, in order.
        subject: The first noun phrase if there are exactly two, and otherwise None.
        object: The second noun phrase if there are exactly two, and otherwise None.
        verb: The last verb phrase, since these languages are verb-final, or None.
    """

    sentence: Phrase
    noun_phrases: tuple[Phrase, ...]
    verb_phrases: tuple[Phrase, ...]
    subject: Phrase | None
    object: Phrase | None
    verb: Phrase | None


def parse_tagged(words: Sequence[tuple[str, str]], *, names: bool = True) -> Clause:
    """Parse one sentence whose parts of speech are known.

    Args:
        words: Pairs of a word and its Universal, Penn, BIS, Microsoft or Sinhala part-of-speech tag.
        names: Whether a proper noun or a pronoun alone is a noun phrase. In the paper a common noun is required.

    Returns:
        The clause, with offsets into the words joined by spaces.
    """
    if not words or any(isinstance(pair, str) or len(pair) != 2 for pair in words):
        cause = f"expected the words of a sentence with their tags, got {reprlib.repr(words)}"
        raise NamkoshError("parse_tagged", cause, "Give (word, tag) pairs")
    classes_by_tag = map_word_classes({tag for _, tag in words})
    text, token_ranges = join_words([word for word, _ in words])
    word_classes = "".join(classes_by_tag.get(tag, _OTHER_CLASS) for _, tag in words)
    return _build_clause(text, token_ranges, word_classes, _CHUNK_OR_NAME_PATTERN if names else CHUNK_PATTERN)


def _build_clause(
    text: str, token_ranges: Sequence[tuple[int, int]], word_classes: str, pattern: re.Pattern[str]
) -> Clause:
    """Match `pattern` in a sentence, given each token's character range in `text` and its word-class letter."""

    def build_phrase(start_token: int, end_token: int) -> Phrase:
        start = token_ranges[start_token][0]
        end = token_ranges[end_token - 1][1]
        return Phrase(start, end, text[start:end])

    matches = list(pattern.finditer(word_classes))
    noun_spans = [match.span() for match in matches if match.lastindex != _VERB_PHRASE_GROUP]
    # If the only noun phrase is a name followed by a common noun, they are the subject and the object.
    allow_names = pattern is not CHUNK_PATTERN
    if allow_names and len(noun_spans) == 1 and (name := _NAME_BEFORE_NOUN_PATTERN.match(word_classes, *noun_spans[0])):
        noun_spans = [name.span(), (name.end(), noun_spans[0][1])]
    noun_phrases = tuple(build_phrase(*span) for span in noun_spans)
    verb_phrases = tuple(build_phrase(*match.span()) for match in matches if match.lastindex == _VERB_PHRASE_GROUP)
    is_transitive = len(noun_phrases) == 2
    return Clause(
        sentence=build_phrase(0, len(token_ranges)),
        noun_phrases=noun_phrases,
        verb_phrases=verb_phrases,
        subject=noun_phrases[0] if is_transitive else None,
        object=noun_phrases[1] if is_transitive else None,
        verb=verb_phrases[-1] if verb_phrases else None,
    )


class Parser:
    """A part-of-speech tagger with the phrase patterns, from `load_parser`. It is thread-safe and can be pickled."""

    def __init__(self, saved_model: SavedModel, model_directory: Path, allow_names: bool) -> None:
        self._tagger = find_pos_tagger(saved_model, model_directory)
        self._tokenizer = Tokenizer(saved_model.language)
        classes_by_tag = _map_known_word_classes(self._tagger.labels, model_directory)
        self._pattern = _CHUNK_OR_NAME_PATTERN
        if not allow_names:
            self._pattern = CHUNK_PATTERN
            classes_by_tag[_MODIFIER_NOUN_TAG] = "N"
        elif _MODIFIER_NOUN_TAG in self._tagger.labels:
            self._pattern = _HEADED_CHUNK_PATTERN
        class_letters = "".join(classes_by_tag.get(tag, _OTHER_CLASS) for tag in self._tagger.labels)
        self._class_codes = np.frombuffer(class_letters.encode(), np.uint8)

    def parse(self, text: str) -> list[Clause]:
        """Return one clause for each sentence of `text`, with offsets into `text`."""
        return self._parse_batch([text])[0]

    def parse_many(self, texts: Iterable[str]) -> Iterator[list[Clause]]:
        """Parse `texts` lazily, in batches, and yield the clauses of each text."""
        if isinstance(texts, str):
            raise TypeError("parse_many takes an iterable of strings: use parse for one string")
        return chain.from_iterable(map(self._parse_batch, iter_batches(texts, len)))

    def _parse_batch(self, texts: list[str]) -> list[list[Clause]]:
        batch = self._tokenizer(texts)
        tokens = batch.tokens
        pos_spans = self._tagger.predict_spans(batch)
        class_codes = np.full(batch.n_tokens, ord(_OTHER_CLASS), np.uint8)
        class_codes[pos_spans.start_tokens] = self._class_codes[pos_spans.label_ids]
        word_classes = class_codes.tobytes().decode()
        text_offsets = tokens.text_offsets[tokens.sentence_text_ids].repeat(np.diff(tokens.sentence_offsets))
        ranges = list(zip((tokens.starts - text_offsets).tolist(), (tokens.ends - text_offsets).tolist(), strict=True))
        sentence_ranges = pairwise(tokens.sentence_offsets.tolist())
        clauses: list[list[Clause]] = [[] for _ in texts]
        for text_id, (start, end) in zip(tokens.sentence_text_ids.tolist(), sentence_ranges, strict=True):
            clause = _build_clause(texts[text_id], ranges[start:end], word_classes[start:end], self._pattern)
            clauses[text_id].append(clause)
        return clauses


def train_parser(pos: PathLike, *, lang: PathLike, output: PathLike, seed: int = 0, names: bool = True) -> Parser:
    """Train a part-of-speech tagger and save it. This needs the `train` extra.

    Args:
        pos: A file of words with their parts of speech, or a directory of such files.
        lang: A language code, or a directory of language tables.
        output: The model directory to write.
        seed: The random seed.
        names: As for `parse_tagged`.

    Returns:
        A parser that uses the saved tagger.
    """
    with require_extra("train", "train a part-of-speech tagger"):
        from namkosh.architectures.crf.pos_training import train_pos_tagger
    language = load_language(lang)
    output_directory = Path(output)
    protect_inputs(output_directory, [pos])
    check_replaceable(output_directory)
    tagger = train_pos_tagger(Path(pos), language, seed)
    _map_known_word_classes(tagger.labels, pos)
    metadata = {"kind": POS_KIND, "version": VERSION, "seed": seed}
    SavedModel(tagger, language, metadata, np.empty(0, np.uint64)).save(output_directory)
    return load_parser(output_directory, names=names)


def load_parser(folder: PathLike, *, names: bool = True) -> Parser:
    """Load a parser.

    Args:
        folder: `si` for the bundled Sinhala tagger, the directory that `train_parser` wrote, or any model that was
            trained with `--set pos=`.
        names: As for `parse_tagged`.
    """
    saved_model = SavedModel.load(BUNDLED_PARSERS.get(folder, folder) if isinstance(folder, str) else folder)
    return Parser(saved_model, Path(folder), names)


def _map_known_word_classes(pos_tags: Sequence[str], source: PathLike) -> dict[str, str]:
    """Return the word class of each of `pos_tags`, or raise `NamkoshError` if none is a common noun."""
    classes_by_tag = map_word_classes(pos_tags)
    if "N" not in classes_by_tag.values():
        cause = f"none of its parts of speech, {reprlib.repr(pos_tags)}, is known as a common noun"
        raise NamkoshError(source, cause, "Use the Universal, Penn, BIS, Microsoft or Sinhala tags")
    return classes_by_tag
