"""Paper 001's comparisons: two inversions, then four runs with their emissions, on real data."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from fluxwatch.config.chemistry import REACTIVE
from fluxwatch.core.arrays import Floats
from fluxwatch.core.observations import Observations, Platform
from fluxwatch.core.units import OBSERVED, PPB, TG_PER_YEAR
from fluxwatch.inversion.reacting import Reacting, inventory_factors
from fluxwatch.inversion.tags import FAMILIES
from fluxwatch.jobs.domain import Domain
from fluxwatch.jobs.experiment.runs import final_estimates, spin_up
from fluxwatch.jobs.prepare import PreparedDay
from fluxwatch.products.estimate import member_totals
from fluxwatch.products.ozone import isoprene_by_land, mda8
from fluxwatch.transport.chemistry.reactions import CARRIED

INVERSIONS = {"EMDA": "all observations", "EMS": "without NO2, so NOx stays the inventory's"}
#: Each run's title, and the inversion that each gas's emissions are from; if none, the inventory.
RUNS: dict[str, tuple[str, dict[str, str]]] = {
    "CEP": ("the inventory", {}),
    "CEP1": ("EMDA's emissions, but the inventory's NMVOC", {"nox": "EMDA", "co": "EMDA"}),
    "CEP2": ("EMS's emissions", dict.fromkeys(REACTIVE, "EMS")),
    "VEP": ("EMDA's emissions", dict.fromkeys(REACTIVE, "EMDA")),
}
_LEAD_DAYS = 2  # for which the first day is repeated, to fill the air

#: Reads the days anew for each pass, since a month of them need not fit in memory.
Days = Callable[[], Iterable[PreparedDay]]


@dataclass
class Inversion:
    """What is kept of each day of one."""

    factors: list[dict[str, Floats]] = field(default_factory=list)  # the members' mean
    totals: list[dict[str, Floats]] = field(default_factory=list)  # Tg a year: prior, then members
    land: list[pd.DataFrame] = field(default_factory=list)  # as ``isoprene_by_land`` gives it


@dataclass(frozen=True)
class Forward:
    """The means of the scored days. The last axis follows ``RUNS``."""

    samples: pd.DataFrame  # species, observations, observed, and each run's equivalent; in ppb
    mda8: Floats  # [y, x, run]
    pathways: Floats  # [span, pathway, y, x, run], as ``Reactor`` has them


def invert(domain: Domain, days: Days, name: str) -> Inversion:
    """Run one of the ``INVERSIONS``."""
    if name == "EMS":  # or the other gases' observations would correct NOx
        apart = domain.settings.filter.model_copy(update={"across_species": False})
        domain = Domain(domain.settings.model_copy(update={"filter": apart}))
    kept, covers, area = Inversion(), [], domain.regions.areas[domain.focus]

    def given() -> Iterator[PreparedDay]:
        for day in days():
            covers.append(day.land_cover)
            is_blind = name == "EMS" and day.day >= domain.settings.first_estimate
            blind = [window | {"nox": Observations.none()} for window in day.observations]
            yield replace(day, observations=blind) if is_blind else day

    for number, estimates in enumerate(final_estimates(domain, given())):
        kept.factors.append({g: estimates[g].factors.mean(-1, keepdims=True) for g in REACTIVE})
        kept.totals.append({})
        for gas in REACTIVE:
            sources, factors = estimates[gas].sources, estimates[gas].factors
            both = np.concatenate([inventory_factors(sources), factors], axis=-1)
            rates = sources.total(member_totals(sources, both, area[None])[0])
            kept.totals[-1][gas] = rates / TG_PER_YEAR
        kept.land.append(isoprene_by_land(estimates["nmvoc"], covers[number], area))
    return kept


def run_forward(domain: Domain, days: Days, inversions: dict[str, Inversion]) -> Forward:
    """Run them all at once, as lanes with the same weather, inflow and chemistry."""
    count = len(inversions["EMDA"].factors)
    tables, peaks, pathways = [], [], []
    amounts: Floats = np.empty(0)
    hours: Floats = np.empty((0, *domain.grid.shape, len(RUNS)))
    for number, day in zip(range(count), days(), strict=False):
        model = Reacting(domain.settings, domain.mesh, day.weather, day.drivers)
        seen = {g: Observations.join([window[g] for window in day.observations]) for g in FAMILIES}
        factors = {
            gas: np.concatenate(
                [
                    inversions[taken[gas]].factors[number][gas]
                    if gas in taken
                    else inventory_factors(day.drivers[gas].sources)
                    for _, taken in RUNS.values()
                ],
                axis=-1,
            )
            for gas in REACTIVE
        }
        if not number:
            first = np.stack([day.first_fields[name] for name in CARRIED], axis=-1) / PPB
            amounts = first[..., None].repeat(len(RUNS), axis=-1).astype(np.float32)
        for _ in range(1 if number else 1 + _LEAD_DAYS):
            samplers, reactor = model.run(amounts, domain.day(day.day), seen, factors)
            hours = np.concatenate([hours[-7:], reactor.ozone])
        if number >= spin_up(count, domain.settings):
            tables += [_table(gas, seen[gas], one.equivalents) for gas, one in samplers.items()]
            peaks.append(mda8(hours))
            pathways.append(reactor.pathways)
    samples = pd.concat([one for one in tables if len(one)] or tables[:1])
    return Forward(samples, np.mean(peaks, axis=0), np.mean(pathways, axis=0))


def _table(gas: str, seen: Observations, equivalents: Floats) -> pd.DataFrame:
    sites = np.where(seen.assimilate, "used sites", "withheld sites")
    return pd.DataFrame(
        {
            "species": OBSERVED[gas].name,
            "observations": np.where(seen.on(Platform.SATELLITE), "satellite", sites),
            "observed": seen.value / PPB,
            **dict(zip(RUNS, equivalents.T / PPB, strict=True)),
        }
    )
