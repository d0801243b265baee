"""Wikidata's dumps and API responses."""

import bz2
import gzip
import json
from compression import zstd

import pytest

from namkosh import NamkoshError, Record


def make_claim(value, rank="normal"):
    return {"mainsnak": {"snaktype": "value", "datavalue": {"value": value}}, "rank": rank}


def make_item(id, labels, **overrides):
    terms = {code: {"language": code, "value": value} for code, value in labels.items()}
    return {"type": "item", "id": id, "labels": terms, "aliases": [], "claims": [], "sitelinks": []} | overrides


ITEMS = [
    make_item(
        "Q1",
        {"fr": "Dacca", "en": "Dhaka", "bn": "ঢাকা"},
        aliases={"hi": [{"language": "hi", "value": "ढाका"}]},
        descriptions={"en": {"language": "en", "value": "a capital"}},
        sitelinks={"bnwiki": {"title": "ঢাকা"}},
        claims={
            "P31": [make_claim({"id": "Q9"}, "deprecated"), make_claim({"id": "Q515"})],
            "P131": [{"mainsnak": {"snaktype": "somevalue"}}, make_claim({"id": "Q77"})],
            "P17": [make_claim({"id": "Q8"}), make_claim({"numeric-id": 2}, "preferred")],
            "P625": [make_claim({"latitude": 23.7, "longitude": 90.4, "globe": "http://www.wikidata.org/entity/Q2"})],
        },
    ),
    make_item("Q2", {"as": "বাংলাদেশ"}),
    make_item("Q3", {"fr": "Lyon", "en": "Lyons"}),
    make_item("Q4", {"bn": "ঢাকা"}, claims={"P31": [make_claim({"id": "Q4167410"})]}),
    make_item("Q5", {"si": "නිමල්"}, claims={"P31": [make_claim({"id": "Q5"})]}),
    make_item("P6", {"bn": "ধর্ম"}, type="property"),
]
DUMP = "[\n" + ",\n".join(map(json.dumps, ITEMS)) + "\n]\n"


@pytest.mark.parametrize(
    "files",
    [
        {"a_json": DUMP},
        {"a_json_gz": gzip.compress(DUMP.encode())},
        {"a_json_bz2": bz2.compress(DUMP[:99].encode()) + bz2.compress(DUMP[99:].encode())},
        {"a_jsonl": "\r\n".join(json.dumps(item, ensure_ascii=False) for item in ITEMS)},
        {"a_json_zst": zstd.compress(DUMP.encode())},
        {"a_json": json.dumps(ITEMS)},
        {
            "a_json": json.dumps(
                {
                    "warnings": {"main": {"*": "text"}},
                    "entities": {"Q0": {"id": "Q0", "missing": ""}} | {item["id"]: item for item in ITEMS},
                }
            )
        },
        {"a_json": json.dumps(ITEMS, indent=2)},
        {"a_json": json.dumps({"entities": {item["id"]: item for item in ITEMS}})},
    ],
)
def test_wikidata_serializations_give_same_records(build_from_files, files):
    assert dict(build_from_files(**files)) == {
        "Q1": Record("Q1", ("ঢাকা", "Dhaka", "ढाका"), "Q515", "LOC", "a capital", "Q2", 23.7, 90.4, 2),
        "Q2": Record("Q2", ("বাংলাদেশ",), prior=1),
        "Q5": Record("Q5", ("නිමල්",), "Q5", "PER", prior=1),
    }


def test_wikidata_items_are_filtered_by_language(build_from_files):
    assert {id: record.names for id, record in build_from_files("fr", a_json=DUMP).items()} == {
        "Q1": ("Dacca",),
        "Q3": ("Lyon",),
    }
    with pytest.raises(NamkoshError, match=r"no entries.*--lang"):
        build_from_files("ta", a_json=DUMP)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a_json": DUMP[: DUMP.index("Lyons")]}, r"a\.json:4: the line is not a Wikidata item"),
        ({"a_json": DUMP.replace('"mainsnak"', '"main"', 2)}, r"a\.json:2: a claim is malformed"),
        ({"a_json_bz2": bz2.compress(DUMP.encode())[:-20]}, "bzip2 data is damaged"),
        ({"a_json_bz2": b"plain"}, "bzip2 data is damaged"),
        ({"a_json": '{"error": {"code": "maxlag", "info": "Waiting for a replica"}}'}, "Waiting for a replica"),
    ],
)
def test_invalid_file_error_names_location_and_cause(build_from_files, files, message):
    with pytest.raises(NamkoshError, match=message):
        build_from_files(**files)


def format_dump(*items):
    return "\n".join(map(json.dumps, items))


def make_item_claims(**ids_by_property):
    return {key: [make_claim({"id": item_id}) for item_id in ids.split()] for key, ids in ids_by_property.items()}


def test_default_label_counts_where_the_language_can_use_it(build_from_files):
    dump = format_dump(
        make_item("Q1", {"mul": "Ada Lindqvist"}),
        make_item("Q2", {"mul": "Orion Foods"}, sitelinks={"bnwiki": {"title": "ওরিয়ন ফুডস"}}),
        make_item("Q3", {"mul": "নীলা রায়"}),
    )
    assert sorted(build_from_files("sv", a_json=dump)) == ["Q1", "Q2", "Q3"]
    assert sorted(build_from_files(a_json=dump)) == ["Q2", "Q3"]


def test_label_follows_class_then_superclass_then_properties(build_from_files):
    point = {"P625": [make_claim({"latitude": 1, "longitude": 2})]}
    claims_by_id = {
        "Q101": make_item_claims(P31="Q3914") | point,
        "Q102": make_item_claims(P31="Q43229 Q6256", P1454="Q9"),
        "Q103": make_item_claims(P31="Q900") | point,
        "Q104": make_item_claims(P31="Q999", P1454="Q9", P36="Q8"),
        "Q105": make_item_claims(P31="Q999", P452="Q9") | point,
        "Q106": make_item_claims(P31="Q999") | point,
    }
    items = [make_item(item_id, {"bn": "নাম"}, claims=claims) for item_id, claims in claims_by_id.items()]
    classes = [
        make_item(child, {}, claims=make_item_claims(P279=parent))
        for child, parent in (("Q900", "Q901"), ("Q901", "Q3918"))
    ]
    kb = build_from_files(a_json=format_dump(*items, *classes))
    assert [record.label for record in kb.values()] == ["ORG", "LOC", "ORG", "LOC", "ORG", "LOC"]


def test_parent_with_end_time_is_skipped(build_from_files):
    ended = make_claim({"id": "Q2"}, "preferred") | {"qualifiers": {"P582": [{"snaktype": "value"}]}}
    never_ended = make_claim({"id": "Q3"}) | {"qualifiers": {"P582": [{"snaktype": "novalue"}]}}
    dump = format_dump(
        make_item("Q1", {"bn": "ক"}, claims={"P131": [ended, never_ended]}),
        make_item("Q4", {"bn": "খ"}, claims={"P131": [ended]} | make_item_claims(P17="Q9")),
        make_item("Q2", {"bn": "গ"}),
    )
    assert [record.parent for record in build_from_files(a_json=dump).values()] == ["Q3", "Q9", None]
