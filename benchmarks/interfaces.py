"""Timers for one model and its options through each interface."""

import json
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import spacy

import namkosh
from benchmarks.scaling import measure_dataset_seconds
from benchmarks.serving import measure_http_seconds, run_server
from benchmarks.speed import TAG_COMMAND
from benchmarks.timing import run_command

INTERFACES = ("API", "CLI", "HTTP", "spaCy", "Ray Data")

type Timer = Callable[[Sequence[str]], float]
"""Returns the seconds that tagging some texts takes."""


def _measure_call_seconds(tag_texts: Callable[[Sequence[str]], Iterable[object]], texts: Sequence[str]) -> float:
    start_time = time.perf_counter()
    deque(tag_texts(texts), maxlen=0)
    return time.perf_counter() - start_time


def _measure_command_seconds(arguments: Sequence[object], input_path: Path, texts: Sequence[str]) -> float:
    input_path.write_text("".join(f"{json.dumps({'text': text}, ensure_ascii=False)}\n" for text in texts), "utf-8")
    return run_command(*TAG_COMMAND, *arguments, input_path).seconds


def _format_options(options: dict[str, Any]) -> list[str]:
    return [f"--{name}" if value is True else f"--{name}={value}" for name, value in options.items()]


@contextmanager
def open_timers(
    model_name: object, work_directory: Path, date: str | None = None, **load_options: Any
) -> Iterator[dict[str, Timer]]:
    """Yield a timer for each of `INTERFACES` that has `load_options`. Ray must be running."""
    model = namkosh.load(model_name, **load_options)
    date_option = {"date": date} if date else {}
    arguments = _format_options({"model": model_name} | load_options | date_option)
    with run_server(model_name, *_format_options(load_options)) as server:
        timers = {
            "API": partial(_measure_call_seconds, partial(model.tag_many, dates=date)),
            "CLI": partial(_measure_command_seconds, arguments, work_directory / "input.jsonl"),
            "HTTP": partial(measure_http_seconds, server, **date_option),
            "Ray Data": partial(measure_dataset_seconds, model, **date_option),
        }
        if "names" not in load_options:
            nlp = spacy.blank("bn")
            nlp.max_length = 10**8
            nlp.add_pipe("namkosh", config={"model": str(model_name)} | load_options | date_option)
            timers["spaCy"] = partial(_measure_call_seconds, nlp.pipe)
        yield timers
