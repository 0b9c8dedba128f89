"""The jobs in Polars: `python in_polars.py JOB`."""

import sys

import polars as pl
from polars import col

TOTALS = {"city": pl.String, "quantity": pl.Int32, "price": pl.Float64}


def _orders(price=pl.Float64):
    schema = {"id": pl.Int64, "customer": pl.String, "city": pl.String, "placed": pl.Datetime}
    return pl.scan_csv("in/orders.csv", schema={**schema, "quantity": pl.Int32, "price": price, "product": pl.String})


def _grouped(rows, keys, *measures):
    return rows.group_by(keys).agg(*measures).sort(keys)


def _totals(rows):
    return _grouped(rows.lazy(), ["city"], pl.len(), col("quantity").sum(), col("price").max())


def _count_tags(rows):
    return _grouped(rows.explode("tags").drop_nulls("tags"), ["city", "tags"], pl.len())


def group():
    rows = _orders().filter(col("price") > 100).with_columns(year=col("placed").dt.year())
    return _grouped(rows, ["city", "year"], col("customer").n_unique(), col("quantity").sum())


group_quoted = group


def transform():
    return _orders().select(
        "id",
        col("product").str.split("/").list.first(),
        col("customer").str.slice(1),
        col("city").str.to_uppercase(),
        col("quantity") * 3 + 1,
        col("price") / 4,
        col("placed").dt.strftime("%d.%m.%Y %H:%M"),
    )


def join_window():
    customers = pl.scan_csv("in/customers.csv", has_header=False, schema={"customer": pl.String, "segment": pl.String})
    rows = _orders().join(customers, on="customer").sort("placed", "id", descending=[True, False])
    return _grouped(
        rows.filter(pl.int_range(pl.len()).over("customer") < 3), ["segment", "city"], col("quantity").sum()
    )


def explode():
    posts = pl.scan_csv("in/posts.csv", has_header=False, schema={"id": pl.Int64, "city": pl.String, "tags": pl.String})
    return _count_tags(posts.with_columns(col("tags").str.split(";").list.filter(pl.element().str.len_chars() > 3)))


def decimal():
    return _grouped(_orders(pl.Decimal(18, 2)), ["city"], (col("price") * col("quantity")).sum())


def json_lines():
    return _totals(pl.scan_ndjson("in/orders.json", schema=TOTALS))


def json_array():
    return _totals(pl.read_json("in/orders.json", schema=TOTALS))


def json_wrapped():
    document = pl.read_json("in/wrapped.json", schema={"result": pl.List(pl.Struct(TOTALS))})
    return _totals(document.explode("result").unnest("result"))


def json_tuple():
    return _count_tags(pl.scan_ndjson("in/posts.json", schema={"city": pl.String, "tags": pl.List(pl.String)}))


def small_files():
    schema = {"id": pl.Int32, "sensor": pl.String, "level": pl.Int32}
    rows = pl.scan_csv("in/*.csv", has_header=False, schema=schema, include_file_paths="path")
    rows = rows.with_columns(site=col("path").str.extract(r"(site\d+)_"))
    return _grouped(rows, ["site", "sensor"], col("level").sum())


def one_row():
    return pl.scan_csv("in/one.csv", has_header=False)


if __name__ == "__main__":
    globals()[sys.argv[1].replace("-", "_")]().sink_csv("out.csv", include_header=False)
