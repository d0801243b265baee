"""The component and tagger interfaces, and how components are saved and loaded."""

import pkgutil
from pathlib import Path
from typing import Any, Protocol, Self, runtime_checkable

from namkosh.architectures.registry import ARCHITECTURE_COMPONENTS
from namkosh.errors import NamkoshError
from namkosh.io.model_directory import read_json, write_json
from namkosh.io.tensors import check_condition
from namkosh.languages import Language
from namkosh.text.batch import Batch
from namkosh.text.spans import TokenSpans

COMPONENT_FILENAME = "part.json"
COMPONENT_REGISTRY = {
    "chain": "namkosh.components.chain:ChainTagger",
    "cascade": "namkosh.components.cascade:CascadeTagger",
    "initials": "namkosh.components.initials:InitialsTagger",
    "inner": "namkosh.pipeline.nested_entities:InnerTagger",
    **ARCHITECTURE_COMPONENTS,
}
"""Each component's class by its stored name, which never changes. A class is imported only when a model uses it."""


class Component(Protocol):
    """An immutable part of a model. It can be shared between threads and pickled."""

    def save(self, directory: Path) -> dict[str, Any]:
        """Write data files and subcomponents into `directory`, and return the remaining settings as JSON data."""

    @classmethod
    def load(cls, directory: Path, settings: dict[str, Any], language: Language) -> Self:
        """Rebuild the component from `directory` and the `settings` that `save` returned."""


@runtime_checkable
class Tagger(Component, Protocol):
    """A component that predicts labelled spans."""

    @property
    def labels(self) -> tuple[str, ...]: ...

    def predict_spans(self, batch: Batch) -> TokenSpans:
        """Return the entities in `batch`. A text's result does not depend on the other texts."""


def save_component(component: Component, directory: Path) -> None:
    """Save `component`, whose class must be in `COMPONENT_REGISTRY`, into `directory`."""
    class_path = f"{type(component).__module__}:{type(component).__name__}"
    stored_names = {registered_path: name for name, registered_path in COMPONENT_REGISTRY.items()}
    if class_path not in stored_names:
        raise ValueError(f"the component class {class_path} is not in COMPONENT_REGISTRY")
    directory.mkdir(exist_ok=True)
    content = {"part": stored_names[class_path], "settings": component.save(directory)}
    write_json(directory / COMPONENT_FILENAME, content)


def load_component[T](directory: Path, language: Language, expected_type: type[T]) -> T:
    """Load the component in `directory`, which must be an instance of the class or protocol `expected_type`."""
    path = directory / COMPONENT_FILENAME
    content = read_json(path)
    stored_name = content["part"]
    if stored_name not in COMPONENT_REGISTRY:
        raise NamkoshError(directory, f"this Namkosh has no component named '{stored_name}'", "Upgrade Namkosh")
    component: T = pkgutil.resolve_name(COMPONENT_REGISTRY[stored_name]).load(directory, content["settings"], language)
    cause = f"the component '{stored_name}' is not of type {expected_type.__name__}"
    check_condition(path, isinstance(component, expected_type), cause)
    return component


def load_tagger(directory: Path, language: Language) -> Tagger:
    """Load the tagger in `directory`."""
    return load_component(directory, language, Tagger)  # type: ignore[type-abstract]
