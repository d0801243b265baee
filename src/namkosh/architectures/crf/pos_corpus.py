"""Reading part-of-speech corpora: two columns, `word\\TAG` sentences, or CoNLL-U."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path

from namkosh.errors import NamkoshError
from namkosh.io.directories import list_data_files
from namkosh.io.files import read_lines

logger = logging.getLogger(__name__)

FORMAT_HINT = "Give a word and its tag on each line, a sentence of word\\TAG on each line, or CoNLL-U"

_MAX_MALFORMED_RATIO = 0.02
"""Published corpora have a few malformed lines. A greater proportion means that the file is in another format."""
_TAGGED_WORD = re.compile(r"(.+?)[\\/]+([A-Z][A-Za-z_$-]*|\?)(?:[.\\].*)?")
_WORD_AND_TAG = re.compile(r'(?P<quote>"?)(?P<word>\S+|[^\t]+(?="?\t))(?P=quote)\s+(?P=quote)(?P<tag>[!-~]+)(?P=quote)')
"""Two columns, both quoted or neither. Before a tab, the word may contain spaces."""
_TAG_COLUMN_NAMES = ("pos", "upos", "tag")
_CONLLU_COLUMN_COUNT = 10

type TaggedSentence = list[tuple[str, str]]
"""Pairs of a word and its part of speech."""


def read_pos_corpus(path: Path) -> list[TaggedSentence]:
    """Read a file, or the data files in a directory."""
    file_paths = list_data_files(path) if path.is_dir() else [path]
    return [sentence for file_path in file_paths for sentence in read_pos_file(file_path)]


def read_pos_file(path: Path) -> Iterator[TaggedSentence]:
    """Yield the sentences of `path`. In a tag such as `NC.0.loc`, the part of speech is what precedes the first dot."""
    sentence: TaggedSentence = []
    malformed_line_numbers = []
    line_number = 0
    for line_number, line in enumerate(read_lines(path), 1):
        line = line.replace("\ufeff", "").strip()
        fields = line.split()
        tagged_words = [(match[1], match[2]) for match in map(_TAGGED_WORD.fullmatch, fields) if match]
        if line.count("\t") == _CONLLU_COLUMN_COUNT - 1:
            sentence += _parse_conllu_line(line)
        elif not fields:
            if sentence:
                yield sentence
            sentence = []
        elif _is_comment(fields):
            continue
        elif 2 * len(tagged_words) > len(fields):
            yield tagged_words
            if len(tagged_words) < len(fields):
                malformed_line_numbers.append(line_number)
        elif match := _WORD_AND_TAG.fullmatch(line):
            if line_number > 1 or match["tag"].lower() not in _TAG_COLUMN_NAMES:
                sentence.append((match["word"], match["tag"].partition(".")[0] or match["tag"]))
        else:
            malformed_line_numbers.append(line_number)
    if sentence:
        yield sentence
    _report_malformed_lines(path, malformed_line_numbers, line_number)


def _parse_conllu_line(line: str) -> TaggedSentence:
    """Return the line's word and tag, or nothing for a multiword token (`1-2`) or an empty node (`1.1`)."""
    word_id, word, _, universal_tag, specific_tag, *_ = line.split("\t")
    if not word_id.isdecimal():
        return []
    return [(word, specific_tag if universal_tag == "_" else universal_tag)]


def _is_comment(fields: list[str]) -> bool:
    """Return whether a line is a comment, and not the word `#` or a hashtag with its tag."""
    if not fields[0].startswith("#") or _TAGGED_WORD.fullmatch(fields[0]):
        return False
    return len(fields) != 2 or fields[1].islower()


def _report_malformed_lines(path: Path, line_numbers: list[int], line_count: int) -> None:
    if len(line_numbers) > _MAX_MALFORMED_RATIO * line_count:
        raise NamkoshError(f"{path}:{line_numbers[0]}", "not every word of the line has a part of speech", FORMAT_HINT)
    if line_numbers:
        message = "%s:%d: left out words with no clear tag (lines like it: %d)."
        logger.warning(message, path, line_numbers[0], len(line_numbers))
