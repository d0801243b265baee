"""Detection of personal data that a saved model or knowledge base must not store as text."""

import re

_PERSONAL_DATA = re.compile(r"[@＠]\w|\w[@＠]|//|www\.|\d{7}|(?:\d[ -]?){9}", re.IGNORECASE)


def contains_personal_data(text: str) -> bool:
    """Return whether `text` has an e-mail address, a handle, a URL, or as many digits as a phone or account number."""
    return _PERSONAL_DATA.search(text) is not None


def find_personal_data(text: str) -> list[tuple[int, int]]:
    """Return the start and end of each marker of personal data in `text`. A marker may be only a part of its word."""
    return [match.span() for match in _PERSONAL_DATA.finditer(text)]
