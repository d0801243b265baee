"""Splitting a very long text into chunks, so that the memory used for tagging is bounded."""

from collections.abc import Iterator

MAX_CHUNK_CHARACTERS = 500_000

_SEPARATOR_GROUPS = (("\n\n", "\r\n\r\n"), ("।\n", "। ", "| ", "? ", "! ", ".\n"), ("।", ". "), ("\n",), (" ", "\t"))
"""Where a chunk may end, from the safest to the least safe."""


def iter_chunks(text: str) -> Iterator[tuple[int, str]]:
    """Yield the offset and text of consecutive chunks of at most `MAX_CHUNK_CHARACTERS`.

    A chunk ends at the last paragraph or sentence boundary in its second half, or failing that at a space.
    """
    start = 0
    while len(text) - start > MAX_CHUNK_CHARACTERS:
        end = _find_chunk_end(text, start + MAX_CHUNK_CHARACTERS // 2, start + MAX_CHUNK_CHARACTERS)
        yield start, text[start:end]
        start = end
    yield start, text[start:]


def _find_chunk_end(text: str, min_end: int, max_end: int) -> int:
    for separators in _SEPARATOR_GROUPS:
        index, separator = max((text.rfind(separator, min_end, max_end), separator) for separator in separators)
        if index >= 0:
            return index + len(separator)
    return max_end
