import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from namkosh import NamkoshError


def test_jobs_keep_the_order_of_results_and_errors(input_directory, tag_to_records):
    assert tag_to_records(input_directory, jobs=3) == tag_to_records(input_directory)
    (input_directory / "2a.txt").write_bytes(b"\xff")
    (input_directory / "3a.csv").write_text("no,such\n")
    with pytest.raises(NamkoshError, match=r"2a\.txt:1"):
        tag_to_records(input_directory, jobs=2)


@pytest.mark.skipif(sys.platform != "linux", reason="it finds the workers in /proc")
def test_dead_worker_is_an_error(tmp_path, input_directory):
    command = [sys.executable, "-m", "namkosh", "tag", "-o", tmp_path / "out.jsonl", "--jobs", "2"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        while process.poll() is None and len(children.read_text().split()) < 2:
            time.sleep(0.02)
        os.kill(int(children.read_text().split()[-1]), signal.SIGKILL)
        _, message = process.communicate((input_directory / "0.txt").read_bytes() * 5)
    assert (process.returncode, b"a worker died" in message) == (1, True)
    assert not (tmp_path / "out.jsonl").exists()
