"""The rows of peers.py that load a CSV file, and then the same rows in another order."""

import sys
from collections.abc import Callable
from pathlib import Path

from harness import HERE, Bench, Cost, measure
from make_rows import write_rows
from scoreboard import Race
from warehouse import Truth, dropped_after, expect, settle, value, with_products_table

PLAIN_SQL = "COPY and an upsert"
WRITES = "SELECT sum(hashtextextended((sku, xmin, ctid)::text, 0)) FROM shop.products"
LAST_UNCHANGED = "SELECT rows_unchanged FROM creel.runs ORDER BY started_at DESC LIMIT 1"


class Files:
    """Two files of the same rows, each named rows.csv in a folder of its own."""

    def __init__(self, stand: Bench, rows: int) -> None:
        self.rows = rows
        self.first, self.reshuffled = (stand.folder / f"rows_{rows}_{seed}/rows.csv" for seed in (1, 2))
        for seed, path in enumerate((self.first, self.reshuffled)):
            path.parent.mkdir()
            write_rows(path, rows, seed)
        self.truth = Truth(stand, self.first)


def creel(stand: Bench, files: Files) -> tuple[Cost, Cost]:
    project = stand.new_project((HERE / "rows.toml").read_text())

    def load(file: Path) -> Cost:
        dropped = project.folder / "rows.csv"
        dropped.unlink(missing_ok=True)
        dropped.hardlink_to(file)
        settle(project.database)
        cost = project.creel("run")
        files.truth.check("creel", project.database)
        return cost

    with dropped_after(stand, project.database):
        first = load(files.first)
        written = value(project.database, WRITES)
        again = load(files.reshuffled)
        expect(project.database, WRITES, written, "creel rewrote rows: the checksum of their xmin and ctid")
        expect(project.database, LAST_UNCHANGED, files.rows, "the rows that creel's reload found unchanged")
    return first, again


def peer(
    stand: Bench, files: Files, name: str, database: str, table: str, run: Callable[[Path], Cost]
) -> tuple[Cost, Cost]:
    def load(file: Path) -> Cost:
        settle(database)
        cost = run(file)
        files.truth.check(name, database, table)
        return cost

    with dropped_after(stand, database):
        return load(files.first), load(files.reshuffled)


def plain_sql(stand: Bench, files: Files) -> tuple[Cost, Cost]:
    database = with_products_table(stand)

    def run(file: Path) -> Cost:
        script: list[str | Path] = ["--command", f"\\cd '{file.parent}'", "--file", HERE / "upsert.sql"]
        return measure(["psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", *script, database], {})

    return peer(stand, files, PLAIN_SQL, database, "products", run)


def dlt(stand: Bench, files: Files) -> tuple[Cost, Cost]:
    database = stand.new_database()
    # dlt wants a password, even where Postgres asks for none.
    environment = {"DATABASE_URL": database.replace("@", ":unused@", 1)}

    def run(file: Path) -> Cost:
        return measure([sys.executable, HERE / "dlt_load.py", file, stand.folder / f"dlt_{stand.made}"], environment)

    return peer(stand, files, "dlt", database, "shop.products", run)


def against_peers(stand: Bench, rows: int, rounds: int) -> list[Race]:
    files = Files(stand, rows)
    turns = [(creel(stand, files), plain_sql(stand, files), dlt(stand, files)) for _ in range(rounds)]
    ours, by_sql, by_dlt = (list(zip(*side, strict=True)) for side in zip(*turns, strict=True))
    first, again = f"first load of {rows:,} rows, with a primary key", "reload them reshuffled; creel rewrites no row"
    return [
        Race(first, ours[0], PLAIN_SQL, by_sql[0], must=1),
        Race(first, ours[0], "dlt, which builds no key", by_dlt[0], aim=1),
        Race(again, ours[1], PLAIN_SQL, by_sql[1]),
        Race(again, ours[1], "dlt", by_dlt[1], must=2, aim=5),
    ]


def tenfold(stand: Bench, rows: int, rounds: int) -> list[Race]:
    small, large = Files(stand, rows), Files(stand, rows * 10)
    turns = [(creel(stand, small), creel(stand, large)) for _ in range(rounds)]
    return [
        Race.tenfold(f"{work} {large.rows:,} rows", f"{rows:,} rows", turns, place)
        for place, work in enumerate(("first load of", "reload of"))
    ]
