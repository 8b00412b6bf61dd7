"""What peers.py does to a contender's database between timed commands: checks it, and lets it come to rest."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
from psycopg import sql

from harness import HERE, Bench

# The types that a contender chose do not count, nor the scale of its numbers; every value does.
CHECKSUM = """SELECT (count(*), sum(hashtextextended(
    (sku, title, trim_scale(price), in_stock, trim_scale(rating), updated, category, description)::text, 0)))::text
FROM """


def value(database: str, query: str) -> object:
    with psycopg.connect(database, autocommit=True) as db:
        [(found,)] = db.execute(query.encode()).fetchall()
        return found


def expect(database: str, query: str, expected: object, what: str) -> None:
    if (found := value(database, query)) != expected:
        raise SystemExit(f"{what}: {found}, and should be {expected}")


def with_products_table(stand: Bench) -> str:
    database = stand.new_database()
    with psycopg.connect(database) as db:
        db.execute((HERE / "schema.sql").read_bytes())
    return database


@contextmanager
def dropped_after(stand: Bench, database: str) -> Iterator[None]:
    """So that no later contender shares the cores with its autovacuum."""
    yield
    with psycopg.connect(stand.postgres, autocommit=True) as db:
        db.execute(sql.SQL("DROP DATABASE {} (FORCE)").format(sql.Identifier(urlsplit(database).path[1:])))


def settle(database: str) -> None:
    """Does what a night would, so that no command pays for the writes of the one before it."""
    with psycopg.connect(database, autocommit=True) as db:
        db.execute("VACUUM ANALYZE")
        db.execute("CHECKPOINT")
    os.sync()


class Truth:
    """The rows of a CSV file, as their number and a checksum that ignores their order."""

    def __init__(self, stand: Bench, file: Path) -> None:
        database = with_products_table(stand)
        with dropped_after(stand, database), psycopg.connect(database) as db, file.open("rb") as rows:
            db.execute("CREATE TEMP TABLE truth (LIKE products)")
            with db.cursor().copy("COPY truth FROM STDIN (FORMAT csv, HEADER)") as copy:
                while block := rows.read(1 << 20):
                    copy.write(block)
            [(self.checksum,)] = db.execute(CHECKSUM + "truth").fetchall()

    def check(self, who: str, database: str, table: str = "shop.products") -> None:
        expect(database, CHECKSUM + table, self.checksum, f"the count and checksum of the rows that {who} loaded")
