"""Training one CRF for each level of tags, with the previous level's tags as features (the FIRE paper, section 5).

The model outputs the corpus's own labels: the finest label of each span, for every layer of spans.
"""

import logging
from functools import partial

from namkosh.architectures.crf.context_features import ContextFeatures
from namkosh.architectures.crf.fitting import build_word_features
from namkosh.architectures.crf.pos_training import build_pos_features
from namkosh.architectures.crf.stacking import BaseTrainer, StackedTaggers
from namkosh.architectures.gazetteer import training as gazetteer_training
from namkosh.architectures.gazetteer.config import GazetteerConfig
from namkosh.architectures.levels.config import LevelsConfig
from namkosh.architectures.levels.hierarchy import iter_levels, load_parents
from namkosh.components.base import Tagger
from namkosh.components.cascade import CascadeTagger, Stage
from namkosh.errors import NamkoshError
from namkosh.training.context import TrainingContext
from namkosh.training.data_splits import join_corpus_names

logger = logging.getLogger(__name__)

MAX_LEVELS = 6


def train_tagger(context: TrainingContext, config: LevelsConfig) -> CascadeTagger:
    """Fit the CRF of each level in turn, and nest the spans of those whose labels are output."""
    levels = list(iter_levels(context, load_parents(context.labels, config.parents)))
    _check_level_count(context, len(levels))
    word_features = build_word_features(context, config)
    shared_features = _build_shared_features(context, config)
    base_trainers: dict[str, BaseTrainer] = {}
    if "gazetteer" in config.features:
        base_trainers["gazetteer"] = partial(
            gazetteer_training.train_tagger, config=GazetteerConfig(lists=config.lists)
        )
    stack = StackedTaggers(levels[0].context, base_trainers)

    previous_level_features: list[ContextFeatures] = []
    output_taggers: dict[str, Tagger] = {}
    for level_number, level in enumerate(levels, 1):
        tagger = stack.fit_crf(level.context, config, word_features, [*shared_features, *previous_level_features])
        dev_f1 = level.context.compute_dev_f1(tagger)
        logger.info("Level %d, with %d labels: %.1f F1 on dev", level_number, len(tagger.labels), 100 * dev_f1)
        if "level" in config.features:
            previous_level_features = [ContextFeatures(["level"], {"level": tagger})]
        if level.is_output:
            output_taggers[f"level-{level_number}"] = tagger
    return CascadeTagger(output_taggers, [Stage(name, "nest") for name in output_taggers])


def _check_level_count(context: TrainingContext, level_count: int) -> None:
    location = join_corpus_names(context.corpora)
    if level_count == 1:
        hint = "Use labels such as LOC.city, a tag column for each level or --set parents=FILE, or train a crf"
        raise NamkoshError(location, "the tags have one level, and the levels kind needs two", hint)
    if level_count > MAX_LEVELS:
        cause = f"the tags have {level_count} levels, and the levels kind takes {MAX_LEVELS} at most"
        raise NamkoshError(location, cause, "Merge the finest labels with --map, or train a nested model")


def _build_shared_features(context: TrainingContext, config: LevelsConfig) -> list[ContextFeatures]:
    """Build the position and part-of-speech features, which every level uses."""
    features = []
    if "position" in config.features:
        features.append(ContextFeatures(["position"], {}))
    pos_feature_names = [name for name in ("pos", "chunk", "verb") if name in config.features]
    if pos_feature_names and config.pos:
        features.append(build_pos_features(context, config.pos, pos_feature_names))
    elif pos_feature_names:
        logger.info("Without --set pos=PATH there are no parts of speech, chunks or nearest verbs.")
    return features
