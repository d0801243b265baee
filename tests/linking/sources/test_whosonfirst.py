"""Who's On First's distributions."""

import bz2
import json
import logging
import sqlite3
import tarfile
from contextlib import closing

import pytest

from namkosh import NamkoshError, Record, build_kb


def make_feature(id, name, placetype, overrides):
    properties = {"wof:id": id, "wof:name": name, "wof:placetype": placetype, "wof:country": "BD"} | overrides
    return json.dumps({"id": id, "type": "Feature", "properties": properties, "geometry": None}, indent=1)


FEATURES = {
    "1.geojson": make_feature(1, "Khulna", "region", {"wof:concordances": {"wd:id": "Q1"}, "wof:population": 9000}),
    "2.geojson": make_feature(
        2,
        "Khulna",
        "locality",
        {"name:ben_x_preferred": ["খুলনা"], "wof:parent_id": 1, "wof:population": 900, "lbl:latitude": 22.8}
        | {"lbl:longitude": 89.5, "wof:concordances": {"gn:id": 3}},
    ),
    "2-alt-other.geojson": json.dumps({"type": "Feature", "properties": {"wof:id": 2, "src:alt_label": "other"}}),
    "4.geojson": make_feature(4, "Gone", "locality", {"edtf:deprecated": "2020-01-01"}),
}


@pytest.mark.parametrize("name", ["directory", "bd.tar.bz2", "bd.db", "bd.db.bz2", "all.geojson"])
def test_whosonfirst_distributions_give_same_records(tmp_path, name):
    for file, text in (FEATURES | {"meta/list.csv": "id,name\n1,Khulna\n"}).items():
        (tmp_path / "directory" / file).parent.mkdir(exist_ok=True)
        (tmp_path / "directory" / file).write_text(text)
    with tarfile.open(tmp_path / "bd.tar.bz2", "w:bz2") as archive:
        archive.add(tmp_path / "directory", "bd")
    with closing(sqlite3.connect(tmp_path / "bd.db")) as database, database:
        database.execute("CREATE TABLE geojson (id, body TEXT)")
        database.executemany("INSERT INTO geojson VALUES (?, ?)", enumerate(FEATURES.values()))
    (tmp_path / "bd.db.bz2").write_bytes(bz2.compress((tmp_path / "bd.db").read_bytes()))
    (tmp_path / "all.geojson").write_text(
        f'{{"type": "FeatureCollection", "features": [{",".join(FEATURES.values())}]}}'
    )
    kb = build_kb(tmp_path / name, tmp_path / "built.kb")
    town = Record("wof:2", ("Khulna", "খুলনা"), "locality", "LOC", None, "Q1", 22.8, 89.5, 901, False, ("geonames:3",))
    assert kb.find("Khulna") == [town, kb["wof:1"]]
    assert sorted(kb) == ["Q1", "wof:2"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a_zip": b"plain"}, "cannot unpack"),
        ({"a_db": b"plain" * 99}, "cannot unpack"),
        ({"a_geojson": '{"type": "Feature",\n"properties": {]}'}, r"a\.geojson:2: the file is not GeoJSON"),
        ({"a_geojson": '{"type": "Feature", "properties": {"name": "x"}}'}, "lacks a property"),
    ],
)
def test_invalid_file_error_names_location_and_cause(build_from_files, files, message):
    with pytest.raises(NamkoshError, match=message):
        build_from_files(**files)


def test_shared_wikidata_id_goes_to_largest_place(build_from_files):
    shared_id = {"wof:concordances": {"wd:id": "Q50"}}
    features = [
        make_feature(1, "Bera", "locality", shared_id | {"wof:parent_id": 2}),
        make_feature(2, "Pabna", "county", shared_id),
        make_feature(3, "Sujanagar", "localadmin", shared_id),
    ]
    kb = build_from_files(a_geojson="\n".join(features))
    assert {record.id: record.names for record in kb.values()} == {
        "wof:1": ("Bera",),
        "Q50": ("Pabna",),
        "wof:3": ("Sujanagar",),
    }
    assert kb["wof:1"].parent == kb["wof:2"].id == "Q50"


def test_ceased_places_are_counted_and_hierarchy_replaces_negative_parent(build_from_files, caplog):
    hierarchies = [{"region_id": 1, "county_id": county_id, "locality_id": 4} for county_id in (2, 9)]
    features = [
        make_feature(1, "Rangpur", "region", {"edtf:cessation": "uuuu", "mz:is_current": -1}),
        make_feature(2, "Kurigram", "county", {"edtf:cessation": ".."}),
        make_feature(3, "Old", "county", {"edtf:cessation": "1984"}),
        make_feature(4, "Shared", "locality", {"wof:parent_id": -4, "wof:hierarchy": hierarchies}),
        make_feature(5, "Single", "locality", {"wof:parent_id": -1, "wof:hierarchy": hierarchies[:1]}),
        make_feature(6, "Former", "locality", {"mz:is_current": 0}),
    ]
    with caplog.at_level(logging.INFO, "namkosh"):
        kb = build_from_files(a_geojson="\n".join(features))
    assert {record.name: record.parent for record in kb.values()} == {
        "Rangpur": "iso:BD",
        "Kurigram": "iso:BD",
        "Shared": "wof:1",
        "Single": "wof:2",
    }
    assert "ceased: 2" in caplog.text
