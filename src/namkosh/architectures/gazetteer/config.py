"""The settings of the `gazetteer` kind."""

from pathlib import Path

from namkosh.training.config import BaseSettings, PositiveInt, Proportion


class GazetteerConfig(BaseSettings, frozen=True, kw_only=True):
    """The sources of entries, and the thresholds that they must pass.

    Attributes:
        lists: Name lists, or directories of them, to use in addition to the names of the training data.
        min_score: The lowest smoothed precision that an entry may have on the training data.
        min_count: How many times the training data must annotate a name that comes from it.
        transliterate: Whether English entries also match their spellings in Indic scripts.
    """

    lists: tuple[Path, ...] = ()
    min_score: Proportion = 0.5
    min_count: PositiveInt = 1
    transliterate: bool = True
