"""How a cluster's speed grows with its workers, and what a page costs it."""

import argparse
import os
import subprocess
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from signal import SIGCONT, SIGKILL, SIGSTOP
from statistics import median

from harness import CREEL, ENVIRONMENT, HERE, Bench, Project, bench, measure
from race_shop import SHOP_ADDRESS, new_shop
from services import Minio, minio, serve_hosts, temporal, wait_until
from warehouse import expect, value

HOSTS, PAGES_A_HOST, DELAY, SLOTS = 64, 8, 0.5, 2
SHOP_HOSTS, PRODUCTS = 32, 10_000
SLOW_SOURCE = """
[fetch]
rate = "unlimited"

[pages.list]
start = {starts}
next = {{ css = "a" }}

[tables.pages]
page = "list"
key = "url"
columns = {{ url = {{ meta = "url" }}, number = {{ css = "h1", type = "integer" }} }}
"""


@dataclass(frozen=True)
class Cluster:
    """One project on the shared servers, with a task queue and a prefix of its own."""

    project: Project
    variables: dict[str, str]

    @staticmethod
    def new(stand: Bench, bucket: Minio, address: str, source: str) -> "Cluster":
        project = stand.new_project(source)
        name = project.folder.name
        (project.folder / "creel.toml").write_text(f'temporal = {{ address = "{address}", task_queue = "{name}" }}')
        return Cluster(project, {**bucket.variables(name), "CREEL_DATABASE_URL": project.database})

    def seconds(self, *arguments: str) -> float:
        return measure([CREEL, "-q", "-C", self.project.folder, *arguments], self.variables).seconds

    def log_of(self, worker: int) -> Path:
        return self.project.folder / f"worker_{worker}.log"

    def first_to_log(self, text: str, workers: Sequence[int]) -> int:
        wait_until(f"a worker logs {text}", lambda: any(text in self.log_of(n).read_text() for n in workers))
        return next(n for n in workers if text in self.log_of(n).read_text())

    @contextmanager
    def workers(self, count: int, slots: int, *options: str) -> Iterator[list[int]]:
        """Gives their process ids, once all are listening."""
        command: list[str | Path] = [CREEL, "-C", self.project.folder, "worker", "--slots", str(slots), *options]
        own = {name: text for name, text in ENVIRONMENT.items() if not name.upper().startswith("AWS_")}
        logs = [self.log_of(number) for number in range(count)]
        with ExitStack() as stack:
            ids = []
            for log in logs:
                worker = subprocess.Popen(
                    command, env={**own, **self.variables}, stderr=stack.enter_context(log.open("w"))
                )
                stack.enter_context(worker)
                stack.callback(worker.terminate)
                ids.append(worker.pid)
            wait_until("the workers listen", lambda: all("is listening" in log.read_text() for log in logs))
            yield ids


def scaling(stand: Bench, bucket: Minio, address: str, rounds: int) -> None:
    for number in range(1, PAGES_A_HOST + 1):
        link = f'<a href="/{number + 1}">next</a>' if number < PAGES_A_HOST else ""
        (stand.www / str(number)).write_text(f"<h1>{number}</h1>{link}")
    source = SLOW_SOURCE.format(starts=[f"{host}/1" for host in serve_hosts(stand.www, HOSTS, DELAY)])

    def timed(workers: int) -> float:
        cluster = Cluster.new(stand, bucket, address, source)
        with cluster.workers(workers, SLOTS):
            seconds = cluster.seconds("run", *(["--cluster"] if workers else []))
        total = HOSTS * PAGES_A_HOST * (PAGES_A_HOST + 1) // 2
        expect(cluster.project.database, "SELECT sum(number) FROM shop.pages", total, "the sum of the pages' numbers")
        return seconds

    one, four, alone = map(
        median, zip(*([timed(workers) for workers in (1, 4, 0)] for _ in range(rounds)), strict=True)
    )
    print(f"{HOSTS} hosts of {PAGES_A_HOST} pages, {DELAY} s an answer, {SLOTS} slots a worker")
    print(
        f"one worker {one:.1f} s, four workers {four:.1f} s: {one / four:.2f} times as fast; no cluster {alone:.1f} s"
    )


def takeovers(stand: Bench, bucket: Minio, address: str) -> None:
    """From a signal to one of two workers until the other has begun the share that it held."""
    (stand.www / "slow").write_text("<h1>1</h1>")
    source = SLOW_SOURCE.format(starts=[f"{host}/slow" for host in serve_hosts(stand.www, 1, 3)])
    for signal in (SIGKILL, SIGSTOP):
        cluster = Cluster.new(stand, bucket, address, source)
        with cluster.workers(2, SLOTS, "-v") as workers, ThreadPoolExecutor() as beside:
            run = beside.submit(cluster.seconds, "run", "--cluster")
            victim = cluster.first_to_log("taking fetch", range(2))
            os.kill(workers[victim], signal)
            began = time.perf_counter()
            cluster.first_to_log("taking fetch", [1 - victim])
            print(f"takeover after {signal.name}: {time.perf_counter() - began:.1f} s")
            os.kill(workers[victim], SIGCONT)
            run.result()
        expect(cluster.project.database, "SELECT count(*) FROM shop.pages", 1, "the pages")


def processor_seconds(process: int, of_children: bool = False) -> float:
    """Of the process itself, or of its children that have ended."""
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[13:15] if of_children else fields[11:13])) / os.sysconf("SC_CLK_TCK")


def costs(stand: Bench, bucket: Minio, address: str) -> None:
    """The shop's product pages, dealt out over as many hosts as a run has shares."""
    truth, hosts = new_shop(stand, stand.www, PRODUCTS), serve_hosts(stand.www, SHOP_HOSTS, 0)
    listing = f'start = ["{SHOP_ADDRESS}/list/1.html"]'
    before, after = (HERE / "shop.toml").read_text().split(f"[pages.listing]\n{listing}")
    source = f'{before}[pages.product]\nstart_file = "urls.txt"{after.partition("[pages.product]")[2]}'
    cluster = Cluster.new(stand, bucket, address, source)
    files = sorted((stand.www / "p").iterdir())
    urls = (f"{hosts[number % SHOP_HOSTS]}/p/{file.name}" for number, file in enumerate(files))
    (cluster.project.folder / "urls.txt").write_text("\n".join(urls))
    database = cluster.project.database
    postgres = int(str(value(database, "SELECT pg_read_file('postmaster.pid')")).split()[0])
    tables = "SELECT sum(pg_total_relation_size(t))::bigint FROM unnest(ARRAY['creel.fetches', 'shop.products']) t"

    print(f"for each of {PRODUCTS:,} pages: worker ms, Postgres ms, bucket writes, bucket reads; and the whole command")
    for work, arguments in (
        ("first run", ["run"]),
        ("unchanged run", ["run"]),
        ("reparse of both", ["reparse", "shop"]),
    ):
        used = processor_seconds(postgres, True), bucket.requests("PutObject"), bucket.requests("GetObject")
        with cluster.workers(1, SHOP_HOSTS) as [worker]:
            seconds, busy = cluster.seconds(*arguments, "--cluster"), processor_seconds(worker)
            peak = int(Path(f"/proc/{worker}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
        truth.check("the cluster", database)
        now = processor_seconds(postgres, True), bucket.requests("PutObject"), bucket.requests("GetObject")
        in_postgres, writes, reads = ((new - old) / PRODUCTS for new, old in zip(now, used, strict=True))
        each = f"{busy / PRODUCTS * 1000:.2f}, {in_postgres * 1000:.2f}, {writes:.2f}, {reads:.2f}"
        print(
            f"{work:16} {each}; {seconds:.1f} s, {peak:.0f} MiB, tables {int(str(value(database, tables))) // PRODUCTS} B"
        )
    stored = (file for file in (bucket.data / "bench" / cluster.project.folder.name).rglob("*") if file.is_file())
    print(f"the bucket has {sum(file.stat().st_size for file in stored) // PRODUCTS} B a page")
    publishing = "SELECT string_agg(step || ' ' || duration, ', ' ORDER BY finished_at) FROM creel.steps"
    print(f"steps: {value(database, publishing)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="of which the median is taken (%(default)s)")
    rounds = parser.parse_args().rounds
    with bench() as stand, minio(stand.folder) as bucket, temporal(stand.folder) as address:
        scaling(stand, bucket, address, rounds)
        takeovers(stand, bucket, address)
        costs(stand, bucket, address)


if __name__ == "__main__":
    main()
