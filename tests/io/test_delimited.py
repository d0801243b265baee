import csv
import random

import pytest

from namkosh import NamkoshError
from namkosh.io.delimited import detect_layout, make_header_test, parse_delimited
from namkosh.io.files import read_blocks


@pytest.fixture
def parse_text(tmp_path):
    """Parse a table that has the column `body`, and return its header and rows."""

    def parse(text):
        path = tmp_path / "table.txt"
        path.write_bytes(text.encode())
        header, rows = parse_delimited(read_blocks(path), str(path), ["body"])
        return header, [cells for _, cells in rows]

    return parse


@pytest.mark.parametrize(
    "text",
    [
        '\ufeffid;BODY\r\n1;"ক, খ"\r\n2;\r\n',
        "sep=;\nid;body\n1;ক, খ\n2\n",
        'Body\n\nNews of May,\n,\n"id","body"\n\n1,"ক, খ"\n,\n2,,,\n , \n',
        'id, body\n1, "ক, খ"\n2, ',
        "id\t Body \r1\tক, খ\r2\t\r",
        "id|body\n1|ক, খ\n2|\n",
        'News of May, 2024\nid,body\n1,"ক, খ"\n2,\n',
        'Exported by,Rahim\nOn,Monday\n\nid,body\n1,"ক, খ"\n2,\n',
    ],
)
def test_csv_as_people_save_it_reads_like_a_clean_one(parse_text, text):
    assert parse_text(text)[1] == [["1", "ক, খ"], ["2", ""]]


def test_output_of_pythons_csv_is_read_back(tmp_path):
    rng = random.Random(0)
    path = tmp_path / "a.csv"
    for _ in range(300):
        expected_header = ["body", "a", "b"][: rng.randint(1, 3)]
        characters = ["ক", '"', ",", ";", "\t", "\n", "\r\n", " "]
        expected_rows = [["x" + "".join(rng.choices(characters, k=4)) for _ in expected_header] for _ in range(3)]
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter=rng.choice(",;\t")).writerows([expected_header, *expected_rows])
        header, rows = parse_delimited(read_blocks(path), str(path), ["body"])
        assert (header, [cells for _, cells in rows]) == (expected_header, expected_rows)


def test_quotes_in_an_unquoted_tsv_or_single_column_are_text(parse_text):
    _, rows = parse_text('id\tbody\n1\t"না" বলল\n2\t"খোলা\n3\tশেষ\n')
    assert [cells[1] for cells in rows] == ['"না" বলল', '"খোলা', "শেষ"]
    assert parse_text("body\nএক, দুই\n")[1] == [["এক, দুই"]]


def test_quotation_over_several_tsv_rows_keeps_each_row(parse_text):
    _, rows = parse_text('id\tbody\tby\n7\t"वह आया।\ta\n8\tफिर गया।\tb\n9\tबस।"\tc\n10\t"एक\nदो"\td\n')
    assert [cells[1] for cells in rows] == ['"वह आया।', "फिर गया।", 'बस।"', "एक\nदो"]


@pytest.mark.parametrize(
    "text",
    [
        "id,part,message\n1,head,x\n2,body,y\n3,head,z\n",
        "user,part,message\nme,body,y\n",
        ",part,message\n0,body,y\n",
        "id,part,message\r\r\n1,head,x\r\r\n2,body,y\r\r\n",
        'user,part,message\nme,head,"two\n\nlines"\nyou,body,y\n',
        "id, part, message\n1, body, two words\n",
    ],
)
def test_data_row_is_not_taken_for_the_header(parse_text, text):
    with pytest.raises(NamkoshError, match=r"no column is named 'body' \(the header seems to be .*'part', 'message'"):
        parse_text(text)


def test_large_cell_is_read_without_changing_the_limit_of_the_process(parse_text):
    limit = csv.field_size_limit()
    assert parse_text(f'id,body\n1,"{"ক" * (limit + 1)}"\n')[1] == [["1", "ক" * (limit + 1)]]
    assert csv.field_size_limit() == limit


@pytest.mark.parametrize(
    ("lines", "allow_single_column", "expected"),
    [
        (["Our list", "name;label", "ক, খ;LOC"], False, (";", 1)),
        (["ক,LOC", "খ; গ,PER", "ঘ,ORG"], False, (",", None)),
        (["ক, খ", "গ"], True, ("\t", None)),
        (["sep=|", "ক, খ|LOC"], False, ("|", None)),
    ],
)
def test_layout_is_detected_with_or_without_a_header(lines, allow_single_column, expected):
    assert detect_layout(lines, make_header_test(["name"]), allow_single_column=allow_single_column) == expected
