"""The jobs. Each reads the folder `in` and writes `out.csv`, in U-SQL and by hand."""

from collections.abc import Callable
from dataclasses import dataclass

from tests.benchmarks import data


@dataclass(frozen=True)
class Job:
    name: str
    make_input: Callable
    script: str
    by_hand: str
    """A Python program, which writes the same rows."""


def in_duckdb(query):
    statement = f"COPY ({query}) TO 'out.csv' (HEADER false)"
    return f"import duckdb; duckdb.connect().execute({statement!r})"


EXTRACT_ORDERS = """
    @orders = EXTRACT id long, customer string, city string, placed DateTime, quantity int, price double, product string
              FROM "/in/orders.csv" USING Extractors.Csv(skipFirstNRows: 1);
"""
READ_ORDERS = """
    read_csv('in/orders.csv', header = true, auto_detect = false, quote = '"', escape = '"', columns = {
        id: 'BIGINT', customer: 'TEXT', city: 'TEXT', placed: 'TIMESTAMP', quantity: 'INT', price: 'DOUBLE',
        product: 'TEXT'})
"""
GROUP_SCRIPT = f"""{EXTRACT_ORDERS}
    @totals = SELECT city, placed.Year AS year, COUNT(DISTINCT customer) AS customers, SUM(quantity) AS items
              FROM @orders WHERE price > 100 GROUP BY city, placed.Year;
    OUTPUT @totals TO "/out.csv" ORDER BY city, year USING Outputters.Csv();
"""
GROUP_BY_HAND = in_duckdb(f"""
    SELECT city, year(placed), count(DISTINCT customer), sum(quantity) FROM {READ_ORDERS}
    WHERE price > 100 GROUP BY 1, 2 ORDER BY 1, 2
""")

JOBS = [
    Job("group", data.orders, GROUP_SCRIPT, GROUP_BY_HAND),
    Job("group-quoted", data.quoted_orders, GROUP_SCRIPT, GROUP_BY_HAND),
    Job(
        "transform",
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
        "small-files",
        data.small_files,
        """
        @readings = EXTRACT id int, sensor string, level int, site string
                    FROM "/in/{site}_{*}.csv" USING Extractors.Csv();
        @totals = SELECT site, sensor, SUM(level) AS total FROM @readings GROUP BY site, sensor;
        OUTPUT @totals TO "/out.csv" ORDER BY site, sensor USING Outputters.Csv();
        """,
        in_duckdb("""
            SELECT split_part(parse_filename(filename), '_', 1), sensor, sum(level)
            FROM read_csv('in/*.csv', header = false, auto_detect = false,
                          columns = {id: 'INT', sensor: 'TEXT', level: 'INT'})
            GROUP BY 1, 2 ORDER BY 1, 2
        """),
    ),
    Job(
        "one-row",
        data.one_row,
        """
        @people = EXTRACT id int, name string FROM "/in/one.csv" USING Extractors.Csv();
        OUTPUT @people TO "/out.csv" USING Outputters.Csv();
        """,
        "import duckdb, shutil; shutil.copy('in/one.csv', 'out.csv')",
    ),
]
