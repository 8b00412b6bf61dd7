"""A large table and a large file: the memory of a first load, and what a run costs that finds 100 new rows."""

import argparse
from pathlib import Path

import psycopg

from harness import Bench, Cost, Project, bench

NEW_ROWS = 100
LATER_RUNS = 5
TABLE = """
CREATE TABLE orders (id bigint PRIMARY KEY, customer text, amount numeric(12, 2), updated_at timestamptz);
CREATE INDEX ON orders (updated_at)
"""
ADD = """
INSERT INTO orders SELECT n, md5(n::text), n %% 100000 / 100.0, now() - %(apart)s * (%(last)s - n) * interval '1 second'
FROM generate_series(%(first)s::bigint, %(last)s) n
"""
TOTALS = "SELECT count(*), sum(amount), max(updated_at), sum(hashtext(customer)) FROM "
COLUMNS = """
[tables.orders]
page = "orders"
key = "id"

[tables.orders.columns]
id = { field = "id", type = "integer" }
customer = { field = "customer" }
amount = { field = "amount", type = "decimal" }
updated_at = { field = "updated_at", type = "timestamp" }
"""
QUERY = """
[incremental]
start = 2000-01-01

[pages.orders]
database = "${file:address}"
query = "SELECT * FROM orders WHERE updated_at >= ${start} AND updated_at < ${end}"
slice_by = "id"
"""
DROP = """
[pages.orders]
start = "file:orders.csv"
"""


def check(project: Project, source: str) -> None:
    with psycopg.connect(source) as theirs, psycopg.connect(project.database) as ours:
        if theirs.execute(TOTALS + "orders").fetchall() != ours.execute(TOTALS + "shop.orders").fetchall():
            raise SystemExit("the warehouse differs from the source")


def export(source: str, file: Path) -> None:
    with psycopg.connect(source) as db, db.cursor().copy("COPY orders TO STDOUT (FORMAT csv, HEADER)") as copy:
        file.write_bytes(b"".join(copy))


def compare(stand: Bench, rows: int) -> None:
    source = stand.new_database()
    with psycopg.connect(source, autocommit=True) as db:
        db.execute(TABLE)
        db.execute(ADD, {"first": 1, "last": rows, "apart": 1})
        db.execute("VACUUM ANALYZE orders")

        drop = stand.new_project(DROP + COLUMNS)
        export(source, drop.folder / "orders.csv")
        first = drop.creel("run")
        check(drop, source)
        print(f"CSV    first load of {rows:,} lines {first.seconds:.1f} s, {first.mebibytes:.0f} MiB", flush=True)

        project = stand.new_project(QUERY + COLUMNS)
        (project.folder / "address").write_text(source)
        first, later = project.creel("run"), []
        for last in range(rows + NEW_ROWS, rows + NEW_ROWS * LATER_RUNS + 1, NEW_ROWS):
            db.execute(ADD, {"first": last - NEW_ROWS + 1, "last": last, "apart": 0})
            later.append(project.creel("run"))
        check(project, source)
    step = Cost.median_of(later).seconds
    print(f"table  first load of {rows:,} rows {first.seconds:.1f} s, {first.mebibytes:.0f} MiB")
    print(f"       {NEW_ROWS} new rows {step * 1000:.0f} ms: 1/{first.seconds / step:.0f} of the first load")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    with bench() as stand:
        compare(stand, parser.parse_args().rows)


if __name__ == "__main__":
    main()
