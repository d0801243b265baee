"""Collection of sentences from web pages. Each article is saved as it arrives, so an interrupted run can resume."""

import json
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO

from namkosh.core.progress import track_progress
from namkosh.corpus import compute_fingerprint, read_examples
from namkosh.corpus.deduplication import extract_letters
from namkosh.errors import NamkoshError
from namkosh.io.files import PathLike, check_no_overwrite, read_lines, write_text

ARTICLES_FILE = "articles.jsonl"
SENTENCES_FILE = "sentences.jsonl"
SET_ASIDE_FILE = "set-aside.jsonl"
FAILURES_FILE = "failures.jsonl"

_MAX_SECONDS = 3_600


@dataclass
class Collection:
    """The result of `collect`. Sentence counts cover every article in the directory, including earlier runs'."""

    n_new_articles: int = 0
    n_articles: int = 0
    n_sentences: int = 0
    n_repeats: int = 0
    n_wordless: int = 0
    set_aside: Counter[str] = field(default_factory=Counter)
    """The number of sentences that were set aside, by reason."""
    failures: dict[str, str] = field(default_factory=dict)
    """The reason for each source that failed in this run."""


def collect(
    *sources: PathLike,
    output: PathLike,
    block_list: PathLike | None = None,
    drop_english: bool = False,
    delay: float = 1.0,
    timeout: float = 30.0,
    max_bytes: int = 10_000_000,
    max_pages: int = 10_000,
) -> Collection:
    """Extract clean, distinct sentences from web pages.

    Args:
        *sources: Paths or URLs of pages, URL lists, feeds and sitemaps, or directories of saved pages.
        output: The output directory. Give the same one again to resume.
        block_list: A file with one word or phrase per line. Sentences that contain one are set aside.
        drop_english: Whether to delete Latin letters and ASCII digits.
        delay: The seconds between requests to one host, unless its robots.txt asks for more.
        timeout: The seconds allowed for a whole request.
        max_bytes: The largest page, after decompression. A sitemap, feed or URL list may always have 50 MiB.
        max_pages: The most pages to fetch in this run.

    Returns:
        The counts of articles and sentences, and the failures.
    """
    from namkosh.workbench.crawling import Crawler, list_local_sources
    from namkosh.workbench.http_client import HttpClient

    _check_limits(delay, timeout, max_bytes, max_pages)
    output_directory = Path(output)
    input_paths = list_local_sources(sources)
    blocked_phrases = []
    if block_list:
        input_paths.append(Path(block_list))
        blocked_phrases = [line for line in read_lines(Path(block_list)) if not line.startswith("#")]
    check_no_overwrite(output_directory, input_paths)
    articles = _load_saved_articles(output_directory)
    result = Collection()
    with (
        closing(HttpClient(delay, timeout)) as client,
        (output_directory / ARTICLES_FILE).open("a", encoding="utf-8", errors="backslashreplace") as articles_file,
    ):
        crawler = Crawler(client, max_bytes, max_pages, articles)
        for article in track_progress(crawler.iter_articles(sources), "Collecting"):
            articles[article["source"]] = article
            _write_record(articles_file, article)
            articles_file.flush()
            result.n_new_articles += 1
    result.n_articles = len(articles)
    result.failures = crawler.failures
    with write_text(output_directory / FAILURES_FILE) as failures_file:
        for source, reason in result.failures.items():
            _write_record(failures_file, {"source": source, "reason": reason})
    _write_sentences(articles.values(), output_directory, blocked_phrases, drop_english, result)
    return result


def _check_limits(delay: float, timeout: float, max_bytes: int, max_pages: int) -> None:
    for option, value, is_valid, valid_range in (
        ("--delay", delay, 0 <= delay <= _MAX_SECONDS, f"from 0 to {_MAX_SECONDS:,}"),
        ("--timeout", timeout, 0 < timeout <= _MAX_SECONDS, f"above 0 and up to {_MAX_SECONDS:,}"),
        ("--max-bytes", max_bytes, max_bytes > 0, "above 0"),
        ("--max-pages", max_pages, max_pages > 0, "above 0"),
    ):
        if not is_valid:
            raise NamkoshError(f"{option} {value}", "the value is out of range", f"Give a number {valid_range}")


def _write_record(file: TextIO, record: dict[str, Any]) -> None:
    file.write(json.dumps(record, ensure_ascii=False) + "\n")


def _load_saved_articles(output_directory: Path) -> dict[str, dict[str, Any]]:
    """Return the articles of earlier runs, by source, after removing a last line that a crash left incomplete."""
    path = output_directory / ARTICLES_FILE
    hint = "Give a new output directory"
    if not path.exists():
        output_paths = (output_directory / name for name in (SENTENCES_FILE, SET_ASIDE_FILE, FAILURES_FILE))
        if output_directory.is_file() or any(map(Path.exists, output_paths)):
            raise NamkoshError(output_directory, "the path exists, and is not an earlier collection", hint)
        output_directory.mkdir(parents=True, exist_ok=True)
        return {}
    with path.open("r+b") as file:
        file.truncate(sum(len(line) for line in file if line.endswith(b"\n")))
    articles = {}
    for example in read_examples(path):
        if not isinstance(example.fields.get("source"), str):
            raise NamkoshError(
                example.place, "the record has no `source`, so it is not from an earlier collection", hint
            )
        articles[example.fields["source"]] = {**example.fields, "text": example.text}
    return articles


def _write_sentences(
    articles: Iterable[dict[str, Any]],
    output_directory: Path,
    blocked_phrases: list[str],
    drop_english: bool,
    result: Collection,
) -> None:
    """Write the kept and the set-aside sentences of `articles`, and add their counts to `result`."""
    from namkosh.workbench.cleaning import SentenceFilter, iter_sentences, remove_latin_words

    sentence_filter = SentenceFilter(blocked_phrases)
    seen_keys: set[tuple[int, str | None]] = set()
    with (
        write_text(output_directory / SENTENCES_FILE) as sentences_file,
        write_text(output_directory / SET_ASIDE_FILE) as set_aside_file,
    ):
        for article in articles:
            for sentence in iter_sentences(article["text"]):
                reason = sentence_filter.find_rejection_reason(sentence)
                text = remove_latin_words(sentence) if drop_english and not reason else sentence
                duplicate_key = (compute_fingerprint(text), reason)
                record = {"text": text, "source": article["source"]}
                if not extract_letters(text):
                    result.n_wordless += 1
                elif duplicate_key in seen_keys:
                    result.n_repeats += 1
                elif reason:
                    result.set_aside[reason] += 1
                    _write_record(set_aside_file, record | {"reason": reason})
                else:
                    result.n_sentences += 1
                    _write_record(sentences_file, record)
                seen_keys.add(duplicate_key)
