"""Whole `status`, `report` and `check` commands, over a million rows and a year of hourly runs.

The table, its derived table and three runs of 50 pages are real. The rest of the year is made in SQL: the last real
run's ledger row, steps, fetches, check results and refresh are copied to each hour, and one real reject to 5,000.
"""

import argparse
import json
import subprocess
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from typing import Any

import psycopg

from harness import CREEL, ENVIRONMENT, Bench, Cost, Project, bench

Database = psycopg.Connection[tuple[object, ...]]

DAYS = 365
HOURS = 24 * DAYS
PAGES = 50
MERCHANTS = 850
REJECTS = 5000
SOURCE = """
schedule = "@hourly"

[fetch]
rate = "unlimited"

[pages.feed]
start = {pages}
format = "csv"

[tables.settlements]
page = "feed"
key = "id"

[tables.settlements.columns]
id = {{ field = "id", type = "integer" }}
day = {{ field = "day", type = "date" }}
merchant = {{ field = "merchant" }}
amount = {{ field = "amount", type = "decimal" }}

[[checks]]
kind = "baseline"
date = "day"

[[checks]]
kind = "coverage"
column = "merchant"
date = "day"

[[checks]]
kind = "conservation"
left = "SELECT sum(amount) FROM shop.settlements"
right = "SELECT sum(amount) FROM derived.daily"

[[checks]]
kind = "sql"
query = "SELECT id FROM shop.settlements WHERE amount < 0"
"""
CHECKS = ["arrival", "baseline", "conservation", "coverage", "sql"]
DAILY = "SELECT day, count(*) AS settlements, sum(amount) AS amount FROM shop.settlements GROUP BY day"
# Each table of the ledger: the rows that are copied, and what differs in the copy for the hour `h`.
COPIES = {
    "runs": (
        "id = %(run)s",
        "'id', h.id, 'started_at', started_at - h.back, 'finished_at', finished_at - h.back",
    ),
    "steps": ("run_id = %(run)s", "'run_id', h.id, 'finished_at', finished_at - h.back"),
    "fetches": ("run_id = %(run)s", "'run_id', h.id, 'fetched_at', fetched_at - h.back"),
    "check_results": (
        "checked_at >= (SELECT finished_at FROM creel.runs WHERE id = %(run)s)",
        "'checked_at', checked_at - h.back",
    ),
    "refreshes": ("id = (SELECT max(id) FROM creel.refreshes)", "'id', -h.n, 'started_at', started_at - h.back"),
}
COPY = """
INSERT INTO creel.{table} OVERRIDING SYSTEM VALUE
SELECT copy.* FROM (
    SELECT n, back, to_char((started_at - back) AT TIME ZONE 'UTC', 'YYYYMMDD-HH24MISS"-01"') AS id
    FROM creel.runs, generate_series({hours}, 1, -1) n, make_interval(hours => n) back WHERE id = %(run)s
) h, (SELECT t AS original, * FROM creel.{table} t WHERE {chosen}) t,
    jsonb_populate_record(original, jsonb_build_object({changes})) copy
ORDER BY h.n DESC
"""
MORE_REJECTS = f"""
INSERT INTO creel.rejects
SELECT copy.* FROM creel.rejects t, generate_series(2, {REJECTS}) n, jsonb_populate_record(t, jsonb_build_object(
    'id', t.id || n, 'row_id', n, 'raw_value', 'n/a ' || n, 'created_at', created_at - make_interval(hours => n)
)) copy
"""


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise SystemExit(f"{what}: found {found}, and not {wanted}")


def output(project: Project, *arguments: str) -> list[dict[str, Any]]:
    environment = {**ENVIRONMENT, "CREEL_DATABASE_URL": project.database}
    lines = subprocess.check_output([CREEL, "--json", "-C", project.folder, *arguments], env=environment, text=True)
    return [json.loads(line) for line in lines.splitlines()]


def serve(stand: Bench, lines: Iterable[str]) -> None:
    listed = list(lines)
    for page in range(PAGES):
        (stand.www / f"{page}.csv").write_text("id,day,merchant,amount\n" + "".join(listed[page::PAGES]))


def line(number: int, day: date) -> str:
    return f"{number},{day},merchant {number % MERCHANTS},{number % 99991 / 100:.2f}\n"


def fill(stand: Bench, rows: int, today: date) -> Project:
    """The first run brings the year up to yesterday, and each of the other two brings two rows a page for today."""
    project = stand.new_project(SOURCE.format(pages=json.dumps([f"{stand.site}/{n}.csv" for n in range(PAGES)])))
    (project.folder / "derived").mkdir()
    (project.folder / "derived/daily.sql").write_text(DAILY)
    past = rows - 4 * PAGES
    serve(stand, (line(n, today - timedelta(DAYS - n * DAYS // past)) for n in range(past)))
    project.creel("run")
    for first in (past, past + 2 * PAGES):
        serve(stand, [*(line(n, today) for n in range(first, first + 2 * PAGES)), f"-1,{today},merchant 1,n/a\n"])
        project.creel("run")
    return project


def multiply(db: Database) -> None:
    [(run,)] = db.execute("SELECT max(id) FROM creel.runs").fetchall()
    for table, (chosen, changes) in COPIES.items():
        db.execute(COPY.format(table=table, hours=HOURS - 3, chosen=chosen, changes=changes), {"run": run})
    db.execute(MORE_REJECTS)
    db.execute("VACUUM ANALYZE")
    db.execute("CHECKPOINT")
    sizes = {"runs": HOURS, "fetches": HOURS * PAGES, "check_results": HOURS * len(CHECKS), "refreshes": HOURS}
    for table, size in sizes.items():
        expect(f"the rows of creel.{table}", db.execute(f"SELECT count(*) FROM creel.{table}").fetchall(), [(size,)])


def check_status(project: Project, rows: int, old_rows: int) -> None:
    source, derived = output(project, "status")
    expect("the tables", source["tables"], [{"name": "settlements", "rows": rows, "old_rows": old_rows}])
    expect("freshness", (source["freshness"], source["last_run"]["status"]), ("fresh", "succeeded"))
    expect("the checks", source["checks"], {"pass": len(CHECKS), "fail": 0, "no_data": 0})
    expect("pending rejects", source["pending_rejects"], REJECTS)
    kinds = [trouble["kind"] for trouble in source["troubles"]]
    expect("the troubles", kinds, ["old_parser", "rejects"] if old_rows else ["rejects"])
    expect("the derived table's lag", (derived["changes_waiting"], derived["troubles"]), (0, []))


def check_checks(project: Project, db: Database, today: date) -> None:
    results = {result["kind"]: result for result in output(project, "check")}
    expect("the checks", {kind: result["status"] for kind, result in results.items()}, dict.fromkeys(CHECKS, "pass"))
    yesterday = db.execute("SELECT count(*)::text FROM shop.settlements WHERE day = %s - 1", [today]).fetchall()
    expect("yesterday's rows", [(results["baseline"]["observed"],)], yesterday)


def check_report(project: Project, rows: int) -> None:
    page = (project.folder / "creel-report.html").read_text()
    wanted = [f"{rows:,} rows", f"{REJECTS:,} rows pending", "BAD_NUMBER", "daily", "<svg"]
    expect("what the report lacks", [text for text in wanted if text not in page], [])
    expect("parts of the report that could not be read", page.count("unreadable"), 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    if options.rounds < 1 or options.rows < 10_000:
        parser.error("give at least one round and 10,000 rows")
    today = datetime.now(UTC).date()
    with bench() as stand:
        project = fill(stand, options.rows, today)

        def seconds(*arguments: str) -> float:
            return Cost.median_of([project.creel(*arguments) for _ in range(options.rounds)]).seconds

        with psycopg.connect(project.database, autocommit=True) as db:
            multiply(db)
            start, count = seconds("sql", "SELECT 1"), seconds("sql", "SELECT count(*) FROM shop.settlements")
            times = {"sql 'SELECT 1'": start, "sql 'SELECT count(*) …'": count}
            times |= {command: seconds(command) for command in ("status", "report", "check")}
            check_status(project, options.rows, 0)
            check_report(project, options.rows)
            check_checks(project, db, today)

        file = project.folder / "sources/shop.toml"
        file.write_text(file.read_text().replace('type = "decimal"', 'type = "decimal", min = 0'))
        times["status, after a parser edit"] = seconds("status")
        check_status(project, options.rows, options.rows)

    print(f"{options.rows:,} rows, {HOURS:,} runs, {HOURS * PAGES:,} fetches; medians of {options.rounds}")
    for name, taken in times.items():
        print(f"  creel {name:28} {taken:6.3f} s {taken / start:7.1f} × SELECT 1 {taken / count:6.1f} × count(*)")


if __name__ == "__main__":
    main()
