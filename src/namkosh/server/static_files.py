"""The routes of the web page's files, which are read into memory at start-up."""

from collections.abc import Awaitable, Callable
from pathlib import Path

from fastapi import FastAPI, Response

from namkosh.evaluation.html import FONTS_DIRECTORY
from namkosh.server.workers import PAGE_DIRECTORY

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}
# `mimetypes` reads the system's table, which on Windows often maps .js to text/plain.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".json": "application/json",
    ".svg": "image/svg+xml",
    ".woff2": "font/woff2",
    ".txt": "text/plain",
}


def add_static_routes(app: FastAPI) -> None:
    """Add a route to `app` for each of the page's files and fonts."""
    for prefix, directory in (("/page", PAGE_DIRECTORY), ("/page/fonts", FONTS_DIRECTORY)):
        for path in sorted(directory.iterdir()):
            if path.suffix in _MEDIA_TYPES:
                route = "/" if path.name == "index.html" else f"{prefix}/{path.name}"
                app.add_api_route(route, _make_file_endpoint(path), methods=["GET", "HEAD"], include_in_schema=False)


def _make_file_endpoint(path: Path) -> Callable[[], Awaitable[Response]]:
    content = path.read_bytes()

    async def get_file() -> Response:
        return Response(content, headers=_HEADERS, media_type=_MEDIA_TYPES[path.suffix])

    return get_file
