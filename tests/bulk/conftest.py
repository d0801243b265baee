import json
import random

import pytest

import namkosh

TEXTS = [
    "সুমন খুলনায় দেড় লাখ টাকা পাঠালেন।",
    '😀 সে বলল, "আমরা ২৬ মার্চ ঢাকায় যাব"; তারপর\nচুপ।',
    "අපි ගාල්ලට යනවා.",
    "আজ খুব বৃষ্টি হল।",
    "",
]


@pytest.fixture(scope="session")
def model():
    return namkosh.load()


@pytest.fixture(scope="session")
def texts():
    return TEXTS


@pytest.fixture(scope="session")
def many_texts():
    """Enough distinct texts for several chunks."""
    rng = random.Random(0)
    return [f"{rng.choice(TEXTS[:4]).replace('\n', ' ')} {number} টাকা" for number in range(12_000)]


@pytest.fixture
def input_directory(tmp_path, many_texts):
    directory = tmp_path / "in"
    directory.mkdir()
    for index in range(4):
        (directory / f"{index}.txt").write_text("\n".join(many_texts[index::4]))
    return directory


@pytest.fixture
def tag_to_records(model, tmp_path):
    """Tag files into `out/tagged.jsonl`, and return its records."""

    def tag(sources, **options):
        output = tmp_path / "out" / "tagged.jsonl"
        namkosh.tag_files(sources, output, **{"model": model} | options)
        return [json.loads(line) for line in output.read_bytes().splitlines()]

    return tag
