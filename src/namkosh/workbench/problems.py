"""The problems that `corpus lint` and the other commands report."""

from typing import NamedTuple

from namkosh.core.annotation import SourceLocation
from namkosh.corpus.tagged import BROKEN_ROW, EMPTY_TOKEN
from namkosh.tag_schemes.validation import TagErrorKind

BAD_RECORD = "bad record"
REPEAT = "repeat"
LEAK = "leak"
CONFLICT = "conflicting labels"
PRONOUN = "pronoun"
COMMON_NOUN = "common noun"
DEMONYM = "demonym"
SUSPECT_LABEL = "doubtful label"

LINT_PROBLEM_KINDS = (
    *map(str, TagErrorKind),
    *(EMPTY_TOKEN, BROKEN_ROW, BAD_RECORD, REPEAT, LEAK, CONFLICT, PRONOUN, COMMON_NOUN, DEMONYM),
)


class Problem(NamedTuple):
    """A problem of some `kind` at a `line` of a `file`, counted from 1."""

    file: str
    line: int
    kind: str
    detail: str

    @classmethod
    def from_location(cls, location: SourceLocation | None, kind: str, detail: str) -> Problem:
        """Return the problem at `location`, which is None for an example that was not read from a file."""
        return cls(*(location or ("corpus", 0)), kind, detail)

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.kind}: {self.detail}"
