"""Detection and parsing of lists of pages: plain URL lists, RSS and Atom feeds, and sitemaps."""

import re
from codecs import BOM_UTF8
from dataclasses import dataclass, field
from typing import NoReturn
from urllib.parse import urljoin
from xml.parsers import expat

import webencodings

URL_PREFIX = re.compile(r"https?://", re.IGNORECASE)
MAX_LISTING_BYTES = 50 * 1024 * 1024
"""The largest uncompressed sitemap that the sitemap protocol allows."""

_LISTING_ROOT_ELEMENTS = (b"rss", b"feed", b"rdf", b"urlset", b"sitemapindex")
_COMMENT_OR_START_TAG = re.compile(rb"<!--.*?(?:-->|\Z)|<(?:[A-Za-z]{1,20}:)?([A-Za-z]+)", re.DOTALL)
_LINK_ELEMENT_PATHS = {("item", "link"), ("url", "loc"), ("sitemap", "loc")}
_CDATA_OR_BARE_AMPERSAND = re.compile(rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!#?[A-Za-z0-9]+;)", re.DOTALL)
_ENTITY_DECLARATION_ERROR = "the XML declares entities, which are never expanded"


@dataclass
class Listing:
    links: list[str] = field(default_factory=list)
    error: str | None = None
    """The reason that parsing stopped before the end."""


class _EntityDeclarationError(Exception):
    """Raised to abort the parser at an XML entity declaration."""


def is_listing(content: bytes) -> bool:
    """Return whether `content` is a list of pages, as opposed to a page."""
    content = _strip_leading_bytes(content)
    if not content.startswith(b"<"):
        return b"<" not in content and any(map(URL_PREFIX.match, _parse_url_lines(content)))
    root_element = next((match[1] for match in _COMMENT_OR_START_TAG.finditer(content) if match[1]), b"")
    return root_element.lower() in _LISTING_ROOT_ELEMENTS or _declares_entities(content)


def parse_listing(content: bytes, base_url: str) -> Listing:
    """Parse `content`, for which `is_listing` is true, resolving relative links against `base_url`."""
    content = _strip_leading_bytes(content)
    if not content.startswith(b"<"):
        return Listing(_parse_url_lines(content))
    if _declares_entities(content):
        return Listing(error=_ENTITY_DECLARATION_ERROR)
    return _XmlLinkParser(base_url).parse_links(content)


def _strip_leading_bytes(content: bytes) -> bytes:
    return content.removeprefix(BOM_UTF8).lstrip()


def _parse_url_lines(content: bytes) -> list[str]:
    lines = (line.strip() for line in webencodings.decode(content, "utf-8")[0].splitlines())
    return [line for line in lines if line and not line.startswith("#")]


def _declares_entities(content: bytes) -> bool:
    return b"<!ENTITY" in content[:100_000] and not re.search(rb"(?i)<html[\s>]", content)


class _XmlLinkParser:
    """A streaming parser for the links of a feed or sitemap."""

    def __init__(self, base_url: str) -> None:
        self._base_url = base_url
        self._listing = Listing()
        self._element_path: list[str] = []
        self._text_chunks: list[str] = []

    def parse_links(self, content: bytes) -> Listing:
        """Return the links in `content` up to its first error."""
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._start_element
        parser.EndElementHandler = self._end_element
        parser.CharacterDataHandler = self._text_chunks.append
        parser.EntityDeclHandler = self._reject_entity
        parser.UseForeignDTD()  # No DTD is loaded, but HTML entities such as &nbsp; are then skipped without an error.
        try:
            parser.Parse(_CDATA_OR_BARE_AMPERSAND.sub(lambda match: match[1] or b"&amp;", content), True)
        except _EntityDeclarationError:
            self._listing.error = _ENTITY_DECLARATION_ERROR
        except (expat.ExpatError, ValueError, LookupError) as error:
            self._listing.error = f"the XML is malformed after {len(self._listing.links)} links ({error})"
        return self._listing

    def _start_element(self, name: str, attributes: dict[str, str]) -> None:
        self._element_path.append(name.rpartition(":")[2])
        self._text_chunks.clear()
        if self._element_path[-2:] == ["entry", "link"] and attributes.get("rel", "alternate") == "alternate":
            self._add_link(attributes.get("href", ""))

    def _end_element(self, name: str) -> None:
        if tuple(self._element_path[-2:]) in _LINK_ELEMENT_PATHS:
            self._add_link("".join(self._text_chunks))
        self._element_path.pop()

    def _add_link(self, link: str) -> None:
        if link := link.strip():
            self._listing.links.append(link if URL_PREFIX.match(link) else urljoin(self._base_url, link))

    def _reject_entity(self, *declaration: object) -> NoReturn:
        raise _EntityDeclarationError
