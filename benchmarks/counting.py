"""The speed and memory of `namkosh count`, beside `namkosh tag` on the same text."""

import resource
from itertools import accumulate, takewhile

from benchmarks.speed import N_RUNS, TAG_COMMAND, BenchmarkContext, TableRows
from benchmarks.timing import run_command
from recipes.sources import read_raw_lines

CORPORA = ("bn-news", "bn-headlines")
WORD_COUNT = 10_000_000
_COUNT_COMMAND = (TAG_COMMAND[0], "count")


def measure_command(*command: object) -> tuple[float, float]:
    """Return the CPU seconds and the peak megabytes of `command`."""
    start_seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    peak_megabytes = run_command(*command).peak_megabytes
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start_seconds, peak_megabytes


def measure_counting(context: BenchmarkContext, run_count: int = N_RUNS) -> TableRows:
    """Count `WORD_COUNT` words of news, and a tenth of them, and that tenth ten times, which has no more names."""
    lines = [line for name in CORPORA for line in read_raw_lines(context.sources.data_directory, name)]
    word_counts = list(takewhile(WORD_COUNT.__ge__, accumulate(len(line.split()) for line in lines)))
    tenth = lines[: sum(count <= WORD_COUNT // 10 for count in word_counts)]
    inputs = {
        "1 million words": tenth,
        "The same, ten times": tenth * 10,
        "10 million words": lines[: len(word_counts)],
    }
    path = context.sources.work_directory / "counting.txt"
    path.parent.mkdir(parents=True, exist_ok=True)
    yield "Input", "`tag`", "`count`", "Ratio of speeds", "Memory of `tag`", "Memory of `count`"
    for name, input_lines in inputs.items():
        path.write_text("".join(f"{line}\n" for line in input_lines), encoding="utf-8")
        runs = [
            [measure_command(*command, path) for command in (TAG_COMMAND, _COUNT_COMMAND)] for _ in range(run_count)
        ]
        (tag_seconds, tag_megabytes), (seconds, megabytes) = map(min, zip(*runs, strict=True))
        times = (f"{tag_seconds:.1f} s", f"{seconds:.1f} s", f"{tag_seconds / seconds:.2f}")
        yield name, *times, f"{tag_megabytes:.0f} MB", f"{megabytes:.0f} MB"
