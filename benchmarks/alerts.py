"""False and true emission alerts on the synthetic twin, with default settings.

Each world runs twice: as it is, and with a release that begins at a random place on day 16. Seeds
from 100 up served to choose the defaults, and are never scored.
"""

import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.skill import run_on_one_core
from benchmarks.timing import Result
from fluxwatch.config import load_settings
from fluxwatch.core.grid import cartesian
from fluxwatch.products.published import read_facts
from fluxwatch.synthetic.twin import Release, settings_text, write_inputs
from fluxwatch.synthetic.world import START, World

SEEDS, DAYS, SPIN_UP, TONNES_PER_HOUR = range(1, 6), 30, 10, 100
_NEAR = 200e3  # m; an alert counts as finding the release within this distance


def _release(seed: int) -> Release:
    lon, lat = np.random.default_rng(seed).uniform((62, 42), (70, 48))
    return Release(START + timedelta(15), lon, lat, TONNES_PER_HOUR)


def _alerts(seed: int, release: Release | None) -> dict[date, list[dict[str, Any]]]:
    with tempfile.TemporaryDirectory() as name:
        folder, world = Path(name), World(seed)
        write_inputs(folder / "inputs", world, DAYS, release=release)
        (folder / "config.toml").write_text(settings_text(world, DAYS))
        run_on_one_core(load_settings(folder / "config.toml"))
        days = (START + timedelta(number) for number in range(SPIN_UP, DAYS))
        return {day: read_facts(folder / f"products/{day}/v1")["alerts"] for day in days}


def _days_to_find(release: Release, alerts: dict[date, list[dict[str, Any]]]) -> int | None:
    source = cartesian(np.array(release.lon), np.array(release.lat))
    for day, listed in alerts.items():
        for one in listed:
            distance = np.linalg.norm(cartesian(one["lon"], one["lat"]) - source)
            if day >= release.day and one["size"] > 0 and distance < _NEAR:
                return (day - release.day).days
    return None


def run() -> Result:
    """Count the days with an alert when nothing happens, and the days until a release is found."""
    releases = [_release(seed) for seed in SEEDS]
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        runs = list(pool.map(_alerts, [*SEEDS, *SEEDS], [None] * len(SEEDS) + releases))
    quiet = [listed for alerts in runs[: len(SEEDS)] for listed in alerts.values()]
    return {
        "quiet_days": len(quiet),
        "days_with_a_false_alert": sum(map(bool, quiet)),
        "by_kind": {
            kind: sum(any(one["kind"] == kind for one in listed) for listed in quiet)
            for kind in ("region", "cells", "observations")
        },
        "days_to_find_a_release": list(
            map(_days_to_find, releases, runs[len(SEEDS) :], strict=True)
        ),
    }
