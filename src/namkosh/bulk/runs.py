"""What every run over many chunks needs: an executor, and the totals and rejects of its results."""

import json
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING

from namkosh.bulk.processor import ChunkHandler, ChunkResult
from namkosh.bulk.summary import RunSummary, format_count
from namkosh.bulk.writers import EncodedChunk
from namkosh.corpus.diagnostics import DiagnosticCounter
from namkosh.errors import NamkoshError
from namkosh.io.files import write_bytes

if TYPE_CHECKING:
    from namkosh.bulk.process_pool import ChunkMapper

MAX_JOBS = 256

REPAIRS_HEADING = "Repaired in reading (`namkosh corpus lint` lists each)"


def start_executor(processor: ChunkHandler, jobs: int | None, ray: bool | str) -> AbstractContextManager[ChunkMapper]:
    """Return the context whose function maps chunks to their results: here, in `jobs` processes or on `ray`."""
    if jobs is not None and not 1 <= jobs <= MAX_JOBS:
        raise NamkoshError("--jobs", f"{jobs} is out of range", f"Give a number from 1 to {MAX_JOBS}")
    if ray:
        from namkosh.bulk.ray_executor import start_ray_executor
        from namkosh.bulk.ray_startup import LOCAL_ADDRESS

        return start_ray_executor(processor, LOCAL_ADDRESS if ray is True else str(ray), jobs)
    if jobs and jobs > 1:
        from namkosh.bulk.process_pool import start_process_pool

        return start_process_pool(processor, jobs)
    return nullcontext(partial(map, processor.process_chunk))


class ResultAggregator:
    """Adds up the counts of the chunks, and writes their bad records to the rejects file."""

    def __init__(self, repairs: DiagnosticCounter, rejects_path: Path | None) -> None:
        self.summary = RunSummary()
        self._repairs = repairs
        self._rejects_path = rejects_path
        self._rejects_stack = ExitStack()
        self._rejects_file: IO[bytes] | None = None
        self._first_reject = b""

    @property
    def is_everything_rejected(self) -> bool:
        return self.summary.reject_count > 0 and self.summary.text_count == 0

    def open_rejects_file(self) -> ExitStack:
        """Open the rejects file, if there is one, and return the context that completes or discards it."""
        if self._rejects_path:
            self._rejects_file = self._rejects_stack.enter_context(write_bytes(self._rejects_path))
        return self._rejects_stack

    def add_result(self, result: ChunkResult) -> None:
        self.summary.add_summary(result.summary)
        for kind, location, count in result.repairs:
            self._repairs.add(kind, location, count)
        if self._rejects_file:
            self._rejects_file.write(result.rejects)
            self._first_reject = self._first_reject or result.rejects.partition(b"\n")[0]

    def iter_encoded_chunks(self, results: Iterable[ChunkResult]) -> Iterator[EncodedChunk]:
        for result in results:
            self.add_result(result)
            yield result.encoded
        self.check_any_tagged()

    def check_any_tagged(self) -> None:
        """If every record was rejected, complete the rejects file and raise, so that an existing output is kept."""
        if self.is_everything_rejected:
            self._rejects_stack.close()
            reject = json.loads(self._first_reject)
            rejects = format_count(self.summary.reject_count, "bad record")
            cause = f"{reject['reason']}. Nothing could be tagged ({rejects} in {self._rejects_path})"
            raise NamkoshError(reject["source"], cause, reject["remedy"])
