"""The settings of the sentence classifier."""

from typing import Annotated

from msgspec import Meta

from namkosh.training.config import BaseSettings, NonNegativeFloat, PositiveInt


class SentenceClassifierConfig(BaseSettings, frozen=True, kw_only=True):
    width: Annotated[int, Meta(ge=1, le=4096)] = 10
    """The width of the LSTM's hidden state."""
    epochs: PositiveInt = 20
    patience: PositiveInt = 6
    learning_rate: NonNegativeFloat = 0.005
    batch_tokens: PositiveInt = 300
