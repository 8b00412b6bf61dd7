"""What the benchmarks share: a scratch folder, one Postgres, nginx on loopback, and whole commands timed."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

import psycopg
from psycopg import sql

HERE = Path(__file__).resolve().parent
CREEL = HERE.parent / "target/release/creel"
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("CREEL_")}


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float

    @staticmethod
    def median_of(costs: Sequence["Cost"]) -> "Cost":
        return Cost(median(cost.seconds for cost in costs), median(cost.mebibytes for cost in costs))


def measure(command: Sequence[str | Path], environment: Mapping[str, str], output: Path = Path(os.devnull)) -> Cost:
    """GNU time gives the peak: a child of this process would inherit this process's own."""
    with tempfile.NamedTemporaryFile("r") as peak, output.open("wb") as stdout:
        timed = ["/usr/bin/time", "--format=%M", f"--output={peak.name}", *command]
        began = time.perf_counter()
        subprocess.run(timed, env={**ENVIRONMENT, **environment}, stdout=stdout, check=True)
        return Cost(time.perf_counter() - began, int(peak.read()) / 1024)


@dataclass(frozen=True)
class Project:
    folder: Path
    database: str

    def creel(self, *arguments: str) -> Cost:
        return measure([CREEL, "-q", "-C", self.folder, *arguments], {"CREEL_DATABASE_URL": self.database})


class Bench:
    def __init__(self, folder: Path, postgres: str, site: str) -> None:
        self.folder, self.postgres, self.site = folder, postgres, site
        self.www = folder / "www"
        self.made = 0

    def new_database(self) -> str:
        self.made += 1
        with psycopg.connect(self.postgres, autocommit=True) as db:
            db.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(f"bench_{self.made}")))
        return urlsplit(self.postgres)._replace(path=f"/bench_{self.made}").geturl()

    def new_project(self, source: str) -> Project:
        database = self.new_database()
        folder = self.folder / f"project_{self.made}"
        (folder / "sources").mkdir(parents=True)
        (folder / "sources/shop.toml").write_text(source)
        return Project(folder, database)


@contextmanager
def nginx(folder: Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()
    temp_paths = "".join(
        f"{kind}_temp_path nginx-temp; " for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {}\n"
        f"http {{ {temp_paths} access_log off; sendfile on; tcp_nopush on; keepalive_requests 1000000; charset utf-8;\n"
        "etag off; if_modified_since off;\n"
        "types { text/html html; application/json json; }\n"
        f"server {{ listen 127.0.0.1:{address[1]}; root www; }} }}\n"
    )
    program = shutil.which("nginx") or "/usr/sbin/nginx"
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "nginx.log"]) as server:
        try:
            while not (folder / "nginx.pid").exists():
                if server.poll() is not None:
                    raise SystemExit("nginx did not start")
                time.sleep(0.05)
            yield f"http://127.0.0.1:{address[1]}"
        finally:
            server.terminate()


@contextmanager
def bench() -> Iterator[Bench]:
    """The Postgres is creel's private cluster as a user gets it, with fsync on. Every contender uses it."""
    with tempfile.TemporaryDirectory(prefix="creel-bench-") as name:
        folder = Path(name)
        folder.chmod(0o755)
        (folder / "www").mkdir()
        database: list[str | Path] = [CREEL, "-C", folder, "db"]
        postgres = subprocess.check_output([*database, "url"], env=ENVIRONMENT, text=True).strip()
        try:
            with nginx(folder) as site:
                yield Bench(folder, postgres, site)
        finally:
            subprocess.run([*database, "stop"], env=ENVIRONMENT, stdout=subprocess.DEVNULL, check=True)
