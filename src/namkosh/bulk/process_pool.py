"""Processing of chunks in worker processes, with the results in input order."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import partial
from multiprocessing.connection import wait

from namkosh.bulk.processor import ChunkHandler, ChunkResult
from namkosh.bulk.readers import Chunk
from namkosh.errors import NamkoshError

PENDING_CHUNKS_PER_WORKER = 3
_LIBRARIES_WITH_THREADS = ("pyarrow", "torch", "onnxruntime", "polars")
"""Libraries that start native threads, which `threading` does not count."""

type ChunkMapper = Callable[[Iterator[Chunk]], Iterator[ChunkResult]]
type ChunkSubmitter = Callable[[Chunk], Callable[[], ChunkResult]]
"""Starts the work on a chunk, and returns the function that waits for its result."""

_worker_processor: ChunkHandler


def map_in_order(submit_chunk: ChunkSubmitter, max_pending: int, chunks: Iterator[Chunk]) -> Iterator[ChunkResult]:
    """Yield the result of each of `chunks`, with at most `max_pending` in progress so that memory is bounded.

    An error in reading is raised after the results of the chunks before it.
    """
    pending: deque[Callable[[], ChunkResult]] = deque()
    read_error = None
    while True:
        try:
            chunk = next(chunks)
        except StopIteration:
            break
        except NamkoshError as error:
            read_error = error
            break
        pending.append(submit_chunk(chunk))
        if len(pending) > max_pending:
            yield pending.popleft()()
    while pending:
        yield pending.popleft()()
    if read_error:
        raise read_error


@contextmanager
def start_process_pool(processor: ChunkHandler, worker_count: int) -> Iterator[ChunkMapper]:
    """Start `worker_count` processes, and yield the function that maps chunks to their results there."""
    # A fork starts at once and shares the model's memory, but is safe only on Linux and with no other thread.
    has_threads = threading.active_count() > 1 or not sys.modules.keys().isdisjoint(_LIBRARIES_WITH_THREADS)
    can_fork = sys.platform == "linux" and not has_threads
    context = multiprocessing.get_context("fork" if can_fork else "spawn")
    pool = ProcessPoolExecutor(
        worker_count, context, _initialize_worker, (processor if can_fork else pickle.dumps(processor),)
    )
    try:
        pool.submit(int).result()  # Forks now, before files are opened or a progress bar's thread runs.
        max_pending = PENDING_CHUNKS_PER_WORKER * worker_count
        yield partial(map_in_order, lambda chunk: pool.submit(_process_chunk, chunk).result, max_pending)
    except BrokenProcessPool:
        hint = "Use fewer jobs. In a script, call this under `if __name__ == '__main__':`"
        raise NamkoshError(f"--jobs {worker_count}", "a worker died, perhaps for lack of memory", hint) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _initialize_worker(processor: ChunkHandler | bytes) -> None:
    global _worker_processor
    os.environ["OMP_NUM_THREADS"] = "1"
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent receives Ctrl-C too, and shuts the pool down.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    _worker_processor = pickle.loads(processor) if isinstance(processor, bytes) else processor
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        wait([parent.sentinel])
        os._exit(1)


def _process_chunk(chunk: Chunk) -> ChunkResult:
    return _worker_processor.process_chunk(chunk)
