"""The settings of the `transformer` kind."""

from typing import Annotated, Literal

from msgspec import Meta

from namkosh.architectures.transformer.subwords import MIN_WINDOW_SIZE
from namkosh.training.config import BaseSettings, ModelName, NonNegativeFloat, NonNegativeInt, PositiveInt

Precision = Literal["auto", "int8", "float32"]


class TransformerConfig(BaseSettings, frozen=True, kw_only=True):
    encoder: ModelName = "hf:FacebookAI/xlm-roberta-base"
    """A directory, the name of a model in the Hugging Face cache, or `hf:OWNER/NAME` to allow its download."""
    epochs: PositiveInt = 5
    patience: PositiveInt = 3
    learning_rate: NonNegativeFloat = 6e-5
    batch_pieces: PositiveInt = 512
    """The number of subwords in a batch, with padding."""
    frozen_layers: NonNegativeInt = 0
    window: Annotated[int, Meta(ge=MIN_WINDOW_SIZE, le=8192)] = 192
    """The maximum number of one sentence's subwords that the encoder reads at once."""
    scheme: Literal["BIOES", "IOB2"] = "BIOES"
    class_weights: bool = False
    """Whether each tag's loss is weighted by one minus its relative frequency."""
    oversample: tuple[str, ...] = ()
    """Sentences with any of these labels are seen twice an epoch."""
    context: Annotated[int, Meta(ge=0, le=4096)] = 0
    """The number of subwords of retrieved `--raw` text that follow each sentence, in training and in tagging."""
    precision: Precision = "auto"
