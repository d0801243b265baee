"""`namkosh serve`."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Option

from namkosh.cli.options import LabelsOption, resolve_kb_option
from namkosh.server import DEFAULT_HOST, DEFAULT_PORT, Limits, serve


def serve_command(  # noqa: PLR0913
    model: Annotated[
        list[str] | None,
        Option(metavar="NAME|PATH", help="Can be repeated, and the first is the default. Default: all shipped models."),
    ] = None,
    host: Annotated[str, Option(help="The address to listen on. 0.0.0.0 accepts other machines.")] = DEFAULT_HOST,
    port: Annotated[int, Option(metavar="N", help="The port to listen on. 0 selects any free port.")] = DEFAULT_PORT,
    kb: Annotated[str | None, Option(metavar="PATH", help="The knowledge base to link to, or `shipped`.")] = None,
    no_links: Annotated[bool, Option("--no-links", help="Disable entity linking.")] = False,
    nested: Annotated[bool, Option("--nested", help="Also return the names inside names.")] = False,
    names: Annotated[list[Path] | None, Option(metavar="FILE", help="Your own names, as for `tag`.")] = None,
    amounts: Annotated[bool | None, Option(help="Find amounts and dates, as for `tag`.", show_default=False)] = None,
    labels: LabelsOption = None,
    max_bytes: Annotated[int, Option(metavar="N", help="The largest request body.")] = Limits.max_bytes,
    max_texts: Annotated[int, Option(metavar="N", help="The most texts in one request.")] = Limits.max_texts,
    max_requests: Annotated[int, Option(metavar="N", help="The most concurrent requests.")] = Limits.max_requests,
    max_waiting_bytes: Annotated[
        int, Option(metavar="N", help="The largest total size of concurrent request bodies.")
    ] = Limits.max_waiting_bytes,
    timeout: Annotated[
        float, Option(metavar="SECONDS", help="The time for a client to send a body, or to read a response.")
    ] = Limits.timeout,
) -> None:
    """Tag text over HTTP, and in a web page."""
    limits = Limits(
        max_bytes=max_bytes,
        max_texts=max_texts,
        max_requests=max_requests,
        max_waiting_bytes=max_waiting_bytes,
        timeout=timeout,
    )
    with _exit_on_signals():
        serve(
            model or (),
            host=host,
            port=port,
            limits=limits,
            kb=resolve_kb_option(kb, no_links),
            nested=nested,
            names=names,
            amounts=amounts,
            labels=labels,
        )


@contextmanager
def _exit_on_signals() -> Iterator[None]:
    """Exit with status 0 on SIGINT or SIGTERM. While Uvicorn runs, it defers them until its requests are finished.

    The handler does not raise, because Python discards an exception raised in a finalizer or a ctypes callback, and
    LLVM runs many of both during compilation. The service has no open output files to clean up.
    """
    previous_handlers = {
        signal_number: signal.signal(signal_number, lambda *_: os._exit(0))
        for signal_number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for signal_number, handler in previous_handlers.items():
            signal.signal(signal_number, handler)
