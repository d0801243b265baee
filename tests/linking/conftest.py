import pytest

from namkosh import build_kb, link_spans
from namkosh.core.annotation import Example, Span


@pytest.fixture
def build_from_files(tmp_path):
    """Return a function that builds `built.kb` from keywords such as `a_csv=content`, which is the file `a.csv`."""

    def build_from_files(languages=(), **files):
        paths = [tmp_path / name.replace("_", ".") for name in files]
        for path, content in zip(paths, files.values(), strict=True):
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return build_kb(paths, tmp_path / "built.kb", languages=languages)

    return build_from_files


@pytest.fixture
def parse_markup():
    """Return a function from marked text to an `Example`. `[name]` is a LOC, and `[name/LABEL]` has that label."""

    def parse_markup(markup):
        text = ""
        spans = []
        for index, segment in enumerate(markup.replace("]", "[").split("[")):
            if index % 2:
                segment, _, label = segment.partition("/")
                spans.append(Span(len(text), len(text) + len(segment), label or "LOC"))
            text += segment
        return Example(text, tuple(spans))

    return parse_markup


@pytest.fixture
def link_markup(parse_markup):
    """Return a function that gives the link of each span of marked text."""
    return lambda kb, markup, lang="bn": next(link_spans([parse_markup(markup)], kb, lang))
