"""The settings of the `fast` kind."""

from pathlib import Path
from typing import Annotated, NamedTuple

from msgspec import Meta

from namkosh.training.config import BaseSettings, EmbeddingMethod, ModelName, NonNegativeInt, PositiveInt

DropoutRate = Annotated[float, Meta(ge=0, le=0.9)]
LayerWidth = Annotated[int, Meta(ge=1, le=1024)]


class DropoutRates(NamedTuple):
    units: float
    features: float
    words: float


_DEFAULT_RATES = DropoutRates(0.15, 0.4, 0.1)
_ADAPTATION_RATES = DropoutRates(0.0, 0.1, 0.0)
"""Noise on the replayed text would move the network away from the answers that it should keep."""


class FastConfig(BaseSettings, frozen=True, kw_only=True):
    teacher: ModelName | None = None
    """A model with the corpus's labels, which labels `raw_words` of the raw text."""
    raw_words: NonNegativeInt = 1_000_000
    label_cache: Path | None = None
    """A directory that keeps the teacher's labels from one training run to the next."""
    init: ModelName | None = None
    """A `fast` model to start from. Its word vectors and layer widths are kept."""
    embedding: EmbeddingMethod = "fasttext"
    vector_file: Path | None = None
    code_width: LayerWidth = 48
    """The width of a word's encoding."""
    word_width: Annotated[int, Meta(ge=0, le=1024)] = 0
    """The width of a hidden layer between a word's encoding and the window layer, or 0 for none."""
    state_width: LayerWidth = 32
    hidden_width: LayerWidth = 64
    taps: tuple[Annotated[int, Meta(ge=-16, le=16)], ...] = (-6, -3, -1, 0, 1, 3, 6)
    """The offsets of the tokens whose states the hidden layer reads."""
    dilations: tuple[Annotated[int, Meta(ge=1, le=16)], ...] = ()
    """One residual convolution for each item, over the tokens that pass the gate."""
    pool_mentions: bool = False
    """Whether a stem's mentions within one text share their evidence. It implies at least one convolution."""
    max_features: PositiveInt = 50_000
    """How many words, affixes and stems get an embedding."""
    exit_below: Annotated[float, Meta(ge=1e-6, le=0.5)] = 0.02
    """A token exits early as `O` if the gate's probability that it is in an entity is below this."""
    dropout: DropoutRate | None = None
    feature_dropout: DropoutRate | None = None
    unknown_share: DropoutRate | None = None
    """The probability that a word is presented as out of vocabulary."""
    gold_repeats: PositiveInt = 2
    """How many times each gold sentence is seen in an epoch."""
    epochs: PositiveInt = 10
    patience: PositiveInt = 10
    keep_last_epoch: bool = False
    """Whether to keep the last epoch, and not the best on dev. A small dev set can pick a worse one by chance."""
    batch_words: PositiveInt | None = None
    """By default from 256 to 2048, depending on the amount of text."""
    learning_rate: Annotated[float, Meta(ge=1e-12)] | None = None
    """By default it grows with `batch_words`, up to 0.008, and is a third of that with `init`."""

    def get_initial_model(self) -> str | None:
        return self.init

    def get_dropout_rates(self, is_adaptation: bool) -> DropoutRates:
        """Return `dropout`, `feature_dropout` and `unknown_share`, with the default for each that is None."""
        rates = (self.dropout, self.feature_dropout, self.unknown_share)
        defaults = _ADAPTATION_RATES if is_adaptation else _DEFAULT_RATES
        return DropoutRates(*(default if rate is None else rate for rate, default in zip(rates, defaults, strict=True)))
