"""The mixture of labelled sets on which the one multilingual teacher is tuned."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from recipes.standoff import TextSet, look_up_setting, select_texts
from recipes.teacher.span_model import TrainingWindow, build_training_windows
from recipes.teacher.windows import Windows

PASS_COUNTS = {
    "labelled": 2.5,
    "brx-labelled": 2.0,
    "marked": 0.8,
    "as-marked": 1.0,
    "composed": 0.6,
    "bn-rifat": 0.4,
    "bn-banglakit": 0.2,
    "as-asner": 0.5,
    "as-tourne": 0.7,
    "si-multiner": 0.2,
    "si-news": 0.4,
    "si-ananya": 0.5,
    "hi-hiner": 0.15,
    "hi-hiner-validation": 0.15,
    "hi-ilner": 0.05,
}
"""How often the teacher reads a set, by its name with or without the language."""
_OTHER_SETS_END = 0.85
"""After this fraction of training, the teacher reads only the passages with all seven labels."""


def list_conventions(text_sets: Sequence[TextSet]) -> list[str]:
    """Return the sets' labelling conventions, with `policy` first."""
    return list(dict.fromkeys(["policy", *(text_set.convention for text_set in text_sets)]))


def sample_training_windows(
    text_sets: Sequence[TextSet], build_windows: Callable[[TextSet], Windows]
) -> list[TrainingWindow]:
    """Return all windows in training order. Each pass over a set packs its texts in another random order."""
    rng = np.random.default_rng(0)
    conventions = list_conventions(text_sets)
    windows = []
    times = []
    for text_set in text_sets:
        pass_count = look_up_setting(PASS_COUNTS, text_set)
        set_windows = []
        for index in range(math.ceil(pass_count)):
            text_count = math.ceil(min(pass_count - index, 1) * len(text_set.texts))
            sample = select_texts(text_set, rng.permutation(len(text_set.texts))[:text_count])
            packed = build_training_windows(sample, build_windows(sample), conventions.index(sample.convention))
            set_windows += [packed[window] for window in rng.permutation(len(packed))]
        windows += set_windows
        end_time = 1 if text_set.name.endswith("-labelled") else _OTHER_SETS_END
        times.append(np.sort(rng.uniform(0, end_time, len(set_windows))))
    return [windows[index] for index in np.concatenate(times).argsort()]
