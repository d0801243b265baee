"""The nesting limit, which must not depend on how deep this Python's `json` can recurse."""

import json

import pytest
from fastapi import HTTPException

from namkosh.server.parsing import MAX_JSON_DEPTH, parse_request


def get_error(body):
    with pytest.raises(HTTPException) as exception_info:
        parse_request(body.encode(), 10)
    return exception_info.value


@pytest.mark.parametrize("depth", [MAX_JSON_DEPTH + 1, 2_000, 20_000, 200_000, 2_000_000])
@pytest.mark.parametrize("is_closed", [True, False])
def test_body_over_depth_limit_gets_422(depth, is_closed):
    body = '{"texts": ' + "[" * (depth - 1)
    if is_closed:
        body += "]" * (depth - 1) + "}"
    error = get_error(body)
    assert error.status_code == 422
    assert f"limit of {MAX_JSON_DEPTH} levels" in error.detail


def test_malformed_body_at_depth_limit_gets_400():
    assert get_error("[" * MAX_JSON_DEPTH).status_code == 400


def test_brackets_inside_strings_do_not_count_as_depth():
    text = '\\"' + "[{" * 100
    assert parse_request(json.dumps({"texts": [text]}).encode(), 10).texts == [text]
    assert "texts[1]" in get_error(json.dumps({"texts": [text, None]})).detail
