"""Limits on size and concurrency, scheduling, and slow clients, over real connections."""

import gzip
import http.client
import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from namkosh import NamkoshError
from namkosh.server import Limits

BLOCKING_REQUEST = {"texts": ["wait"]}


def start_request(client, headers, body_prefix=b""):
    """Send the headers and `body_prefix` of a request, and return its open connection."""
    connection = http.client.HTTPConnection(client.base_url.host, client.base_url.port, timeout=20)
    connection.putrequest("POST", "/v1/tag")
    for header in headers.items():
        connection.putheader(*header)
    connection.endheaders(body_prefix)
    return closing(connection)


def wait_until(condition, description):
    for _ in range(2000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail(f"timed out waiting for {description}")


def wait_for_request_count(client, n_requests):
    expected_line = f"\nnamkosh_waiting_requests {n_requests}.0\n"
    wait_until(lambda: expected_line in client.get("/metrics").text, f"{n_requests} requests in progress")


@pytest.mark.parametrize(
    ("headers", "body_prefix"),
    [({"Content-Length": 1001}, b""), ({"Transfer-Encoding": "chunked"}, b"258\r\n%s\r\n" % (b" " * 600) * 2)],
    ids=["declared", "chunked"],
)
def test_oversized_body_is_rejected_before_it_is_complete(start_server, stub_model, headers, body_prefix):
    client = start_server(stub_model, max_bytes=1000)
    with start_request(client, headers, body_prefix) as connection:
        response = connection.getresponse()
        assert response.status == 413
        assert "1,000 bytes" in json.load(response)["detail"]
    assert client.post("/v1/tag", content=b'{"texts": []}'.ljust(1000)).status_code == 200


def test_client_that_sends_its_whole_body_receives_the_error(start_server, stub_model):
    client = start_server(stub_model, max_bytes=1000, max_texts=2)
    assert client.post("/v1/tag", content=b" " * 20_000_000).status_code == 413
    assert [client.post("/v1/tag", json={"texts": ["a"] * n_texts}).status_code for n_texts in (2, 3)] == [200, 413]
    compressed_body = gzip.compress(b'{"texts": []}')
    assert client.post("/v1/tag", content=compressed_body, headers={"Content-Encoding": "gzip"}).status_code == 415


@pytest.mark.parametrize("limit", [{"max_requests": 3}, {"max_waiting_bytes": 3 * len(json.dumps(BLOCKING_REQUEST))}])
def test_request_over_concurrency_limit_gets_429_while_health_check_passes(start_server, stub_model, limit):
    client = start_server(stub_model, **limit)
    with ThreadPoolExecutor(3) as executor:
        futures = [executor.submit(client.post, "/v1/tag", content=json.dumps(BLOCKING_REQUEST)) for _ in range(3)]
        wait_for_request_count(client, 3)
        response = client.post("/v1/tag", json=BLOCKING_REQUEST)
        assert (response.status_code, response.headers["Retry-After"]) == (429, "1")
        assert client.get("/healthz").status_code == 200
        stub_model.unblock_event.set()
        assert [future.result().status_code for future in futures] == [200] * 3
    wait_for_request_count(client, 0)
    assert client.post("/v1/tag", json={"texts": ["alone, and longer than all three" * 9]}).status_code == 200


@pytest.mark.parametrize(
    ("slow_lengths", "fast_length"),
    [([4], 5), ([500_000] * 3 + [4_000_000] * 3, 5), ([4_000_000] * 3, 500_000)],
    ids=["one slow request", "many long texts", "a long text beside longer ones"],
)
def test_smaller_request_does_not_wait_for_slow_ones(start_server, stub_model, slow_lengths, fast_length):
    client = start_server(stub_model)
    with ThreadPoolExecutor(len(slow_lengths)) as executor:
        bodies = [{"texts": ["wait".ljust(length)]} for length in slow_lengths]
        futures = [executor.submit(client.post, "/v1/tag", json=body) for body in bodies]
        wait_for_request_count(client, len(futures))
        time.sleep(0.3)  # Lets the bodies reach the thread pools.
        try:
            assert client.post("/v1/tag", json={"texts": ["a" * fast_length]}, timeout=10).status_code == 200
            assert not any(future.done() for future in futures)
        finally:
            stub_model.unblock_event.set()
        assert {future.result().status_code for future in futures} == {200}


def test_stalled_or_disconnected_client_releases_its_slot(start_server, stub_model, caplog):
    client = start_server(stub_model, timeout=0.5)
    with start_request(client, {"Content-Length": 100}, b"{") as connection:
        assert connection.getresponse().status == 408
    client = start_server(stub_model)
    with start_request(client, {"Content-Length": 100}, b"{"):
        wait_for_request_count(client, 1)
    wait_for_request_count(client, 0)
    assert not caplog.text


def test_tagging_stops_after_client_disconnects(start_server, stub_model):
    client = start_server(stub_model)
    body = json.dumps({"texts": ["wait".ljust(200_000)] * 5}).encode()
    with start_request(client, {"Content-Length": len(body)}, body):
        wait_until(lambda: stub_model.n_blocked_calls, "the first batch")
    wait_for_request_count(client, 1)
    stub_model.unblock_event.set()
    wait_for_request_count(client, 0)
    assert stub_model.n_blocked_calls < 5


def test_client_that_never_reads_releases_its_slot(start_server, stub_model):
    client = start_server(stub_model, timeout=2)
    body = json.dumps({"texts": ["a" * 100_000] * 200}).encode()
    with start_request(client, {"Content-Length": len(body)}, body) as connection:
        connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        wait_for_request_count(client, 1)
        wait_for_request_count(client, 0)


@pytest.mark.parametrize("limit", [0, -1, float("nan")])
def test_limits_must_be_positive(limit):
    with pytest.raises(NamkoshError, match="--max-requests"):
        Limits(max_requests=limit)
