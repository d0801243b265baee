"""The endpoints, against the same models called from Python."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from prometheus_client.parser import text_string_to_metric_families
from schemathesis import checks
from schemathesis.specs.openapi import checks as openapi_checks

import namkosh
from namkosh.server import schema
from namkosh.server.page_results import PAGE_MEDIA_TYPE

NEWS_LINES = (Path(__file__).parents[2] / "examples/news.txt").read_text(encoding="utf-8").splitlines()
EDGE_CASES = ["", " \n", "😀👨‍👩‍👧 সুমন খুলনায় গেল।", 'a "b" \\ \x00 \u2028', "দাম ৯০০০০০০০০০০০০০০০০০০০০ টাকা।"]
SECRET = "গোপনxyzzy"


def compute_expected_results(model, texts):
    return [{"text": text, "entities": [entity._asdict() for entity in model.tag(text)]} for text in texts]


def get_results(response):
    assert response.status_code == 200, response.text
    return [{"text": result["text"], "entities": result["entities"]} for result in response.json()["results"]]


@pytest.mark.parametrize("model_name", ["auto", "bn", None])
@pytest.mark.parametrize("ensure_ascii", [True, False])
def test_results_equal_model_tag(client, models, model_name, ensure_ascii):
    texts = NEWS_LINES + EDGE_CASES
    body = json.dumps({"texts": texts, "model": model_name}, ensure_ascii=ensure_ascii).encode()
    response = client.post("/v1/tag", content=body)
    model = models[model_name or "auto"]
    assert get_results(response) == compute_expected_results(model, texts)
    assert response.json()["model"] == model.name


def test_each_result_has_its_language(client):
    results = client.post("/v1/tag", json={"texts": [*NEWS_LINES, "Avgiv hve"]}).json()["results"]
    assert [result["lang"] for result in results] == ["bn", "as", "si", "hi", None]


def test_range_has_low_and_high(client):
    [result] = get_results(client.post("/v1/tag", json={"texts": ["খরচ হবে ৭ থেকে ৯ হাজার টাকা।"], "model": "bn"}))
    assert [(entity["value"], entity["low"], entity["high"]) for entity in result["entities"]] == [(None, 7000, 9000)]


def test_requests_with_many_batches_or_no_texts(client, models):
    texts = [f"{index} {NEWS_LINES[index % 4]}" for index in range(4000)]
    expected = [[entity._asdict() for entity in entities] for entities in models["auto"].tag_many(texts)]
    assert [result["entities"] for result in get_results(client.post("/v1/tag", json={"texts": texts}))] == expected
    assert get_results(client.post("/v1/tag", json={"texts": []})) == []


def test_byte_order_mark_and_lone_surrogate_are_accepted(client, models):
    texts = [f"\ud83d {NEWS_LINES[0]}"]
    response = client.post("/v1/tag", content=json.dumps({"texts": texts}).encode("utf-8-sig"))
    assert get_results(response) == compute_expected_results(models["auto"], texts)


def test_concurrent_clients_get_their_own_results(client, models):
    def check_request(seed):
        texts = [f"{seed} টাকা। {line}" for line in random.Random(seed).choices(NEWS_LINES, k=5)]
        response = client.post("/v1/tag", json={"texts": texts})
        return get_results(response) == compute_expected_results(models["auto"], texts)

    with ThreadPoolExecutor(16) as executor:
        assert all(executor.map(check_request, range(128)))


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"", 400, "not JSON"),
        (f'{{"texts": ["{SECRET}"', 400, "line 1, column 23"),
        (f'{{"texts": ["{SECRET}\n"]}}', 400, "control character"),
        (b'{"texts": ["xyzzy\xff"]}', 400, "Byte 18"),
        (b'{"texts": ["xyzzy\xed\xa0\xbd"]}', 400, "not UTF-8"),
        (f'{{"texts": ["{SECRET}"]}}'.encode("utf-16"), 400, "not UTF-8"),
        (f'["{SECRET}"]', 422, 'list called "texts"'),
        (f'{{"texts": "{SECRET}"}}', 422, 'list called "texts"'),
        (f'{{"texts": ["{SECRET}", null]}}', 422, "texts[1]"),
        (f'{{"texts": [["{SECRET}"]]}}', 422, "texts[0]"),
        ('{"texts": [%s, NaN]}' % ("9" * 5000), 422, "texts[0]"),
        (f'{{"texts": [], "{SECRET}": 1}}', 422, "field other than"),
        ('{"texts": [], "model": ["bn"]}', 422, "not a string"),
        (f'{{"texts": [], "model": "{SECRET}\\ud800"}}', 422, "auto, bn"),
        ('{"texts": [], "model": "si"}', 422, "auto, bn"),
        (json.dumps({"texts": [], "model": str(Path(namkosh.__file__).parent / "models/bn")}), 422, "auto, bn"),
        ('{"texts": %s}' % ("[" * 50_000), 422, "nests deeper"),
        (json.dumps({"texts": [""] * 100_001}), 413, "100,000 texts"),
        ('{"texts": [%s]}' % ("[]," * 600_000), 413, "100,000 texts"),
    ],
    ids=lambda value: str(value)[:24].encode("ascii", "ignore").decode(),
)
def test_error_names_the_cause_without_echoing_the_request(client, caplog, body, status, cause):
    response = client.post("/v1/tag", content=body)
    assert (response.status_code, list(response.json())) == (status, ["detail"])
    assert cause in response.json()["detail"]
    assert "xyzzy" not in response.text + caplog.text


@pytest.mark.parametrize("headers", [{"Namkosh-First-Line": "xyzzy"}, {"Namkosh-Source": "xyzzy" * 100}])
def test_invalid_page_header_gets_422(client, headers):
    response = client.post("/v1/tag", json={"texts": ["a"]}, headers={"Accept": PAGE_MEDIA_TYPE, **headers})
    assert response.status_code == 422
    assert "xyzzy" not in response.text


def test_delimiters_inside_a_text_do_not_count_as_values(start_server, stub_model):
    texts = ['\\"' + "[,{" * 400_000]
    response = start_server(stub_model).post("/v1/tag", json={"texts": texts})
    assert get_results(response) == [{"text": texts[0], "entities": []}]


def test_exception_is_logged_without_the_text(start_server, stub_model, caplog):
    client = start_server(stub_model, max_requests=1)
    response = client.post("/v1/tag", json={"texts": [f"fail {SECRET}"]})
    assert response.status_code == 500
    assert "ValueError" in caplog.text
    assert "tag_batch" in caplog.text
    assert "xyzzy" not in response.text + caplog.text
    assert client.post("/v1/tag", json={"texts": ["fine"]}).status_code == 200


def test_model_catalogue(client, models):
    entries = client.get("/v1/models").json()["models"]
    assert [(entry["name"], entry["lang"], entry["language_name"]) for entry in entries] == [
        ("auto", None, None),
        ("bn", "bn", "Bengali"),
    ]
    assert entries[1]["labels"] == list(models["bn"].labels)


def test_record_lookup(client, models):
    link = models["bn"].tag("আমরা কাল খুলনায় যাব।")[-1].link
    record = client.get("/v1/record", params={"id": link, "model": "bn"}).json()
    assert (record["id"], record["label"]) == (link, "LOC")
    assert "খুলনা" in record["names"]
    assert client.get("/v1/record", params={"id": "' OR 1=1 --"}).status_code == 404
    assert client.get("/v1/record").json()["detail"].startswith("id: ")


def test_metrics_count_requests_without_client_supplied_labels(start_server, models):
    client = start_server(models["bn"])
    results = get_results(client.post("/v1/tag", json={"texts": NEWS_LINES}))
    n_entities = sum(len(result["entities"]) for result in results)
    client.post("/v1/tag", json={"texts": [], "model": "xyzzy"})
    client.get("/xyzzy?xyzzy")
    text = client.get("/metrics").text
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    values = {(name, *labels.values()): value for name, labels, value, *_ in samples}
    assert "xyzzy" not in text
    assert values["namkosh_texts_total", "custom"] == len(NEWS_LINES)
    assert values["namkosh_characters_total", "custom"] == len("".join(NEWS_LINES))
    assert values["namkosh_entities_total", "custom"] == n_entities > 0
    assert [values["namkosh_requests_total", *key] for key in [("/v1/tag", "422"), ("other", "404")]] == [1, 1]
    assert values["namkosh_request_seconds_count", "/v1/tag"] == 2
    assert values["namkosh_waiting_requests",] == values["namkosh_waiting_bytes",] == 0


def test_schema_has_every_entity_field():
    assert tuple(schema.Entity.model_fields) == namkosh.Entity._fields


def test_pages_that_load_remote_scripts_are_disabled(client):
    assert client.get("/docs").status_code == client.get("/redoc").status_code == 404


@pytest.mark.parametrize("mode", schemathesis.GenerationMode)
def test_responses_conform_to_openapi_schema(client, mode):
    api = schemathesis.openapi.from_dict(client.get("/openapi.json").json())
    statuses = set()
    enabled_checks = [
        checks.not_a_server_error,
        openapi_checks.status_code_conformance,
        openapi_checks.content_type_conformance,
        openapi_checks.response_schema_conformance,
    ]

    @settings(max_examples=120, deadline=None, database=None, derandomize=True, suppress_health_check=list(HealthCheck))
    @given(api.as_strategy(generation_mode=mode))
    def validate_case(case):
        statuses.add((case.path, case.call_and_validate(str(client.base_url), checks=enabled_checks).status_code))

    validate_case()
    assert ("/v1/tag", 200 if mode.is_positive else 422) in statuses
