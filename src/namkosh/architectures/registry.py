"""The registry of architectures, which the CLI calls kinds.

To add a kind, create a package beside this module and add a row to `ARCHITECTURES`. Rows refer to classes by name, so
that loading a model imports only its own components and no training library.
"""

import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, cast

from namkosh.errors import NamkoshError, require_extra

if TYPE_CHECKING:
    from namkosh.components.base import Tagger
    from namkosh.training.config import BaseSettings
    from namkosh.training.context import TrainingContext

type Trainer = Callable[[TrainingContext, Any], Tagger]
"""A kind's `train_tagger`. The second argument is an instance of the kind's config class."""


@dataclass(frozen=True)
class Architecture:
    """A kind of model.

    Attributes:
        name: The kind's name in `namkosh train` and `about.json`.
        summary: One line for `namkosh train --help`.
        config_class: The name of the `BaseSettings` subclass in the package's `config.py`.
        components: The components that the package defines. A key is stored in `part.json` and must never change.
            A value is `module:Class`, relative to the package.
        extra: The pip extra that provides the libraries that `training.py` imports.
        learns_nested_spans: Whether training uses spans that lie inside other spans.
        package_name: The name of the package under `namkosh.architectures`, if it is not `name`.
    """

    name: str
    summary: str
    config_class: str
    components: Mapping[str, str] = field(default_factory=dict)
    extra: str = "train"
    learns_nested_spans: bool = False
    package_name: str | None = None

    @property
    def package(self) -> str:
        return f"namkosh.architectures.{self.package_name or self.name}"

    def import_config_class(self) -> type[BaseSettings]:
        """Import the class that declares the kind's settings."""
        return cast("type[BaseSettings]", pkgutil.resolve_name(f"{self.package}.config:{self.config_class}"))

    def import_trainer(self) -> Trainer:
        """Import the kind's `train_tagger`, or raise a `NamkoshError` that names the missing extra."""
        with require_extra(self.extra, f"train {self.name}"):
            return cast("Trainer", pkgutil.resolve_name(f"{self.package}.training:train_tagger"))


ARCHITECTURES = {
    architecture.name: architecture
    for architecture in (
        Architecture(
            name="crf",
            summary="a conditional random field over affixes, neighbours, clue words and word vectors",
            config_class="CrfConfig",
            components={"linear": "model:LinearEmissionModel", "context": "context_features:ContextFeatures"},
        ),
        Architecture(
            name="hmm",
            summary="a name-class hidden Markov model with back-off",
            config_class="HmmConfig",
            components={"hmm": "model:HmmTagger"},
        ),
        Architecture(
            name="rules",
            summary="context dictionaries that a linguist can edit",
            config_class="RulesConfig",
            components={"rules": "model:RuleTagger"},
        ),
        Architecture(
            name="gazetteer",
            summary="longest match over lists of names",
            config_class="GazetteerConfig",
            components={"gazetteer": "model:GazetteerTagger"},
        ),
        Architecture(
            name="hybrid",
            summary="a learned tagger, corrected by rules and a gazetteer",
            config_class="HybridConfig",
        ),
        Architecture(
            name="levels",
            summary="one CRF for each level of tags, fed the level before",
            config_class="LevelsConfig",
            learns_nested_spans=True,
        ),
        Architecture(
            name="recurrent",
            summary="a BGRU or BLSTM, with a character CNN and a CRF",
            config_class="RecurrentConfig",
            components={"recurrent": "model:RecurrentEmissionModel"},
            extra="neural",
        ),
        Architecture(
            name="transformer",
            summary="a fine-tuned Hugging Face encoder",
            config_class="TransformerConfig",
            components={"transformer": "model:TransformerEmissionModel"},
            extra="neural",
        ),
        Architecture(
            name="vote",
            summary="the majority of other models",
            config_class="VoteConfig",
            components={"vote": "model:VoteTagger"},
            learns_nested_spans=True,
        ),
        Architecture(
            name="fast",
            summary="a small network that can learn from a teacher; the shipped kind",
            config_class="FastConfig",
            components={"network": "model:FastEmissionModel"},
            extra="neural",
        ),
        Architecture(
            name="nested",
            summary="a network that finds names inside names",
            config_class="NestedConfig",
            components={"nested": "model:NestedTagger", "stacked": "bilstm_encoder:BiLstmEncoder"},
            extra="neural",
            learns_nested_spans=True,
        ),
    )
}

SENTENCE_CLASSIFIER = Architecture(
    name="statements",
    package_name="sentence_classifier",
    summary="a classifier of whole sentences, trained through `namkosh.analysis` and not by `namkosh train`",
    config_class="SentenceClassifierConfig",
    components={"statements": "model:SentenceClassifierTagger"},
    extra="neural",
)

ARCHITECTURE_COMPONENTS = {
    stored_name: f"{architecture.package}.{class_path}"
    for architecture in (*ARCHITECTURES.values(), SENTENCE_CLASSIFIER)
    for stored_name, class_path in architecture.components.items()
}
"""The `module:Class` of every architecture's components, by the name that `part.json` stores."""


def get_architecture(kind: str) -> Architecture:
    """Return the architecture named `kind`, or raise a `NamkoshError` that lists the kinds."""
    if kind not in ARCHITECTURES:
        raise NamkoshError(kind, "there is no such kind of model", f"Use one of {', '.join(ARCHITECTURES)}")
    return ARCHITECTURES[kind]
