"""Derived tables: a refresh after 100 changed rows against a full one and materialized views, and what capture costs."""

import argparse
import random
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from itertools import count, islice
from statistics import median
from urllib.parse import urlsplit

import psycopg
from psycopg import sql

from harness import Bench, Cost, Project, bench, measure

Database = psycopg.Connection[tuple[object, ...]]

EACH_KIND = 25  # Of new, updated and deleted orders, and of new statuses.
PRODUCTS = 1000
SINGLE_INSERTS = 2000
TABLES = """
CREATE TABLE products (product text PRIMARY KEY, category text NOT NULL);
CREATE TABLE orders (id bigint PRIMARY KEY, product text NOT NULL, amount numeric(12, 2) NOT NULL, status text NOT NULL);
CREATE TABLE status_log (order_id bigint NOT NULL, status text NOT NULL, logged_at timestamptz NOT NULL)
"""
FILL = """
INSERT INTO products SELECT 'product ' || n, 'category ' || n % 20 FROM generate_series(0, {products} - 1) n;
INSERT INTO orders
SELECT n, 'product ' || n % {products}, n % 99991 / 100.0, CASE WHEN n % 7 = 0 THEN 'unpaid' ELSE 'done' END
FROM generate_series(1, {orders}) n;
INSERT INTO status_log
SELECT id, CASE step WHEN 0 THEN 'placed' ELSE status END, timestamptz '2020-01-01' + (id + step * 3600) * interval '1 s'
FROM orders, generate_series(0, 1) step;
CREATE INDEX ON status_log (order_id)
"""
QUERIES = {
    "done": "SELECT id, product, amount FROM orders WHERE status = 'done'",
    "totals": "SELECT product, count(*) AS orders, sum(amount) AS amount FROM derived.done GROUP BY product",
    "wide": "SELECT d.id, d.product, d.amount, p.category FROM derived.done d JOIN products p ON p.product = d.product",
    "latest": """
        SELECT order_id, status, logged_at
        FROM (SELECT *, row_number() OVER (PARTITION BY order_id ORDER BY logged_at DESC) AS n FROM status_log) s
        WHERE n = 1""",
}
KEYS = {"done": "id", "totals": "product", "wide": "id", "latest": "order_id"}
DROP = """
[pages.orders]
start = "file:orders_*.csv"

[tables.orders]
page = "orders"
key = "id"

[tables.orders.columns]
id = { field = "id", type = "integer" }
product = { field = "product" }
amount = { field = "amount", type = "decimal" }
status = { field = "status" }
"""


def connect(project: Project) -> Database:
    return psycopg.connect(project.database, autocommit=True)


def new_project(stand: Bench, queries: Mapping[str, str]) -> Project:
    project = stand.new_project(DROP)
    (project.folder / "derived").mkdir()
    for name, query in queries.items():
        (project.folder / f"derived/{name}.sql").write_text(query)
    return project


def discard(stand: Bench, project: Project) -> None:
    """Or autovacuum would work on it during the next measurement."""
    with psycopg.connect(stand.postgres, autocommit=True) as db:
        db.execute(sql.SQL("DROP DATABASE {} WITH (FORCE)").format(sql.Identifier(urlsplit(project.database).path[1:])))


def settle(db: Database) -> None:
    db.execute("VACUUM ANALYZE")
    db.execute("CHECKPOINT")


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise SystemExit(f"{what}: found {found}, and not {wanted}")


def check_rows(db: Database, schema: str, queries: Mapping[str, str]) -> None:
    for name, query in queries.items():
        found, wanted = (
            db.execute(f"SELECT count(*), sum(hashtextextended(t::text, 0)) FROM ({rows}) t").fetchall()
            for rows in (f"TABLE {schema}.{name}", query.replace("derived.", f"{schema}."))
        )
        expect(f"the count and checksum of {schema}.{name}", found, wanted)


class Changes:
    """Each batch touches orders that no other has, so each changes the same number of rows."""

    def __init__(self, db: Database, orders: int, batches: int) -> None:
        self.db = db
        self.old: Iterator[int] = iter(random.Random(1).sample(range(1, orders + 1), 3 * EACH_KIND * batches))
        self.new: Iterator[int] = count(orders + 1)

    def apply(self) -> None:
        for statement, ids in (
            (f"INSERT INTO orders SELECT n, 'product ' || n %% {PRODUCTS}, 12.5, 'done' FROM unnest(%s) n", self.new),
            (
                "UPDATE orders SET amount = amount + 1, status = CASE id %% 2 WHEN 0 THEN 'refunded' ELSE 'done' END"
                " WHERE id = ANY(%s)",
                self.old,
            ),
            ("DELETE FROM orders WHERE id = ANY(%s)", self.old),
            ("INSERT INTO status_log SELECT n, 'shipped', now() FROM unnest(%s) n", self.old),
        ):
            expect("rows changed", self.db.execute(statement, [list(islice(ids, EACH_KIND))]).rowcount, EACH_KIND)


def refreshes(stand: Bench, orders: int, rounds: int) -> None:
    project = new_project(stand, QUERIES)
    with connect(project) as db:
        db.execute(TABLES)
        db.execute(FILL.format(orders=orders, products=PRODUCTS))
        changes = Changes(db, orders, 4 * rounds)

        def after_changes(command: Callable[[], Cost]) -> float:
            settle(db)
            costs = []
            for _ in range(rounds):
                changes.apply()
                costs.append(command())
            return Cost.median_of(costs).seconds

        def refresh(mode: str, *flags: str) -> Cost:
            cost = project.creel("refresh", *flags)
            last = "SELECT DISTINCT ON (name) name, mode, rows_inserted > 0 FROM creel.refreshes ORDER BY name, id DESC"
            expect("the refreshes", db.execute(last).fetchall(), [(name, mode, True) for name in sorted(QUERIES)])
            return cost

        def derived(mode: str, *flags: str) -> float:
            seconds = after_changes(lambda: refresh(mode, *flags))
            check_rows(db, "derived", QUERIES)
            project.creel("refresh", "--verify")
            return seconds

        def views(how: str) -> float:
            """Only CONCURRENTLY needs an index, so the plain refresh is spared one."""
            db.execute("CREATE SCHEMA views")
            for name, query in QUERIES.items():
                db.execute(f"CREATE MATERIALIZED VIEW views.{name} AS {query.replace('derived.', 'views.')}")
                if how:
                    db.execute(f"CREATE UNIQUE INDEX ON views.{name} ({KEYS[name]})")
            commands = [f"--command=REFRESH MATERIALIZED VIEW {how} views.{name}" for name in QUERIES]
            psql = ["psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", *commands, project.database]
            seconds = after_changes(lambda: measure(psql, {}))
            check_rows(db, "views", QUERIES)
            db.execute("DROP SCHEMA views CASCADE")
            return seconds

        settle(db)
        first = refresh("full")
        print(f"first build over {orders:,} orders and {2 * orders:,} statuses: {first.seconds:.1f} s")
        incremental = derived("incremental")
        print(f"after {4 * EACH_KIND} changed rows\n  {'creel refresh':39} {incremental:7.3f} s", flush=True)

        def beside(name: str, seconds: float) -> None:
            print(f"  {name:39} {seconds:7.3f} s: {seconds / incremental:.1f} times as long", flush=True)

        beside("creel refresh --full", derived("full", "--full"))
        beside("REFRESH MATERIALIZED VIEW", views(""))
        beside("REFRESH MATERIALIZED VIEW CONCURRENTLY", views("CONCURRENTLY"))
    discard(stand, project)


def load(stand: Bench, orders: int, queries: Mapping[str, str]) -> float:
    """A first file of one row makes the table, so that capture is in place when the large one comes."""
    project = new_project(stand, queries)

    def drop(name: str, ids: range) -> None:
        lines = (f"{n},product {n % PRODUCTS},{n % 99991 / 100:.2f},{'done' if n % 7 else 'unpaid'}\n" for n in ids)
        (project.folder / name).write_text("id,product,amount,status\n" + "".join(lines))

    drop("orders_1.csv", range(1, 2))
    project.creel("run")
    drop("orders_2.csv", range(2, orders + 2))
    project.creel("fetch", "shop")
    with connect(project) as db:
        settle(db)
        cost = project.creel("load", "shop")
        expect("rows loaded", db.execute("SELECT count(*) FROM shop.orders").fetchall(), [(orders + 1,)])
        made = db.execute("SELECT count(*) FROM creel.refreshes").fetchall()
        expect("refreshes, of which the timed load must make none", made, [(len(queries),)])
        if queries:
            project.creel("refresh", "--verify")
            check_rows(db, "derived", queries)
    discard(stand, project)
    return cost.seconds


def loads(stand: Bench, orders: int, rounds: int) -> None:
    reader = {"done": QUERIES["done"].replace("orders", "shop.orders")}
    pairs = [(load(stand, orders, {}), load(stand, orders, reader)) for _ in range(rounds)]
    bare, captured = map(median, zip(*pairs, strict=True))
    print(
        f"capture\n  load of {orders:,} rows: {bare:.2f} s without, {captured:.2f} s with: {captured / bare:.2f} times"
    )


def single_inserts(stand: Bench, rounds: int) -> None:
    reader = {"done": QUERIES["done"]}
    project, ids = new_project(stand, reader), count()
    with connect(project) as db:
        db.execute(TABLES)
        db.execute("CREATE TABLE unread (LIKE orders INCLUDING ALL)")
        project.creel("refresh")

        def microseconds(table: str, together: bool) -> float:
            began = time.perf_counter()
            with db.transaction() if together else nullcontext():
                for n in islice(ids, SINGLE_INSERTS):
                    db.execute(f"INSERT INTO {table} VALUES (%s, 'product 1', 12.5, 'done')", [n])
            return (time.perf_counter() - began) / SINGLE_INSERTS * 1e6

        for how, together in (("each committed", False), ("in one transaction", True)):
            pairs = [(microseconds("unread", together), microseconds("orders", together)) for _ in range(rounds)]
            bare, captured = map(median, zip(*pairs, strict=True))
            print(
                f"  one-row INSERT, {how}: {bare:.0f} µs without, {captured:.0f} µs with: {captured / bare:.2f} times"
            )
        project.creel("refresh", "--verify")
        check_rows(db, "derived", reader)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--orders", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    if options.rounds < 1 or options.orders < 12 * EACH_KIND * options.rounds:
        parser.error(f"give at least one round, and {12 * EACH_KIND} orders for each")
    with bench() as stand:
        refreshes(stand, options.orders, options.rounds)
        loads(stand, options.orders, options.rounds)
        single_inserts(stand, options.rounds)


if __name__ == "__main__":
    main()
