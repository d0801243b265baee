import pytest

from namkosh.text import long_texts


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", [""]),
        ("aaaaa। b c ddd", ["aaaaa। ", "b c ddd"]),
        ("aaaaa\n\nb। cc", ["aaaaa\n\n", "b। cc"]),
        ("a। bbbb cccc", ["a। bbbb ", "cccc"]),
        ("a" * 21, ["a" * 10, "a" * 10, "a"]),
    ],
)
def test_chunk_ends_at_the_safest_boundary_in_its_second_half(monkeypatch, text, expected):
    monkeypatch.setattr(long_texts, "MAX_CHUNK_CHARACTERS", 10)
    chunks = list(long_texts.iter_chunks(text))
    assert [chunk for _, chunk in chunks] == expected
    assert all(text.startswith(chunk, offset) for offset, chunk in chunks)
