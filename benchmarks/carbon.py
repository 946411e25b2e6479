"""Skill on the synthetic carbon twin, through the demo's own files.

Seeds from 100 up served to choose the settings, and seeds 1 to 5 to choose sharp sampling.
None of those is scored.
"""

import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.rig import rewrite
from benchmarks.skill import DAYS, run_on_one_core, twin
from benchmarks.timing import Result
from fluxwatch.core.units import PPB
from fluxwatch.jobs.demo import score_demo, write_demo
from fluxwatch.jobs.score import Score
from fluxwatch.synthetic.carbon_world import CarbonWorld

SEEDS = range(6, 11)
_SCORES = "region_error_reduction", "cell_error_reduction", "coverage_90", "total_bias"
_WAYS: dict[str, dict[str, object]] = {
    "": {},
    "afternoons_": dict.fromkeys(
        f"observations.stations.{key}" for key in ("solar_hours", "model_error_share")
    ),
}


def _imperfect(seed: int) -> dict[str, Score]:
    """Score each gas with the demo's settings, and with the stations' default ones."""
    scores, world = dict[str, Score](), CarbonWorld(seed)
    with tempfile.TemporaryDirectory() as folder:
        text = (config := write_demo(Path(folder), world, DAYS)).read_text()
        for way, changes in _WAYS.items():
            places = {f"output.{name}": f"{way}{name}" for name in ("products", "state")}
            run_on_one_core(settings := rewrite(config, text, changes | places))
            scores |= {way + gas: one for gas, one in score_demo(settings, world).items()}
    return scores


def run() -> Result:
    """Score the twin, and what two errors add to a control whose fluxes are all true.

    The gases are estimated apart, so one world can hold both errors.
    """
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        runs = (
            pool.map(_imperfect, SEEDS),
            pool.map(twin, [CarbonWorld(seed, True, 0.0, 0.0) for seed in SEEDS]),
            pool.map(twin, [CarbonWorld(seed, True, 40 * PPB, 0.3) for seed in SEEDS]),
        )
        scores, controls, wrong = map(list, runs)
    figures = {
        f"{key}_{name}": [getattr(score[key], name) for score in scores]
        for key in scores[0]
        for name in _SCORES
    }
    for gas, error in ("co2", "biosphere"), ("ch4", "inflow"):
        before, after = (np.array([one[gas].total_bias for one in s]) for s in (controls, wrong))
        figures |= {f"{gas}_drift": list(before), f"{gas}_{error}_leak": list(after - before)}
    result: Result = {}
    for name, values in figures.items():
        result |= {name: np.mean(values), f"{name}_by_seed": np.round(values, 4).tolist()}
    return result
