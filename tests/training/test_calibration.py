from dataclasses import replace

import pytest

from namkosh.architectures.crf.config import CrfConfig
from namkosh.architectures.crf.training import train_tagger
from namkosh.core.annotation import Corpus, Example
from namkosh.training.calibration import calibrate_tagger


def test_calibrated_scores_match_the_precision_on_dev(training_context):
    tagger = train_tagger(training_context, CrfConfig())
    half_annotated = Corpus.from_examples(
        example if index % 2 else Example(example.text) for index, example in enumerate(training_context.examples * 4)
    )
    calibrated_tagger = calibrate_tagger(tagger, replace(training_context, dev=half_annotated))
    original = tagger.predict_spans(training_context.batch)
    calibrated = calibrated_tagger.predict_spans(training_context.batch)
    assert [row[:3] for row in original.to_rows()] == [row[:3] for row in calibrated.to_rows()]
    assert original.scores.mean() > 0.9
    assert calibrated.scores.mean() == pytest.approx(0.5, abs=0.06)
