"""Comparing sentences, to find repeats within a corpus and leaks between its splits."""

import logging
import re
import unicodedata
from collections.abc import Iterable, Sequence
from hashlib import blake2b

from namkosh.core.annotation import Example

logger = logging.getLogger(__name__)


def _filter_by_category(characters: Iterable[str]) -> str:
    return "".join([character for character in characters if unicodedata.category(character)[0] in "LMN"])


# The letters up to the end of the Sinhala block are listed, so only other characters need a category look-up.
_LISTED_LETTERS = _filter_by_category(map(chr, range(0xE00)))
_UNLISTED_CHARACTERS = re.compile(f"[^{_LISTED_LETTERS}]+")
_NEXT_UNLISTED_CHARACTER = re.compile(f"[{_LISTED_LETTERS}\\0]*+(.?)", re.DOTALL)


def _remove_non_letters(text: str) -> str:
    return _UNLISTED_CHARACTERS.sub(lambda match: _filter_by_category(match[0]), text.replace(" ", ""))


def extract_letters(text: str) -> str:
    """Return the comparison key of `text`: its letters, marks and digits, in NFD, which is faster than NFC."""
    return _remove_non_letters(unicodedata.normalize("NFD", text))


def extract_letters_of_segments(text: str) -> list[str]:
    """Return `extract_letters` of each NUL-separated segment of `text`, several times as fast as separate calls."""
    text = unicodedata.normalize("NFD", text.replace(" ", ""))
    for character in set(_NEXT_UNLISTED_CHARACTER.findall(text)):
        if character and not _filter_by_category(character):
            text = text.replace(character, "")
    return text.split("\0")


def compute_fingerprint(text: str) -> int:
    """Return an unsigned 64-bit hash of the NFC letters, marks and digits of `text`.

    Models store these hashes, so the function must never change.
    """
    digest = blake2b(_remove_non_letters(unicodedata.normalize("NFC", text)).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "big")


def warn_of_leaks(train: Iterable[Example], held_out: Sequence[Example]) -> int:
    """Log a warning if `held_out` sentences are also in `train`, and return their count."""
    train_keys = {extract_letters(example.text) for example in train}
    return report_leaks(held_out, [extract_letters(example.text) in train_keys for example in held_out])


def report_leaks(held_out: Sequence[Example], is_in_train: Iterable[bool]) -> int:
    """Log a warning about the `held_out` sentences that `is_in_train` marks, and return their count.

    A sentence with no letters or digits is not a leak.
    """
    leaked_examples = [
        example
        for example, is_leaked in zip(held_out, is_in_train, strict=True)
        if is_leaked and extract_letters(example.text)
    ]
    if leaked_examples:
        first_location = leaked_examples[0].place
        logger.warning(
            "Leak: %s of %s held-out sentences are also in the training data%s, so scores on them are too high. "
            "`namkosh corpus split` makes a split without leaks.",
            f"{len(leaked_examples):,}",
            f"{len(held_out):,}",
            f" (first at {first_location})" if first_location else "",
        )
    return len(leaked_examples)
