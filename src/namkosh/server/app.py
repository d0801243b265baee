"""The FastAPI app and its routes."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import islice
from typing import Annotated, Literal

from fastapi import FastAPI, HTTPException, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from namkosh.bulk.records import encode_json
from namkosh.core.label_selection import LabelSelection
from namkosh.core.version import VERSION
from namkosh.counting.table import BareNamePolicy, TableOptions
from namkosh.errors import NamkoshError
from namkosh.server import schema
from namkosh.server.admission import BodyParts, RequestPool, RequestSlot, TagResponse, make_disconnect_error
from namkosh.server.counting import MAX_PAIRS, MEDIA_TYPES, CountFormat, count_request
from namkosh.server.limits import Limits
from namkosh.server.metrics import Metrics, MetricsMiddleware
from namkosh.server.page_results import PAGE_MEDIA_TYPE, PageEncoder, count_languages, get_language_name
from namkosh.server.parsing import TagRequest, compile_parser, parse_dates, parse_request
from namkosh.server.static_files import add_static_routes
from namkosh.server.workers import SAMPLE_TEXTS, EncodedBatch, ModelWorker
from namkosh.text.batch import iter_batches


def build_app(workers: Mapping[str, ModelWorker], limits: Limits) -> FastAPI:
    """Build the app that serves `workers`, which is keyed by the names that requests use."""
    app = FastAPI(
        title="Namkosh",
        version=VERSION,
        summary="Names, amounts and dates in Bengali, Assamese, Sinhala and Hindi.",
        docs_url=None,  # This page and ReDoc's load scripts from other hosts.
        redoc_url=None,
        exception_handlers={RequestValidationError: _handle_validation_error},
    )
    pool = RequestPool(limits)
    metrics = Metrics(pool, workers)
    compile_parser()
    count_languages(SAMPLE_TEXTS)  # Compiles the language identifier's kernels.
    app.add_middleware(MetricsMiddleware, metrics=metrics)
    _add_model_routes(app, workers, pool, metrics)
    _add_count_route(app, workers, pool, metrics)
    _add_monitoring_routes(app, metrics)
    add_static_routes(app)
    return app


def _add_model_routes(app: FastAPI, workers: Mapping[str, ModelWorker], pool: RequestPool, metrics: Metrics) -> None:
    @app.post(
        "/v1/tag",
        operation_id="tag",
        response_model=schema.Results,
        responses=schema.TAG_ERROR_RESPONSES,
        openapi_extra=schema.build_tag_request_schema(list(workers), pool.limits),
    )
    async def tag_texts(request: Request) -> Response:
        """Find the entities in each text. For throughput, send many texts in one request."""
        slot = RequestSlot(pool)
        try:
            body = parse_request(await slot.read_body(request), pool.limits.max_texts, ("dates",))
            worker = _select_labels(_select_worker(workers, body.model_name), body.labels)
            return TagResponse(await _tag_in_batches(body, worker, request, metrics), slot)
        except BaseException:
            slot.release_slot()
            raise

    @app.get("/v1/models", operation_id="list_models")
    async def list_models() -> schema.Catalogue:
        """List the models that a request can select, and the server's limits."""
        return schema.Catalogue(models=list(map(_describe_model, workers.values())), limits=pool.limits)

    @app.get("/v1/record", operation_id="look_up", responses=schema.RECORD_ERROR_RESPONSES)
    def get_record(id: str, model: str | None = None) -> schema.Record:
        """Get the knowledge base's entry for an entity's `link`."""
        record = _select_worker(workers, model).find_record(id)
        if record is None:
            raise HTTPException(404, "The model's knowledge base has no such id. Use an entity's link.")
        return schema.Record(**record)


def _add_count_route(app: FastAPI, workers: Mapping[str, ModelWorker], pool: RequestPool, metrics: Metrics) -> None:
    @app.post(
        "/v1/count",
        operation_id="count",
        response_model=schema.Counts,
        responses={
            200: {"content": {media_type: {} for media_type in MEDIA_TYPES.values()}},
            **schema.TAG_ERROR_RESPONSES,
        },
        openapi_extra=schema.build_count_request_schema(list(workers), pool.limits),
    )
    async def count_names(
        request: Request,
        by: Literal["month", "group"] | None = None,
        pairs: bool = False,
        top: Annotated[int | None, Query(ge=1)] = None,
        bare_names: BareNamePolicy = "separate",
        format: CountFormat = "json",
    ) -> Response:
        """Count the things that the texts name, most mentioned first. `format=html` returns the report."""
        slot = RequestSlot(pool)
        try:
            body = parse_request(await slot.read_body(request), pool.limits.max_texts, ("dates", "groups"))
            worker = _select_labels(_select_worker(workers, body.model_name), body.labels)
            options = TableOptions(by, pairs, top, bare_names, MAX_PAIRS)
            content = await count_request(body, worker, request, metrics, options, format)
            return TagResponse([content], slot, MEDIA_TYPES[format])
        except BaseException:
            slot.release_slot()
            raise


def _add_monitoring_routes(app: FastAPI, metrics: Metrics) -> None:
    @app.head("/healthz", include_in_schema=False)
    @app.get("/healthz", operation_id="health")
    async def get_health() -> schema.Health:
        """Report that the models are loaded. This responds even while they are busy."""
        return schema.Health()

    @app.get(
        "/metrics",
        operation_id="read_metrics",
        response_class=Response,
        responses={200: {"content": {"text/plain": {}}}},
    )
    async def read_metrics() -> Response:
        """Get counters and durations in Prometheus's text format."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)


async def _handle_validation_error(request: Request, error: RequestValidationError) -> Response:
    """Replace FastAPI's default response, which would echo the input."""
    messages = (f"{detail['loc'][-1]}: {detail['msg']}." for detail in error.errors())
    return JSONResponse({"detail": f"{' '.join(messages)} See /openapi.json."}, 422)


def _select_worker(workers: Mapping[str, ModelWorker], model_name: str | None) -> ModelWorker:
    if model_name is None:
        return next(iter(workers.values()))
    if model_name not in workers:
        raise HTTPException(422, f"The server has no such model. Use one of: {', '.join(workers)}.")
    return workers[model_name]


def _select_labels(worker: ModelWorker, labels: LabelSelection | None) -> ModelWorker:
    try:
        return worker if labels is None else worker.select_labels(labels)
    except NamkoshError as error:
        raise HTTPException(422, f'"labels" is empty, or has a label that the model lacks. {error.hint}.') from None


def _describe_model(worker: ModelWorker) -> schema.ModelInfo:
    model = worker.model
    return schema.ModelInfo(
        name=worker.name,
        version=model.name,
        lang=model.lang,
        language_name=get_language_name(model.lang) if model.lang else None,
        labels=list(model.labels),
        available_labels=list(model.available_labels),
    )


async def _tag_in_batches(body: TagRequest, worker: ModelWorker, request: Request, metrics: Metrics) -> BodyParts:
    """Return the response body. Each batch is queued separately, so concurrent requests are interleaved."""
    dates = iter(parse_dates(body.dates)) if body.dates else None
    encode: Callable[..., EncodedBatch] = worker.encode_batch
    if request.headers.get("accept") == PAGE_MEDIA_TYPE:
        encode = PageEncoder(worker, request.headers).encode_batch
    parts: BodyParts = [b'{"model":%s,"results":[' % encode_json(worker.model.name)]
    for index, batch in enumerate(iter_batches(body.texts, len)):
        if index:
            if await request.is_disconnected():
                raise make_disconnect_error()
            parts.append(b",")
        batch_dates = None if dates is None else list(islice(dates, len(batch)))
        json_items, n_entities = await worker.run_in_executor(partial(encode, dates=batch_dates), batch)
        parts.append(json_items)
        metrics.record_batch(worker.name, batch, n_entities)
    return [*parts, b"]}"]
