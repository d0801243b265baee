"""F1 against throughput on bn-rifat, for both peers and every kind that the split can train."""

from pathlib import Path

import matplotlib.pyplot as plt

from benchmarks.accuracy import (
    DISTILLATION_TOKEN_COUNTS,
    compute_test_f1,
    format_percent,
    train_on_split,
    train_student,
    train_teacher,
)
from benchmarks.speed import N_RUNS, BenchmarkContext, TableRows, make_throughput_task
from benchmarks.timing import REPOSITORY_ROOT, measure_medians
from recipes.vectors import build_vector_file

CHART_PATH = REPOSITORY_ROOT / "docs" / "chart.svg"
SPLIT = "bn-rifat"
PEERS = ("bnlp", "spaCy")
TIMED_LINE_COUNTS = {"transformer": 60, "vote": 60, "recurrent": 1500, "spaCy": 2000}
"""The slow systems are timed on only this many lines."""
LEFT_LABELLED_SYSTEMS = ("vote", "hybrid", "rules")


def train_base_models(context: BenchmarkContext) -> dict[str, Path]:
    """Return a model of each kind that needs no other model."""
    vector_file = build_vector_file(context.sources, "bn")
    models = {kind: train_on_split(context, kind, kind, SPLIT) for kind in ("rules", "gazetteer", "hmm")}
    for kind in ("hybrid", "recurrent"):
        models[kind] = train_on_split(context, kind, kind, SPLIT, vector_file=vector_file)
    models["crf"] = train_on_split(context, f"crf-{SPLIT}", "crf", SPLIT, vector_file=vector_file)
    models["transformer"] = train_teacher(context)
    return models


def train_models(context: BenchmarkContext) -> dict[str, Path]:
    models = train_base_models(context)
    models["fast"] = train_student(context, DISTILLATION_TOKEN_COUNTS[-1])
    voters = [models[kind] for kind in ("transformer", "fast", "recurrent")]
    models["vote"] = train_on_split(context, "vote-of-three", "vote", SPLIT, models=voters)
    return models


def save_scatter_plot(f1_scores: dict[str, float], throughputs: dict[str, float]) -> None:
    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "namkosh", "font.size": 11}
    figure, axes = plt.subplots(figsize=(7.5, 4), layout="constrained")
    for name, f1 in f1_scores.items():
        point = (throughputs[name], 100 * f1)
        color, marker = ("#8a8a8a", "s") if name in PEERS else ("#0b6e4f", "o")
        label_offset, alignment = (-7, "right") if name in LEFT_LABELLED_SYSTEMS else (7, "left")
        axes.scatter(*point, color=color, marker=marker)
        axes.annotate(name, point, color=color, xytext=(label_offset, -3), textcoords="offset points", ha=alignment)
    axes.set(xscale="log", xlabel="Words per second on one core", ylabel=f"Strict F1 on {SPLIT}")
    axes.margins(0.14, 0.08)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(CHART_PATH, metadata={"Date": None})


def draw_chart(context: BenchmarkContext) -> TableRows:
    f1_scores = {}
    tasks = {}
    for kind, model_directory in train_models(context).items():
        text = context.write_timing_text("bn", TIMED_LINE_COUNTS.get(kind))
        f1_scores[kind] = compute_test_f1(context, SPLIT, model=model_directory)
        tasks[kind] = make_throughput_task("tag_many", model_directory, text)
    for peer in PEERS:
        text = context.write_timing_text("bn", TIMED_LINE_COUNTS.get(peer))
        f1_scores[peer] = compute_test_f1(
            context, SPLIT, predictions=context.train_peer(peer.lower()) / "predicted.conll"
        )
        tasks[peer] = context.make_peer_throughput_task(peer.lower(), text)
    throughputs = measure_medians(tasks, N_RUNS)
    save_scatter_plot(f1_scores, throughputs)
    yield "System", "F1", "Words per second", "Times bnlp"
    for name in sorted(f1_scores, key=f1_scores.__getitem__, reverse=True):
        throughput = throughputs[name]
        yield name, format_percent(f1_scores[name]), f"{throughput:,.0f}", f"{throughput / throughputs['bnlp']:.3g}"
