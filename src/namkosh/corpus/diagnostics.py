"""Counting what a reader repaired or a writer omitted, so that each kind is reported once."""

import logging
from collections import Counter

from namkosh.core.annotation import SourceLocation

logger = logging.getLogger(__name__)


class DiagnosticCounter:
    """Counts of diagnostics by kind, each with the location of its first occurrence.

    Attributes:
        counts: The number of occurrences of each kind.
        occurrences: The kind and location of every occurrence. Filled only with `keep_occurrences`.
    """

    def __init__(self, *, keep_occurrences: bool = False) -> None:
        self.counts: Counter[str] = Counter()
        self.occurrences: list[tuple[str, SourceLocation | None]] = []
        self._keep_occurrences = keep_occurrences
        self._first_locations: dict[str, SourceLocation | str | None] = {}

    def add(self, kind: str, location: SourceLocation | str | None, count: int = 1) -> None:
        """Count `count` occurrences of `kind`. A `location` that is a string is not listed in `occurrences`."""
        if count:
            self.counts[kind] += count
            self._first_locations.setdefault(kind, location)
            if self._keep_occurrences and not isinstance(location, str):
                self.occurrences.append((kind, location))

    def to_rows(self) -> list[tuple[str, str, int]]:
        """Return the arguments to `add` that reproduce these counts."""
        return [(kind, str(self._first_locations[kind] or ""), count) for kind, count in self.counts.items()]

    def log_summary(self, heading: str) -> None:
        """Log one warning with a line for each kind, if anything was counted."""
        lines = [f"{heading}:"]
        for kind, count in self.counts.most_common():
            location = self._first_locations[kind]
            lines.append(f"  {count:,} × {kind}" + (f" (first at {location})" if location else ""))
        if self.counts:
            logger.warning("%s", "\n".join(lines))
