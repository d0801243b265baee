"""The served models, each with its own thread pools."""

import asyncio
import copy
import json
import os
from bisect import bisect_left
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import msgspec

from namkosh.bulk.records import encode_json, make_entity_records
from namkosh.core.label_selection import LabelSelection
from namkosh.errors import NamkoshError
from namkosh.io.model_directory import BUNDLED_MODELS
from namkosh.model import AUTO, Model, load
from namkosh.text.batch import BATCH_CHARACTERS

if TYPE_CHECKING:
    from namkosh.server import ModelSources

PAGE_DIRECTORY = Path(__file__).parent / "page"
SAMPLE_TEXTS = [sample["text"] for sample in json.loads((PAGE_DIRECTORY / "samples.json").read_bytes()).values()]

# A text is tagged in one call, because its links and values depend on all of it. So each class of batch size has its
# own thread pool, and a batch never queues behind one that is more than about ten times larger.
_SIZE_CLASS_LIMITS = (2 * BATCH_CHARACTERS, 20 * BATCH_CHARACTERS)
_THREADS_PER_SIZE_CLASS = (2, 1, 1)


class EncodedBatch(NamedTuple):
    json_items: bytes | memoryview
    """One or more comma-separated items of the response's `results` array."""
    n_entities: int


class _Result(msgspec.Struct, gc=False):
    text: str
    lang: str | None
    entities: list[Any]


class ModelWorker:
    """A model with private thread pools, so that a slow model blocks neither other models nor the event loop."""

    def __init__(self, name: str, model: Model) -> None:
        self.name = name
        self.model = model
        self._executors = [ThreadPoolExecutor(n_threads, "namkosh") for n_threads in _THREADS_PER_SIZE_CLASS]
        # Trigger lazy loading and kernel compilation before the first request.
        for texts in (SAMPLE_TEXTS, *([text] for text in SAMPLE_TEXTS)):
            self.encode_batch(texts)

    def select_labels(self, labels: LabelSelection) -> Self:
        """Return a worker with the same thread pools, whose model returns `labels`."""
        worker = copy.copy(self)
        worker.model = self.model.select_labels(labels)
        return worker

    def encode_batch(self, texts: list[str], dates: list[date | None] | None = None) -> EncodedBatch:
        """Tag `texts` and encode their results as JSON."""
        entity_lists, language_codes = self.model.tag_batch(texts, dates)
        results = list(map(_Result, texts, language_codes, map(make_entity_records, entity_lists), strict=True))
        return EncodedBatch(memoryview(encode_json(results))[1:-1], sum(map(len, entity_lists)))

    async def run_in_executor[T](self, encode: Callable[[list[str]], T], texts: list[str]) -> T:
        """Call `encode(texts)` in the thread pool for the size of `texts`."""
        executor = self._executors[bisect_left(_SIZE_CLASS_LIMITS, sum(map(len, texts)))]
        return await asyncio.get_running_loop().run_in_executor(executor, encode, texts)

    def find_record(self, entry_id: str) -> dict[str, Any] | None:
        """Return the fields of the knowledge base's entry `entry_id`, or None if there is no such entry."""
        kb = self.model.kb
        if kb is None or (record := kb.get(entry_id)) is None:
            return None
        parent = kb.get(record.parent) if record.parent else None
        return record._asdict() | {"name": record.name, "parent_name": parent.name if parent else None}


def start_workers(models: ModelSources, load_options: Mapping[str, Any]) -> dict[str, ModelWorker]:
    """Load `models`, and return their workers keyed by the names that requests use. The first is the default."""
    return {
        name: ModelWorker(name, load(model, **load_options) if isinstance(model, str | os.PathLike) else model)
        for name, model in _assign_names(models or (AUTO, *BUNDLED_MODELS)).items()
    }


def _assign_names(models: ModelSources) -> Mapping[str, Any]:
    if isinstance(models, Mapping):
        return models
    models_by_name: dict[str, Any] = {}
    for model in [models] if isinstance(models, str | os.PathLike) else models:
        name = Path(os.path.abspath(model)).name  # noqa: PTH100 - a symlink such as `latest` keeps its own name.
        if models_by_name.setdefault(name, model) != model:
            cause = f"requests select a model by its directory name, and {models_by_name[name]} is also called '{name}'"
            raise NamkoshError(model, cause, "Rename one directory, or create a symlink to it with another name")
    return models_by_name
