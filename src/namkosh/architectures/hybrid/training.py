"""Training a learned tagger, corrected by rules and a gazetteer (the Assamese chapter, section 4.5)."""

import logging
from collections.abc import Mapping, Sequence
from functools import partial

from namkosh.architectures.crf.fitting import build_word_features
from namkosh.architectures.crf.pos_training import build_pos_features
from namkosh.architectures.crf.stacking import BaseTrainer, StackedTaggers
from namkosh.architectures.gazetteer import training as gazetteer_training
from namkosh.architectures.gazetteer.config import GazetteerConfig
from namkosh.architectures.hmm import training as hmm_training
from namkosh.architectures.hmm.config import HmmConfig
from namkosh.architectures.hybrid.config import HybridConfig
from namkosh.architectures.rules import training as rules_training
from namkosh.architectures.rules.config import RulesConfig
from namkosh.components.base import Tagger
from namkosh.components.cascade import CascadeTagger, Stage
from namkosh.core.labels import LabelClass, classify_label
from namkosh.training.context import TrainingContext

logger = logging.getLogger(__name__)

_STAGE_ORDERS = {
    "chapter": ("learner", "rules", "gazetteer", "smoothing", "persons"),
    "gazetteer-first": ("gazetteer", "learner"),
    "hmm-then-rules": ("learner", "rules", "persons"),
}
_SCORE_THRESHOLDS = (0.95, 0.85, 0.7, 0.5, 0.0)


def train_tagger(context: TrainingContext, config: HybridConfig) -> CascadeTagger:
    """Train the taggers, and arrange them in the stages that `config` selects."""
    is_chapter_order = config.order == "chapter"
    learner = config.learner or ("crf" if is_chapter_order else "hmm")
    keep = config.keep or ("helpful" if is_chapter_order else "all")
    stacked_names = config.advisers if learner == "crf" else ()

    trainers: dict[str, BaseTrainer] = {
        "gazetteer": partial(gazetteer_training.train_tagger, config=GazetteerConfig(lists=config.lists)),
        "rules": partial(rules_training.train_tagger, config=RulesConfig()),
        "hmm": partial(hmm_training.train_tagger, config=HmmConfig()),
    }
    stack = StackedTaggers(context, {name: trainers[name] for name in stacked_names})
    taggers = {name: stack.taggers.get(name) or trainer(context) for name, trainer in trainers.items()}
    if learner == "crf":
        token_features = [build_pos_features(context, config.pos)] if config.pos else []
        taggers["crf"] = stack.fit_crf(context, config, build_word_features(context, config), token_features)

    stages = _build_stages(config.order, learner, context.labels)
    if keep == "helpful":
        stages = _select_stages(context, taggers, stages)
    logger.info("Stages kept: %s.", ", ".join(learner if name == "learner" else name for name in stages))
    if config.lists and "gazetteer" not in (*stages, *stacked_names):
        logger.warning("The lists did not help on dev, so the model does not use them. --set keep=all keeps them.")
    return CascadeTagger(taggers, list(stages.values()))


def _build_stages(order: str, learner: str, labels: Sequence[str]) -> dict[str, Stage]:
    """Return the stages of `order` that apply to `learner` and `labels`, by name."""
    stages = {
        "learner": Stage(learner),
        "rules": Stage("rules", "override", min_tokens=2),
        "gazetteer": Stage("gazetteer"),
    }
    if learner != "hmm":
        stages["smoothing"] = Stage("hmm")
    if person_labels := [label for label in labels if classify_label(label) is LabelClass.PERSON]:
        stages["persons"] = Stage("rules", max_tokens=1, label=min(person_labels, key=len))
    return {name: stages[name] for name in _STAGE_ORDERS[order] if name in stages}


def _select_stages(
    context: TrainingContext, taggers: Mapping[str, Tagger], stages: Mapping[str, Stage]
) -> dict[str, Stage]:
    """Keep the learner, then greedily each stage that raises F1 on dev at the best of `_SCORE_THRESHOLDS`."""

    def compute_f1(selected: Mapping[str, Stage]) -> float:
        return context.compute_dev_f1(CascadeTagger(taggers, [selected[name] for name in stages if name in selected]))

    kept_stages = {"learner": stages["learner"]}
    best_f1 = compute_f1(kept_stages)
    logger.info("%-10s %.1f F1 on dev", stages["learner"].tagger_name, 100 * best_f1)
    for name, stage in stages.items():
        if name == "learner":
            continue
        f1_by_threshold = {
            threshold: compute_f1(kept_stages | {name: stage._replace(min_score=threshold)})
            for threshold in _SCORE_THRESHOLDS
        }
        threshold = max(f1_by_threshold, key=f1_by_threshold.__getitem__)
        gain = f1_by_threshold[threshold] - best_f1
        logger.info(
            "%-10s %+.1f, %s", name, 100 * gain, f"kept for scores of {threshold} or more" if gain > 0 else "left out"
        )
        if gain > 0:
            kept_stages[name] = stage._replace(min_score=threshold)
            best_f1 = f1_by_threshold[threshold]
    return {name: kept_stages[name] for name in stages if name in kept_stages}
