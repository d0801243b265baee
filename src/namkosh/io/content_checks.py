"""Recognition of files that are not readable text, so that the error names the true cause."""

import re

from namkosh.errors import NamkoshError

_SAVE_AS_TEXT = "Open it in the program that wrote it, and save it as UTF-8 text"
_SIGNATURES = {
    b"%PDF-": ("the file is a PDF", "Extract its text first, for example with pdftotext or OCR"),
    b"{\\rtf": ("the file is an RTF document", "Save it as .docx or as UTF-8 text"),
    b"PK\x03\x04": ("the file is a ZIP archive or an Office document", "Give it its extension, such as .xlsx"),
    b"\xd0\xcf\x11\xe0": ("the file is an old or encrypted Office document", "Save it as .xlsx or .docx"),
    b"PAR1\x15": ("the file is Parquet", "Give it the extension .parquet"),
    b"\x1f\x8b\x08": ("the file is compressed with gzip", "Decompress it, or add .gz to its name"),
    b"\x28\xb5\x2f\xfd": ("the file is compressed with Zstandard", "Decompress it, or add .zst to its name"),
    b"\xfd7zXZ\x00": ("the file is compressed with XZ", "Decompress it, or add .xz to its name"),
    b"\x89PNG": ("the file is a PNG image", "Extract its text first, with OCR"),
    b"\xff\xd8\xff": ("the file is a JPEG image", "Extract its text first, with OCR"),
    b"\xff\xfe\x00\x00": ("the file is UTF-32", _SAVE_AS_TEXT),
    b"\x00\x00\xfe\xff": ("the file is UTF-32", _SAVE_AS_TEXT),
}
_SAMPLE_BYTES = 16_384
_INDIC_LEAD_BYTE = b"\xe0"

QUESTION_MARK_WORDS = re.compile(r'\?{2,} \?{2,}|(?:^|[\t,;"])\?{3,}(?:[\t,;" ]|$)')
"""Words after a conversion to a code page that lacks their letters."""
MOJIBAKE_WORDS = re.compile(r"à[¤-§¶·].?à[¤-§¶·]|‡[§•¶ß∂∑].?‡[§•¶ß∂∑]")
"""Indic letters in UTF-8 that was decoded as Windows-1252, Latin-1 or Mac OS Roman."""

QUESTION_MARK_HINT = "Export it again from the original as UTF-8 (in Excel, CSV UTF-8)"
MOJIBAKE_HINT = "Export it again from the original as UTF-8, or repair it with ftfy"


def check_signature(head: bytes, name: str) -> None:
    """Raise `NamkoshError` if `head`, the first bytes of the file `name`, belongs to a format that is not text."""
    for signature, (cause, hint) in _SIGNATURES.items():
        if head.startswith(signature):
            raise NamkoshError(name, f"{cause}, not UTF-8 text", hint)


def check_text_sample(head: bytes, name: str) -> None:
    """Raise `NamkoshError` if `head`, the first UTF-8 bytes of the file `name`, is binary or has lost its letters."""
    sample = head[:_SAMPLE_BYTES]
    if sample.count(0) > max(1, len(sample) // 50):
        cause = "the file is binary, or is UTF-16 without a byte-order mark (it is full of NUL bytes)"
        raise NamkoshError(name, cause, _SAVE_AS_TEXT)
    if _INDIC_LEAD_BYTE in head:
        return
    lines = [line for line in sample.decode(errors="replace").split("\n") if line.strip()]
    if _matches_most_lines(MOJIBAKE_WORDS, lines):
        cause = "the text is mojibake: UTF-8 that was opened in another encoding, such as Windows-1252, and saved again"
        raise NamkoshError(name, cause, MOJIBAKE_HINT)
    if _matches_most_lines(QUESTION_MARK_WORDS, lines):
        cause = "the letters became question marks when the file was saved in an ANSI code page"
        raise NamkoshError(name, cause, QUESTION_MARK_HINT)


def _matches_most_lines(pattern: re.Pattern[str], lines: list[str]) -> bool:
    match_count = sum(bool(pattern.search(line)) for line in lines)
    return match_count > 0 and 2 * match_count >= len(lines)
