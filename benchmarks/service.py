"""The speed of ``/metrics`` and the idle service's memory, with ten years in the ledger."""

import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil

from benchmarks.rig import Daemon, eventually, rewrite, serving
from benchmarks.timing import Result
from fluxwatch.jobs.demo import write_demo
from fluxwatch.synthetic.world import World

DAYS, PAST_DAYS, ORBITS_A_DAY = 12, 3653, 14

# Each earlier day gets the first real day's rows, an orbit's worth of files, and two versions.
_PAST = f"""
CREATE TEMP TABLE past AS
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {PAST_DAYS})
    SELECT i, date('2024-06-01', -i || ' days') AS old FROM n;
INSERT INTO days SELECT old, checkpoint, 0, offers, summary
    FROM past, days WHERE day = '2024-06-01';
INSERT INTO inputs SELECT old, role, origin, sha256, fate, archived, first, last
    FROM past, inputs WHERE day = '2024-06-01';
INSERT INTO products SELECT old, v.i, 'final', '', 0 FROM past, (SELECT i FROM past LIMIT 2) AS v;
INSERT INTO outbox SELECT 'share', day, version, 'delivered' FROM products WHERE day < '2024-06-01';
"""
# The cycle strikes out files that are not in the input folders, so these go in for the idle part.
_FILES = f"""
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {PAST_DAYS * ORBITS_A_DAY})
INSERT INTO files SELECT 'satellite', 'orbit ' || i, '', i, i, '', 0 FROM n;
"""


def _scrape(daemon: Daemon) -> tuple[float, bool]:
    """Return the milliseconds that a scrape took, and whether a stage was running."""
    time.sleep(0.05)
    started = time.perf_counter()
    text = daemon.get("/metrics").text
    took = 1e3 * (time.perf_counter() - started)
    assert "fluxwatch_backlog" in text
    return took, any(line.endswith(" 1.0") for line in text.splitlines() if "_running{" in line)


def _spread(name: str, times: list[float]) -> Result:
    figures = np.quantile(times, [0.5, 0.99, 1.0]).round(1).tolist()
    return {f"{name}_scrapes": len(times), f"{name}_ms_median_p99_max": figures}


def run() -> Result:
    """Scrape all through a catch-up of the demo's days, and then at rest."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        config = write_demo(folder, World(100), DAYS)
        text, ledger = config.read_text(), folder / "state/ledger.sqlite"
        changes = {
            "delivery.share": {"kind": "folder", "path": "share"},
            "service.wake_minutes": 1440,
        }
        rewrite(config, text, changes | {"end": "2024-06-01"})
        with serving(folder) as daemon:
            eventually(lambda: daemon.logged("delivered"))
        with closing(sqlite3.connect(ledger)) as database:
            database.executescript(_PAST)

        rewrite(config, text, changes)
        with serving(folder) as daemon:
            me, busy = psutil.Process(daemon.process.pid), []
            eventually(lambda: daemon.address and me.children())
            while me.children():
                took, is_running = _scrape(daemon)
                busy += [took] * is_running
            with closing(sqlite3.connect(ledger)) as database:
                database.executescript(_FILES)
            idle = [_scrape(daemon)[0] for _ in range(200)]
            assert daemon.metric("backlog") == 0
            return {
                "ledger_mb": ledger.stat().st_size / 1e6,
                **_spread("during_cycle", busy),
                **_spread("idle", idle),
                "idle_mb": me.memory_info().rss / 1e6,
            }
