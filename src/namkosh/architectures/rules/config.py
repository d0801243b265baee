"""The settings of the `rules` kind."""

from namkosh.training.config import BaseSettings, PositiveInt, Proportion


class RulesConfig(BaseSettings, frozen=True, kw_only=True):
    """The thresholds for mining dictionary entries.

    Attributes:
        min_score: The lowest smoothed precision that an entry may have on the training data.
        min_count: How many correct matches an entry needs, unless it is in one of the language's lexicons.
        numbers: Whether amounts and dates get the labels that the training data gives them.
    """

    min_score: Proportion = 0.6
    min_count: PositiveInt = 2
    numbers: bool = True
