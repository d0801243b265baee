import json
from pathlib import Path

TRAIN = "রহিম\tB-PER\nউদ্দিন\tI-PER\nভোলা\tB-LOC\nগেলেন\tO\n\nভোলা\tB-<script>\nদূরে\tO\n"

TEST = "ভোলা\tB-LOC\n,\tO\nদূরে\tO\n"


def test_stats_gives_counts_tables_and_charts(write_file, run_cli):
    write_file("train.conll", TRAIN)
    write_file("test.conll", TEST)
    counts = json.loads(run_cli("corpus stats train.conll test.conll --json --html page.html").stdout)
    assert (counts["n_sentences"], counts["n_tokens"], counts["n_unique_tokens"]) == (3, 9, 6)
    assert counts["sentence_length"] == {"min": 2, "max": 4, "mean": 3}
    assert counts["parts"]["test.conll"]["tags"] == {"B-LOC": 1, "I-LOC": 0, "O": 2}
    assert "B-LOC 1 1 2" in " ".join(run_cli("corpus stats train.conll test.conll").stdout.split())
    page = Path("page.html").read_text(encoding="utf-8")
    assert (page.count("<svg"), page.count("<script")) == (4, 0)
    assert "2 (50.0%)" in page
