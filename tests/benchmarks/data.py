"""Inputs for the benchmarks. Each maker fills a folder, always with the same rows for one scale."""

_ORDERS = """
    SELECT n AS id,
           'c' || hash(n, 1) % 200000 AS customer,
           ['Lisbon', 'Oslo', 'Zürich', 'Accra', 'Osaka', 'Quito', 'Perth', 'Lima'][1 + (hash(n, 2) % 8)::INT] AS city,
           TIMESTAMP '2015-01-01' + to_seconds((hash(n, 3) % 300000000)::BIGINT) AS placed,
           (1 + hash(n, 4) % 20)::INT AS quantity,
           (hash(n, 5) % 100000 / 100)::DECIMAL(8, 2) AS price,
           ['tools', 'garden', 'books', 'audio'][1 + (hash(n, 6) % 4)::INT] || '/item-' || hash(n, 7) % 5000 AS product
    FROM range($rows) AS numbers(n)
"""
_ROWS_IN_250_MB = 3_700_000


def _copy_orders(rows, path, options):
    import duckdb

    duckdb.connect().execute(f"COPY ({_ORDERS}) TO $path ({options})", {"rows": rows, "path": str(path)})


def orders(folder, scale):
    """250 MB, with a header and no quotes."""
    _copy_orders(int(_ROWS_IN_250_MB * scale), folder / "orders.csv", "HEADER true")


def quoted_orders(folder, scale):
    """The same rows as U-SQL writes them, with quoted strings and CRLF."""
    options = "HEADER true, NEW_LINE '\r\n', FORCE_QUOTE (customer, city, product)"
    _copy_orders(int(_ROWS_IN_250_MB * scale), folder / "orders.csv", options)


def small_files(folder, scale):
    """10,000 files of 20 rows."""
    for number in range(max(1, int(10_000 * scale))):
        rows = (f"{number * 20 + row},sensor{row % 7},{(number + row) % 100}\n" for row in range(20))
        (folder / f"site{number % 100}_{number}.csv").write_text("".join(rows), newline="\n")


def one_row(folder, scale):
    (folder / "one.csv").write_text("1,Ada\n", newline="\n")
