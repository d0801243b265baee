import pytest


@pytest.fixture
def write_file(tmp_path):
    """Return a function that writes a file, byte for byte, and returns its path."""

    def write_content(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_content


@pytest.fixture
def list_entities():
    """Return a function that lists each example's entities as pairs of text and label."""
    return lambda examples: [
        [(example.text[start:end], label) for start, end, label in example.spans] for example in examples
    ]
