"""The unescaping kernel, against `json`."""

import json
import random

from namkosh.server.json_unescape import unescape_json

FRAGMENTS = r'\u0995 \u0DC1 \u200d \u0022 \u005c \u000a \ud83d \ude00 \uffff \u09 \uzzzz \\ \ u0995 \" \n a 0 ","'


def parse_or_none(text):
    try:
        return json.loads(text)
    except ValueError:
        return None


def test_unescaping_preserves_both_values_and_syntax_errors():
    rng = random.Random(0)
    bodies = [f'["{"".join(rng.choices(FRAGMENTS.split(), k=rng.randrange(7)))}"]' for _ in range(5000)]
    bodies += [body[: rng.randrange(len(body))] for body in bodies[:500]]
    assert [parse_or_none(unescape_json(body.encode())) for body in bodies] == list(map(parse_or_none, bodies))
    assert unescape_json(rb'"\u0995\\u0995"') == r'"ক\\u0995"'
