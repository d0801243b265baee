import io
import json

from namkosh.core.annotation import Example, Span
from namkosh.corpus import (
    write_examples,
)
from namkosh.corpus.fields import merge_fields


def test_colliding_fields_get_distinct_names():
    merged_fields = merge_fields({"a": 1, "original_a": 2}, {"a": 3, "original_a": 4})
    assert sorted(merged_fields.values()) == [1, 2, 3, 4]
    assert (merged_fields["a"], merged_fields["original_a"]) == (3, 4)


def test_doccano_output_keeps_both_label_and_original_label():
    example = Example("ভোলা", (Span(0, 4, "LOC"),), fields={"label": "travel", "original_label": "news"})
    write_examples([example], output := io.StringIO(), "doccano")
    assert json.loads(output.getvalue()) == {
        "original_original_label": "travel",
        "original_label": "news",
        "text": "ভোলা",
        "label": [[0, 4, "LOC"]],
    }
