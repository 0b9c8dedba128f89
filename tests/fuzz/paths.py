"""Path patterns, of inputs and of outputs. Each gives whether its path was accepted."""

from tests.cases.runner import lay_out
from tests.fuzz.mutation import literal, mutated
from tests.fuzz.trials import refusal

_FILES = ["in/2024/02/29/a-1.csv", "in/2024/03/01/b c-22.csv", "in/é.csv", "in/x/y.csv"]
_INPUTS = ["/in/{d:yyyy}/{d:MM}/{d:dd}/{s}-{n}.csv", "in/{d:yyyy}/{*}/{n}/{s}.csv", r"\in\{d:yyyy}\{n}\{*}\{s}%20c{*}"]
_OUTPUTS = ["/out/{s}/{n}.csv", "/out/{d:yyyy}/{d:MM}-{*}.csv", "out/a%20b.csv.gz"]
_VOCABULARY = [*"{}*/\\.%-: é\0?#[", "..", "../", "%2e%2e/", "%2F", "%00", "%ff", "{*}", "{s}", "{n}", "{d}", "{d:H}"]


def _path(rng, examples):
    # Two slashes could start a host's name.
    text = mutated(rng, rng.choice(examples), _VOCABULARY)
    return literal(text if not {"//", "\\\\", "/\\", "\\/"} & {text[:2], text.partition(":")[2][:2]} else examples[0])


def inputs(rng, folder):
    lay_out({name: f"{number}\n" for number, name in enumerate(_FILES)}, folder / "data")
    (folder / "outside.csv").write_text("-1\n")
    extract = f"EXTRACT id int, s string, n int, d DateTime FROM {_path(rng, _INPUTS)} USING Extractors.Csv()"
    error = refusal(folder, f'@r = {extract}; OUTPUT @r TO "/out.csv" USING Outputters.Csv();')
    if error is None:
        ids = [int(line.partition(",")[0]) for line in (folder / "data/out.csv").read_text("utf-8").splitlines()]
        assert len(set(ids)) == len(ids) and -1 not in ids, f"a file was read twice, or from outside: {ids}"
    return error is None


def outputs(rng, folder):
    rows = 'SELECT * FROM (VALUES (7, "a", 1, DateTime.MinValue), (8, "b", 2, DateTime.MaxValue)) AS t(id, s, n, d)'
    error = refusal(folder, f"OUTPUT ({rows}) TO {_path(rng, _OUTPUTS)} USING Outputters.Csv();")
    written = [path for path in folder.rglob("*") if path.is_file() and path != folder / "script.usql"]
    assert all(path.is_relative_to(folder / "data") for path in written), "a file was written outside the data root"
    assert bool(written) == (error is None), "a job that fails writes nothing, and one that succeeds writes something"
    return error is None
