"""The ozone twin on fresh seeds: the emissions' errors, and the biases of runs with them."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.timing import Result
from fluxwatch.config import load_settings
from fluxwatch.config.chemistry import REACTIVE
from fluxwatch.core.arrays import Floats
from fluxwatch.core.sources import BIOGENIC, UNLISTED
from fluxwatch.jobs.demo import write_demo
from fluxwatch.jobs.domain import Domain
from fluxwatch.jobs.experiment.forward import INVERSIONS, Inversion, run_forward
from fluxwatch.jobs.experiment.runs import final_estimates, spin_up
from fluxwatch.jobs.prepare import PreparedDay
from fluxwatch.jobs.sample_days import sample_days
from fluxwatch.jobs.score import score
from fluxwatch.synthetic.ozone_twin import true_flux
from fluxwatch.synthetic.ozone_world import OzoneWorld
from fluxwatch.transport.chemistry.pathways import SIGNS

SEEDS, DAYS = range(1, 6), 16  # seeds from 100 up served to choose the settings
_JUDGES = {"hcho": "satellite", "no2": "withheld sites", "o3": "withheld sites"}


def read_twin(folder: Path, world: OzoneWorld) -> tuple[Domain, list[PreparedDay]]:
    """Write the demo's files, and read them back."""
    domain = Domain(load_settings(write_demo(folder, world, DAYS)))
    with sample_days(domain, datetime.now(UTC), lambda *_: None) as sampler:
        return domain, list(sampler.days(datetime.now(UTC).date(), DAYS))


def measure(domain: Domain, world: OzoneWorld, days: Sequence[PreparedDay]) -> dict[str, float]:
    """Return one world's figures. Biases are in ppb, modelled minus observed."""
    estimates, first = list(final_estimates(domain, days)), spin_up(len(days), domain.settings)
    (whole, *regions), found = domain.regions.areas.values(), {}
    for gas in REACTIVE:
        truth = true_flux(world, gas, domain.grid, [day.day for day in days[first:]])
        one = score([day[gas] for day in estimates[first:]], truth, whole, np.stack(regions))
        found[f"{gas}_error_reduction"] = one.region_error_reduction
        found[f"{gas}_coverage_90"], found[f"{gas}_total_bias"] = one.coverage_90, one.total_bias

    means = [
        {g: day[g].factors.mean(axis=-1, keepdims=True) for g in REACTIVE} for day in estimates
    ]
    right = {gas: _true_factors(domain, world, days[0], gas) for gas in REACTIVE}
    forward, control = (
        run_forward(domain, lambda: days, dict.fromkeys(INVERSIONS, Inversion(factors)))
        for factors in (means, [right] * len(days))
    )
    samples = forward.samples.assign(truth=control.samples["VEP"].to_numpy())
    by_kind = samples.groupby(["species", "observations"]).mean()
    for kind in _JUDGES.items():
        for run in ("CEP", "CEP1", "VEP", "truth"):
            found[f"{kind[0]}_bias_{run}"] = by_kind[run][kind] - by_kind["observed"][kind]
    terms = forward.pathways[0, ..., -1]
    gap = np.einsum("p,pyx->yx", SIGNS, terms[:-1]) - terms[-1]
    found["budget_gap"] = float(np.abs(gap).sum() / terms[:-1].sum())
    found["six_pathways_share"] = float(terms[:6].sum() / terms[:-2].sum())
    return {key: float(value) for key, value in found.items()}


def _true_factors(domain: Domain, world: OzoneWorld, day: PreparedDay, gas: str) -> Floats:
    """Return the factors ``[group, y, x, 1]`` that turn the inventory into the truth."""
    sources = day.drivers[gas].sources
    people = [n for n, group in enumerate(sources.groups) if group not in (BIOGENIC, UNLISTED)]
    factors = np.zeros((len(sources.groups), *domain.grid.shape, 1), np.float32)
    listed = sources.by_group()[people].sum(axis=0)
    factors[people, ..., 0] = true_flux(world, gas, domain.grid, []) / listed
    if BIOGENIC in sources.groups:
        factors[sources.groups.index(BIOGENIC), ..., 0] = world.biogenic_factor(gas, domain.grid)
    return factors


def _twin(seed: int) -> dict[str, float]:
    with TemporaryDirectory() as folder:
        domain, days = read_twin(Path(folder), world := OzoneWorld(seed))
        return measure(domain, world, days)


def run() -> Result:
    """Give each figure by seed, their means, and by how much the mean size of each bias falls."""
    seeds = [_twin(seed) for seed in SEEDS]
    figures = {key: [one[key] for one in seeds] for key in seeds[0]}
    size = {key: float(np.abs(values).mean()) for key, values in figures.items()}
    falls = {
        f"{name}_bias_down_from_{run}": 1 - size[f"{name}_bias_VEP"] / size[f"{name}_bias_{run}"]
        for name in _JUDGES
        for run in ("CEP", "CEP1")
    }
    means = {key: float(np.mean(values)) for key, values in figures.items() if "bias" not in key}
    return {"synthetic": True, **means, **falls, "by_seed": figures}
