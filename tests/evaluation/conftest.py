import pytest
from typer.testing import CliRunner

from namkosh.cli.app import app

GOLD = "নতুন\tB-LOC\nদিল্লি\tI-LOC\n<script>\tO\nইউনিসেফ-এর\tB-ORG\n\nরাজু\tB-PER\nএল\tO\n"


@pytest.fixture
def run_command(tmp_path, monkeypatch):
    """Write a gold file and its variants to a new working directory, and return a function that runs the CLI."""
    monkeypatch.chdir(tmp_path)
    for name, content in {
        "gold.conll": GOLD,
        "illegal.conll": GOLD.replace("B-LOC", "I-LOC").replace("B-PER", "O"),
        "wrong.conll": GOLD.replace("ORG", "LOC").replace("B-PER", "O"),
        "other.conll": GOLD.replace("এল", "গেল"),
        "short.conll": GOLD.partition("\n\n")[0],
    }.items():
        (tmp_path / name).write_text(content, encoding="utf-8")
    return lambda command: CliRunner().invoke(app, command.split(), catch_exceptions=False).stdout
