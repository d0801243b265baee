"""Building a majority vote over trained models (Lima et al. 2023, section 6.7). They are copied into the new model."""

import logging

import numpy as np

from namkosh.architectures.vote.config import VoteConfig
from namkosh.architectures.vote.model import Voter, VoteTagger
from namkosh.components.serialization import SavedModel
from namkosh.corpus import compute_fingerprint
from namkosh.errors import NamkoshError
from namkosh.training.context import TrainingContext

logger = logging.getLogger(__name__)


def train_tagger(context: TrainingContext, config: VoteConfig) -> VoteTagger:
    """Load `config.models` and combine them. Nothing is learned: `context` is used only to check the models."""
    model_count = len(config.models)
    if model_count < 2:
        cause = f"a vote needs two models or more; got {model_count}"
        raise NamkoshError("train vote", cause, "Add --set models=PATH,PATH,PATH")
    weights = config.weights or (1.0,) * model_count
    if len(weights) != model_count or not all(weights):
        location = f"--set weights={','.join(f'{weight:g}' for weight in weights)}"
        cause = f"expected {model_count} positive weights, one per entry of `models`; got {np.count_nonzero(weights)}"
        raise NamkoshError(location, cause, "Give one weight above 0 for each model")
    return VoteTagger([_load_voter(context, name, weight) for name, weight in zip(config.models, weights, strict=True)])


def _load_voter(context: TrainingContext, model_name: str, weight: float) -> Voter:
    model = SavedModel.load(model_name)
    if not set(model.tagger.labels) & set(context.labels):
        cause = f"its labels ({', '.join(model.tagger.labels)}) are none of the corpus's ({', '.join(context.labels)})"
        raise NamkoshError(model_name, cause, "Leave it out, or give the corpus that it was trained on")
    if model.language.code != context.language.code:
        logger.warning("%s was trained with --lang %s, not %s.", model_name, model.language.code, context.language.code)
    dev_fingerprints = np.array([compute_fingerprint(example.text) for example in context.dev.examples], np.uint64)
    if leaked_count := int(np.isin(dev_fingerprints, model.text_fingerprints).sum()):
        message = "%s was trained on %d of the dev sentences, so the dev score is too high."
        logger.warning(message, model_name, leaked_count)
    return Voter(model.tagger, model.language, weight)
