"""The settings of the `levels` kind."""

from pathlib import Path
from typing import Literal, get_args

from namkosh.architectures.crf.config import CrfConfig
from namkosh.training.config import PositiveInt

LevelFeature = Literal["pos", "chunk", "verb", "position", "gazetteer", "level"]


class LevelsConfig(CrfConfig, frozen=True, kw_only=True):
    """The label hierarchy, and the settings of each level's CRF.

    Attributes:
        features: Features in addition to the CRF's own. `pos`, `chunk` and `verb` need the setting `pos`.
        parents: A list with a label and its parent label on each line.
        lists: Name lists for the gazetteer feature, in addition to the names of the training data.
    """

    features: tuple[LevelFeature, ...] = get_args(LevelFeature)
    parents: Path | None = None
    lists: tuple[Path, ...] = ()
    scheme: Literal["BIOES", "IOB2"] = "IOB2"
    iterations: PositiveInt = 100
