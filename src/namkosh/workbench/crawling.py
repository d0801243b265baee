"""Traversal of URL lists, feeds and sitemaps, and extraction of article text from pages."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

from namkosh.errors import NamkoshError, require_extra
from namkosh.io.directories import list_data_files
from namkosh.io.files import PathLike
from namkosh.workbench.http_client import FetchError, HttpClient, SizeLimit, decompress_gzip
from namkosh.workbench.listings import MAX_LISTING_BYTES, URL_PREFIX, Listing, is_listing, parse_listing

with require_extra("collect", "corpus collect"):
    import trafilatura

logger = logging.getLogger(__name__)

MAX_LISTING_DEPTH = 4
_PAGE_SUFFIXES = (".html", ".htm", ".xhtml", ".html.gz", ".htm.gz")
_BOILERPLATE_XPATHS = ["//nav", "//footer", "//aside"]
"""On a short page trafilatura falls back to all of its text, so these elements are removed first."""

type Article = dict[str, Any]


def list_local_sources(sources: Iterable[PathLike]) -> list[Path]:
    """Return the `sources` that are not URLs, after checking that they exist."""
    paths = [Path(source) for source in sources if not URL_PREFIX.match(str(source))]
    for path in paths:
        if not path.exists():
            raise NamkoshError(path, "no such file or directory", "Check the path. A URL starts with https://")
    return paths


class Crawler:
    """One crawl. A source that fails is logged and recorded in `failures`, and the crawl continues."""

    def __init__(
        self, client: HttpClient, max_bytes: int, max_pages: int, saved_articles: Mapping[str, Article]
    ) -> None:
        self.failures: dict[str, str] = {}
        self._client = client
        self._page_size_limit = SizeLimit(max_bytes)
        self._download_size_limit = SizeLimit(max(max_bytes, MAX_LISTING_BYTES))
        self._saved_articles = saved_articles
        self._n_remaining_pages = max_pages
        self._n_deferred_urls = 0
        self._visited_sources: set[str] = set()

    def iter_articles(self, sources: Iterable[PathLike]) -> Iterator[Article]:
        """Yield the articles in `sources` that are not saved yet, and the local pages that have changed."""
        for source in map(str, sources):
            if URL_PREFIX.match(source):
                self._client.allow_private_hosts([source])
                yield from self._visit_source(source, 0, is_file=False)
            else:
                for path in _list_page_files(Path(source)):
                    yield from self._visit_source(str(path), 0, is_file=True)
        if self._n_deferred_urls:
            logger.warning("Stopped at --max-pages with %d URLs left. Run again to continue.", self._n_deferred_urls)

    def _visit_source(self, source: str, depth: int, *, is_file: bool) -> Iterator[Article]:
        if source in self._visited_sources or (not is_file and source in self._saved_articles):
            return
        self._visited_sources.add(source)
        if not is_file and not self._n_remaining_pages:
            self._n_deferred_urls += 1
            return
        try:
            content, base_url = self._read_source(source, is_file=is_file)
            if is_listing(content):
                listing = parse_listing(content, base_url)
                del content
                yield from self._visit_links(listing, depth, is_file=is_file)
                return
            if not is_file:  # Listings are fetched again in every run, so only pages count towards `max_pages`.
                self._n_remaining_pages -= 1
            self._page_size_limit.check_size(len(content))
            digest = sha256(content).hexdigest()
            if self._saved_articles.get(source, {}).get("sha256") != digest:
                yield {"source": source, "sha256": digest, "text": _extract_article_text(content)}
        except FetchError as error:
            self.failures[source] = str(error)
            logger.warning("Skipped %r: %s.", source, error)

    def _visit_links(self, listing: Listing, depth: int, *, is_file: bool) -> Iterator[Article]:
        if depth == MAX_LISTING_DEPTH:
            raise FetchError(f"the list is nested more than {MAX_LISTING_DEPTH} deep")
        if is_file:
            self._client.allow_private_hosts(listing.links)
        for link in listing.links:
            yield from self._visit_source(link, depth + 1, is_file=False)
        if listing.error or not listing.links:
            raise FetchError(listing.error or "the list has no links")

    def _read_source(self, source: str, *, is_file: bool) -> tuple[bytes, str]:
        """Return the decompressed content of `source`, and the URL against which its relative links resolve."""
        size_limit = self._download_size_limit
        if not is_file:
            response = self._client.fetch_page(source, size_limit)
            return response.body, str(response.url)
        try:
            with Path(source).open("rb") as file:
                content = file.read(size_limit.max_bytes + 1)
        except OSError as error:
            raise FetchError(f"cannot read the file ({error.strerror})") from None
        size_limit.check_size(len(content))
        return decompress_gzip(content, size_limit), ""


def _list_page_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    page_paths = [file for file in list_data_files(path) if file.name.lower().endswith(_PAGE_SUFFIXES)]
    if not page_paths:
        raise NamkoshError(path, "the directory contains no .html files", "Give the directory of saved pages")
    return page_paths


def _extract_article_text(page: bytes) -> str:
    if page.strip():
        text = trafilatura.extract(page, include_comments=False, include_tables=False, prune_xpath=_BOILERPLATE_XPATHS)
        if text:
            return str(text)
    raise FetchError("the page has no article text")
