"""`collect`, on saved pages and against a loopback HTTP server."""

import asyncio
import contextlib
import gzip
import json
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

import pytest

from namkosh import NamkoshError
from namkosh.workbench import collect, http_client

BENGALI_SENTENCE = "রংপুরে আজ সারা দিন বৃষ্টি হল।"
SINHALA_SENTENCE = "ශ්\u200dරී ලංකා මධ්\u200dයම පළාතේ අද වැසි ඇත."
ROBOTS_TXT = b"User-agent: *\nDisallow: /private\n"


class MockResponse(NamedTuple):
    body: str | bytes | Callable = b""
    """The content, or a function that writes it to the stream."""
    status: int = 200
    headers: tuple[tuple[str, str], ...] = ()


class MockSite(ThreadingHTTPServer):
    """Serves `responses`, keyed by path. A value that is not a `MockResponse` is the body of one."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), MockHandler)
        self.responses = {}
        self.requested_paths = []
        self.url = f"http://127.0.0.1:{self.server_port}"


class MockHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requested_paths.append(self.path)
        response = self.server.responses.get(self.path, MockResponse(status=404))
        body, status, headers = response if isinstance(response, MockResponse) else MockResponse(response)
        self.send_response(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        with contextlib.suppress(OSError):
            if callable(body):
                body(self.wfile)
            else:
                self.wfile.write(body.encode() if isinstance(body, str) else body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with MockSite() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def make_page(*paragraphs):
    body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    menu = '<nav><a href="/">প্রচ্ছদ</a></nav><script>var x = 1</script>'
    return f'<html><head><meta charset="utf-8"></head><body>{menu}<article>{body}</article></body></html>'


def make_redirect(location):
    return MockResponse(status=302, headers=(("Location", location),))


def write_file(name, text, encoding="utf-8"):
    path = Path(name)
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, encoding=encoding)
    return path


def read_records(name):
    return [json.loads(line) for line in Path("out", name).read_text(encoding="utf-8").splitlines()]


def read_sentences():
    return [record["text"] for record in read_records("sentences.jsonl")]


def test_saved_pages_become_clean_sentences():
    private_text = "ফোন করুন ০১৭০০-০০০০০০ নম্বরে। লিখুন kobi@example.org ঠিকানায় আজ। ওই গাধাকে ডাকো।"
    public_text = f"{BENGALI_SENTENCE} UNICEF-এর দল https://example.org/a?b=1 এসেছে।"
    write_file("pages/a.html", make_page(public_text, private_text))
    write_file("pages/b.html", make_page(BENGALI_SENTENCE.replace("।", "!"), SINHALA_SENTENCE))
    result = collect("pages", output="out", block_list=write_file("blocked.txt", "গাধা\n"))
    assert [(record["text"], record["source"]) for record in read_records("sentences.jsonl")] == [
        (BENGALI_SENTENCE, "pages/a.html"),
        ("UNICEF-এর দল এসেছে।", "pages/a.html"),
        (SINHALA_SENTENCE, "pages/b.html"),
    ]
    reasons = [record["reason"] for record in read_records("set-aside.jsonl")]
    assert reasons == ["phone number", "e-mail address", "blocked word"]
    assert result.n_repeats == 1
    assert collect("pages", output="out", drop_english=True).n_new_articles == 0
    assert read_sentences()[1] == "-এর দল এসেছে।"


@pytest.mark.parametrize(
    "listing",
    [
        "# news\n\n{}\n",
        '<?xml version="1.0"?><rss><channel><link>/</link>'
        "<item><title>a&nbsp;b</title><link>{}</link></item></channel></rss>",
        '<feed xmlns="http://www.w3.org/2005/Atom"><entry><link rel="edit" href="/e"/><link href="{}"/></entry></feed>',
        "<sitemapindex><sitemap><loc>/more.xml.gz</loc></sitemap></sitemapindex>",
    ],
)
def test_url_lists_feeds_and_sitemaps(site, listing):
    url = f"{site.url}/খ?a=1&b=2"
    sitemap = f"<urlset><url><loc>{url.replace('&', '&amp;')}</loc></url></urlset>"
    site.responses = {
        "/list": listing.format(url),
        "/%E0%A6%96?a=1&b=2": make_page(BENGALI_SENTENCE),
        "/more.xml.gz": gzip.compress(sitemap.encode()),
    }
    result = collect(f"{site.url}/list", output="out", delay=0)
    assert (read_records("sentences.jsonl"), result.failures) == ([{"text": BENGALI_SENTENCE, "source": url}], {})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_url_list_as_windows_saves_it(site, encoding):
    site.responses = {"/a": make_page(BENGALI_SENTENCE)}
    collect(write_file("urls.txt", f"{site.url}/a\r\n", encoding), output="out", delay=0)
    assert read_sentences() == [BENGALI_SENTENCE]


@pytest.mark.parametrize(("extra_bytes", "n_articles"), [(0, 1), (1, 0)])
@pytest.mark.parametrize("is_compressed", [False, True])
def test_sitemap_may_have_the_protocols_maximum_size(site, is_compressed, extra_bytes, n_articles):
    closing_tags = b"<url><loc>/a</loc></url></urlset>"
    sitemap = b"<urlset>".ljust(52_428_800 + extra_bytes - len(closing_tags)) + closing_tags
    site.responses = {
        "/map": gzip.compress(sitemap, 1) if is_compressed else sitemap,
        "/a": make_page(BENGALI_SENTENCE),
    }
    result = collect(f"{site.url}/map", output="out", delay=0)
    assert (result.n_articles, len(result.failures)) == (n_articles, 1 - n_articles)


def test_failed_pages_are_recorded_and_the_crawl_continues(site):
    def write_slowly(stream):
        for _ in range(200):
            stream.write(b" ")
            threading.Event().wait(0.05)

    local_page = write_file("secret.html", make_page("গোপন কথা এখানে লেখা আছে।")).resolve()
    cases = {
        "/dead": (MockResponse(status=404), "404"),
        "/large": ("x" * 20_000, "larger than"),
        "/compressed": (gzip.compress(b"x" * 1_000_000), "larger than"),
        "/slow": (write_slowly, "no complete response"),
        "/truncated": (MockResponse("<html>", headers=(("Content-Length", "99"),)), "request failed"),
        "/loop": (make_redirect("/loop"), "redirects more"),
        "/a.print": (make_page(SINHALA_SENTENCE), "robots.txt forbids"),
        "/indirect": (make_redirect("/b.print"), "robots.txt forbids"),
        "/file": (make_redirect(local_page.as_uri()), "not an http"),
        "/private": (make_redirect(f"http://localhost:{site.server_port}/hidden"), "private host"),
        "/entities": (f'<!DOCTYPE rss [<!ENTITY x SYSTEM "{site.url}/hidden">]><rss>&x;</rss>', "never expanded"),
        "/empty": ("", "no article text"),
    }
    site.responses = {path: response for path, (response, _) in cases.items()}
    site.responses |= {"/robots.txt": "User-agent: *\nDisallow: /*.print$\n", "/good": make_page(BENGALI_SENTENCE)}
    url_list = write_file("urls.txt", "\n".join(site.url + path for path in (*cases, "/good")))
    collect(url_list, output="out", delay=0, timeout=2, max_bytes=10_000)
    for failure, (path, (_, reason)) in zip(read_records("failures.jsonl"), cases.items(), strict=True):
        assert failure["source"] == site.url + path
        assert reason in failure["reason"]
    assert read_sentences() == [BENGALI_SENTENCE]
    assert not {"/a.print", "/b.print", "/hidden"} & set(site.requested_paths)


@pytest.mark.parametrize(
    "robots_response",
    [
        MockResponse(ROBOTS_TXT, status=203),
        MockResponse(gzip.compress(ROBOTS_TXT), headers=(("Content-Encoding", "gzip"),)),
        MockResponse(gzip.compress(ROBOTS_TXT)),
        MockResponse(b"\xef\xbb\xbf" + ROBOTS_TXT),
    ],
    ids=["status 203", "gzip encoding", "gzip content", "byte-order mark"],
)
def test_robots_txt_is_obeyed_however_it_is_served(site, robots_response):
    page = MockResponse(gzip.compress(make_page(BENGALI_SENTENCE).encode()), 203, (("Content-Encoding", "gzip"),))
    site.responses = {"/robots.txt": robots_response, "/private": make_page(SINHALA_SENTENCE), "/public": page}
    collect(f"{site.url}/private", f"{site.url}/public", output="out", delay=0)
    assert site.requested_paths == ["/robots.txt", "/public"]
    assert read_sentences() == [BENGALI_SENTENCE]


@pytest.mark.parametrize(
    "robots_response", [MockResponse(status=503), MockResponse(b"\x0b", headers=(("Content-Encoding", "br"),))]
)
def test_site_with_unreadable_robots_txt_is_skipped(site, robots_response):
    site.responses = {"/robots.txt": robots_response, "/a": make_page(BENGALI_SENTENCE)}
    assert collect(f"{site.url}/a", output="out", delay=0).n_articles == 0
    assert site.requested_paths == ["/robots.txt"]


@pytest.mark.parametrize(
    ("robots_response", "expected_delay"),
    [(MockResponse(status=404), 100), ("User-agent: namkosh\nCrawl-delay: 200\n", 200)],
)
def test_requests_are_rate_limited(site, monkeypatch, robots_response, expected_delay):
    delays = []
    monkeypatch.setattr(http_client.time, "sleep", delays.append)
    site.responses = {
        "/robots.txt": robots_response,
        "/a": make_page(BENGALI_SENTENCE),
        "/b": make_page(SINHALA_SENTENCE),
    }
    collect(f"{site.url}/a", f"{site.url}/b", output="out", delay=100)
    assert delays == pytest.approx([expected_delay, expected_delay], abs=20)


def test_collection_resumes_after_a_crash(site):
    site.responses = {"/a": make_page(BENGALI_SENTENCE), "/b": make_page(SINHALA_SENTENCE)}
    urls = [f"{site.url}/a", f"{site.url}/b"]
    assert collect(*urls, output="out", delay=0, max_pages=1).n_articles == 1
    with Path("out/articles.jsonl").open("ab") as articles_file:
        articles_file.write(b'{"source": "\xe0\xa6')
    collect(*urls, output="out", delay=0)
    assert read_sentences() == [BENGALI_SENTENCE, SINHALA_SENTENCE]
    assert [path for path in site.requested_paths if path != "/robots.txt"] == ["/a", "/b"]


def test_collect_runs_inside_an_event_loop_as_in_a_notebook(site):
    async def run_cell():
        return collect(f"{site.url}/a", output="out", delay=0)

    site.responses = {"/a": make_page(BENGALI_SENTENCE)}
    assert asyncio.run(run_cell()).n_articles == 1


def test_invalid_limit_names_the_option_and_value():
    with pytest.raises(NamkoshError, match="--timeout -1"):
        collect("pages", output="out", timeout=-1)
