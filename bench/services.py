"""MinIO, Temporal and a site of many hosts, all on loopback, for the cluster's benchmark."""

import asyncio
import os
import re
import socket
import subprocess
import threading
import time
import urllib.request
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness import HERE

KEY, SECRET = "creel-bench", "not-a-real-secret"
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def wait_until(what: str, holds: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 60
    while not holds():
        if time.monotonic() > deadline:
            raise SystemExit(f"gave up waiting until {what}")
        time.sleep(0.1)


@contextmanager
def serving(command: Sequence[str | Path], home: Path, environment: Mapping[str, str]) -> Iterator[None]:
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, env={"HOME": str(home), **environment}, stdout=quiet, stderr=quiet) as server:
        try:
            yield
        finally:
            server.kill()


@dataclass(frozen=True)
class Minio:
    endpoint: str
    data: Path

    def variables(self, prefix: str) -> dict[str, str]:
        return {
            "CREEL_STORE_URL": f"s3://bench/{prefix}",
            "AWS_ENDPOINT": self.endpoint,
            "AWS_ALLOW_HTTP": "true",
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
        }

    def read(self, path: str) -> str:
        try:
            with DIRECT.open(self.endpoint + path) as answer:
                return f"{answer.status} {answer.read().decode()}"
        except OSError:
            return ""

    def requests(self, api: str) -> int:
        """How many such requests it has served."""
        counts = re.findall(
            rf'minio_api_requests_total{{name="{api}".*}} (\S+)', self.read("/minio/metrics/v3/api/requests")
        )
        return round(sum(map(float, counts)))


@contextmanager
def minio(folder: Path) -> Iterator[Minio]:
    address, data = f"127.0.0.1:{free_port()}", folder / "minio"
    (data / "bench").mkdir(parents=True)
    program = HERE.parent / "target/minio/bin/minio"
    options = ["--address", address, "--console-address", f"127.0.0.1:{free_port()}"]
    settings = {"ROOT_USER": KEY, "ROOT_PASSWORD": SECRET, "UPDATE": "off", "BROWSER": "off"}
    environment = {f"MINIO_{name}": value for name, value in {**settings, "PROMETHEUS_AUTH_TYPE": "public"}.items()}
    with serving([program, "server", *options, data], folder, {**environment, "PATH": os.environ["PATH"]}):
        server = Minio(f"http://{address}", data)
        wait_until("MinIO is ready", lambda: server.read("/minio/health/cluster").startswith("200"))
        yield server


@contextmanager
def temporal(folder: Path) -> Iterator[str]:
    port, program = free_port(), HERE.parent / "target/temporal/bin/temporal"
    options = ["--headless", "--ip", "127.0.0.1", "--port", str(port)]
    offline = ["--dynamic-config-value", "frontend.enableServerVersionCheck=false"]
    with serving([program, "server", "start-dev", *options, *offline], folder, {}):
        ask: list[str | Path] = [program, "workflow", "list", "--address", f"127.0.0.1:{port}"]
        answers = {"HOME": str(folder)}
        wait_until("Temporal is ready", lambda: subprocess.run(ask, env=answers, capture_output=True).returncode == 0)
        yield f"127.0.0.1:{port}"


def serve_hosts(www: Path, count: int, delay: float) -> list[str]:
    """Serves one folder from so many addresses, each answer after `delay`, until the process ends."""

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while True:
                file = www / (await reader.readuntil(b"\r\n\r\n")).split()[1].decode().lstrip("/")
                status, body = ("200 OK", file.read_bytes()) if file.is_file() else ("404 Not Found", b"")
                await asyncio.sleep(delay)
                head = f"HTTP/1.1 {status}\r\nContent-Type: text/html; charset=utf-8\r\nContent-Length: {len(body)}"
                writer.write(head.encode() + b"\r\n\r\n" + body)
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    loop = asyncio.new_event_loop()
    servers = [loop.run_until_complete(asyncio.start_server(answer, f"127.0.0.{n + 1}", 0)) for n in range(count)]
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return ["http://{}:{}".format(*server.sockets[0].getsockname()) for server in servers]
