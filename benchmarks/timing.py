"""Timing in fresh processes that are pinned to one core.

`python -m benchmarks.timing {tag,tag_many} MODEL TEXT` prints the seconds that tagging each line of TEXT takes.
"""

import os
import statistics
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

REPOSITORY_ROOT = Path(__file__).parent.parent
SINGLE_THREAD_ENVIRONMENT = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "RAYON_NUM_THREADS": "1"}


class CommandResult(NamedTuple):
    seconds: float
    peak_megabytes: float
    stdout: str


def run_command(*command: object, capture_stdout: bool = False, n_cores: int = 1, **environment: str) -> CommandResult:
    """Run `command` in the repository root on `n_cores` cores, and measure its wall time and peak memory."""
    start_time = time.perf_counter()
    with subprocess.Popen(
        [str(argument.absolute() if isinstance(argument, Path) else argument) for argument in command],
        stdout=subprocess.PIPE if capture_stdout else subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=REPOSITORY_ROOT,
        env=os.environ | SINGLE_THREAD_ENVIRONMENT | environment,
        text=True,
    ) as process:
        os.sched_setaffinity(process.pid, sorted(os.sched_getaffinity(0))[-n_cores:])
        stdout = process.stdout.read() if process.stdout else ""
        peak_kilobytes = 0
        # Poll the child's own high-water mark: the figure from `wait4` would start at this process's size.
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2]
            peak_kilobytes = max(peak_kilobytes, int(status.split()[0]) if status else 0)
            time.sleep(max(0.002, (time.perf_counter() - start_time) / 200))  # Faster polling would slow the child.
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return CommandResult(time.perf_counter() - start_time, peak_kilobytes / 1024, stdout)


def read_reported_seconds(*command: object) -> float:
    """Run `command`, and return the duration that it prints."""
    return float(run_command(*command, capture_stdout=True).stdout)


def measure_medians(tasks: Mapping[str, Callable[[], float]], n_runs: int) -> dict[str, float]:
    """Return each task's median result. The runs are interleaved, so that machine load affects all tasks equally."""
    rounds = [{name: task() for name, task in tasks.items()} for _ in range(n_runs)]
    return {name: statistics.median(results[name] for results in rounds) for name in tasks}


def main(method: str, model_name: str, path: str) -> None:
    import namkosh

    model = namkosh.load(model_name)
    lines = Path(path).read_text(encoding="utf-8").splitlines()
    model.tag(lines[0])
    start_time = time.perf_counter()
    deque(model.tag_many(lines) if method == "tag_many" else map(model.tag, lines), maxlen=0)
    print(time.perf_counter() - start_time)


if __name__ == "__main__":
    main(*sys.argv[1:])
