"""Whether a long history costs anything: one more day's load, and a rebuild's memory, after 1 run and after 365.

Two projects take the same days in turn, so that both meet the same machine.
"""

import argparse
import json
import random
from collections.abc import Iterator
from itertools import count

import psycopg

from harness import Bench, Cost, Project, bench

ROWS_A_DAY = 5000
TIMED_DAYS = 7
MODES = {
    "upsert": 'key = "id"',
    "snapshot": 'key = "id"\nload = "snapshot"',
    "partition": 'load = "partition"\npartition_by = "day"',
    "append": 'load = "append"',
    "by_page": 'load = "by_page"',
}
SOURCE = """
[fetch]
rate = "unlimited"

[pages.feed]
start = "{site}/feed.json"

[tables.items]
page = "feed"
rows = {{ json = "$[*]" }}
{mode}

[tables.items.columns]
id = {{ json = "$.id", type = "integer" }}
day = {{ json = "$.day", type = "integer" }}
name = {{ json = "$.name" }}
price = {{ json = "$.price", type = "decimal" }}
"""

Row = dict[str, int | str]


def days(are_facts: bool) -> Iterator[list[Row]]:
    """Facts are all new each day. In a catalogue, 2% of the prices change and 1% of the items are replaced."""
    chance, ids = random.Random(1), count()

    def new(day: int) -> Row:
        return {
            "id": next(ids),
            "day": day,
            "name": f"item {chance.getrandbits(96):x}",
            "price": chance.randrange(9999),
        }

    rows = [new(0) for _ in range(ROWS_A_DAY)]
    for day in count(1):
        yield rows
        replaced = ROWS_A_DAY if are_facts else ROWS_A_DAY // 100
        rows = rows[replaced:] + [new(day) for _ in range(replaced)]
        for row in chance.sample(rows, ROWS_A_DAY // 50):
            row["price"] = chance.randrange(9999)


def versions(project: Project) -> list[tuple[object, ...]]:
    """The number of versions, and a checksum of them all."""
    with psycopg.connect(project.database) as db:
        return db.execute("SELECT count(*), sum(hashtextextended(h::text, 0)) FROM shop.items_history h").fetchall()


def compare(stand: Bench, mode: str, runs: int) -> str:
    young, old = (stand.new_project(SOURCE.format(site=stand.site, mode=MODES[mode])) for _ in range(2))
    loads: dict[Project, list[Cost]] = {young: [], old: []}
    for day, rows in zip(range(1, runs + TIMED_DAYS + 1), days(mode in ("partition", "append")), strict=False):
        (stand.www / "feed.json").write_text(json.dumps(rows))
        for project in (old, young) if day >= runs else (old,):
            if day <= runs:
                project.creel("run")
            else:
                project.creel("fetch", "shop")
                loads[project].append(project.creel("load", "shop"))
    rebuilds = []
    for project in (young, old):
        rebuilt = Project(project.folder, stand.new_database())
        rebuilds.append(rebuilt.creel("reparse", "shop"))
        if versions(rebuilt) != versions(project):
            raise SystemExit(f"{mode}: the rebuild differs from the tables that were loaded day by day")
    first, last = (Cost.median_of(loads[project]).seconds for project in (young, old))
    return (
        f"{mode:10} load {first * 1000:4.0f} ms after 1 run, {last * 1000:4.0f} ms after {runs}: {last / first:.2f} times;"
        f" rebuild {rebuilds[0].mebibytes:.0f} MiB for {1 + TIMED_DAYS} runs,"
        f" {rebuilds[1].mebibytes:.0f} MiB and {rebuilds[1].seconds:.0f} s for {runs + TIMED_DAYS}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mode", choices=MODES, action="append", help="all of them, unless some are named")
    parser.add_argument("--runs", type=int, default=365)
    options = parser.parse_args()
    with bench() as stand:
        for mode in options.mode or MODES:
            print(compare(stand, mode, options.runs), flush=True)


if __name__ == "__main__":
    main()
