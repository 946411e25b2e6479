"""Skill on the synthetic methane twin, with default settings, through the demo's own files.

Seeds from 100 up served to choose the defaults, and are never scored.
"""

import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import numba
import numpy as np
import structlog

from benchmarks.timing import Result
from fluxwatch.config import Settings, load_settings
from fluxwatch.core.units import PPB
from fluxwatch.jobs.cycle import run_cycle
from fluxwatch.jobs.demo import score_demo, write_demo
from fluxwatch.jobs.order import Order
from fluxwatch.jobs.score import Score
from fluxwatch.synthetic.world import World

SEEDS, DAYS = range(1, 6), 30


def run_on_one_core(settings: Settings) -> None:
    """Run every day, in silence."""
    numba.set_num_threads(1)
    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())
    run_cycle(settings, Order(datetime.now(UTC)))


def twin(world: World) -> dict[str, Score]:
    """Write, run and score one world."""
    with tempfile.TemporaryDirectory() as folder:
        settings = load_settings(write_demo(Path(folder), world, DAYS))
        run_on_one_core(settings)
        return score_demo(settings, world)


def run() -> Result:
    """Score the twin, and two controls whose inventory is true: with and without inflow error."""
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        scores, with_error, without = (
            [one["ch4"] for one in pool.map(twin, [World(s, is_true, inflow_error) for s in SEEDS])]
            for is_true, inflow_error in ((False, 10 * PPB), (True, 10 * PPB), (True, 0.0))
        )
    figures = {
        name: [getattr(score, name) for score in scores]
        for name in ("region_error_reduction", "cell_error_reduction", "coverage_90", "total_bias")
    }
    figures["drift"] = [score.total_bias for score in without]
    pairs = zip(with_error, without, strict=True)
    figures["inflow_leak"] = [one.total_bias - other.total_bias for one, other in pairs]
    result: Result = {}
    for name, values in figures.items():
        result |= {name: np.mean(values), f"{name}_by_seed": np.round(values, 4).tolist()}
    return result
