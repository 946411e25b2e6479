"""What the service's benchmarks and tests share: small settings, a daemon and a webhook."""

import json
import os
import subprocess
import sys
import threading
import time
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import requests
import tomli_w
from prometheus_client.parser import text_string_to_metric_families

from fluxwatch.config import Settings, load_settings
from fluxwatch.products.folders import sha256

#: Makes the demo's run coarse enough to be quick.
QUICK = {"domain.cell_degrees": 1, "domain.layers": 6, "filter.members": 12, "filter.lag_days": 2}


def rewrite(path: Path, text: str, changes: Mapping[str, object]) -> Settings:
    """Write the settings ``text`` with changes by dotted key, where None removes; load them."""
    table = tomllib.loads(text)
    for key, value in changes.items():
        *sections, name = key.split(".")
        section = table
        for part in sections:
            section = section.setdefault(part, {})
        section[name] = value
        if value is None:
            del section[name]
    path.write_text(tomli_w.dumps(table))
    return load_settings(path)


def checksums(folder: Path) -> dict[str, str]:
    """Return the SHA-256 of every file under a folder, hidden ones too."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): sha256(path) for path in files}


def eventually[T](check: Callable[[], T], seconds: float = 120) -> T:
    """Return the first true result of ``check``."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still false after {seconds} s")
        time.sleep(0.02)
    return result


@dataclass
class Daemon:
    """A running ``fluxwatch serve``."""

    process: subprocess.Popen[str]
    lines: list[dict[str, Any]] = field(default_factory=list)

    def logged(self, key: str) -> list[dict[str, Any]]:
        """Return the log's lines that have a key."""
        return [line for line in self.lines if key in line]

    @property
    def address(self) -> str:
        """Where it listens, once it does."""
        return str(eventually(lambda: self.logged("address"))[0]["address"])

    def get(self, path: str) -> requests.Response:
        """Ask one of its endpoints."""
        return requests.get(f"http://{self.address}{path}", timeout=10)

    def metric(self, name: str, **labels: str) -> float | None:
        """Scrape one series, named without its prefix."""
        for family in text_string_to_metric_families(self.get("/metrics").text):
            for sample in family.samples:
                if sample.name == f"fluxwatch_{name}" and labels.items() <= sample.labels.items():
                    return sample.value
        return None


@contextmanager
def serving(
    folder: Path, listen: str = "127.0.0.1:0", through: Sequence[str] = (), **environment: str
) -> Iterator[Daemon]:
    """Serve a folder's ``config.toml`` on loopback, perhaps ``through`` another program."""
    words = [*through, sys.executable, "-m", "fluxwatch", "serve", "--listen", listen]
    with subprocess.Popen(
        words, cwd=folder, stderr=subprocess.PIPE, text=True, env=os.environ | environment
    ) as process:
        daemon = Daemon(process)

        def read() -> None:
            for line in process.stderr or ():
                daemon.lines.append(json.loads(line) if line.endswith("}\n") else {"raw": line})

        thread = threading.Thread(target=read)
        thread.start()
        try:
            yield daemon
        finally:
            process.kill()
            thread.join()


@dataclass
class Hook:
    """A webhook's receiver."""

    url: str = ""
    status: int = 204  # its answer; only messages answered with success are kept
    messages: list[tuple[dict[str, str], bytes]] = field(default_factory=list)

    def products(self) -> list[str]:
        """Return the products that it was told of, in order and with any repeats."""
        return [json.loads(body)["data"]["product"] for _, body in self.messages]


@contextmanager
def webhook() -> Iterator[Hook]:
    """Listen on loopback."""
    hook = Hook()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(size := int(self.headers["content-length"]))
            if hook.status < 300 and len(body) == size:
                hook.messages.append((dict(self.headers), body))
            self.send_response(hook.status)
            self.end_headers()

        def log_message(self, *_: object) -> None:
            """Keep quiet."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        hook.url = f"http://127.0.0.1:{server.server_port}/hook"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield hook
        finally:
            server.shutdown()
