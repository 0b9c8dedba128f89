"""The jobs. Each reads the folder `in` and writes `out.csv`, in U-SQL and by hand for DuckDB.

`in_polars` and `in_pandas` have a function of each job's name.
"""

from collections.abc import Callable
from dataclasses import dataclass

from tests.benchmarks import data


@dataclass(frozen=True)
class Job:
    name: str
    limit: float | None
    """The most that it should take, as a multiple of DuckDB's time."""
    make_input: Callable
    script: str
    by_hand: str
    """A Python program, which writes the same rows."""


def in_duckdb(query):
    statement = f"COPY ({query}) TO 'out.csv' (HEADER false)"
    return f"import duckdb; duckdb.connect().execute({statement!r})"


def read_csv(name, columns, header=False):
    options = f"""header = {header}, auto_detect = false, quote = '"', escape = '"'"""
    return f"read_csv('in/{name}.csv', {options}, columns = {{{columns}}})"


EXTRACT_ORDERS = """
    @orders = EXTRACT id long, customer string, city string, placed DateTime, quantity int, price double, product string
              FROM "/in/orders.csv" USING Extractors.Csv(skipFirstNRows: 1);
"""
READ_ORDERS = read_csv(
    "orders",
    "id: 'BIGINT', customer: 'TEXT', city: 'TEXT', placed: 'TIMESTAMP', quantity: 'INT', price: 'DOUBLE', "
    "product: 'TEXT'",
    header=True,
)
EXTRACT_CUSTOMERS = '@customers = EXTRACT id string, segment string FROM "/in/customers.csv" USING Extractors.Csv();'
READ_CUSTOMERS = read_csv("customers", "id: 'TEXT', segment: 'TEXT'")
USING_JSON = "USING Microsoft.Analytics.Samples.Formats.Json;"

GROUP_SCRIPT = f"""{EXTRACT_ORDERS}
    @totals = SELECT city, placed.Year AS year, COUNT(DISTINCT customer) AS customers, SUM(quantity) AS items
              FROM @orders WHERE price > 100 GROUP BY city, placed.Year;
    OUTPUT @totals TO "/out.csv" ORDER BY city, year USING Outputters.Csv();
"""
GROUP_BY_HAND = in_duckdb(f"""
    SELECT city, year(placed), count(DISTINCT customer), sum(quantity) FROM {READ_ORDERS}
    WHERE price > 100 GROUP BY 1, 2 ORDER BY 1, 2
""")
COUNT_TAGS = """
    @totals = SELECT city, tag, COUNT(*) AS posts FROM @tags GROUP BY city, tag;
    OUTPUT @totals TO "/out.csv" ORDER BY city, tag USING Outputters.Csv();
"""


def json_script(file, row_path=""):
    return f"""{USING_JSON}
        @orders = EXTRACT city string, quantity int, price double FROM "/in/{file}" USING new JsonExtractor({row_path});
        @totals = SELECT city, COUNT(*) AS orders, SUM(quantity) AS items, MAX(price) AS top FROM @orders GROUP BY city;
        OUTPUT @totals TO "/out.csv" ORDER BY city USING Outputters.Csv();
    """


def json_by_hand(path, layout):
    return in_duckdb(f"""
        SELECT city, count(*), sum(quantity), max(price)
        FROM read_json('{path}', format = '{layout}', columns = {{city: 'TEXT', quantity: 'INT', price: 'DOUBLE'}})
        GROUP BY 1 ORDER BY 1
    """)


JOBS = [
    Job("group", 2, data.orders, GROUP_SCRIPT, GROUP_BY_HAND),
    Job("group-quoted", 2, data.quoted_orders, GROUP_SCRIPT, GROUP_BY_HAND),
    Job(
        "transform",
        2,
        data.orders,
        f"""{EXTRACT_ORDERS}
        @lines = SELECT id, product.Split('/')[0] AS department, customer.Substring(1) AS account,
                        city.ToUpper() AS city, quantity * 3 + 1 AS points, price / 4 AS share,
                        placed.ToString("dd.MM.yyyy HH:mm") AS placed
                 FROM @orders;
        OUTPUT @lines TO "/out.csv" USING Outputters.Csv();
        """,
        in_duckdb(f"""
            SELECT id, split_part(product, '/', 1), substring(customer, 2), upper(city), quantity * 3 + 1, price / 4,
                   strftime(placed, '%d.%m.%Y %H:%M')
            FROM {READ_ORDERS}
        """),
    ),
    Job(
        "join-window",
        2.5,
        data.orders_and_customers,
        f"""{EXTRACT_ORDERS} {EXTRACT_CUSTOMERS}
        @ranked = SELECT c.segment, o.city, o.quantity,
                         ROW_NUMBER() OVER (PARTITION BY o.customer ORDER BY o.placed DESC, o.id) AS recency
                  FROM @orders AS o JOIN @customers AS c ON o.customer == c.id;
        @totals = SELECT segment, city, SUM(quantity) AS items FROM @ranked WHERE recency <= 3 GROUP BY segment, city;
        OUTPUT @totals TO "/out.csv" ORDER BY segment, city USING Outputters.Csv();
        """,
        in_duckdb(f"""
            SELECT segment, city, sum(quantity) FROM (
                SELECT segment, city, quantity,
                       row_number() OVER (PARTITION BY customer ORDER BY placed DESC, o.id) AS recency
                FROM {READ_ORDERS} o JOIN {READ_CUSTOMERS} c ON customer = c.id)
            WHERE recency <= 3 GROUP BY 1, 2 ORDER BY 1, 2
        """),
    ),
    Job(
        "explode",
        2.5,
        data.posts,
        f"""
        @posts = EXTRACT id long, city string, tags string FROM "/in/posts.csv" USING Extractors.Csv();
        @tags = SELECT city, tag FROM @posts
                CROSS APPLY EXPLODE(new SQL.ARRAY<string>(tags.Split(';').Where(t => t.Length > 3))) AS e(tag);
        {COUNT_TAGS}""",
        in_duckdb(f"""
            SELECT city, tag, count(*) FROM (
                SELECT city, unnest(list_filter(string_split(tags, ';'), lambda t: length(t) > 3)) AS tag
                FROM {read_csv("posts", "id: 'BIGINT', city: 'TEXT', tags: 'TEXT'")})
            GROUP BY 1, 2 ORDER BY 1, 2
        """),
    ),
    Job(
        "decimal",
        2.5,
        data.orders,
        f"""{EXTRACT_ORDERS.replace("price double", "price decimal")}
        @totals = SELECT city, SUM(price * quantity) AS revenue FROM @orders GROUP BY city;
        OUTPUT @totals TO "/out.csv" ORDER BY city USING Outputters.Csv();
        """,
        in_duckdb(f"""
            SELECT city, sum(price * quantity) FROM {READ_ORDERS.replace("DOUBLE", "DECIMAL(18, 2)")}
            GROUP BY 1 ORDER BY 1
        """),
    ),
    Job("json-lines", 2, data.json_lines, json_script("orders.json"), json_by_hand("in/orders.json", "nd")),
    Job("json-array", 2, data.json_array, json_script("orders.json"), json_by_hand("in/orders.json", "array")),
    Job(
        "json-wrapped",
        2.5,
        data.json_wrapped,
        json_script("wrapped.json", '"result[*]"'),
        json_by_hand("orders.json", "array"),
    ),
    Job(
        "json-tuple",
        3,
        data.json_posts,
        f"""{USING_JSON}
        @lines = EXTRACT line string FROM "/in/posts.json" USING Extractors.Text(delimiter: '\\b', quoting: false);
        @maps = SELECT JsonFunctions.JsonTuple(line) AS post FROM @lines;
        @tags = SELECT post["city"] AS city, tag
                FROM @maps CROSS APPLY EXPLODE(JsonFunctions.JsonTuple(post["tags"]).Values) AS e(tag);
        {COUNT_TAGS}""",
        in_duckdb("""
            SELECT city, tag, count(*) FROM (
                SELECT json ->> 'city' AS city, unnest(json ->> '$.tags[*]') AS tag
                FROM read_ndjson_objects('in/posts.json'))
            GROUP BY 1, 2 ORDER BY 1, 2
        """),
    ),
    Job(
        "small-files",
        3,
        data.small_files,
        """
        @readings = EXTRACT id int, sensor string, level int, site string
                    FROM "/in/{site}_{*}.csv" USING Extractors.Csv();
        @totals = SELECT site, sensor, SUM(level) AS total FROM @readings GROUP BY site, sensor;
        OUTPUT @totals TO "/out.csv" ORDER BY site, sensor USING Outputters.Csv();
        """,
        in_duckdb(f"""
            SELECT split_part(parse_filename(filename), '_', 1), sensor, sum(level)
            FROM {read_csv("*", "id: 'INT', sensor: 'TEXT', level: 'INT'")}
            GROUP BY 1, 2 ORDER BY 1, 2
        """),
    ),
    Job(
        "one-row",
        5,
        data.one_row,
        """
        @people = EXTRACT id int, name string FROM "/in/one.csv" USING Extractors.Csv();
        OUTPUT @people TO "/out.csv" USING Outputters.Csv();
        """,
        "import duckdb, shutil; shutil.copy('in/one.csv', 'out.csv')",
    ),
]
