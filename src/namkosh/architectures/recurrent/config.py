"""The settings of the `recurrent` kind."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from namkosh.training.config import BaseSettings, NonNegativeFloat, PositiveInt

DropoutRate = Annotated[float, Meta(ge=0, le=0.95)]


class RecurrentConfig(BaseSettings, frozen=True, kw_only=True):
    cell: Literal["gru", "lstm"] = "gru"
    cnn: bool = True
    """Whether a CNN reads each word's characters."""
    crf: bool = True
    recurrent_dropout: DropoutRate = 0.0
    loss: Literal["auto", "focal", "dice", "likelihood"] = "auto"
    """`auto` is the paper's choice: dice with a CRF, and focal without. A CRF adds its likelihood to either."""
    embedding: Literal["fasttext", "cbow", "skipgram", "glove"] = "fasttext"
    """The word vectors to train on `--raw`."""
    vector_file: Path | None = None
    """A file of word vectors to use instead."""
    width: Annotated[int, Meta(ge=1, le=4096)] = 128
    """The width of each direction's hidden state."""
    dropout: DropoutRate = 0.5
    word_dropout: DropoutRate = 0.5
    """The probability that a token gets the embedding of unknown words instead of its own."""
    epochs: PositiveInt = 20
    patience: PositiveInt = 10
    learning_rate: NonNegativeFloat = 0.003
    batch_tokens: PositiveInt = 500
