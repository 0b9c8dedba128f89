"""Input that is far past real use. Each case has a function that makes its script and its files."""

_FIRST = '@r = EXTRACT n int, s string FROM "/in.csv" USING Extractors.Csv();\n'
_LAST = '\nOUTPUT @r TO "/out.csv" USING Outputters.Csv();'
_JSON = "Microsoft.Analytics.Samples.Formats.Json"


def job(statements, files=None):
    return _FIRST + statements + _LAST, {"in.csv": "1,ab\n", **(files or {})}


def select(expression, before=""):
    return job(f"{before} @r = SELECT {expression} AS v FROM @r;")


def nested(template, depth, innermost):
    """`template` inside itself, where it has `#`. `$` is the depth."""
    for level in range(depth):
        innermost = template.replace("$", str(level)).replace("#", innermost)
    return innermost


def chain(first, step, count):
    """`first`, and then `step` for each number `$` from 1, where `~` is the number before."""
    return first + "".join(step.replace("$", str(n + 1)).replace("~", str(n)) for n in range(count))


def reading_json(text, path="null"):
    return job(f'@r = EXTRACT s string FROM "/in.json" USING new {_JSON}.JsonExtractor({path});', {"in.json": text})


def reading(path):
    return job(f'@r = EXTRACT n int FROM "{path}" USING Extractors.Csv();')


def doubling(first, step, use="@v60"):
    return select(use, chain(f"DECLARE @v0 = {first};", f"DECLARE @v$ = {step};", 60))


def joins(count):
    return job(chain("@r = SELECT t0.n FROM @r AS t0", " JOIN @r AS t$ ON t$.n == t~.n", count) + ";")


def columns(count):
    return job(chain("@r = SELECT n", ", n AS c$", count - 1) + " FROM @r;")


_DOUBLING_FUNCTIONS = chain(
    "DECLARE @f0 Func<int, int> = x => x + 1;", "DECLARE @f$ Func<int, int> = x => @f~(@f~(x));", 60
)
_COUNTING = chain("DECLARE @v0 = new Random().Next();", "DECLARE @v$ = @v~ + 1 + 1 + 1 + 1 + 1;", 500)
_BRANCHING = chain(
    "CREATE FUNCTION f0() RETURNS @o AS BEGIN @o = SELECT * FROM (VALUES (1)) AS t(n); END;",
    "CREATE FUNCTION f$() RETURNS @o AS BEGIN @a = f~(); @o = f~(); END;",
    40,
)
_BACKTRACKING = r"""Regex.IsMatch(s.PadLeft(60, 'a'), @"^(a|aa)+\1c", RegexOptions.None, TimeSpan.FromSeconds(0.2))"""
_MILLION = "new string('x', 1000000)"

# By the words with which they are refused.
_BY_LIMIT = {
    "16,777,216 characters": {"script length": lambda: job(" " * 2**24)},
    "128 characters": {"name length": lambda: select("x" * 129)},
    "more than 200 deep": {
        "brackets": lambda: select(nested("(#)", 10_000, "n")),
        "subqueries": lambda: job(f"@r = {nested('SELECT * FROM (#) AS t', 300, 'SELECT * FROM @r')};"),
        "interpolations": lambda: select('$"{' * 3000 + "n" + '}"' * 3000),
    },
    "more than 4,000 levels": {
        "IF": lambda: job("IF true THEN " * 5000 + "END;" * 5000),
        "CASE": lambda: select("CASE WHEN true THEN " * 5000 + "1" + " END" * 5000),
        "arms of CASE": lambda: select("CASE n " + "WHEN 1 THEN 1 " * 4001 + "ELSE 0 END"),
        "LINQ clauses": lambda: select("(from x in new[] { n } " + "where true " * 4001 + "select x).Count()"),
        "prefix operators": lambda: select("~" * 20_000 + "n"),
        "dotted name": lambda: select("a" + ".b" * 20_000),
        "unions": lambda: job("@r = SELECT n FROM @r" + " UNION SELECT n FROM @r" * 4001 + ";"),
    },
    "more than 2,000 levels": {
        "operators": lambda: select("n" + " + n" * 3000),
        "members": lambda: select("s" + ".Trim()" * 1900 + ".Length" + " + 1" * 150),
        "deep variable": lambda: select("@v500", _COUNTING),
    },
    "more than 10,000 parts": {
        "doubled string": lambda: doubling('"x"', "@v~ + @v~"),
        "doubled expression": lambda: doubling("new Random().Next()", "@v~ + @v~"),
        "doubled array": lambda: doubling("new[] { 1 }", "@v~.Concat(@v~).ToArray()", "@v60.Length"),
        "doubled function": lambda: select("@f60(n)", _DOUBLING_FUNCTIONS),
    },
    "type of this value has more than": {
        "doubled type": lambda: select("new[] { n }" + ".Select(x => new { a = x, b = x })" * 60 + ".Count()"),
        "doubled tuple": lambda: doubling("1", "Tuple.Create(@v~, @v~)", "@v60.GetHashCode()"),
        "deep type": lambda: select("new[] { n }" + ".Select(x => new[] { x })" * 600 + ".Count()"),
    },
    "limit of 134,217,728": {
        "new string": lambda: select("new string('x', int.MaxValue)"),
        "PadLeft": lambda: select('"x".PadLeft(1000000000).ToCharArray().Length'),
        "PadLeft of a column": lambda: select("s.PadLeft(int.MaxValue)"),
        "Replace": lambda: select(f'{_MILLION}.Replace("x", {_MILLION})'),
        "Join": lambda: select(f"string.Join({_MILLION}, new string[1000])"),
        "doubled CONST": lambda: job(chain(f"DECLARE @v0 = {_MILLION};", "DECLARE CONST @v$ = @v~ + @v~;", 60)),
    },
    "limit of 10,000,000": {
        "new array": lambda: select("new long[int.MaxValue].Length"),
        "Range": lambda: select("Enumerable.Range(0, int.MaxValue).ToArray().Length"),
        "Repeat": lambda: job("DECLARE CONST @c = Enumerable.Repeat(1, int.MaxValue).Sum();"),
    },
    "at most 500 joins": {"joins": lambda: joins(3000)},
    "at most 10,000 columns": {"columns": lambda: columns(10_001)},
    "50 deep": {"call depth": lambda: job("CREATE FUNCTION f() RETURNS @o AS BEGIN @o = f(); END; @r = f();")},
    "more than 20,000": {"calls": lambda: job(f"{_BRANCHING} @r = f40();")},
    "100,000 rows": {
        "FOREACH rows": lambda: job("FOREACH @row IN @r DO END;", {"in.csv": "1,a\n" * 100_001}),
        "nested FOREACH": lambda: job(nested("FOREACH @row$ IN @r DO # END;", 4, ""), {"in.csv": "1,a\n" * 20_000}),
    },
    "did not finish in 0.2 seconds": {"regex time": lambda: select(_BACKTRACKING)},
    "more than 30 deep": {"regex groups": lambda: select(f'Regex.IsMatch(s, "{nested("(#)", 5000, "a")}")')},
    "100,000 repetitions": {"regex repetitions": lambda: select('Regex.IsMatch(s, "((a{1000}){1000}){1000}")')},
    "200 steps or 100 patterns": {
        "path steps": lambda: reading("/a" * 201),
        "path patterns": lambda: reading("/a{*}" * 101),
    },
    "64,000,000 characters": {"text row": lambda: job("", {"in.csv": "1," + "x" * 70_000_000})},
    "limit of 64 MB": {"JSON record": lambda: reading_json('{"s":"' + "x" * 70_000_000 + '"}')},
    "deeper than the limit of 200": {
        "JSON depth": lambda: reading_json('{"s":' + "[" * 1_000_000),
        "JsonTuple depth": lambda: select(f"{_JSON}.JsonFunctions.JsonTuple(s.PadLeft(1000000, '[')).Count"),
    },
    "limit of 1000": {
        "JSON digits": lambda: reading_json('{"s":' + "1" * 1_000_000 + "}"),
        "JSON path": lambda: reading_json("{}", f'"{".a" * 600}"'),
    },
    "deeper than the limit of 20": {"JSON filters": lambda: reading_json("{}", f'"{nested("a[?(@.#)]", 21, "a")}"')},
}
REFUSED = {name: (make, words) for words, cases in _BY_LIMIT.items() for name, make in cases.items()}

# With the line that they write.
ACCEPTED = {
    "overloaded lambdas": (lambda: select(nested("new[] { n }.Sum(x$ => #)", 40, "n")), "1"),
    "lambdas with inferred types": (lambda: select(nested("new[] { n }.Aggregate(1, (a$, b$) => #)", 40, "n")), "1"),
    "deep IF": (lambda: job("IF true THEN " * 3900 + "END;" * 3900), '1,"ab"'),
    "deep expression of a deep variable": (
        lambda: select("@f(n)" + " + 1" * 1900, "DECLARE @f Func<int, int> = x => x" + " + 1" * 1900 + ";"),
        "3801",
    ),
    "long constant": (lambda: select(f"({_MILLION} + {_MILLION}).Length"), "2000000"),
    "start of a long sequence": (lambda: select("Enumerable.Range(n, int.MaxValue).Take(3).Sum()"), "6"),
    "long interpolation": (lambda: select('$"' + "{s}-" * 7000 + '"'), f'"{"ab-" * 7000}"'),
    "many joins": (lambda: joins(100), "1"),
    "many columns": (lambda: columns(1000), ",".join("1" * 1000)),
}
