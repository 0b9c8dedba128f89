"""The jobs in pandas: `python in_pandas.py JOB`."""

import json
import sys
from decimal import Decimal
from pathlib import Path

import pandas as pd


def _orders(*columns):
    return pd.read_csv("in/orders.csv", usecols=columns or None, parse_dates=["placed"])


def _totals(rows):
    measures = {"orders": ("city", "size"), "items": ("quantity", "sum"), "top": ("price", "max")}
    return rows.groupby("city", as_index=False).agg(**measures)


def group():
    rows = _orders("customer", "city", "placed", "quantity", "price").query("price > 100")
    groups = rows.assign(year=rows.placed.dt.year).groupby(["city", "year"], as_index=False)
    return groups.agg({"customer": "nunique", "quantity": "sum"})


group_quoted = group


def transform():
    rows = _orders()
    columns = [
        rows.id,
        rows["product"].str.split("/").str[0],
        rows.customer.str[1:],
        rows.city.str.upper(),
        rows.quantity * 3 + 1,
        rows.price / 4,
        rows.placed.dt.strftime("%d.%m.%Y %H:%M"),
    ]
    return pd.concat(columns, axis=1)


def join_window():
    customers = pd.read_csv("in/customers.csv", names=["customer", "segment"])
    rows = _orders("id", "customer", "city", "placed", "quantity").merge(customers, on="customer")
    recent = rows.sort_values(["placed", "id"], ascending=[False, True]).groupby("customer").head(3)
    return recent.groupby(["segment", "city"], as_index=False).quantity.sum()


def explode():
    posts = pd.read_csv("in/posts.csv", names=["id", "city", "tags"], usecols=["city", "tags"])
    rows = posts.assign(tags=posts.tags.str.split(";")).explode("tags")
    return rows[rows.tags.str.len() > 3].groupby(["city", "tags"], as_index=False).size()


def decimal():
    rows = pd.read_csv("in/orders.csv", usecols=["city", "quantity", "price"], converters={"price": Decimal})
    return rows.assign(revenue=rows.price * rows.quantity).groupby("city", as_index=False).revenue.sum()


def json_lines():
    with pd.read_json("in/orders.json", lines=True, precise_float=True, chunksize=100_000) as chunks:
        return _totals(pd.concat(chunk[["city", "quantity", "price"]] for chunk in chunks))


def json_array():
    return _totals(pd.read_json("in/orders.json", precise_float=True))


def json_wrapped():
    records = json.loads(Path("in/wrapped.json").read_bytes())["result"]
    return _totals(pd.DataFrame(records, columns=["city", "quantity", "price"]))


def json_tuple():
    return pd.read_json("in/posts.json", lines=True).explode("tags").groupby(["city", "tags"], as_index=False).size()


def small_files():
    files = {path.name: pd.read_csv(path, names=["id", "sensor", "level"]) for path in Path("in").iterdir()}
    rows = pd.concat(files, names=["file", "row"]).reset_index()
    return rows.assign(site=rows.file.str.split("_").str[0]).groupby(["site", "sensor"], as_index=False)["level"].sum()


def one_row():
    return pd.read_csv("in/one.csv", header=None)


if __name__ == "__main__":
    globals()[sys.argv[1].replace("-", "_")]().to_csv("out.csv", header=False, index=False)
