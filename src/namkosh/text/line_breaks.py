"""Telling the line breaks that wrap a sentence from those that end a headline, a list item or a table row.

A break is *soft*, and is read as a space, on either of two kinds of evidence:

- Layout: the line is *full*, which means that the next word would not have fitted on it, and it is part of prose.
- Wording: the line cannot be complete, or the next starts with a word that continues a name or an amount.
"""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import groupby, pairwise

from namkosh.languages import LANGUAGE_CODES, get_language, read_shared_table
from namkosh.text.normalization import key, normalize_words

_TERMINATORS = "।॥৷෴|?!"
_TERMINATED_LINE_ENDINGS = (*_TERMINATORS, *(f"{terminator}\r" for terminator in _TERMINATORS))
_TERMINATOR = re.compile(f"[{_TERMINATORS}]")
_FULL_STOP = re.compile(r"\.(?:(?:(?<=[\u0d80-\u0dff]{3}\.)|(?<=[a-z]{3}\.))[\s’”]|[’”'\")]*$)")
_LIST_MARKER = re.compile(r"\s*(?:[•▪●◦‣*]|[-–]\s|\(?\d{1,2}[.)।]\s)")
_TRAILING_PUNCTUATION = f"{_TERMINATORS}.,;:’”)"

_MAX_WIDTH = 160
"""In code points. A longer line is a whole paragraph."""
_WIDTH_WINDOW = 4
"""The wrapping width at a line is the length of the longest line that is at most this many lines away."""
_RAGGED_FILL = 0.8
"""In a proportional font, a full line and the next word may have only this fraction of the longest line's length."""
_MIN_RAGGED_LINES = 3
_MIN_WIDTH_BY_FULL_LINE_COUNT = (66, 35, 35, 20)
"""Headlines and list items can look full by chance, so the fewer lines agree on a width, the greater it must be."""
_MIN_UNTERMINATED_WIDTH = 66
_MIN_LIST_LINES = 3


def unwrap_lines(text: str) -> str:
    """Return `text` with its soft line breaks replaced by spaces. All offsets stay the same."""
    lines = text.split("\n")
    if all(not (line and following) or line.endswith(_TERMINATED_LINE_ENDINGS) for line, following in pairwise(lines)):
        return text
    segments = []
    for line, is_soft in zip(lines, find_soft_breaks(lines), strict=True):
        segments.append(line.replace("\r", " ") + " " if is_soft else line + "\n")
    return "".join(segments)[:-1]


def find_soft_breaks(lines: Sequence[str]) -> list[bool]:
    """Return whether each of `lines` continues on the next. Blank lines and rows with tab-separated cells never do."""
    is_soft: list[bool] = []
    for is_prose, group in groupby(map(str.rstrip, lines), lambda line: bool(line) and "\t" not in line.lstrip()):
        block = list(group)
        is_soft += _find_block_breaks(block) if is_prose and len(block) > 1 else [False] * len(block)
    return is_soft


def _find_block_breaks(lines: list[str]) -> list[bool]:
    first_words = [line.split(None, 1)[0] for line in lines]
    has_sentence_end = [bool(_TERMINATOR.search(line) or _FULL_STOP.search(line)) for line in lines]
    is_soft = _find_wrapped_lines(lines, first_words, has_sentence_end)
    for index in range(len(lines) - 1):
        if lines[index + 1][0] == "\t" or _LIST_MARKER.match(lines[index + 1]):
            is_soft[index] = False
        elif not is_soft[index] and lines[index][-1] not in _TERMINATORS:
            is_soft[index] = _is_continued(lines[index], first_words[index + 1], has_sentence_end, index)
    return is_soft


def _find_wrapped_lines(lines: list[str], first_words: list[str], has_sentence_end: list[bool]) -> list[bool]:
    """Return whether each line is followed by a soft break, by the layout alone."""
    lengths = [len(line) if " " in line else 0 for line in lines]  # An overlong URL says nothing about the width.
    extents = [len(line) + len(next_word) for line, next_word in zip(lines, first_words[1:], strict=False)]
    if not has_sentence_end[0] and _is_overlong_heading(lengths, extents):
        lengths[0] = extents[0] = 0
    fills = []
    for index, extent in enumerate(extents):
        width = max(lengths[max(index - _WIDTH_WINDOW, 0) : index + _WIDTH_WINDOW + 1])
        fills.append(extent / width if 0 < width <= _MAX_WIDTH else 0)
    is_soft: list[bool] = []
    for is_candidate, group in groupby(fills, lambda fill: fill >= _RAGGED_FILL):
        start = len(is_soft)
        run_fills = list(group)
        end = start + len(run_fills)
        if not is_candidate:
            is_soft += [False] * len(run_fills)
            continue
        width = max(extents[start:end]) + 1
        is_soft += _classify_line_breaks(
            run_fills, width, has_sentence_end[start : end + 1], end - start + 1 == len(lines)
        )
    return [*is_soft, False]


def _is_overlong_heading(lengths: list[int], extents: list[int]) -> bool:
    """Return whether the first line is longer than the width at which the next two are wrapped.

    `extents` holds each line's length plus that of the next line's first word.
    """
    if len(extents) < 3:
        return False
    max_width = min(extents[1:3])
    return max(lengths[1 : _WIDTH_WINDOW + 1]) <= max_width < lengths[0]


def _classify_line_breaks(
    fills: list[float], width: int, has_sentence_end: list[bool], is_whole_block: bool
) -> list[bool]:
    """Return whether each of a run of nearly full lines is wrapped. `has_sentence_end` includes the line after it."""
    n_full_lines = sum(fill >= 1 for fill in fills)
    if not n_full_lines or width < _MIN_WIDTH_BY_FULL_LINE_COUNT[min(n_full_lines, 4) - 1]:
        return [False] * len(fills)
    sentence_end_lines = [index for index, has_end in enumerate(has_sentence_end) if has_end]
    is_ragged = len(fills) >= _MIN_RAGGED_LINES and n_full_lines < 0.75 * len(fills) and len(sentence_end_lines) > 1
    is_paragraph = bool(sentence_end_lines) or (is_whole_block and n_full_lines == len(fills))
    n_prose_lines = max(sentence_end_lines, default=0)
    if is_paragraph and width >= _MIN_UNTERMINATED_WIDTH:
        n_prose_lines = len(fills)
    return [index < n_prose_lines and (fill >= 1 or is_ragged) for index, fill in enumerate(fills)]


def _is_continued(line: str, next_word: str, has_sentence_end: list[bool], index: int) -> bool:
    """Return whether the wording joins `line`, which is at `index` of its block, to the next line."""
    is_in_list = any(
        has_sentence_end[start : start + _MIN_LIST_LINES] == [False] * _MIN_LIST_LINES
        for start in (max(index - 1, 0), index)
    )
    if is_in_list:
        return False
    next_section = _find_continuation_section(next_word.rstrip(_TRAILING_PUNCTUATION))
    if next_section in ("amount_words", "head_nouns"):
        return True
    if not has_sentence_end[index + 1]:
        return False
    has_open_sentence = "। " in line and not line.endswith(("’", "”", "'", '"', ")"))
    if has_open_sentence or line[-1] == "," or next_section == "family_names":
        return True
    return _find_continuation_section(line.rsplit(None, 1)[-1], allow_suffix=False) == "leading_words"


@lru_cache(maxsize=4096)
def _find_continuation_section(word: str, allow_suffix: bool = True) -> str | None:
    """Return the section of `line_breaks.toml` that lists `word` or, if `allow_suffix`, its stem."""
    sections, suffixes = _read_continuation_words()
    word_key = key(word)
    for stem_end in range(len(word_key), 0, -1):
        suffix = word_key[stem_end:]
        if word_key[:stem_end] in sections and (not suffix or (allow_suffix and stem_end > 2 and suffix in suffixes)):
            return sections[word_key[:stem_end]]
    return None


@cache
def _read_continuation_words() -> tuple[dict[str, str], set[str]]:
    sections = {
        word_key: section
        for section, words in read_shared_table("scripts/line_breaks").items()
        for word_key in normalize_words(words.split()).decode_keys()
    }
    suffixes = [suffix for code in LANGUAGE_CODES for suffix in get_language(code).suffixes]
    return sections, set(normalize_words(suffixes).decode_keys())
