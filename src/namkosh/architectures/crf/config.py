"""The settings of the `crf` kind."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from namkosh.training.config import BaseSettings, EmbeddingMethod, NonNegativeFloat, PositiveInt

_AffixLength = Annotated[int, Meta(ge=0, le=10)]


class CrfConfig(BaseSettings, frozen=True, kw_only=True):
    """The features of BanglaCoNER (section 3.2) and of the Assamese chapter (4.2), and the optimizer's settings.

    Attributes:
        window: The number of neighbouring tokens on each side whose features a token sees.
        prefixes: The longest prefix, in code points.
        suffixes: The longest suffix, in code points.
        stems: The most trailing code points that a stem feature removes. Inflected and bare forms share a stem.
        digits: Whether to use a number's pattern, and each word's shape: its script, case and final dot.
        length: Whether to use a word's length.
        clues: Whether to use the language's lexicons of place, organization, calendar, kinship and name words.
        designations: Whether to use the language's lexicon of designations.
        verbs: Whether to use the language's lexicon of action verbs.
        vectors: Whether to use word vectors as dense features.
        clusters: The number of clusters in each k-means clustering of the word vectors.
        embedding: The algorithm that trains word vectors on `--raw`.
        vector_file: Word vectors to read instead of training them.
        pos: A part-of-speech corpus, or a model trained with one, whose tags become features.
        scheme: The tag scheme.
        l2: The penalty on the squared weights.
        margin: The extra cost of tagging an entity's token as `O`. A higher margin trades precision for recall.
        iterations: The maximum number of L-BFGS iterations.
    """

    window: Annotated[int, Meta(ge=0, le=5)] = 2
    prefixes: _AffixLength = 6
    suffixes: _AffixLength = 5
    stems: _AffixLength = 3
    digits: bool = True
    length: bool = True
    clues: bool = True
    designations: bool = True
    verbs: bool = True
    vectors: bool = True
    clusters: tuple[Annotated[int, Meta(ge=2, le=4096)], ...] = (64, 256)
    embedding: EmbeddingMethod = "fasttext"
    vector_file: Path | None = None
    pos: Path | None = None
    scheme: Literal["BIOES", "IOB2"] = "BIOES"
    l2: NonNegativeFloat = 0.5
    margin: Annotated[float, Meta(ge=0, le=10)] = 0.5
    iterations: PositiveInt = 200
