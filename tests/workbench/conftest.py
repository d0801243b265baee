import shlex

import pytest
from typer.testing import CliRunner

from namkosh.cli.app import app


@pytest.fixture
def write_file(tmp_path, monkeypatch):
    """Return a function that writes a file, byte for byte, in a new working directory."""
    monkeypatch.chdir(tmp_path)

    def write_content(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path.relative_to(tmp_path)

    return write_content


@pytest.fixture
def run_cli():
    return lambda command: CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)
