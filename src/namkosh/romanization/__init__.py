"""Latin spellings of Bengali, Assamese, Sinhala and Hindi names."""

from namkosh.romanization.romanizer import romanize, romanize_many

__all__ = ["romanize", "romanize_many"]
