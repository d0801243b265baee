"""Enforcement of the limits on request size and on concurrent requests."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass

from fastapi import HTTPException, Request, Response
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from namkosh.server.limits import Limits

type BodyParts = list[bytes | memoryview]

_CLIENT_CLOSED_REQUEST = 499
"""nginx's status for a request whose client disconnected. It appears only in the metrics."""
_RETRY_HEADERS = {"Retry-After": "1"}
_MIN_WRITE_BYTES = 1 << 16


@dataclass
class RequestPool:
    """The number and total body size of the requests in progress. Only the event loop's thread accesses it."""

    limits: Limits
    n_requests: int = 0
    n_bytes: int = 0


class RequestSlot:
    """One request's reservation in the pool, held from its first byte until its response is sent."""

    def __init__(self, pool: RequestPool) -> None:
        if pool.n_requests >= pool.limits.max_requests:
            detail = f"The server is at its limit of {pool.limits.max_requests:,} concurrent requests. Retry shortly."
            raise HTTPException(429, detail, _RETRY_HEADERS)
        self.limits = pool.limits
        self._pool = pool
        self._n_bytes = 0
        pool.n_requests += 1

    def release_slot(self) -> None:
        """Remove this request and its bytes from the pool."""
        self._pool.n_requests -= 1
        self._pool.n_bytes -= self._n_bytes

    async def read_body(self, request: Request) -> bytes:
        """Read the body of `request`, rejecting it as soon as its header or its received size exceeds a limit."""
        if request.headers.get("content-encoding", "identity").lower() != "identity":
            raise HTTPException(415, "The body is compressed. Send it without a Content-Encoding.")
        self._check_body_size(int(request.headers.get("content-length", 0)))
        chunks = []
        try:
            async with asyncio.timeout(self.limits.timeout):
                async for chunk in request.stream():
                    self._reserve_bytes(len(chunk))
                    chunks.append(chunk)
        except TimeoutError:
            detail = f"The body did not arrive within {self.limits.timeout:g} seconds. Send smaller requests."
            raise HTTPException(408, detail, {"Connection": "close"}) from None
        except ClientDisconnect:
            raise make_disconnect_error() from None
        return b"".join(chunks)

    def _reserve_bytes(self, n_bytes: int) -> None:
        self._n_bytes += n_bytes
        self._pool.n_bytes += n_bytes
        self._check_body_size(self._n_bytes)
        limit = self.limits.max_waiting_bytes
        if self._pool.n_bytes > max(limit, self._n_bytes):
            detail = f"The server is at its limit of {limit:,} bytes in concurrent requests. Retry shortly."
            raise HTTPException(429, detail, _RETRY_HEADERS)

    def _check_body_size(self, n_bytes: int) -> None:
        if n_bytes > self.limits.max_bytes:
            detail = f"The body is over the limit of {self.limits.max_bytes:,} bytes. Send it as several requests."
            raise HTTPException(413, detail)


class TagResponse(Response):
    """A response that is sent in parts, without copying them, and then releases its request's slot."""

    def __init__(self, parts: BodyParts, slot: RequestSlot, media_type: str = "application/json") -> None:
        super().__init__(media_type=media_type, headers={"Content-Length": str(sum(map(len, parts)))})
        self._parts = parts
        self._slot = slot

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            async with asyncio.timeout(self._slot.limits.timeout):
                await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
                for chunk, is_last in _coalesce_parts(self._parts):
                    await send({"type": "http.response.body", "body": chunk, "more_body": not is_last})
        except TimeoutError:
            pass  # The ASGI server closes a connection whose response is incomplete.
        finally:
            self._slot.release_slot()


def make_disconnect_error() -> HTTPException:
    """Create the exception that ends a request whose client has disconnected."""
    return HTTPException(_CLIENT_CLOSED_REQUEST, "The client disconnected.")


def _coalesce_parts(parts: BodyParts) -> Iterator[tuple[bytes, bool]]:
    """Join short `parts`, so that a small response is one write. Yield each chunk and whether it is the last."""
    start_index = 0
    n_bytes = 0
    for end_index, part in enumerate(parts, 1):
        n_bytes += len(part)
        is_last = end_index == len(parts)
        if n_bytes >= _MIN_WRITE_BYTES or is_last:
            yield b"".join(parts[start_index:end_index]), is_last
            start_index = end_index
            n_bytes = 0
