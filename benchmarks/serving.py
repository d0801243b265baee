"""Throughput of the HTTP service and the spaCy component, relative to `tag_many` and spaCy's own NER.

`python -m benchmarks.serving TEXT [MODEL]` prints the seconds that a blank spaCy pipeline takes, with MODEL if given.
"""

import http.client
import json
import os
import random
import statistics
import subprocess
import sys
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import namkosh
from benchmarks.speed import N_RUNS, BenchmarkContext, TableRows, make_throughput_task
from benchmarks.timing import SINGLE_THREAD_ENVIRONMENT, measure_medians, read_reported_seconds

TEXTS_PER_REQUEST = 1000
N_CLIENTS = 64
N_MEMORY_SAMPLES = 6


class ServerProcess(NamedTuple):
    pid: int
    port: int

    def open_connection(self) -> closing[http.client.HTTPConnection]:
        return closing(http.client.HTTPConnection("127.0.0.1", self.port))

    def read_resident_megabytes(self) -> float:
        return int(Path(f"/proc/{self.pid}/status").read_text().partition("VmRSS:")[2].split()[0]) / 1024


class RequestCase(NamedTuple):
    body: bytes
    expected_results: list[dict[str, Any]]


@contextmanager
def run_server(model: object, *options: str) -> Iterator[ServerProcess]:
    """Run `namkosh serve` with `model` and `options`, pinned to the core that `benchmarks.timing` uses."""
    command = [sys.executable, "-m", "namkosh", "serve", "--port", "0", "--model", str(model), *options]
    environment = os.environ | SINGLE_THREAD_ENVIRONMENT
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            os.sched_setaffinity(process.pid, [max(os.sched_getaffinity(0))])
            log_lines = []
            for line in process.stderr:
                if line.startswith("Serving"):
                    break
                log_lines.append(line)
            else:
                raise RuntimeError("".join(log_lines))
            yield ServerProcess(process.pid, int(line.rpartition(":")[2].partition("/")[0]))
        finally:
            process.terminate()


def post_tag_request(connection: http.client.HTTPConnection, body: bytes) -> tuple[int, bytes]:
    """Send `body` to `/v1/tag`, and return the response's status and body."""
    connection.request("POST", "/v1/tag", body, {"Content-Type": "application/json"})
    response = connection.getresponse()
    return response.status, response.read()


def measure_http_seconds(
    server: ServerProcess,
    texts: Sequence[str],
    texts_per_request: int = TEXTS_PER_REQUEST,
    *,
    escape_unicode: bool = True,
    include_client: bool = False,
    **fields: object,
) -> float:
    """Time sequential requests, each from its first byte to the last byte of its response.

    `escape_unicode` writes each letter in six bytes, as most clients do. `include_client` adds its `json` calls.
    `fields` are added to each request.
    """
    seconds = 0.0
    with server.open_connection() as connection:
        post_tag_request(connection, json.dumps({"texts": [texts[0][:1000]]}).encode())
        for start in range(0, len(texts), texts_per_request):
            batch = texts[start : start + texts_per_request]
            start_time = time.perf_counter()
            body = json.dumps({"texts": batch} | fields, ensure_ascii=escape_unicode).encode()
            request_time = time.perf_counter()
            status, response_body = post_tag_request(connection, body)
            response_time = time.perf_counter()
            if status != 200 or len(json.loads(response_body)["results"]) != len(batch):
                raise RuntimeError(response_body[:200])
            seconds += time.perf_counter() - start_time if include_client else response_time - request_time
    return seconds


def measure_spacy_seconds(model: str | None, texts: Sequence[str]) -> float:
    """Time `nlp.pipe` in this process, including spaCy's tokenizer, which is all that it runs if `model` is None."""
    import spacy

    nlp = spacy.blank("bn")
    if model:
        nlp.add_pipe("namkosh", config={"model": model})
    nlp(texts[0][:1000])
    nlp.max_length = max(map(len, texts)) + 1
    start_time = time.perf_counter()
    deque(nlp.pipe(texts), maxlen=0)
    return time.perf_counter() - start_time


def benchmark_http_batches(context: BenchmarkContext) -> TableRows:
    """Compare the throughput of large HTTP requests with that of `tag_many`."""
    news = context.write_timing_text("bn", n_copies=3)
    lines = _read_lines(news.path)
    with run_server("bn") as server:

        def make_http_task(**options: Any) -> Callable[[], float]:
            return lambda: news.n_words / measure_http_seconds(server, lines, **options)

        tasks = {
            "`tag_many`": make_throughput_task("tag_many", "bn", news),
            "HTTP, 1,000 paragraphs a request, escaped": make_http_task(),
            "The same in UTF-8": make_http_task(escape_unicode=False),
            "100 paragraphs a request, escaped": make_http_task(texts_per_request=100),
            "1,000, escaped, with the client's `json` calls": make_http_task(include_client=True),
        }
        rates = measure_medians(tasks, N_RUNS)
    yield f"{news.n_words:,} words", "Words a second", "Share of `tag_many`'s"
    for name, rate in rates.items():
        yield name, f"{rate:,.0f}", f"{rate / rates['`tag_many`']:.2f}"


def benchmark_concurrent_clients(context: BenchmarkContext, seconds: float = 60) -> TableRows:
    """Measure latency and memory while clients send 1 to 20 paragraphs back to back, and check every response."""
    cases = _build_request_cases(_read_lines(context.write_timing_text("bn").path))
    stop_event = threading.Event()
    memory_samples = []
    with run_server("bn") as server, ThreadPoolExecutor(N_CLIENTS) as executor:
        client_results = executor.map(lambda seed: _run_client(server, cases, seed, stop_event), range(N_CLIENTS))
        try:
            for _ in range(N_MEMORY_SAMPLES):
                time.sleep(seconds / N_MEMORY_SAMPLES)
                memory_samples.append(server.read_resident_megabytes())
        finally:
            stop_event.set()
        outcomes, latencies = zip(*(result for results in client_results for result in results), strict=True)
    percentiles = statistics.quantiles(latencies, n=100)
    yield f"{N_CLIENTS} clients for {seconds:g} s", ""
    yield "Responses", ", ".join(f"{count:,} {outcome}" for outcome, count in Counter(outcomes).items())
    yield "p50, p99", f"{1000 * percentiles[49]:.0f} ms, {1000 * percentiles[98]:.0f} ms"
    memory = ", ".join(f"{megabytes:.0f}" for megabytes in memory_samples)
    yield f"Memory every {seconds / N_MEMORY_SAMPLES:g} s", f"{memory} MB"


def benchmark_spacy_component(context: BenchmarkContext) -> TableRows:
    """Compare the component with spaCy's NER on the same text, since spaCy's tokenizer speeds up with its cache."""
    news = context.write_timing_text("bn")
    command = (sys.executable, "-m", "benchmarks.serving", news.path)
    tasks = {
        "spaCy's NER": context.make_peer_throughput_task("spacy", news),
        "spaCy's tokenizer alone": lambda: news.n_words / read_reported_seconds(*command),
        "With the component": lambda: news.n_words / read_reported_seconds(*command, "bn"),
    }
    rates = measure_medians(tasks, N_RUNS)
    yield f"{news.n_words:,} words", "Words a second", "Times spaCy's NER"
    for name, rate in rates.items():
        yield name, f"{rate:,.0f}", f"{rate / rates["spaCy's NER"]:.1f}"


def _read_lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").splitlines()


def _build_request_cases(lines: list[str]) -> list[RequestCase]:
    model = namkosh.load("bn")
    rng = random.Random(0)
    cases = []
    for _ in range(1000):
        texts = rng.sample(lines, rng.randint(1, 20))
        results = [
            {"text": text, "lang": "bn", "entities": [entity._asdict() for entity in entities]}
            for text, entities in zip(texts, model.tag_many(texts), strict=True)
        ]
        cases.append(RequestCase(json.dumps({"texts": texts}).encode(), results))
    return cases


def _run_client(
    server: ServerProcess, cases: Sequence[RequestCase], seed: int, stop_event: threading.Event
) -> list[tuple[str, float]]:
    """Send random `cases` until `stop_event` is set, and return each request's outcome and latency in seconds."""
    rng = random.Random(seed)
    results = []
    with server.open_connection() as connection:
        while not stop_event.is_set():
            case = rng.choice(cases)
            start_time = time.perf_counter()
            status, response_body = post_tag_request(connection, case.body)
            latency = time.perf_counter() - start_time
            if status != 200:
                outcome = f"status {status}"
            else:
                outcome = "correct" if json.loads(response_body)["results"] == case.expected_results else "incorrect"
            results.append((outcome, latency))
    return results


if __name__ == "__main__":
    text_path, *model_names = sys.argv[1:]
    print(measure_spacy_seconds(next(iter(model_names), None), _read_lines(Path(text_path))))
