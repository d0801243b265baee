"""The sentence-level analyses of HelaNER 2.0: a statement classifier, and subjects and objects."""

from namkosh.analysis.classifier import Classifier, Verdict, load_classifier, statements_of, train_classifier
from namkosh.analysis.clauses import Clause, Parser, Phrase, load_parser, parse_tagged, train_parser

__all__ = [
    "Classifier",
    "Clause",
    "Parser",
    "Phrase",
    "Verdict",
    "load_classifier",
    "load_parser",
    "parse_tagged",
    "statements_of",
    "train_classifier",
    "train_parser",
]
