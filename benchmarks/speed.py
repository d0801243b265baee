"""Throughput, start-up time and memory. Words are counted by splitting on white space."""

import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.timing import measure_medians, read_reported_seconds, run_command
from recipes.sources import Sources

TAG_COMMAND = (Path(sys.executable).with_name("namkosh"), "tag")
NEWS_CORPORA = {
    "bn": ["bn-news"],
    "as": ["as-news"],
    "si": ["si-news-2021"],
    "hi": ["hi-news-bbc", "hi-news-covid", "hi-news-disasters"],
}
N_RUNS = 3
N_THROUGHPUT_RUNS = 7
"""A `tag_many` run lasts a quarter of a second, so under other load the median of three runs is unstable."""

type TableRows = Iterator[tuple[str, ...]]


class TimingText(NamedTuple):
    path: Path
    n_words: int


class BenchmarkContext(NamedTuple):
    sources: Sources
    peer_python: Path

    @property
    def peer_command(self) -> tuple[object, ...]:
        return self.peer_python, "-m", "benchmarks.peers"

    def write_timing_text(self, lang: str, n_lines: int | None = None, n_copies: int = 1) -> TimingText:
        """Write `n_copies` of `n_lines` of held-out news, which no bundled model has seen even as raw text."""
        lines = [line for name in NEWS_CORPORA[lang] for line in self.sources.read_timing_lines(name)][:n_lines]
        path = self.sources.work_directory / "timing" / f"{lang}-{len(lines)}x{n_copies}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", encoding="utf-8") as file:
            file.writelines(["".join(f"{line}\n" for line in lines)] * n_copies)
        return TimingText(path, n_copies * sum(len(line.split()) for line in lines))

    def train_peer(self, name: str) -> Path:
        """Train the peer `name` on bn-rifat unless it is cached, and return its model directory."""
        directory = self.sources.work_directory / "peers" / name
        if not (directory / "predicted.conll").exists():
            run_command(*self.peer_command, "train", name, self.sources.data_directory / "splits/bn-rifat", directory)
        return directory

    def make_peer_throughput_task(self, name: str, text: TimingText) -> Callable[[], float]:
        """Return a function that measures the words per second of the peer `name`."""
        command = (*self.peer_command, "time", name, self.train_peer(name), text.path)
        return lambda: text.n_words / read_reported_seconds(*command)


def make_throughput_task(method: str, model: object, text: TimingText) -> Callable[[], float]:
    """Return a function that measures the words per second of `method`, which is `tag` or `tag_many`."""
    command = (sys.executable, "-m", "benchmarks.timing", method, model, text.path)
    return lambda: text.n_words / read_reported_seconds(*command)


def measure_throughput(context: BenchmarkContext) -> TableRows:
    news = context.write_timing_text("bn")
    large_text = context.write_timing_text("bn", n_copies=20)
    tasks = {
        "bnlp": context.make_peer_throughput_task("bnlp", news),
        "spaCy": context.make_peer_throughput_task("spacy", context.write_timing_text("bn", 2000)),
        "`tag_many`, bn": make_throughput_task("tag_many", "bn", news),
        "`tag_many`, auto": make_throughput_task("tag_many", "auto", news),
        "`tag_many`, as": make_throughput_task("tag_many", "as", context.write_timing_text("as")),
        "`tag_many`, si": make_throughput_task("tag_many", "si", context.write_timing_text("si")),
        "`tag_many`, hi": make_throughput_task("tag_many", "hi", context.write_timing_text("hi")),
        "`tag`, one paragraph per call, bn": make_throughput_task("tag", "bn", news),
        "`tag`, one paragraph per call, auto": make_throughput_task("tag", "auto", news),
        "`namkosh tag`, start to exit": lambda: large_text.n_words / run_command(*TAG_COMMAND, large_text.path).seconds,
    }
    throughputs = measure_medians(tasks, N_THROUGHPUT_RUNS)
    yield f"{news.n_words:,} words", "Words per second", "Times bnlp"
    for name, throughput in throughputs.items():
        yield name, f"{throughput:,.0f}", f"{throughput / throughputs['bnlp']:.1f}"


def measure_startup(context: BenchmarkContext) -> TableRows:
    path = context.write_timing_text("bn", 1).path

    def measure_seconds(*command: object) -> float:
        return run_command(*command, path).seconds

    tasks = {
        "bnlp": partial(measure_seconds, *context.peer_command, "tag", "bnlp", context.train_peer("bnlp")),
        "`namkosh tag`": partial(measure_seconds, *TAG_COMMAND),
    }
    durations = measure_medians(tasks, N_RUNS)
    with tempfile.TemporaryDirectory() as empty_cache:
        durations["`namkosh tag`, first run"] = run_command(*TAG_COMMAND, path, NUMBA_CACHE_DIR=empty_cache).seconds
    yield "One line", "Seconds", "Times bnlp"
    for name, seconds in durations.items():
        yield name, f"{seconds:.2f}", f"{seconds / durations['bnlp']:.2f}"


def measure_memory(context: BenchmarkContext) -> TableRows:
    copy_bytes = context.write_timing_text("bn").path.stat().st_size
    yield "File", "Peak memory", "Seconds"
    for megabytes in (50, 500):
        path = context.write_timing_text("bn", n_copies=round(megabytes * 1e6 / copy_bytes)).path
        result = run_command(*TAG_COMMAND, path)
        yield f"{path.stat().st_size / 1e6:.0f} MB", f"{result.peak_megabytes:.0f} MB", f"{result.seconds:.1f}"
        path.unlink()
