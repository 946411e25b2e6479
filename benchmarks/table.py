"""Whether a station table takes time and memory in proportion to its size."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from benchmarks.timing import Result

ROWS, SITES = (1_000_000, 3_000_000, 10_000_000), 200


def _write(path: Path, rows: int) -> None:
    """Write hourly values with two decimals, as a network would report them."""
    hour, site = np.divmod(np.arange(rows), SITES)
    table = {
        "site": pa.array([f"tower-{number}" for number in range(SITES)]).take(site),
        "lon": site / 16,
        "lat": 40 + site / 32,
        "time": pa.array(1_500_000_000 + 3600 * hour, pa.timestamp("s", "UTC")),
        "species": pa.repeat("ch4", rows),
        "value": np.random.default_rng(0).normal(2000, 50, rows).round(2),
        "unit": pa.repeat("ppb", rows),
    }
    csv.write_csv(pa.table(table), path)


def run() -> Result:
    """Measure ``fluxwatch inspect``, start-up included."""
    sizes, seconds, peaks = [], [], []
    with tempfile.TemporaryDirectory() as name:
        for rows in ROWS:
            _write(path := Path(name, "sites.csv"), rows)
            command = [sys.executable, "-m", "fluxwatch", "inspect", "--json", str(path)]
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
                usage = os.wait4(child.pid, 0)[2]
                assert f'"kept": {rows},' in child.communicate()[0]
            sizes.append(round(path.stat().st_size / 1e6))
            seconds.append(round(usage.ru_utime + usage.ru_stime, 1))
            peaks.append(round(usage.ru_maxrss * 1024 / 1e6))
    return {"rows": ROWS, "file_mb": sizes, "cpu_seconds": seconds, "peak_mb": peaks}
