"""Throughput on several cores, on Ray, and for each table format."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import batched
from typing import Any

import pandas as pd
import pyarrow as pa

import namkosh
from benchmarks.speed import N_RUNS, TAG_COMMAND, BenchmarkContext, TableRows, make_throughput_task
from benchmarks.timing import measure_medians, run_command


def measure_dataset_seconds(model: namkosh.Model, texts: Sequence[str], block_count: int = 1, **options: Any) -> float:
    """Return the time to tag a dataset that is already in the object store of a running Ray instance."""
    import ray

    from namkosh.integrations.ray import tag_dataset

    ray.data.DataContext.get_current().enable_progress_bars = False
    block_size = -(-len(texts) // block_count)
    dataset = ray.data.from_arrow([pa.table({"text": block}) for block in batched(texts, block_size, strict=False)])
    start_time = time.perf_counter()
    row_count = tag_dataset(dataset, model, **options).materialize().count()
    if row_count != len(texts):
        raise RuntimeError(f"expected {len(texts)} rows, got {row_count}")
    return time.perf_counter() - start_time


def measure_scaling(context: BenchmarkContext) -> TableRows:
    """Compare `--jobs 2` and `--ray` with one job, and `tag_dataset` with `tag_many`."""
    from namkosh.integrations.ray import connected

    text = context.write_timing_text("bn", n_copies=60)

    def make_command_task(*options: object) -> Callable[[], float]:
        return lambda: text.n_words / run_command(*TAG_COMMAND, "--model", "bn", text.path, *options, n_cores=2).seconds

    tasks = {
        "One job": make_command_task(),
        "`--jobs 2`": make_command_task("--jobs", 2),
        "`--ray`, with its start": make_command_task("--ray"),
    }
    rates = measure_medians(tasks, N_RUNS)
    yield f"`namkosh tag`, {text.n_words:,} words", "Words a second", "Ratio to one job"
    for name, rate in rates.items():
        yield name, f"{rate:,.0f}", f"{rate / rates['One job']:.2f}"

    model = namkosh.load("bn")
    lines = text.path.read_text(encoding="utf-8").splitlines()
    text.path.unlink()
    with connected(n_cpus=2):
        measure_dataset_seconds(model, lines[:40_000], 4)  # Starts the workers.
        tasks = {
            "`tag_many`": make_throughput_task("tag_many", "bn", context.write_timing_text("bn")),
            "`tag_dataset` on two cores": lambda: text.n_words / measure_dataset_seconds(model, lines, 16) / 2,
        }
        rates = measure_medians(tasks, N_RUNS)
    yield "Ray Data", "Words a second a core", "Ratio to `tag_many`"
    for name, rate in rates.items():
        yield name, f"{rate:,.0f}", f"{rate / rates['`tag_many`']:.2f}"


def measure_table_formats(context: BenchmarkContext) -> TableRows:
    """Tag each table format into the same format, with an id beside each paragraph, and compare it with JSONL."""
    text = context.write_timing_text("bn", n_copies=10)
    frame = pd.DataFrame({"body": text.path.read_text(encoding="utf-8").splitlines()}).rename_axis("id").reset_index()
    writers = {
        "jsonl": partial(frame.to_json, orient="records", lines=True, force_ascii=False),
        "csv": partial(frame.to_csv, index=False),
        "parquet": frame.to_parquet,
        "xlsx": partial(frame.to_excel, engine="xlsxwriter", index=False),
    }
    yield f"{text.n_words:,} words", "`--per document`", "Ratio to JSONL", "`--per entity`", "Ratio to JSONL", "Memory"
    jsonl_seconds: dict[str, float] = {}
    for format_name, write_table in writers.items():
        source = text.path.with_suffix(f".{format_name}")
        output = text.path.with_name(f"tagged.{format_name}")
        write_table(source)
        cells = []
        peak_megabytes = 0.0
        for per in ("document", "entity"):
            result = run_command(*TAG_COMMAND, source, "--column", "body", "--per", per, "-o", output)
            jsonl_seconds.setdefault(per, result.seconds)
            cells += [f"{text.n_words / result.seconds:,.0f}", f"{jsonl_seconds[per] / result.seconds:.2f}"]
            peak_megabytes = max(peak_megabytes, result.peak_megabytes)
        yield format_name, *cells, f"{peak_megabytes:.0f} MB"
