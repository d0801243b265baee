"""Progress bars, shown only when standard error is a terminal."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager


@contextmanager
def show_progress(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Show a progress bar while the block runs, and yield a function that advances it by a given amount."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(escape(description), total=total)
        yield lambda amount: progress.advance(task, amount)


def track_progress[T](items: Iterable[T], description: str, total: float | None = None) -> Iterator[T]:
    """Yield `items`, advancing a progress bar by one for each."""
    with show_progress(description, total) as advance:
        for item in items:
            yield item
            advance(1)
