import pytest

import namkosh

TEXTS = ["আমরা বাংলাদেশে থাকি।", "বাংলাদেশ ও ভারত প্রতিবেশী দেশ।"]


def test_rows_equal_those_of_python(client, models):
    dates = ["2024-05-08", "2024-06-01"]
    rows = client.post("/v1/count?by=month", json={"texts": TEXTS, "dates": dates}).json()["rows"]
    records = [{"text": text, "date": date} for text, date in zip(TEXTS, dates, strict=True)]
    assert rows == namkosh.count(texts=records, model=models["auto"], by="month")
    assert [(row["month"], row["latin"]) for row in rows][:2] == [("2024-05", "Bangladesh"), ("2024-06", "Bangladesh")]


def test_csv_escapes_formulas(client):
    response = client.post("/v1/count?by=group&top=1&format=csv", json={"texts": TEXTS, "groups": ["=1+1", "=1+1"]})
    assert response.headers["content-type"].startswith("text/csv")
    assert response.text.splitlines()[1].startswith("'=1+1,LOC,বাংলাদেশ,Bangladesh,")


def test_html_is_the_report(client):
    response = client.post("/v1/count?format=html&pairs=true", json={"texts": TEXTS})
    assert response.headers["content-type"].startswith("text/html")
    assert "<td>Bangladesh</td><td>India</td>" in response.text


@pytest.mark.parametrize(
    ("query", "fields", "message"),
    [
        ("by=month", {}, 'needs "dates"'),
        ("by=month", {"dates": ["2024-05-08", "soon"]}, "date of texts[1]"),
        ("by=group", {"groups": ["a"]}, "as long as"),
        ("by=group", {"groups": ["a", 1]}, "neither a string"),
        ("top=0", {}, "top"),
    ],
)
def test_bad_request_names_its_cause(client, query, fields, message):
    response = client.post(f"/v1/count?{query}", json={"texts": TEXTS, **fields})
    assert response.status_code == 422
    assert message in response.json()["detail"]
    assert "soon" not in response.text
    assert "namkosh_waiting_requests 0.0" in client.get("/metrics").text


def test_too_many_pairs_are_refused(client, monkeypatch):
    monkeypatch.setattr("namkosh.server.app.MAX_PAIRS", 1)
    assert client.post("/v1/count?pairs=true", json={"texts": TEXTS}).status_code == 200
    assert "limit of 1 pairs" in client.post("/v1/count?pairs=true", json={"texts": TEXTS * 2}).json()["detail"]
