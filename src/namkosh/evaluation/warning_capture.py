"""Recording of logged warnings, so that a report can repeat what the terminal showed."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class _RecordingHandler(logging.Handler):
    """Records the warnings of the thread that created it."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []
        self._thread_id = threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread_id and record.getMessage() not in self.messages:
            self.messages.append(record.getMessage())


@contextmanager
def capture_warnings() -> Iterator[list[str]]:
    """Yield a list that receives each distinct warning that this thread logs. The warnings are still shown."""
    logger = logging.getLogger("namkosh")
    recorder = _RecordingHandler()
    handlers: list[logging.Handler] = [recorder]
    if logging.lastResort and not logger.hasHandlers():  # Any handler disables logging's fallback to stderr.
        handlers.append(logging.lastResort)
    for handler in handlers:
        logger.addHandler(handler)
    try:
        yield recorder.messages
    finally:
        for handler in handlers:
            logger.removeHandler(handler)
