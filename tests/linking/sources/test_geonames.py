"""GeoNames' dumps."""

import io
import json
import logging
import zipfile

import pytest

from namkosh import NamkoshError, Record


def make_place(id, name, aliases, feature, admin, population):
    cells = [id, name, name, aliases, "26.1", "91.7", feature[0], feature, "IN", "", *admin, "", "", population]
    return "\t".join(map(str, [*cells, "", "50", "Asia/Kolkata", "2024-01-01"])) + "\n"


PLACES = make_place(3, "Tezpur", 'তেজপুৰ,"Tez', "PPL", ("03", "9"), 100) + make_place(
    2, "Assam", "", "ADM1", ("03", ""), 5000
)
OTHER_NAMES = "1\t3\thi\tतेज़पुर\t\t\t\t\t\t\n2\t3\tlink\thttps://x\t\t\t\t\t\t\n3\t3\twkdt\tQ7\t\t\t\t\t\t\n4\t9\ten\tNone\t\t\t\t\t\t\n"


def test_geonames_files_are_joined(build_from_files):
    with zipfile.ZipFile(zip_buffer := io.BytesIO(), "w") as archive:
        archive.writestr("readme.txt", "About the files")
        archive.writestr("IN.txt", PLACES)
    kb = build_from_files(IN_zip=zip_buffer.getvalue())
    tezpur = Record("geonames:3", ("Tezpur", "তেজপুৰ", '"Tez'), "PPL", "LOC", None, "geonames:2", 26.1, 91.7, 101)
    assert (kb["geonames:3"], kb["geonames:2"].parent, len(kb)) == (tezpur, "iso:IN", 2)

    country = "#ISO\tISO3\n" + "\t".join(["IN", "IND", "356", "IN", "India", "", "", "9", *[""] * 8, "1", "", ""])
    kb = build_from_files(
        IN_txt=PLACES, names_txt=OTHER_NAMES, areas_txt="IN.03.9\tSonitpur\tSonitpur\t8\n", all_txt=country
    )
    assert kb["Q7"] == kb["geonames:3"]
    assert kb["Q7"].names == (*tezpur.names, "तेज़पुर")
    assert [kb[id].parent for id in ("Q7", "geonames:8", "geonames:2")] == ["geonames:8", "geonames:2", "geonames:1"]
    assert "geonames:9" not in kb
    with pytest.raises(NamkoshError, match=r"IN\.txt:3: .*3 columns"):
        build_from_files(IN_txt=PLACES + "4\tCut\tCut")


def test_language_filter_keeps_regional_and_untagged_names(build_from_files):
    names_by_tag = {"as-IN": "শোণিতপুৰ", "": "Tejpur", "ta": "தேஜ்பூர்", "asm": "Other", "post": "784001"}
    rows = "".join(f"9\t3\t{tag}\t{name}\t\t\t\t\t\t\n" for tag, name in names_by_tag.items())
    assert build_from_files("as", IN_txt=PLACES, names_txt=rows)["geonames:3"].names[3:] == ("শোণিতপুৰ", "Tejpur")


def test_area_with_empty_name_uses_ascii_name_or_is_counted(build_from_files, caplog):
    with caplog.at_level(logging.INFO, "namkosh"):
        kb = build_from_files(areas_txt="SM.01\t\tAcquaviva\t11\nSM.02\t\t\t12\n")
    assert {record.id: record.names for record in kb.values()} == {"geonames:11": ("Acquaviva",)}
    assert "no name: 1" in caplog.text


def test_shared_geonames_id_merges_entries_of_two_sources(build_from_files):
    properties = {"wof:id": 2, "wof:name": "খুলনা", "wof:concordances": {"gn:id": 3}}
    kb = build_from_files(IN_txt=PLACES, a_geojson=json.dumps({"type": "Feature", "properties": properties}))
    assert sorted(kb) == ["geonames:2", "wof:2"]
    assert {"Tezpur", "খুলনা"} < set(kb["wof:2"].names)
