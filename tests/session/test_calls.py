"""What lasts from one call to the next, and what a call that fails leaves behind."""

import sqlite3
import tempfile
from contextlib import closing

import pytest

import usqlpy
from tests.system import require

TABLE = "CREATE TABLE T(n int, INDEX i CLUSTERED (n) DISTRIBUTED BY HASH (n));"
SOURCE = 'CREATE DATA SOURCE Shop FROM SQLITE WITH (PROVIDER_STRING = "shop.db");'


def values(session, query):
    return session.arrow(query).column(0).to_pylist()


def test_names_last_and_may_be_declared_again(session):
    session.run("DECLARE @least = 5; USING M = System.Math; @many = SELECT stock FROM @plants WHERE stock > @least;")
    session.run("DECLARE @least = @least + 3;")
    assert values(session, "@many") == [12, 7]
    assert values(session, "SELECT M.Abs(-stock) AS n FROM @many WHERE stock > @least") == [12]
    with pytest.raises(usqlpy.ScriptError, match="already declared"):
        session.run("DECLARE @twice = 1; DECLARE @twice = 2;")


@pytest.mark.parametrize(
    "failure", ["@x = SELECT nothing FROM @plants;", "SELECT 1 / (n - 7) AS x FROM @plants;", "@ ="]
)
def test_a_call_that_fails_changes_nothing(session, tmp_path, failure):
    start = f'@plants = SELECT stock AS n FROM @plants; OUTPUT @plants TO "/out.csv" USING Outputters.Csv(); {TABLE}'
    with pytest.raises(usqlpy.UsqlError):
        session.run(start + failure)
    assert list(session.rowsets) == ["@plants"]
    assert values(session, "plants") == ["basil", "", "dill"]
    assert not (tmp_path / "out.csv").exists()
    reply = session.run(start)
    assert (reply.outputs[0].rows, reply.warnings, values(session, "T")) == (3, (), [])


def test_a_rowset_keeps_the_rows_that_its_table_had(session, tmp_path):
    session.run(TABLE + "INSERT INTO T VALUES (1), (2);")
    session.run("@old = SELECT n FROM T;")
    session.run("@old = SELECT n * 10 AS n FROM @old;")
    session.run("TRUNCATE TABLE T;")
    with usqlpy.Session(tmp_path) as other:
        other.run("DROP TABLE T;" + TABLE)
    session.run("INSERT INTO T SELECT n FROM @old;")
    assert (sorted(values(session, "@old")), sorted(values(session, "T"))) == ([10, 20], [10, 20])

    files = tmp_path / "_catalog/data"
    assert len(list(files.iterdir())) == 2
    session.run("@old = SELECT stock FROM @plants;")
    assert len(list(files.iterdir())) == 1


def test_a_rowset_keeps_the_rows_that_its_database_had_and_holds_no_lock(session, tmp_path):
    session.run(SOURCE + 'INSERT INTO EXTERNAL Shop LOCATION "t" SELECT stock FROM @plants;')
    session.run('@old = SELECT * FROM EXTERNAL Shop LOCATION "t";')
    with closing(sqlite3.connect(tmp_path / "shop.db", timeout=0)) as database, database:
        database.execute("DELETE FROM t")
    assert values(session, "@old") == [4, 12, 7]
    assert values(session, 'EXTERNAL Shop LOCATION "t"') == []


def test_use_and_foreach_see_earlier_calls(session, tmp_path):
    session.run("CREATE DATABASE Garden; USE DATABASE Garden;")
    session.run(TABLE)
    session.run('FOREACH @p IN @plants DO OUTPUT Garden.dbo.T TO "/" + @p.stock + ".txt" USING Outputters.Csv(); END;')
    assert sorted(path.stem for path in tmp_path.glob("*.txt")) == ["12", "4", "7"]


def test_an_assembly_lasts(tmp_path):
    require("mcs", "apt-get install mono-mcs")
    (tmp_path / "A.cs").write_text("public static class A { public static int Twice(int n) { return 2 * n; } }")
    with usqlpy.Session(tmp_path, assemblies={"Lib": tmp_path / "A.cs"}) as session:
        session.run("REFERENCE ASSEMBLY Lib;")
        session.run("@r = SELECT A.Twice(n) AS n FROM (VALUES (3)) AS v(n);")
        assert values(session, "SELECT A.Twice(n) AS n FROM @r") == [12]


def test_each_query_that_stands_alone_is_shown(session):
    reply = session.run("@plants; DECLARE @n = 1; SELECT stock FROM @plants ORDER BY stock DESC", rows=2)
    assert [str(each).splitlines() for each in reply.previews] == [
        ["name     stock", "string     int", "-------  -----", '"basil"      4', '""          12', "3 rows, 1 hidden"],
        ["stock", "  int", "-----", "   12", "    7", "3 rows, 1 hidden"],
    ]
    assert values(session, "@_") == [12, 7, 4]


@pytest.mark.parametrize(
    ("expression", "shown"),
    [
        ("(string) null", "null"),
        ('"null"', '"null"'),
        ('"a\\n\\u001b[2J"', '"a\\n\\u001b[2J"'),
        ("1.50m", "1.50"),
        ("0.1f", "0.1"),
        ("'x'", "'x'"),
        ("new byte[] {1, 255}", "0x01FF"),
        ("new DateTime(2024, 2, 29).AddTicks(1)", "2024-02-29 00:00:00.0000001"),
        ('new SQL.MAP<string, int?> {{"a", null}}', '{"a": null}'),
        ("new SQL.ARRAY<int>(Enumerable.Range(1, 10))", "[1, 2, 3, 4, 5, 6, 7, 8, and 2 more]"),
    ],
)
def test_how_values_are_shown(session, expression, shown):
    (preview,) = session.run(f"SELECT {expression} AS x FROM @plants;", rows=1).previews
    assert preview.rows == ((shown,),)


def test_columns_that_do_not_fit_are_named(session):
    (preview,) = session.run("@plants").previews
    assert "".join(text for text, _ in preview.pieces(10)).splitlines()[-2:] == ['"dill"', "3 rows; no room for stock"]


def test_an_error_points_into_the_text_as_it_was_typed(session):
    with pytest.raises(usqlpy.ScriptError) as caught:
        session.run("\nSELECT Name FROM @plants")
    assert (caught.value.diagnostics[0].line, caught.value.diagnostics[0].column) == (2, 8)


def test_a_query_in_lower_case_is_told_so(session):
    with pytest.raises(usqlpy.ScriptError, match="U0107"):
        session.run("select * from @plants;")


def test_fetching_runs_no_statement_and_passes_warnings_on(session, tmp_path):
    with pytest.raises(usqlpy.UsageError):
        session.arrow(TABLE + "@plants;")
    assert not (tmp_path / "_catalog").exists()
    with pytest.warns(UserWarning, match="no file matches"):
        assert values(session, 'EXTRACT n int FROM "/{*}.tsv" USING Extractors.Tsv()') == []


def test_closing_leaves_no_files(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with usqlpy.Session(tmp_path) as session:
        for _ in range(3):
            session.put("r", {"n": [1]})
        assert len(list(tmp_path.glob("*/*"))) == 1
    assert not list(tmp_path.iterdir())
    with pytest.raises(usqlpy.UsageError, match="closed"):
        session.run("@r;")
