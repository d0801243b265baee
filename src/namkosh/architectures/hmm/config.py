"""The settings of the `hmm` kind."""

from typing import Annotated

from msgspec import Meta

from namkosh.training.config import BaseSettings, Proportion


class HmmConfig(BaseSettings, frozen=True, kw_only=True):
    """The smoothing of the HMM's estimates.

    Attributes:
        smoothing: The weight of each estimate's back-off distribution. Near 0, only unseen events back off.
        spelling: The weight of a word's affixes, shape, digits, length and lexicon in predicting its class. At 0 they
            are not used.
    """

    smoothing: Annotated[float, Meta(ge=0.001, le=100)] = 3.0
    spelling: Proportion = 0.4
