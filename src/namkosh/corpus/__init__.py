"""Reading corpus files of every format into examples, and writing examples to them."""

from namkosh.corpus.deduplication import compute_fingerprint, warn_of_leaks
from namkosh.corpus.files import parse_mapping, read_corpus, read_examples, save_examples, write_examples
from namkosh.corpus.registry import FORMATS
from namkosh.corpus.source import ReadOptions, parse_source_path

__all__ = [
    "FORMATS",
    "ReadOptions",
    "compute_fingerprint",
    "parse_mapping",
    "parse_source_path",
    "read_corpus",
    "read_examples",
    "save_examples",
    "warn_of_leaks",
    "write_examples",
]
