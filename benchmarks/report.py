"""How long ``report`` takes over a year, on the demo's grid and on one of Kazakhstan's size.

The year is made of copies of a few synthetic days, with a new inventory each month. Its files have
just been written, so it is the processor that is timed, and not the disk.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from datetime import date
from pathlib import Path

import netCDF4

from benchmarks.rig import rewrite
from benchmarks.timing import Result
from fluxwatch.adapters.sources.edgar import SECTORS
from fluxwatch.config.deadlines import DAY, days_from
from fluxwatch.jobs.demo import write_demo
from fluxwatch.synthetic.world import START, World

COMMAND = sys.executable, "-m", "fluxwatch"
CELL_DEGREES = {"demo": 0.25, "country": 0.09}  # 1,920 and 14,763 cells
FIRST, LAST = date(2025, 1, 1), date(2025, 12, 31)


def _write_year(folder: Path, cell_degrees: float) -> None:
    config = write_demo(folder, World(0), 1)
    (example,) = (folder / "inputs/inventory").glob("*_ENF_*")
    for sector in set(SECTORS) - {"ENF"}:
        shutil.copy(example, example.with_name(example.name.replace("ENF", sector)))
    rewrite(config, config.read_text(), {"domain.cell_degrees": cell_degrees, "filter.lag_days": 0})
    subprocess.run([*COMMAND, "run"], cwd=folder, capture_output=True, check=True)
    model = (folder / "products/latest").resolve()
    for day in days_from(FIRST, LAST):
        if (day - DAY).month != day.month:
            with netCDF4.Dataset(model / "members.nc", "a") as members:
                members["ch4_scaled"][:] *= 1.01
        shutil.copytree(model, folder / f"products/{day}/v1")
    shutil.rmtree(folder / f"products/{START}")


def run() -> Result:
    """Measure the command's wall time, start-up included."""
    result: Result = {}
    for name, cell_degrees in CELL_DEGREES.items():
        with tempfile.TemporaryDirectory() as folder:
            _write_year(Path(folder), cell_degrees)
            started, period = time.perf_counter(), ("--from", str(FIRST), "--to", str(LAST))
            subprocess.run(
                [*COMMAND, "report", *period], cwd=folder, capture_output=True, check=True
            )
            result[f"{name}_seconds"] = time.perf_counter() - started
            (page,) = Path(folder, "reports").glob("*.html")
            result[f"{name}_page_kb"] = page.stat().st_size // 1000
    return result
