"""An HTTP client that enforces robots.txt, a request rate, a deadline, a size limit and a ban on private hosts."""

import asyncio
import gzip
import io
import socket
import time
import zlib
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from http import HTTPStatus
from ipaddress import ip_address
from typing import NamedTuple

from namkosh.errors import require_extra

with require_extra("collect", "corpus collect"):
    import httpx
    from anyio.from_thread import start_blocking_portal
    from protego import Protego

USER_AGENT = "namkosh"
MAX_REDIRECTS = 5
MAX_CRAWL_DELAY = 300

_GZIP_MAGIC = b"\x1f\x8b"
_SUPPORTED_CONTENT_ENCODINGS = ("", "identity", "gzip", "x-gzip")
_PAGE_STATUSES = (HTTPStatus.OK, HTTPStatus.NON_AUTHORITATIVE_INFORMATION)
_ROBOTS_DENIED_STATUSES = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS)
_REQUEST_ERRORS = (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError)


class FetchError(Exception):
    """The reason that one source could not be read. It does not stop the crawl."""


class SizeLimit(NamedTuple):
    max_bytes: int

    def check_size(self, n_bytes: int) -> None:
        """Raise `FetchError` if `n_bytes` is over the limit."""
        if n_bytes > self.max_bytes:
            raise FetchError(f"the content is larger than {self.max_bytes:,} bytes")


class FetchResult(NamedTuple):
    url: httpx.URL
    status: int
    redirect_url: httpx.URL | None
    body: bytes
    """The decompressed content. It is empty unless the status is 2xx."""


_ROBOTS_SIZE_LIMIT = SizeLimit(2_000_000)


def decompress_gzip(content: bytes, size_limit: SizeLimit) -> bytes:
    """Return `content` decompressed if it is gzip data, and otherwise unchanged. `size_limit` bounds the output."""
    if not content.startswith(_GZIP_MAGIC):
        return content
    try:
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(size_limit.max_bytes + 1)
    except OSError, EOFError, zlib.error:
        raise FetchError("the gzip data is corrupt") from None
    size_limit.check_size(len(content))
    return content


class HttpClient:
    """A blocking client. Redirects are followed one at a time, so that every check applies to each target."""

    def __init__(self, delay: float, timeout: float) -> None:
        """Wait `delay` seconds between requests to one host, and allow `timeout` seconds for a whole request."""
        self._delay = delay
        self._timeout = timeout
        self._allowed_private_hosts: set[bytes] = set()
        self._rate_limited_hosts: set[bytes] = set()
        self._last_request_times: dict[bytes, float] = {}
        self._robots_by_url: dict[httpx.URL, Protego | FetchError] = {}
        # httpx's timeouts apply to each read, so only cancellation can bound a whole request. That needs the async
        # client, and the portal runs its event loop in another thread because a notebook's thread already has one.
        self._exit_stack = ExitStack()
        self._portal = self._exit_stack.enter_context(start_blocking_portal())
        client = httpx.AsyncClient(headers={"User-Agent": USER_AGENT, "Accept-Encoding": "gzip"}, timeout=None)
        self._client = self._exit_stack.enter_context(self._portal.wrap_async_context_manager(client))

    def close(self) -> None:
        """Close the connections and stop the event loop."""
        self._exit_stack.close()

    def allow_private_hosts(self, urls: Iterable[str]) -> None:
        """Allow the hosts of `urls`, which the user supplied, to be private. No remote link can lead to other ones."""
        for url in urls:
            with suppress(httpx.InvalidURL, ValueError):
                self._allowed_private_hosts.add(httpx.URL(url).raw_host)

    def fetch_page(self, url: str, size_limit: SizeLimit) -> FetchResult:
        """Fetch `url`, or raise `FetchError` with the reason."""
        try:
            result = self._follow_redirects(httpx.URL(url), size_limit, obey_robots=True)
        except _REQUEST_ERRORS as error:
            raise FetchError(f"the request failed ({_describe_error(error)})") from None
        if result.status not in _PAGE_STATUSES:
            raise FetchError(f"the server responded with status {result.status}")
        return result

    def _follow_redirects(self, url: httpx.URL, size_limit: SizeLimit, *, obey_robots: bool) -> FetchResult:
        for _ in range(MAX_REDIRECTS + 1):
            self._check_url(url)
            crawl_delay = self._check_robots(url) if obey_robots else 0.0
            result = self._send_request(url, crawl_delay, size_limit)
            if result.redirect_url is None:
                return result
            url = result.redirect_url
        raise FetchError(f"the URL redirects more than {MAX_REDIRECTS} times")

    def _check_url(self, url: httpx.URL) -> None:
        host = url.raw_host
        if url.scheme not in ("http", "https") or not host:
            raise FetchError("the URL is not an http or https address")
        if host in self._rate_limited_hosts:
            raise FetchError("the site responded with 429 Too Many Requests; run again later")
        if host not in self._allowed_private_hosts:
            addresses = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
            if not all(ip_address(address[4][0]).is_global for address in addresses):
                raise FetchError(f"the URL leads to the private host {url.host}, which is not among the sources")

    def _check_robots(self, url: httpx.URL) -> float:
        """Return the delay in seconds that robots.txt requests, or raise `FetchError` if it forbids `url`."""
        robots_url = url.join("/robots.txt")
        if robots_url not in self._robots_by_url:
            self._robots_by_url[robots_url] = self._fetch_robots(robots_url)
        robots = self._robots_by_url[robots_url]
        if isinstance(robots, FetchError):
            raise FetchError(*robots.args)
        if not robots.can_fetch(str(url.copy_with(fragment=None)), USER_AGENT):
            raise FetchError("robots.txt forbids this URL")
        rate = robots.request_rate(USER_AGENT)
        delay = max(robots.crawl_delay(USER_AGENT) or 0, rate.seconds / max(rate.requests, 1) if rate else 0)
        if delay > MAX_CRAWL_DELAY:
            raise FetchError(f"robots.txt asks for {delay:g} seconds between requests, above {MAX_CRAWL_DELAY}")
        return delay

    def _fetch_robots(self, robots_url: httpx.URL) -> Protego | FetchError:
        """Parse the body of any 2xx response (RFC 9309). A missing file allows all, and an unreachable one nothing."""
        try:
            result = self._follow_redirects(robots_url, _ROBOTS_SIZE_LIMIT, obey_robots=False)
        except (FetchError, *_REQUEST_ERRORS) as error:
            return FetchError(f"cannot fetch the site's robots.txt ({_describe_error(error)})")
        if result.status in _ROBOTS_DENIED_STATUSES or result.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            return FetchError(f"the server responded with status {result.status} for robots.txt")
        return Protego.parse(result.body.decode("utf-8-sig", "replace"))

    def _send_request(self, url: httpx.URL, crawl_delay: float, size_limit: SizeLimit) -> FetchResult:
        host = url.raw_host
        if host in self._last_request_times:
            next_request_time = self._last_request_times[host] + max(crawl_delay, self._delay)
            time.sleep(max(next_request_time - time.monotonic(), 0))
        download = self._portal.start_task_soon(self._download_url, url, size_limit)
        try:
            result = download.result()
        except TimeoutError:
            raise FetchError(f"no complete response within {self._timeout:g} seconds") from None
        finally:
            download.cancel()  # After Ctrl-C, `close` must not wait for the download.
            self._last_request_times[host] = time.monotonic()
        if result.status == HTTPStatus.TOO_MANY_REQUESTS:
            self._rate_limited_hosts.add(host)
        return result

    async def _download_url(self, url: httpx.URL, size_limit: SizeLimit) -> FetchResult:
        async with asyncio.timeout(self._timeout), self._client.stream("GET", url) as response:
            body = await _read_body(response, size_limit) if response.is_success else b""
        self._client.cookies.clear()
        redirect_url = response.next_request.url if response.next_request else None
        return FetchResult(url, response.status_code, redirect_url, body)


async def _read_body(response: httpx.Response, size_limit: SizeLimit) -> bytes:
    """Read and decompress the body here, because httpx's decoders do not limit the size of their output."""
    content_encoding = response.headers.get("Content-Encoding", "").strip().lower()
    if content_encoding not in _SUPPORTED_CONTENT_ENCODINGS:
        raise FetchError(f"the server used the Content-Encoding {content_encoding!r}, which was not requested")
    size_limit.check_size(int(response.headers.get("Content-Length", 0)))
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += chunk
        size_limit.check_size(len(body))
    # The second pass is for a .gz file that was also sent with Content-Encoding: gzip.
    return decompress_gzip(decompress_gzip(bytes(body), size_limit), size_limit)


def _describe_error(error: Exception) -> str:
    return str(error) or type(error).__name__
