"""Whether a step costs more for the steps before it: a backfill of hourly steps, and one of ten times as many."""

import argparse
import json
from datetime import UTC, datetime, timedelta

import psycopg

from harness import Bench, Cost, bench

START = datetime(2000, 1, 1, tzinfo=UTC)
ROWS_A_STEP = 20
SOURCE = """
[fetch]
rate = "unlimited"

[incremental]
start = {start}
step = "1h"

[pages.feed]
start = "{site}/${{start:%s}}.json"

[tables.orders]
page = "feed"
rows = {{ json = "$[*]" }}
key = "id"
columns = {{ id = {{ json = "$.id", type = "integer" }}, name = {{ json = "$.name" }} }}
"""


def costs(stand: Bench, steps: int) -> dict[str, Cost]:
    for step in range(steps):
        rows = [{"id": step * ROWS_A_STEP + place, "name": f"order {place}"} for place in range(ROWS_A_STEP)]
        (stand.www / f"{(START + timedelta(hours=step)).timestamp():.0f}.json").write_text(json.dumps(rows))
    project = stand.new_project(SOURCE.format(site=stand.site, start=START.isoformat()))
    end, measured = START + timedelta(hours=steps), {}
    for command in (["run", "shop", "--end", end.isoformat()], ["reparse", "shop"]):
        measured[command[0]] = project.creel(*command)
        with psycopg.connect(project.database) as db:
            found = db.execute("SELECT (SELECT count(*) FROM shop.orders), value::timestamptz FROM creel.watermarks")
            if found.fetchall() != [(steps * ROWS_A_STEP, end)]:
                raise SystemExit(f"{command[0]} of {steps} steps gave the wrong rows or watermark")
    return measured


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=500)
    steps = parser.parse_args().steps
    with bench() as stand:
        of_few, of_many = costs(stand, steps), costs(stand, steps * 10)
    for (command, few), many in zip(of_few.items(), of_many.values(), strict=True):
        print(
            f"{command:8} {steps} steps: {few.seconds:.1f} s, {few.mebibytes:.0f} MiB; {steps * 10}:"
            f" {many.seconds:.1f} s, {many.mebibytes:.0f} MiB; {many.seconds / few.seconds:.1f} times the time"
        )


if __name__ == "__main__":
    main()
