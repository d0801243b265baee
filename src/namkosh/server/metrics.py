"""Prometheus metrics and the error log. Neither contains any value that a client supplied."""

import logging
import time
import traceback
from collections.abc import Iterable

from fastapi.responses import JSONResponse
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from namkosh.server.admission import RequestPool

logger = logging.getLogger(__name__)

_DURATION_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class Metrics:
    """One app's metrics, in a private registry so that several apps can share a process."""

    def __init__(self, pool: RequestPool, model_names: Iterable[str]) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter("namkosh_requests", "Completed requests.", ["route", "status"], registry=registry)
        self._durations = Histogram(
            "namkosh_request_seconds", "Request duration.", ["route"], registry=registry, buckets=_DURATION_BUCKETS
        )
        counters = [
            Counter(f"namkosh_{quantity}", f"The {quantity} in tagged requests.", ["model"], registry=registry)
            for quantity in ("texts", "characters", "entities")
        ]
        self._counters_by_model = {name: [counter.labels(name) for counter in counters] for name in model_names}
        request_gauge = Gauge("namkosh_waiting_requests", "Requests in progress.", registry=registry)
        request_gauge.set_function(lambda: pool.n_requests)
        byte_gauge = Gauge("namkosh_waiting_bytes", "Body bytes of the requests in progress.", registry=registry)
        byte_gauge.set_function(lambda: pool.n_bytes)

    def record_batch(self, model_name: str, texts: list[str], n_entities: int) -> None:
        """Count one tagged batch."""
        text_counter, character_counter, entity_counter = self._counters_by_model[model_name]
        text_counter.inc(len(texts))
        character_counter.inc(sum(map(len, texts)))
        entity_counter.inc(n_entities)

    def record_request(self, route: str, status: int, seconds: float) -> None:
        """Count one completed request."""
        self._requests.labels(route, status).inc()
        self._durations.labels(route).observe(seconds)


class MetricsMiddleware:
    """Counts and times requests by route pattern, and logs an unhandled exception without its message."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        start_time = time.perf_counter()
        status = 0

        async def send_and_record_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, send_and_record_status)
        except Exception as error:  # Its message could quote the text, so it must not reach the ASGI server's log.
            stack_trace = "".join(traceback.format_tb(error.__traceback__))
            logger.error("A request failed with %s at:\n%s", type(error).__name__, stack_trace)
            if not status:
                response = JSONResponse({"detail": "Internal server error. The server's log has the stack trace."}, 500)
                await response(scope, receive, send_and_record_status)
        route = getattr(scope.get("route"), "path", "other")
        self._metrics.record_request(route, status, time.perf_counter() - start_time)
