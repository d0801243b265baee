"""The entry point of the `crf` kind."""

from namkosh.architectures.crf.config import CrfConfig
from namkosh.architectures.crf.fitting import build_word_features, fit_crf
from namkosh.architectures.crf.pos_training import build_pos_features
from namkosh.components.chain import ChainTagger
from namkosh.training.context import TrainingContext


def train_tagger(context: TrainingContext, config: CrfConfig) -> ChainTagger:
    """Build the features that `config` selects, and fit a CRF on them."""
    token_features = [build_pos_features(context, config.pos)] if config.pos else []
    return fit_crf(context, config, build_word_features(context, config), token_features)
