"""Every figure in the manual, with bnlp and spaCy in the same run. Linux only.

    python -m benchmarks.run --data DIR --peers PYTHON [BENCHMARK ...]

Trained models are cached in the work directory, so only the first run takes hours.
"""

import argparse
import logging
import pkgutil
import subprocess
import sys
from pathlib import Path

from benchmarks.speed import BenchmarkContext
from benchmarks.timing import REPOSITORY_ROOT
from recipes.sources import Sources

TABLE_FUNCTIONS = {
    "speed": "speed:measure_throughput",
    "startup": "speed:measure_startup",
    "memory": "speed:measure_memory",
    "wrapping": "wrapping:measure_wrapping",
    "shipped": "accuracy:measure_shipped_models",
    "teacher": "distillation:measure_teacher",
    "rounds": "distillation:measure_label_curve",
    "crf": "accuracy:measure_crf_accuracy",
    "trainer": "accuracy:measure_crf_trainer",
    "student": "accuracy:measure_distillation_curve",
    "tamil": "languages:measure_tamil",
    "bodo": "languages:measure_bodo",
    "chart": "chart:draw_chart",
    "http": "serving:benchmark_http_batches",
    "clients": "serving:benchmark_concurrent_clients",
    "spacy": "serving:benchmark_spacy_component",
    "scaling": "scaling:measure_scaling",
    "tables": "scaling:measure_table_formats",
    "kinds": "wide:measure_kinds",
    "features": "wide:measure_features",
    "counting": "counting:measure_counting",
}
"""Each takes a `BenchmarkContext` and yields table rows. It is imported only if it is run."""
SCRIPTS = ("adaptation", "amounts", "canonical", "amount_suites", "corpus_tools", "dates", "linking", "romanization")
"""Modules with their own command line."""
TRAINING_SCRIPTS = ("analysis", "papers", "neural_papers", "nested")
"""Those that also take a work directory."""


def main() -> None:
    all_names = [*TABLE_FUNCTIONS, *SCRIPTS, *TRAINING_SCRIPTS]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("benchmarks", nargs="*", choices=all_names, help="by default, all")
    parser.add_argument("--data", type=Path, required=True, help="the directory of public data")
    parser.add_argument("--peers", type=Path, required=True, help="a Python that has bnlp-toolkit and spacy")
    parser.add_argument("--work", type=Path, default=Path("work"), help="the directory for models and timing texts")
    arguments = parser.parse_args()
    logging.getLogger("namkosh").setLevel(logging.ERROR)
    data_directory = arguments.data.absolute()
    work_directory = arguments.work.absolute()
    context = BenchmarkContext(Sources(data_directory, work_directory), arguments.peers)
    for name in arguments.benchmarks or all_names:
        print(f"\n## {name}\n", flush=True)
        if name in TABLE_FUNCTIONS:
            for row in pkgutil.resolve_name(f"benchmarks.{TABLE_FUNCTIONS[name]}")(context):
                print("|", " | ".join(row), "|", flush=True)
            continue
        command = [sys.executable, "-m", f"benchmarks.{name}", "--data", data_directory]
        if name in TRAINING_SCRIPTS:
            command += ["--work", work_directory / name]
        subprocess.run(command, cwd=REPOSITORY_ROOT, check=True)


if __name__ == "__main__":
    main()
