import json
import os
import subprocess
import sys

import pytest

import namkosh
from namkosh.bulk.processor import ChunkProcessor

COMMAND = [sys.executable, "-m", "namkosh", "tag"]


def test_directory_run_resumes_and_repeats_only_what_changed(tmp_path, input_directory, tag_to_records, monkeypatch):
    processed_keys = []
    process_chunk = ChunkProcessor.process_chunk

    def record_chunk(processor, chunk):
        processed_keys.append(chunk.key)
        return process_chunk(processor, chunk)

    def count_resumed_and_total_chunks(change_input=lambda: None, **options):
        (input_directory / "9.txt").write_bytes(b"caf\xe9")
        with pytest.raises(namkosh.NamkoshError, match=r"9\.txt:1"):
            tag_to_records(input_directory)
        (input_directory / "9.txt").write_text("repaired")
        change_input()
        processed_keys.clear()
        records = tag_to_records(input_directory, **options)
        resumed_count = len(processed_keys)
        assert [path.name for path in (tmp_path / "out").iterdir()] == ["tagged.jsonl"]
        assert records == tag_to_records(input_directory, **options)
        return resumed_count, len(processed_keys) - resumed_count

    def reverse_first_file():
        (input_directory / "0.txt").write_text((input_directory / "0.txt").read_text()[::-1])

    monkeypatch.setattr(ChunkProcessor, "process_chunk", record_chunk)
    assert count_resumed_and_total_chunks() == (1, 3)
    assert count_resumed_and_total_chunks(reverse_first_file) == (3, 3)
    assert count_resumed_and_total_chunks(model=namkosh.load(amounts=False)) == (3, 3)
    assert count_resumed_and_total_chunks(per="entity") == (3, 3)


def test_killed_run_leaves_no_output_or_workers_and_resumes(tmp_path, input_directory, tag_to_records):
    blocking_pipe = input_directory / "9.txt"
    os.mkfifo(blocking_pipe)
    output = tmp_path / "killed.jsonl"
    for index in range(20):
        (input_directory / f"5{index}.txt").write_bytes((input_directory / "0.txt").read_bytes())
    with subprocess.Popen([*COMMAND, input_directory, "-o", output, "--jobs", "2"], stderr=subprocess.PIPE) as process:
        with blocking_pipe.open("w"):
            process.kill()
        process.stderr.read()  # Returns only once the workers have closed it too.
    assert not output.exists()
    blocking_pipe.unlink()
    result = subprocess.run([*COMMAND, input_directory, "-o", output], capture_output=True, text=True, check=True)
    assert "Resuming after" in result.stderr
    assert list(map(json.loads, output.read_bytes().splitlines())) == tag_to_records(input_directory)
