"""`usqlpy infer`. Each test runs the script that it prints."""

import csv
import gzip
import json
import re
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import usqlpy
from usqlpy.porting.infer import from_text, infer_script, json_shapes

ODD_NAMES = [
    "ID",
    "SELECT",
    "class",
    "int",
    "true",
    "a b",
    "a]b",
    "1st",
    '"q',
    "@x",
    "é",
    "x;//",
    "/*",
    "var",
    "[",
    "_",
]


def inferred(folder, name, data=None):
    """The script, and the rows of each output."""
    if data is not None:
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    script = infer_script(folder / name, folder)
    (folder / "a.usql").write_text(script, encoding="utf-8")
    outputs = [Path(each.location).read_bytes().decode() for each in usqlpy.run(folder / "a.usql").outputs]
    return script, *(list(csv.reader(each.splitlines(keepends=True))) for each in outputs)


def test_the_manuals_example(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "infer.md").read_text(encoding="utf-8")
    (tmp_path / "orders.json").write_text(re.search(r"cat orders.json\n(.*)", manual)[1])
    command = [sys.executable, "-m", "usqlpy", "infer", "orders.json"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout.decode()
    script, rows = inferred(tmp_path, "orders.json")
    assert printed == script == re.search(r"```usql\n(.*?)```", manual, re.DOTALL)[1]
    assert rows == [["id", "total", "ship_city"], ["007", "12.50", "Oslo"], ["008", "3", ""]]


@pytest.mark.parametrize(
    "text",
    [
        '{"n": 1}\n{"n": 2}\n',
        '[{"n": 1}, [{"n": 2}]]',
        '{"ok": true, "data": {"it\'s here": [{"n": 1}, {"n": 2}]}}',
        '[{"result": [[{"n": 1}], [{"n": 2}]]}]',
        '{"result": [{"n": 1}]}\n{"result": [{"n": 2}]}',
        '{"pages": [{"rows": [{"n": 1}]}, {"rows": [{"n": 2}]}]}',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_the_records_are_found(text, encoding, tmp_path):
    assert inferred(tmp_path, "a.txt.gz", gzip.compress(text.encode(encoding)))[1] == [["n"], ["1"], ["2"]]


def test_every_collection_gets_a_rowset(tmp_path):
    keyed = {f"id{n}": {"k": n} for n in range(30)}
    _, a, b, c = inferred(tmp_path, "a.json", json.dumps({"a": [{"x": 1}], "A": [{"y": 2}], "c": keyed}))
    assert (a, b, len(c)) == ([["x"], ["1"]], [["y"], ["2"]], 31)


def test_json_columns(tmp_path):
    records = [{"a": {"n": 1}, "big": 2**53 + 1, "s": "5", "mixed": 1, "lines": [{"x": 1}]}, {"a": None, "mixed": "x"}]
    script, rows = inferred(tmp_path, "a.json", json.dumps(records))
    for column in ("a_n int?,", "big long?,", "s string,", "mixed string,", 'the row path "lines[*]"'):
        assert column in script
    assert rows[1][:4] == ["1", str(2**53 + 1), "5", "1"]


def test_keys_that_would_clash_are_not_flattened(tmp_path):
    rows = inferred(tmp_path, "a.json", '{"a": {"b": 1, "c": 2}, "a_b": 3}')[1]
    assert (json.loads(rows[1][0]), rows[1][1]) == ({"b": 1, "c": 2}, "3")


def test_names_and_paths_stay_text(tmp_path):
    record = dict.fromkeys([*ODD_NAMES, "", 'x\nOUTPUT @rows TO "/x";\x1b\u2028'], 1)
    script, rows = inferred(tmp_path, "a {b} 100%20 'é'.json", json.dumps({'k"\\\n*/': [record]}))
    assert rows == [ODD_NAMES, ["1"] * len(ODD_NAMES)]
    assert all(line.isprintable() for line in script.split("\n"))


@pytest.mark.parametrize(
    ("values", "type"),
    [
        (["1", "-2"], "int"),
        (["1", ""], "int?"),
        (["007", "12"], "string"),
        (["+4712345678"], "string"),
        (["2147483648"], "long"),
        (["12345678901234567.89", "1"], "decimal"),
        (["1" * 40], "string"),
        (["1e-7", "2.5"], "double"),
        (["1e999"], "string"),
        (["TRUE", "false"], "bool"),
        (["2024-02-29", "2024-03-01 10:00:00"], "DateTime"),
        (["2023-02-29"], "string"),
        (["01/02/2024"], "string  // dates"),
        (["2024-01-02T03:04:05+02:00"], "string  // text,"),
        (["1", "2", "n/a"], 'string  // mostly numbers, but also "n/a"'),
        (["1,5"], "string  // numbers"),
    ],
)
def test_types(values, type, tmp_path):
    script, rows = inferred(tmp_path, "a.csv", "k;v\n" + "".join(f"1;{value}\n" for value in values))
    assert re.search(rf" v {re.escape(type)}\s", script)
    assert len(rows) == len(values) + 1


@pytest.mark.parametrize(
    "data",
    [
        "name,n\nZoë,1\nBo,2",
        "\ufeffname\tn\r\nZoë\t1\r\n\r\nBo\t2\r\n",
        "name|n\nZoë|1\nBo|2\n".encode("utf-16"),
        "name;n\nZoë;1\nBo;2\n".encode("cp1252"),
        "sep=;\nname;n\nZoë;1\nBo;2\n",
        'Staff list\n\n"name","n"\n"Zoë",1\n"Bo",2\n',
        "Staff list,\n,\nname,n\nZoë,1\nBo,2\n",
    ],
)
def test_text_as_people_save_it(data, tmp_path):
    assert inferred(tmp_path, "a.csv", data)[1] == [["name", "n"], ["Zoë", "1"], ["Bo", "2"]]


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ("a,1\nb,2\n", [["column1", "column2"], ["a", "1"], ["b", "2"]]),
        ("a,\nb,2\n", [["column1", "column2"], ["a", ""], ["b", "2"]]),
        (',n,n,"x\ny"\n1,2,3,4\n', [["column1", "n", "n_2", "x y"], ["1", "2", "3", "4"]]),
        ("price\n1,5\n2,5\n", [["price"], ["1,5"], ["2,5"]]),
        ("a,n/a,1\nb,2,3\n", [["column1", "column2", "column3"], ["a", "n/a", "1"], ["b", "2", "3"]]),
        ("Who,,What\na,b,n\nx,y,1\n", [["a", "b", "n"], ["x", "y", "1"]]),
        ("a,b\n", [["a", "b"]]),
    ],
)
def test_headers(data, expected, tmp_path):
    assert inferred(tmp_path, "a.csv", data)[1] == expected


@pytest.mark.parametrize("name", ["a.csv", "a.json"])
def test_a_sample_leaves_room(name, tmp_path, monkeypatch):
    monkeypatch.setattr(from_text, "SAMPLE_BYTES", 100)
    monkeypatch.setattr(json_shapes, "SAMPLE_EVENTS", 50)
    records = [{"k": "é", "n": n} for n in [*range(99), None, 2**40]]
    text = json.dumps(records) if name == "a.json" else "k,n\n" + "".join(f'"é",{r["n"] or ""}\n' for r in records)
    script, rows = inferred(tmp_path, name, text)
    assert "sampled" in script
    assert (len(rows), rows[-1]) == (102, ["é", str(2**40)])


def test_parquet(tmp_path):
    columns = {"ID": [1], "m": [Decimal("1.50")], "fine": pa.array([150], pa.timestamp("ns")), "tags": [[1]]}
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    script, rows = inferred(tmp_path, "a.parquet")
    assert rows == [["ID", "m", "fine"], ["1", "1.50", "150"]]
    assert '"tags" is left out' in script


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("a.csv", b"", "empty"),
        ("a.csv", b"a,b\n1,2\n3\n4,5\n", "line 3"),
        ("a.csv", gzip.compress(b"a"), "add .gz"),
        ("a.json", b"[1, 2]", "no JSON object"),
        ("a.json", b'[{"a": 1}', "ends in the middle"),
    ],
)
def test_files_that_no_script_could_read(name, data, words, tmp_path):
    with pytest.raises(usqlpy.UsqlError, match=words):
        inferred(tmp_path, name, data)


def test_a_clash_in_which_every_flat_name_is_also_a_key(tmp_path):
    _, rows = inferred(tmp_path, "a.json", '{"a_b": 1, "a": {"b": 2}}')
    assert rows[0] == ["a_b", "a"]


@pytest.mark.parametrize(("name", "data"), [("a.xml", b"<a>1</a>"), ("a.txt", "<?xml?><a/>".encode("utf-16"))])
def test_xml_is_not_taken_for_a_header(name, data, tmp_path):
    with pytest.raises(usqlpy.JobError, match="XmlExtractor"):
        inferred(tmp_path, name, data)
