"""Segmentation and normalization of names, as the romanizer and its training recipe both see them."""

import re
import unicodedata

MAX_WORD_LENGTH = 64
"""A longer run of letters is spelled in pieces of this length, which bounds the time for one batch."""

_LETTERS = "\u0900-\u0963\u0971-\u097f\u0980-\u09e3\u09f0\u09f1\u0d81-\u0ddf\u0df2\u0df3"
INDIC_WORD = re.compile(f"([{_LETTERS}]{{1,{MAX_WORD_LENGTH}}})")
_PLAIN_NAME = re.compile(f"(?!.*[\u0983ෘෲ])[{_LETTERS} .-]*")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")
_VOWEL_APOSTROPHE = re.compile("(?<=[\u0980-\u09f1])['’ʼ](?=[\u0980-\u09f1])")
_ABBREVIATION_MARK = re.compile("[\u0983\u0970:°](?=\\s)")
_REPLACEMENTS = str.maketrans({"।": ".", "॥": ".", "॰": ".", "ෘ": "්රු", "ෲ": "්රූ"})
"""Newspapers spell the Sinhala vocalic r as it is pronounced."""
_ASSAMESE_RA = "ৰ"
_ASSAMESE_LETTER = re.compile("[ৰৱ]")
_LOOKUP_FOLDS = str.maketrans("ৱীূीूँ", "বিুिुं", "\u093c")


def normalize_name(name: str) -> str:
    """Return `name` in NFC with ASCII digits, and without invisible marks or Assamese vowel apostrophes."""
    if _PLAIN_NAME.fullmatch(name):
        return unicodedata.normalize("NFC", name).replace(_ASSAMESE_RA, "র")
    name = unicodedata.normalize("NFC", _INVISIBLE.sub("", name.replace("ত্\u200d", "ৎ")))
    name = _ABBREVIATION_MARK.sub(".", _VOWEL_APOSTROPHE.sub("", name))
    return re.sub(r"\d", lambda digit: str(int(digit[0])), name).translate(_REPLACEMENTS).replace(_ASSAMESE_RA, "র")


def make_lookup_key(word: str) -> str:
    """Return the lexicon's key for a normalized `word`. It ignores the length of i and u, and the Devanagari nukta."""
    return word.translate(_LOOKUP_FOLDS)


def detect_language(word: str, is_assamese: bool) -> str:
    """Return the language of an Indic `word` by its script. `is_assamese` decides for the Bengali script."""
    if word >= "\u0d80":
        return "si"
    if word < "\u0980":
        return "hi"
    return "as" if is_assamese else "bn"


def has_assamese_letter(name: str) -> bool:
    """Return whether `name`, before normalization, has a letter that Bengali lacks."""
    return bool(_ASSAMESE_LETTER.search(name))
