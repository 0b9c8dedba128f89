"""Tables from Python, and back."""

from datetime import UTC, date, datetime
from decimal import Decimal
from uuid import UUID

import pandas as pd
import pyarrow as pa
import pytest

import usqlpy

UNCHANGED = [
    ("bool", pa.array([True, False])),
    ("sbyte?", pa.array([-128, None], "int8")),
    ("long?", pa.array([2**63 - 1, None])),
    ("ulong", pa.array([2**64 - 1], "uint64")),
    ("float", pa.array([0.1], "float32")),
    ("string", pa.array(["", None, "é\U0001f600"])),
    ("byte[]", pa.array([b"\0\xff", None])),
    ("DateTime?", pa.array([datetime.min, datetime.max, None])),
    ("DateTime", pa.array([datetime(2024, 2, 29, tzinfo=UTC)])),
    ("DateTime", pa.array([-100], "timestamp[ns]")),
    ("decimal?", pa.array([Decimal("-1.50"), None], pa.decimal128(38, 2))),
    ("Guid?", pa.array([UUID(int=7).bytes, None], pa.uuid())),
    ("SQL.ARRAY<long?>", pa.array([[9], [1, None], None, []])[1:]),
    ("SQL.ARRAY<SQL.ARRAY<DateTime?>>", pa.array([[[datetime(2024, 1, 1)], None]])),
    (
        "SQL.MAP<string, long?>",
        pa.array([[("z", 0)], [("a", 1), ("b", None)], None, []], pa.map_(pa.string(), pa.int64()))[1:],
    ),
    ("int", pa.array([], "int32")),
    ("decimal", pa.array([], pa.decimal128(38, 0))),
    ("SQL.ARRAY<string>", pa.array([], pa.list_(pa.string()))),
]


@pytest.mark.parametrize(("type", "values"), UNCHANGED, ids=[type for type, _ in UNCHANGED])
def test_values_come_back_as_they_went_in(session, type, values):
    session.put("t", pa.table({"x": values}))
    assert str(session.rowsets["@t"][0].type) == type
    assert session.arrow("@t")["x"].combine_chunks().equals(values)
    assert len(session.pandas("@t")) == len(values)


def test_a_frame_is_copied_with_its_named_index_and_its_nulls(session):
    frame = pd.DataFrame(
        {"n": pd.array([2**53 + 1, None], "Int64"), "x": [0.5, None], "kind": pd.Categorical(["a", None]), "i": [1, 2]},
        index=pd.Index([date(2024, 2, 28), date(2024, 2, 29)], name="day"),
    )
    session.put("@t", frame, types={"i": "int?"})
    frame.iloc[0, 3] = 100
    back = session.pandas("SELECT day.Day AS day, n, x ?? -1 AS x, kind == null AS none, i FROM @t")
    assert back.to_dict("list") == {
        "day": [28, 29],
        "n": [2**53 + 1, None],
        "x": [0.5, -1],
        "none": [False, True],
        "i": [1, 2],
    }
    assert [str(back[name].dtype) for name in ("day", "n", "i")] == ["int32", "Int64", "Int32"]


def test_a_dictionary_of_views_is_text(session):
    session.put("t", {"x": pa.DictionaryArray.from_arrays([0, None], pa.array(["a"], pa.string_view()))})
    assert session.arrow("@t")["x"].to_pylist() == ["a", None]


def test_what_pandas_has_no_type_for_is_plain_python(session):
    frame = session.pandas(
        """SELECT Guid.Empty AS g, 'é' AS c, new SQL.ARRAY<long?> {9007199254740993, null} AS a,
        new SQL.MAP<string, string> {{"k", "v"}} AS m, stock == 4 ? decimal.MaxValue : 1e-28m AS d FROM @plants"""
    )
    assert frame.iloc[0].tolist() == [UUID(int=0), "é", [2**53 + 1, None], {"k": "v"}, Decimal(2**96 - 1)]
    assert frame["d"][1] == Decimal("1e-28")


@pytest.mark.parametrize(
    ("table", "types", "words"),
    [
        ({"x": pa.array([100, 101], "timestamp[ns]")}, {}, "row 2, column `x`"),
        ({"x": pa.array([2**40], "timestamp[s]")}, {}, "does not fit DateTime"),
        ({"x": [Decimal(2**96)]}, {}, "does not fit decimal"),
        ({"x": [1, 2**31]}, {"x": "int"}, "2147483648 does not fit int"),
        ({"x": [1, None]}, {"x": "long"}, "null does not fit long"),
        ({"x": [1.0, 1.5]}, {"x": "int"}, "1.5 does not fit int"),
        ({"x": [2**53 + 1]}, {"x": "double"}, "does not fit double"),
        ({"x": ["1"]}, {"x": "int"}, "holds string"),
        ({"x": [[date(2024, 1, 1), datetime(2024, 1, 1, 5)]]}, {}, "exactly"),
        ({"x": [datetime(2024, 1, 1), datetime(2024, 1, 1, tzinfo=UTC)]}, {}, "exactly"),
        (pd.DataFrame({"x": [pd.Timestamp(100)]}, dtype=object), {}, "exactly"),
        (pd.DataFrame({"x": pd.period_range("2024", periods=1)}), {}, "period"),
        ({"x": [1]}, {"X": "int"}, "did you mean `x`"),
        ({"x": pa.array([[("a", 1), ("a", 2)]], pa.map_(pa.string(), pa.int8()))}, {}, "row 1"),
        ({"x": [{"a": 1}]}, {}, "struct"),
        ({"x": pa.array([1], "duration[s]")}, {}, "duration"),
        (pd.DataFrame({"x": [1, "a"]}), {}, "column `x`"),
        (pd.DataFrame([[1, 2]], columns=["x", "x"]), {}, "two columns"),
        ({}, {}, "at least one column"),
        (3, {}, "Arrow table"),
    ],
)
def test_what_does_not_fit_is_refused(session, table, types, words):
    with pytest.raises(usqlpy.UsqlError, match=words):
        session.put("plants", table, types=types)
    assert len(session.arrow("@plants")) == 3


@pytest.mark.parametrize(("value", "words"), [("DateTime.MaxValue", "nanoseconds"), ("(char) 55296", "half")])
def test_what_arrow_cannot_hold_is_refused(session, value, words):
    with pytest.raises(usqlpy.JobError, match=words):
        session.arrow(f"SELECT {value} AS x FROM @plants")
