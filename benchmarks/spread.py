"""Ways to keep the ensemble's spread, on tuning seeds of the synthetic methane twin."""

import multiprocessing
import shutil
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.rig import rewrite
from benchmarks.skill import DAYS, run_on_one_core
from benchmarks.timing import Result
from fluxwatch.jobs.demo import score_demo, write_demo
from fluxwatch.jobs.score import Score
from fluxwatch.synthetic.world import World

SEEDS = 100, 101, 102
ALONE = {"filter.relaxation": 0}
WAYS: dict[str, dict[str, object]] = {
    "relaxation": {},
    "both": {"filter.inflation.kind": "gaussian"},
    "gaussian": {"filter.inflation.kind": "gaussian", **ALONE},
    "inverse_gamma": {"filter.inflation.kind": "inverse-gamma", **ALONE},
    "posterior": {"filter.inflation.stage": "posterior", **ALONE},
}


def _scored(config: Path, seed: int, way: str) -> Score:
    places = {f"output.{name}": f"{way}/{name}" for name in ("products", "state")}
    settings = rewrite(config.with_stem(way), config.read_text(), WAYS[way] | places)
    run_on_one_core(settings)
    score = score_demo(settings, World(seed))
    shutil.rmtree(config.parent / way)
    return score["ch4"]


def run() -> Result:
    """Give each way's error reduction and coverage of regional totals, in % and by seed."""
    result: Result = {}
    with (
        tempfile.TemporaryDirectory() as name,
        ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool,
    ):
        folders = (Path(name) / str(seed) for seed in SEEDS)
        configs = list(pool.map(write_demo, folders, map(World, SEEDS), [DAYS] * len(SEEDS)))
        runs = {way: pool.map(_scored, configs, SEEDS, [way] * len(SEEDS)) for way in WAYS}
        for way, scores in runs.items():
            figures = [(one.region_error_reduction, one.coverage_90) for one in scores]
            removed, covered = np.round(100 * np.array(figures), 1).T.tolist()
            result |= {f"{way}_error_removed": removed, f"{way}_coverage": covered}
    return result
