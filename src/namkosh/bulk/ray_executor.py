"""Processing of chunks as Ray tasks, with the results in input order."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, cast

from namkosh.bulk.process_pool import PENDING_CHUNKS_PER_WORKER, ChunkMapper, map_in_order
from namkosh.bulk.processor import ChunkHandler, ChunkResult
from namkosh.bulk.ray_startup import connected
from namkosh.bulk.readers import Chunk
from namkosh.errors import NamkoshError, require_extra

with require_extra("ray", "tag with Ray"):
    import ray

_cached_objects: dict[str, Any] = {}
"""The `SharedObject` that this worker used last, by its key."""


class SharedObject[T]:
    """An object that is sent to each machine once, and deserialized once in each worker."""

    def __init__(self, value: T) -> None:
        self._key = secrets.token_hex(16)
        self._reference = ray.put(value)

    def get_value(self) -> T:
        """Return this worker's copy."""
        value = _cached_objects.get(self._key)
        if value is None:
            _cached_objects.clear()
            value = _cached_objects[self._key] = ray.get(self._reference)
        return cast(T, value)


@contextmanager
def start_ray_executor(processor: ChunkHandler, address: str, cpu_count: int | None) -> Iterator[ChunkMapper]:
    """Yield the function that maps chunks to their results on the Ray at `address`.

    This process reads and writes, so the cluster needs no access to the files. Ray retries a lost worker's chunk.
    """
    with connected(address, cpu_count):
        shared_processor = SharedObject(processor)
        task = ray.remote(_process_chunk)
        max_pending = PENDING_CHUNKS_PER_WORKER * max(int(ray.cluster_resources().get("CPU", 0)), 2)
        yield partial(
            map_in_order, lambda chunk: partial(_wait_for_result, task.remote(shared_processor, chunk)), max_pending
        )


def _process_chunk(processor: SharedObject[ChunkHandler], chunk: Chunk) -> ChunkResult | NamkoshError:
    try:
        return processor.get_value().process_chunk(chunk)
    except NamkoshError as error:  # Raised here, it would reach the user inside Ray's traceback.
        return error


def _wait_for_result(reference: Any) -> ChunkResult:
    try:
        result: ChunkResult | NamkoshError = ray.get(reference)
    except ray.exceptions.RayError as error:
        cause = f"a task failed ({str(error).strip().splitlines()[-1]})"
        raise NamkoshError("Ray", cause, "Check that every machine has this Namkosh, and enough memory") from None
    if isinstance(result, NamkoshError):
        raise result
    return result
