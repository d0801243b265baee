"""The `namkosh` command. Each module here parses arguments, calls the library and prints."""

import atexit
import gc
import logging
import os
import signal
import sys

from namkosh.errors import NamkoshError


def main() -> None:
    """Run the command, and turn a user's mistake into one message and an exit status."""
    # Searching the libraries' objects for cycles, as they load and again at exit, would slow a short run.
    gc.set_threshold(200_000, 10, 10)
    atexit.register(_skip_final_collection)
    from namkosh.cli.app import app

    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    logger = logging.getLogger("namkosh")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    _install_exit_handlers()
    try:
        app()
    except NamkoshError as error:
        sys.exit(f"namkosh: {error}")
    except MemoryError:
        sys.exit("namkosh: out of memory. Split the largest input or its longest line, or use fewer --jobs.")
    except OSError as error:  # An error in a file is a NamkoshError, so this one is in standard output.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(f"namkosh: {error.filename or '<stdout>'}: {error.strerror}. Check the path and the free space.")


def _skip_final_collection() -> None:
    if "torch" not in sys.modules:  # Its nanobind extensions would report each uncollected object as a leak.
        gc.freeze()


def _install_exit_handlers() -> None:
    """Make SIGTERM and SIGHUP unwind the stack, so that temporary files are removed. `nohup` still has its effect."""
    for name in ("SIGTERM", "SIGHUP"):
        signal_number = getattr(signal, name, None)
        if signal_number and signal.getsignal(signal_number) != signal.SIG_IGN:
            signal.signal(signal_number, lambda number, _: sys.exit(128 + number))
