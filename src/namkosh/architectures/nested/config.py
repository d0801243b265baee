"""The settings of the `nested` kind."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from namkosh.errors import NamkoshError
from namkosh.training.config import BaseSettings, ModelName, NonNegativeFloat, NonNegativeInt, PositiveInt

BILSTM = "bilstm"


class NestedConfig(BaseSettings, frozen=True, kw_only=True):
    """The default of a setting that is None depends on the encoder, the decoder or the corpus."""

    encoder: ModelName = BILSTM
    """`bilstm`, or a pretrained encoder, named as for the kind `transformer`."""
    decoder: Literal["spans", "bubbles"] = "spans"
    alpha: Annotated[float, Meta(ge=0, le=100)] = 1.0
    """For `bubbles`: the exponent of equation 3. With 0, every word of an entity must be a head word."""
    pointer: bool = True
    """For `bubbles`: whether the pointer has an LSTM. Without it, IOBE scores do not depend on the head word."""
    max_width: Annotated[int, Meta(ge=1, le=256)] | None = None
    """The maximum number of tokens in a span."""
    threshold: Annotated[float, Meta(ge=0.01, le=0.99)] | None = None
    epochs: PositiveInt | None = None
    patience: PositiveInt = 10
    learning_rate: NonNegativeFloat | None = None
    batch_tokens: PositiveInt | None = None
    layers: Annotated[int, Meta(ge=1, le=16)] = 2
    width: Annotated[int, Meta(ge=1, le=4096)] = 128
    dropout: Annotated[float, Meta(ge=0, le=0.95)] = 0.3
    vector_file: Path | None = None
    """Word vectors for the BiLSTM, instead of those trained on `--raw`."""
    frozen_layers: NonNegativeInt = 0
    precision: Literal["auto", "int8", "float32"] = "auto"

    def check_unused_settings(self) -> None:
        """Raise `NamkoshError` if a setting was changed that the chosen encoder and decoder ignore."""
        requirements = [
            ("decoder=bubbles", self.decoder == "bubbles", ("alpha", "pointer")),
            (f"encoder={BILSTM}", self.encoder == BILSTM, ("layers", "width", "dropout", "vector_file")),
            ("encoder=hf:OWNER/NAME", self.encoder != BILSTM, ("frozen_layers", "precision")),
        ]
        defaults = NestedConfig()
        for requirement, is_met, names in requirements:
            for name in names:
                if not is_met and getattr(self, name) != getattr(defaults, name):
                    cause = f"{name} has no effect without {requirement}"
                    raise NamkoshError(f"--set {name}={getattr(self, name)}", cause, "Set both, or neither")
