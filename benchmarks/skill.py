"""Skill on the synthetic methane twin, with default settings, through the demo's own files.

Seeds from 100 up served to choose the defaults, and are never scored.
"""

import tempfile
from datetime import date
from pathlib import Path

import numpy as np
import structlog

from benchmarks.timing import Result
from fluxwatch.config import load_settings
from fluxwatch.jobs.cycle import run_cycle
from fluxwatch.jobs.demo import score_demo, write_demo
from fluxwatch.jobs.score import Score
from fluxwatch.synthetic.world import World

SEEDS, DAYS = range(1, 6), 30


def twin(world: World) -> Score:
    """Write, run and score one world."""
    with tempfile.TemporaryDirectory() as folder:
        settings = load_settings(write_demo(Path(folder), world, DAYS))
        run_cycle(settings, date.max)
        score = score_demo(settings, world)
    assert score is not None
    return score


def run() -> Result:
    """Score the twin, and two controls whose inventory is true: with and without inflow error."""
    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())
    scores = [twin(World(seed)) for seed in SEEDS]
    figures = {
        name: [getattr(score, name) for score in scores]
        for name in ("region_error_reduction", "cell_error_reduction", "coverage_90", "total_bias")
    }
    with_error = [twin(World(seed, inventory_is_true=True)).total_bias for seed in SEEDS]
    without = [
        twin(World(seed, inventory_is_true=True, inflow_error=0)).total_bias for seed in SEEDS
    ]
    figures |= {"drift": without, "inflow_leak": list(np.subtract(with_error, without))}
    result: Result = {}
    for name, values in figures.items():
        result |= {name: np.mean(values), f"{name}_by_seed": np.round(values, 4).tolist()}
    return result
