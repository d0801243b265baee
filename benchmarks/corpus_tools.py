"""Time `corpus lint` and `eval` against SeqScore, on the corpus of Karim et al. and on a tenth of it.

    python -m benchmarks.corpus_tools --data DIR

Each command runs in a fresh process on the same CoNLL files. Times are CPU seconds, the minimum of `--runs`
interleaved runs.
"""

import argparse
import json
import logging
import random
import resource
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from namkosh.core.annotation import Example
from namkosh.corpus import save_examples
from namkosh.corpus.files import read_splits

CORPUS_PATH = "corpora/bn-karim/Bangla-NER-Splitted-Dataset.json.gz"


class CommandResult(NamedTuple):
    cpu_seconds: float
    stdout: str


def add_errors(examples: list[Example]) -> list[Example]:
    """Return predictions that miss a tenth of the entities and mislabel another tenth."""
    rng = random.Random(0)
    predictions = []
    for example in examples:
        kept_spans = [span for span in example.spans if rng.random() > 0.1]
        spans = (span._replace(label="ORG") if rng.random() < 0.1 else span for span in kept_spans)
        predictions.append(replace(example, spans=tuple(spans)))
    return predictions


def run_program(program: str, *arguments: object) -> CommandResult:
    """Run `program` from this environment. Its exit status is ignored, as `lint` exits with 1."""
    command = [Path(sys.executable).with_name(program), *map(str, arguments)]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    process = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if not process.stdout:
        raise SystemExit(process.stderr)
    return CommandResult(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, process.stdout)


def measure_jobs(examples: list[Example], directory: Path, run_count: int) -> dict[str, list[float]]:
    """Return Namkosh's and SeqScore's CPU seconds for each job, after checking that their F1 scores are equal."""
    gold_path = directory / "gold.conll"
    predicted_path = directory / "predicted.conll"
    save_examples(examples, gold_path, "conll")
    save_examples(add_errors(examples), predicted_path, "conll")
    seqscore_options = ("--labels", "BIO", "--score-format", "delim", "--reference", gold_path)
    commands_by_job = {
        "lint": [("namkosh", "corpus", "lint", gold_path), ("seqscore", "validate", "--labels", "BIO", gold_path)],
        "eval": [
            ("namkosh", "eval", gold_path, "--predictions", predicted_path, "--json"),
            ("seqscore", "score", *seqscore_options, predicted_path),
        ],
    }
    best_results = {}
    for job, commands in commands_by_job.items():
        rounds = [[run_program(*command) for command in commands] for _ in range(run_count)]
        best_results[job] = [min(results) for results in zip(*rounds, strict=True)]
    namkosh_result, seqscore_result = best_results["eval"]
    namkosh_f1 = 100 * json.loads(namkosh_result.stdout)["strict"]["f1"]
    total_row = next(line for line in seqscore_result.stdout.splitlines() if line.startswith("ALL"))
    seqscore_f1 = float(total_row.split("\t")[3])
    if abs(namkosh_f1 - seqscore_f1) > 0.006:
        raise SystemExit(f"Namkosh's F1 is {namkosh_f1}, but SeqScore's is {seqscore_f1}")
    return {job: [result.cpu_seconds for result in results] for job, results in best_results.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help=f"the directory that holds {CORPUS_PATH}")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    examples = [example for corpus in read_splits([options.data / CORPUS_PATH]) for example in corpus.examples]
    with tempfile.TemporaryDirectory() as directory:
        tenth_seconds = measure_jobs(examples[::10], Path(directory), options.runs)
        full_seconds = measure_jobs(examples, Path(directory), options.runs)
    print(f"{sum(len(example.tokens or ()) for example in examples):,} tokens\n")
    print("| Job | Namkosh | SeqScore | Ratio | Namkosh on a tenth | Growth |\n|---|---|---|---|---|---|")
    for job, (seconds, seqscore_seconds) in full_seconds.items():
        tenth = tenth_seconds[job][0]
        comparison = f"{seconds:.2f} s | {seqscore_seconds:.2f} s | {seqscore_seconds / seconds:.1f}×"
        print(f"| `{job}` | {comparison} | {tenth:.2f} s | {seconds / tenth:.1f}× |")


if __name__ == "__main__":
    main()
