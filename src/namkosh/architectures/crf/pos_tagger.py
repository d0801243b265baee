"""Finding the part-of-speech tagger inside a saved model."""

from pathlib import Path

from namkosh.architectures.crf.context_features import POS_TAGGER_NAME, ContextFeatures
from namkosh.architectures.crf.model import LinearEmissionModel
from namkosh.components.base import Tagger
from namkosh.components.cascade import CascadeTagger
from namkosh.components.chain import ChainTagger
from namkosh.components.serialization import SavedModel
from namkosh.errors import NamkoshError

POS_KIND = "pos"
"""The `kind` in `about.json` of a model that is only a part-of-speech tagger."""


def find_pos_tagger(saved_model: SavedModel, model_directory: Path) -> Tagger:
    """Search the components of `saved_model`, breadth first. `model_directory` is for the error message."""
    if saved_model.metadata["kind"] == POS_KIND:
        return saved_model.tagger
    queue: list[object] = [saved_model.tagger]
    for component in queue:
        if isinstance(component, ContextFeatures) and POS_TAGGER_NAME in component.taggers:
            return component.taggers[POS_TAGGER_NAME]
        if isinstance(component, ContextFeatures | CascadeTagger):
            queue += component.taggers.values()
        elif isinstance(component, ChainTagger) and isinstance(component.emission_model, LinearEmissionModel):
            queue += component.emission_model.token_features
    hint = "Name one that was trained with --set pos="
    raise NamkoshError(model_directory, "this model has no part-of-speech tagger", hint)
