"""The settings of the `vote` kind."""

from namkosh.training.config import BaseSettings, ModelName, NonNegativeFloat


class VoteConfig(BaseSettings, frozen=True, kw_only=True):
    """The voters.

    Attributes:
        models: Two or more model directories or names of bundled models.
        weights: One positive weight for each of `models`. By default they are equal.
    """

    models: tuple[ModelName, ...] = ()
    weights: tuple[NonNegativeFloat, ...] = ()
