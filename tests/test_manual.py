"""The manual builds, its examples run, and its links resolve. New pages are discovered automatically."""

import re
import runpy
import shlex
import subprocess
import sys
from html import unescape
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

import namkosh
from namkosh.cli.app import app
from namkosh.corpus import save_examples

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("src/namkosh/models/*.md")])
EXECUTED_PAGES = {"docs/tagging.md", "docs/tables.md", "docs/scoring.md"}
"""Pages whose commands need only `example_directory`. The walkthrough has its own test, and others are only parsed."""


def get_page_id(page):
    return page.relative_to(ROOT).as_posix()


def find_code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def find_commands(page):
    lines = "".join(find_code_blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("namkosh ")]


def parametrize_pages(predicate):
    return pytest.mark.parametrize("page", list(filter(predicate, PAGES)), ids=get_page_id)


@pytest.fixture(scope="module")
def example_directory(tmp_path_factory, training_context):
    """Create the files that the manual's examples refer to."""
    directory = tmp_path_factory.mktemp("manual")
    for format, names in {
        "conll": ["train.conll", "test.conll"],
        "jsonl": ["more.jsonl", "output.jsonl"],
        "text": ["news.txt", "news.txt.gz", "archive/a.txt"],
    }.items():
        for name in names:
            save_examples(training_context.corpora[0].examples, directory / name, format)
    (directory / "news.csv").write_text("id,body\n1,আমরা কাল খুলনায় যাব।\n", encoding="utf-8")
    namkosh.tag_files(directory / "news.csv", directory / "news.xlsx", column="body")
    namkosh.train("hmm", directory / "train.conll", lang="bn", output=directory / "my-model")
    return directory


@pytest.fixture(scope="module")
def site_directory(tmp_path_factory):
    """Build the site in strict mode, in which a broken link or an invalid docstring is an error."""
    directory = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "properdocs", "build", "--strict", "--site-dir", directory]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return directory


@parametrize_pages(lambda page: find_code_blocks(page, "python"))
def test_python_examples_run(page, example_directory, monkeypatch):
    monkeypatch.chdir(example_directory)
    try:
        exec("\n".join(find_code_blocks(page, "python")), {"__name__": "example"})
    except (ModuleNotFoundError, namkosh.NamkoshError) as error:
        missing_module = getattr(error.__cause__ or error, "name", None)
        if sys.version_info >= (3, 15) and missing_module in ("onnxruntime", "ray"):
            pytest.skip(f"{missing_module} has no build for this version of Python")
        raise


@parametrize_pages(find_commands)
def test_commands_run_or_parse(page, example_directory, monkeypatch):
    monkeypatch.chdir(example_directory)
    for arguments in find_commands(page):
        if get_page_id(page) in EXECUTED_PAGES:
            result = CliRunner().invoke(app, arguments)
            assert result.exit_code == 0, (arguments, result.output, result.exception)
        else:
            command = typer.main.get_command(app)
            while hasattr(command, "commands"):
                command = command.commands[arguments.pop(0)]
            command.make_context("namkosh", arguments)


def test_cli_reference_is_current():
    generator = runpy.run_path(ROOT / "docs/tools/reference.py")
    assert generator["OUTPUT_PATH"].read_text(encoding="utf-8") == generator["render_cli_reference"](), (
        "Run `make docs`"
    )


def test_site_has_the_readme_and_links_to_every_page(site_directory):
    home_page = (site_directory / "index.html").read_text(encoding="utf-8")
    assert "Bengali" in home_page
    for page in ROOT.glob("docs/**/*.md"):
        assert f'href="{page.relative_to(ROOT / "docs").with_suffix(".html").as_posix()}"' in home_page


def test_api_reference_has_public_names_with_types_and_parameters(site_directory):
    html = (site_directory / "api.html").read_text(encoding="utf-8")
    for name in (*namkosh.__all__, "core.annotation.Example", "evaluation.Scores", "server.Limits.max_bytes"):
        assert f'id="namkosh.{name}"' in html
    text = " ".join(unescape(re.sub("<[^>]+>", "", html)).split())
    assert "limits: Limits | None" in text
    assert "The limits on requests." in text


def test_relative_links_resolve_in_the_source_tree():
    broken_links = [
        f"{get_page_id(page)}: {target}"
        for page in PAGES
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
        if not (page.parent / target).exists()
    ]
    assert not broken_links
