"""`usqlpy explain SCRIPT`. docs/shell.md has a whole example."""

import duckdb

import usqlpy
from usqlpy.request import Request
from usqlpy.session.explain import explain_script

ROWS = "@r = SELECT * FROM (VALUES (1)) AS v(n);"
OUTPUT = 'OUTPUT @r TO "/out.csv" USING Outputters.Csv();'


def explain(folder, script, sql=False):
    (folder / "job.usql").write_text(script)
    return explain_script(Request(folder / "job.usql"), sql=sql).sections


def test_its_size_is_linear_in_the_script(tmp_path):
    def size(steps):
        doubling = "@r = SELECT n FROM @r UNION ALL SELECT n FROM @r;" * steps
        joins = "".join(f" JOIN @r AS t{n} ON t.n == t{n}.n" for n in range(steps))
        sections = explain(tmp_path, f"{ROWS}{doubling}@r = SELECT t.n FROM @r AS t{joins};{OUTPUT}", sql=True)
        return sum(len(line) for title in ("Plan", "SQL") for line in sections[title])

    assert size(120) < 2.3 * size(60)


def test_it_says_what_is_replaced_and_touches_nothing(tmp_path):
    with usqlpy.Session(tmp_path) as session:
        for name in "ABC":
            session.run(
                f"{ROWS} CREATE TABLE {name}(INDEX i CLUSTERED (n) DISTRIBUTED BY HASH (n)) AS SELECT * FROM @r;"
            )
    (tmp_path / "out.csv").write_text("old")
    sections = explain(
        tmp_path,
        f"""@r = SELECT * FROM A; TRUNCATE TABLE B; DROP TABLE C; INSERT INTO B SELECT * FROM @r; {OUTPUT}
        CREATE DATA SOURCE S FROM SQLITE WITH (PROVIDER_STRING = "s.db");
        TRUNCATE TABLE EXTERNAL S LOCATION "t";
        OUTPUT (SELECT * FROM EXTERNAL S LOCATION "u") TO "/u.csv" USING Outputters.Csv();""",
    )
    assert sections["Reads"] == ["table master.dbo.A", f"data source S, at {tmp_path / 'job.usql'}:4"]
    assert sections["Writes"] == [
        "adds rows to table master.dbo.B",
        "replaces file /out.csv",
        "empties table t in S",
        "creates file /u.csv",
        "empties table `master.dbo.B`",
        "drops table `master.dbo.C`",
        "creates data source `master.S`",
    ]
    assert [
        'job.usql:4: OUTPUT (SELECT * FROM EXTERNAL S LOCATION "u")' in line
        for line in sections["Known only when it runs"]
    ] == [True]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["_catalog", "job.usql", "out.csv"]
    assert (tmp_path / "out.csv").read_text() == "old"


def test_it_places_user_code_and_runs_none(tmp_path):
    (tmp_path / "usqlpy.toml").write_text('[plugins]\n"My.Reader" = "mine:Reader"')
    (tmp_path / "mine.py").write_text("raise SystemExit('imported')")
    sections = explain(tmp_path, f'@r = EXTRACT n int FROM "/{{*}}.bin"\nUSING new My.Reader();{OUTPUT}')
    assert sections["User code"] == [f"extractor, at {tmp_path / 'job.usql'}:2: new My.Reader()"]
    assert sections["Reads"] == ["files /{*}.bin"]


def test_it_places_python_functions(tmp_path):
    (tmp_path / "job.usql.py").write_text("class My:\n    @staticmethod\n    def F(n: int) -> int: ...\n1 / 0")
    sections = explain(tmp_path, f"{ROWS} @r = SELECT My.F(n) AS n FROM @r; {OUTPUT}")
    assert sections["User code"] == [f"Python, at {tmp_path / 'job.usql'}:1: My.F(n)"]


def test_the_sql_runs_on_a_table_that_stands_for_the_input(tmp_path):
    script = f"""@r = EXTRACT n int FROM "/in.csv" USING Extractors.Csv(); @r = SELECT n FROM @r WHERE n > 1;
        @r = SELECT n FROM @r UNION ALL SELECT n FROM @r; {OUTPUT}"""
    sql = "\n".join(explain(tmp_path, script, sql=True)["SQL"])
    with duckdb.connect() as engine:
        engine.execute('CREATE TABLE "/in.csv" AS SELECT unnest([1, 2]) AS c0')
        assert engine.execute(sql).fetchall() == [(2,), (2,)]


def test_reading_a_file_is_not_user_code(tmp_path):
    sections = explain(tmp_path, f"{ROWS} @r = SELECT File.Exists(n.ToString()) AS n FROM @r; {OUTPUT}")
    assert sections["User code"] == ["none"]


def test_it_shows_no_secret(tmp_path):
    (tmp_path / "job.usql").write_text(
        f"""DECLARE EXTERNAL @password = "x"; DECLARE @apiKey = "hush1"; {ROWS}
        @r = SELECT "Bearer " + @apiKey AS a, @password AS b, "Server=s;Pwd=hush2" AS c, "https://h/c?sig=hush3" AS d,
                    new [] {{@token, "plain"}}[n] AS e FROM @r; {OUTPUT}"""
    )
    request = Request(tmp_path / "job.usql", params={"password": "hush4", "token": "hush5"})
    sections = explain_script(request, sql=True).sections
    for title in ("Plan", "SQL"):
        text = "\n".join(sections[title])
        assert "hush" not in text
        assert "plain" in text


def test_it_lists_what_an_undecided_if_may_write(tmp_path):
    (tmp_path / "job.usql.py").write_text("class My:\n    @staticmethod\n    def F() -> bool: ...")
    sections = explain(tmp_path, f"{ROWS} IF My.F() THEN {OUTPUT} END;")
    assert sections["Writes"] == [f'creates or replaces the file at {tmp_path / "job.usql"}:1: "/out.csv"']
    assert "IF My.F()" in sections["Known only when it runs"][0]
