"""The peers' way into Postgres: batched COPY into a temp table, then an upsert that skips unchanged rows."""

import os

import psycopg

COLUMNS = ("sku", "title", "price", "in_stock", "rating", "updated", "category", "description")
OLD = ", ".join(f"products.{c}" for c in COLUMNS[1:])
NEW = ", ".join(f"excluded.{c}" for c in COLUMNS[1:])
UPSERT = f"""INSERT INTO products SELECT * FROM stage ON CONFLICT (sku) DO UPDATE
    SET ({", ".join(COLUMNS[1:])}) = ({NEW}) WHERE ({OLD}) IS DISTINCT FROM ({NEW})"""
BATCH = 1000

Item = dict[str, str | bool | None]


class Sink:
    def __init__(self) -> None:
        self.rows: list[list[str | bool | None]] = []
        self.db = psycopg.connect(os.environ["DATABASE_URL"], autocommit=True)
        self.db.execute("CREATE TEMP TABLE stage (LIKE products) ON COMMIT DELETE ROWS")

    def add(self, item: Item) -> None:
        self.rows.append([item[c] for c in COLUMNS])
        if len(self.rows) >= BATCH:
            self.flush()

    def flush(self) -> None:
        rows, self.rows = self.rows, []
        with self.db.transaction(), self.db.cursor() as cursor:
            with cursor.copy("COPY stage FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
            cursor.execute(UPSERT)
