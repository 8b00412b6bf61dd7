"""creel beside tuned Scrapy: crawl a shop into Postgres, then read its stored pages again."""

import argparse
import os
import sys
from pathlib import Path

import psycopg
from psycopg import sql

from harness import HERE, Bench, Cost, bench, measure
from make_shop import write_shop
from sink import COLUMNS

SHOP_ADDRESS = "http://127.0.0.1:58080"


def check(database: str, table: sql.Identifier, truth: Path) -> None:
    """Fails unless the table holds exactly the rows of truth.csv."""
    with psycopg.connect(database) as db, db.cursor() as cursor:
        columns = sql.SQL(", ").join(map(sql.Identifier, COLUMNS))
        cursor.execute(sql.SQL("CREATE TEMP TABLE truth AS SELECT {} FROM {} LIMIT 0").format(columns, table))
        with cursor.copy("COPY truth FROM STDIN (FORMAT csv, HEADER)") as copy:
            copy.write(truth.read_bytes())
        found = sql.SQL("SELECT {} FROM {}").format(columns, table)
        differing = sql.SQL("(TABLE truth EXCEPT ALL {0}) UNION ALL ({0} EXCEPT ALL TABLE truth)").format(found)
        if wrong := cursor.execute(differing).fetchone():
            raise SystemExit(f"{table.as_string()} differs from the truth: {wrong}")


def creel(stand: Bench) -> list[Cost]:
    source = (HERE / "shop.toml").read_text().replace(SHOP_ADDRESS, stand.site)
    project, costs = stand.new_project(source), []
    for command in ("run", "reparse"):
        os.sync()
        costs.append(project.creel(command, "shop"))
        check(project.database, sql.Identifier("shop", "products"), stand.www / "truth.csv")
        # A changed selector gives a new parser version, so the reparse has every row to stamp.
        (project.folder / "sources/shop.toml").write_text(source.replace('".title"', '"h1.title"'))
    return costs


def scrapy(stand: Bench) -> list[Cost]:
    database, costs = stand.new_database(), []
    with psycopg.connect(database) as db:
        db.execute((HERE / "schema.sql").read_bytes())
    command: list[str | Path] = [sys.executable, HERE / "scrapy_shop.py", stand.folder / f"cache_{stand.made}"]
    for _ in ("crawl", "reparse"):
        os.sync()
        costs.append(measure(command, {"DATABASE_URL": database, "START_URL": f"{stand.site}/list/1.html"}))
        check(database, sql.Identifier("products"), stand.www / "truth.csv")
    return costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--products", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with bench() as stand:
        write_shop(stand.www, options.products, seed=1)
        rounds = [(creel(stand), scrapy(stand)) for _ in range(options.rounds)]
    for place, work in enumerate(("crawl", "reparse")):
        ours, theirs = (Cost.median_of([costs[side][place] for costs in rounds]) for side in (0, 1))
        print(
            f"{work:8} creel {ours.seconds:5.1f} s, {ours.mebibytes:3.0f} MiB;"
            f" Scrapy {theirs.seconds:5.1f} s, {theirs.mebibytes:3.0f} MiB;"
            f" {theirs.seconds / ours.seconds:.1f} times as fast"
        )


if __name__ == "__main__":
    main()
