"""The answer to each exercise of the built-in course, worked out in plain Python with no part of usqlpy."""

import csv
import json
import re
from collections import Counter
from datetime import date, datetime
from decimal import Decimal


def answers(data):
    """By the exercise's name without its number: a header and rows, or for JSON, the value."""

    def parsed(name):
        return json.loads((data / name).read_bytes(), parse_float=Decimal)

    def table(path):
        return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))

    def columns(names, records):
        return [names.split(), *([record[name] for name in names.split()] for record in records)]

    def rows(names, values):
        return [names.split(), *map(list, values)]

    def where(records, key, value):
        return [record for record in records if record[key] == value]

    def loss(records):
        return sum(record["price"] for record in records)

    def mean(records):
        return sum(record["grams"] for record in records) / len(records)

    birds, thefts = parsed("birds.json"), parsed("thefts.json")["reports"]
    for theft in thefts:
        theft["at"] = datetime.fromisoformat(theft["at"])
    weighed = sorted((bird for bird in birds if bird["grams"] is not None), key=lambda bird: -bird["grams"])
    by_species = {bird["species"]: where(weighed, "species", bird["species"]) for bird in birds}
    by_snack = {theft["snack"]: where(thefts, "snack", theft["snack"]) for theft in thefts}
    loot = {bird["name"]: where(thefts, "ring", bird["ring"]) for bird in birds}
    known = [theft for theft in thefts if theft["ring"] is not None]
    in_time = sorted(thefts, key=lambda theft: theft["at"])
    days = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
    calls = map(json.loads, (data / "radio.jsonl").read_text(encoding="utf-8").splitlines())
    counts = {date(*map(int, path.with_suffix("").parts[-3:])): table(path) for path in data.glob("counts/*/*/*.csv")}

    return {
        "hello": columns("name founded keeper", [parsed("station.json")]),
        "flock": columns("ring name grams", birds),
        "row-path": columns("id snack price", thefts),
        "badges": rows("badge", ([f"{bird['ring']}-{bird['name'].upper()}"] for bird in birds)),
        "big-gulls": columns("name grams", (bird for bird in by_species["gull"] if bird["grams"] >= 1000)),
        "heavyweights": columns("name grams", weighed[:3]),
        "addresses": columns("name cliff ledge", (bird | bird["nest"] for bird in birds)),
        "habits": rows("name habit", ((bird["name"], habit) for bird in birds for habit in bird["habits"])),
        "lunchtime": rows(
            "time snack",
            ((f"{days[t['at'].weekday()]} {t['at']:%H:%M}", t["snack"]) for t in thefts if t["at"].hour in (12, 13)),
        ),
        "masked-bandit": rows("id suspect", ((theft["id"], (theft["ring"] or "unknown").lower()) for theft in thefts)),
        "null-logic": columns("name grams", (bird for bird in birds if (bird["grams"] or 0) <= 400)),
        "menu": rows("snack thefts loss", ((snack, len(group), loss(group)) for snack, group in by_snack.items())),
        "repeat-offenders": rows("ring thefts", (p for p in Counter(t["ring"] for t in known).items() if p[1] > 1)),
        "averages": rows("species grams", ((species, mean(group)) for species, group in by_species.items())),
        "line-up": rows("id name snack", ((t["id"], name, t["snack"]) for name, own in loot.items() for t in own)),
        "clean-records": rows("name thefts", ((name, len(own)) for name, own in loot.items())),
        "alibis": columns("species latin", (s for s in table(data / "species.csv") if s["species"] not in by_species)),
        "hot-spots": rows(
            "snack jetty cafe beach",
            (
                (snack, *(len(where(group, "place", place)) for place in ("jetty", "cafe", "beach")))
                for snack, group in by_snack.items()
            ),
        ),
        "ringleaders": columns("species name", (group[0] for group in by_species.values())),
        "crime-wave": rows(
            "id total previous",
            sorted(
                (t["id"], loss(in_time[: n + 1]), in_time[n - 1]["snack"] if n else None) for n, t in enumerate(in_time)
            ),
        ),
        "radio": rows(
            "caller ring",
            ((call["caller"], tip[1]) for call in calls if (tip := re.search(r"[Rr]ing ([A-Z][0-9])", call["text"]))),
        ),
        "hungry-chicks": rows(
            "date chicks",
            ((str(d), sum(int(r["chicks"]) for r in counts[d])) for d in sorted(counts) if d >= date(2024, 6, 1)),
        ),
        "evidence": columns("id ring price", known),
        "the-bill": rows("name owes", sorted(((n, loss(own)) for n, own in loot.items() if own), key=lambda r: -r[1])),
        "press-release": [
            {"snack": theft["snack"], "price": theft["price"]}
            for theft in sorted(thefts, key=lambda theft: -theft["price"])
            if theft["price"] > Decimal("4.50")
        ],
        "wanted": {
            "wanted": [
                {
                    "name": bird["name"],
                    "home": {"cliff": bird["nest"]["cliff"]},
                    "loot": [{"snack": theft["snack"]} for theft in loot[bird["name"]]],
                }
                for bird in sorted(birds, key=lambda bird: bird["name"])
                if loot[bird["name"]]
            ]
        },
    }


def csv_line(row):
    def field(value):
        if isinstance(value, str):
            return '"' + value.replace('"', '""') + '"'
        return "" if value is None else str(value).removesuffix(".0") if isinstance(value, float) else str(value)

    return ",".join(map(field, row))
