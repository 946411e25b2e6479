"""What ``check`` foretells of the synthetic demo, against what the demo then does."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil

from benchmarks.timing import Result
from fluxwatch.config.deadlines import SPIN_UP_DAYS
from fluxwatch.jobs.demo import write_demo
from fluxwatch.products.published import newest_versions, read_facts
from fluxwatch.synthetic.world import World

SEEDS, DAYS = (0, 1, 2, 3), 30
COMMAND = sys.executable, "-m", "fluxwatch"


def achieved_reduction(products: Path) -> dict[str, float]:
    """Return each region's error reduction, as a mean over the final days after the spin-up."""
    days = list(newest_versions(products).values())[SPIN_UP_DAYS:]
    rows = pd.concat(
        pd.read_csv(d / "totals.csv") for d in days if read_facts(d)["status"] == "final"
    )
    return dict(rows[rows["sector"] == "all"].groupby("region")["error_reduction"].mean())


def _run_watched(folder: Path) -> tuple[float, int]:
    """Return the seconds of a run, and the most memory that its processes held together."""
    started, peak = time.perf_counter(), 0
    with psutil.Popen(
        [*COMMAND, "run"], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as parent:
        while parent.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = parent, *parent.children(recursive=True)
                peak = max(peak, sum(one.memory_info().rss for one in family))
            time.sleep(0.2)
    return time.perf_counter() - started, peak


def run() -> Result:
    """Give each figure by seed. Differences are in points, and ratios foretold over measured."""
    rows = []
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as name:
            write_demo(folder := Path(name), World(seed), DAYS)
            started = time.perf_counter()
            text = subprocess.run(
                [*COMMAND, "check", "--json"], cwd=folder, capture_output=True, check=True
            ).stdout
            took, preview = time.perf_counter() - started, json.loads(text)
            seconds, peak = _run_watched(folder)
            foretold = pd.Series(
                {
                    k: one["error_reduction"]
                    for k, one in preview["species"]["ch4"]["regions"].items()
                }
            )
            points = 100 * (foretold - pd.Series(achieved_reduction(folder / "products")))
        rows.append(
            {
                "check_seconds": took,
                "domain_difference": points["domain"],
                "mean_difference": points.mean(),
                "largest_difference": points.abs().max(),
                "beyond_15_points": (points.abs() > 15).sum(),
                "time_ratio": preview["per_day"]["seconds"] / (seconds / DAYS),
                "memory_ratio": preview["per_day"]["memory_bytes"] / peak,
            }
        )
    return {key: [round(float(row[key]), 2) for row in rows] for key in rows[0]}
