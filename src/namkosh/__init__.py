"""Named entities in Bengali, Assamese, Sinhala, Hindi and Bodo.

Examples:
    >>> import namkosh
    >>> [entity.name for entity in namkosh.load("bn").tag("আমরা কাল ঢাকায় যাব।") if entity.label == "LOC"]
    ['ঢাকা']
"""

import importlib
from typing import TYPE_CHECKING, Any

from namkosh.core.entity import Entity
from namkosh.core.version import VERSION
from namkosh.errors import NamkoshError

if TYPE_CHECKING:
    from namkosh.api.counting import count
    from namkosh.api.evaluation import evaluate
    from namkosh.api.tagging import tag_files
    from namkosh.api.training import cross_validate, train
    from namkosh.integrations.notebook import show
    from namkosh.integrations.pandas import to_frame
    from namkosh.linking.build import build_kb, save_kb
    from namkosh.linking.knowledge_base import KnowledgeBase, open_kb
    from namkosh.linking.linker import link_spans
    from namkosh.linking.record import Record
    from namkosh.model import Model, load
    from namkosh.romanization import romanize
    from namkosh.server import create_app, serve

__all__ = [
    "Entity",
    "KnowledgeBase",
    "Model",
    "NamkoshError",
    "Record",
    "build_kb",
    "count",
    "create_app",
    "cross_validate",
    "evaluate",
    "link_spans",
    "load",
    "open_kb",
    "romanize",
    "save_kb",
    "serve",
    "show",
    "tag_files",
    "to_frame",
    "train",
]
__version__ = VERSION

_EXPORT_MODULES = {
    "Model": "model",
    "load": "model",
    "tag_files": "api.tagging",
    "count": "api.counting",
    "train": "api.training",
    "cross_validate": "api.training",
    "evaluate": "api.evaluation",
    "show": "integrations.notebook",
    "to_frame": "integrations.pandas",
    "serve": "server",
    "create_app": "server",
    "KnowledgeBase": "linking.knowledge_base",
    "open_kb": "linking.knowledge_base",
    "build_kb": "linking.build",
    "save_kb": "linking.build",
    "Record": "linking.record",
    "link_spans": "linking.linker",
    "romanize": "romanization",
}


def __getattr__(name: str) -> Any:
    """Import the public `name` on first use, so that a command which tags nothing does not import Numba."""
    if name not in _EXPORT_MODULES:
        raise AttributeError(f"module 'namkosh' has no attribute '{name}'")
    return getattr(importlib.import_module(f"namkosh.{_EXPORT_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
