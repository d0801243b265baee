"""The settings of the `hybrid` kind."""

from pathlib import Path
from typing import Literal

from namkosh.architectures.crf.config import CrfConfig


class HybridConfig(CrfConfig, frozen=True, kw_only=True):
    """The stages of the cascade, and the settings of its CRF.

    Attributes:
        order: The sequence of stages.
        learner: The learned tagger. By default the CRF in the chapter's order, and the HMM in the other two.
        keep: Whether to keep `all` stages, or the `helpful` ones that raise F1 on dev. By default `helpful` in the
            chapter's order, and `all` in the other two.
        advisers: Base taggers whose tags are features of the CRF (stacking). The chapter's CRF has none.
        lists: Name lists for the gazetteer.
    """

    order: Literal["chapter", "gazetteer-first", "hmm-then-rules"] = "chapter"
    learner: Literal["crf", "hmm"] | None = None
    keep: Literal["helpful", "all"] | None = None
    advisers: tuple[Literal["gazetteer", "hmm", "rules"], ...] = ("gazetteer", "hmm", "rules")
    lists: tuple[Path, ...] = ()
