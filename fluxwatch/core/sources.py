"""A day's inventory on the model's grid, and the factors by which members differ from it."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from fluxwatch.core.activities import POWER, activity_of
from fluxwatch.core.arrays import Floats

#: The sector, and group, of sources that the inventory lacks.
UNLISTED = "unlisted"
#: CO2's exchange with the land and the sea. Each is a sector and a group, and may be negative.
UPTAKE, RESPIRATION, AIR_SEA = EXCHANGES = "uptake", "respiration", "air_sea"
#: The NO of soils and the isoprene of plants: a sector and a group, which counts in the total.
BIOGENIC = "biogenic"
#: What the air is split into.
COMPONENTS = "background", "anthropogenic", "biosphere", "fire", "ocean"

# EDGAR's codes and common words. Sectors of one group tend to be wrong together.
_GROUPS = {
    "ch4": {
        "fossil": r"^(pro_|ref_trf$|fff$)|coal|oil(?<!soil)|gas(?<!biogas)|fugitive|fossil"
        r"|mine|mining",
        "agriculture": r"^(enf|mnm|ags|awb)$|agri|livestock|enteric|manure|rice",
        "waste": r"^(swd|wwt)|waste|landfill|sewage",
        "natural": r"wetland|termite|fire|seep|lake|ocean|soil",
    },
    "co2": {
        "power": r"^ene$|power|electric",
        "industry": r"^(ind|nmm|che|iro|nfe|neu|pro|ref_trf)($|_)|industr|cement|steel|refiner",
        "natural": r"(^|_)(wild)?fires?($|_)|biomass",
    },
}
_COMPONENTS = {
    "fire": r"(^|_)(wild)?fires?($|_)|biomass_?burn",
    "ocean": rf"^(?!.*(ship|transport|navigation)).*(ocean|(^|_)ocn($|_))|^{AIR_SEA}$",
    "biosphere": r"biosphere|wetland|termite|lake|^soils?($|_(sink|abs|upt))"
    rf"|(^|_)({UPTAKE}|{RESPIRATION}|ne[ep]|n[bp]p|gpp|gee|reco|{BIOGENIC}|isoprene|bvoc|bio(?!_fuel))($|_)",
}
# In m: a stack and its plume's rise. Other sources are at the ground.
_HEIGHTS = {"power": (100.0, 500.0), "industry": (20.0, 200.0)}
_FLIGHT_LEVELS = {
    "tnr_aviation_lto": (0.0, 1000.0),
    "tnr_aviation_cds": (1000.0, 9000.0),
    "tnr_aviation_crs": (9000.0, 12_000.0),
}


def default_group(sector: str, gas: str) -> str:
    """Return the group that a sector's name suggests."""
    if gas in _GROUPS:
        return sector if sector in EXCHANGES else _first_match(sector, _GROUPS[gas], "other")
    # Gases that react have few groups, since each one costs memory in every member.
    if (component := default_component(sector)) == "biosphere" and gas != "co":
        return BIOGENIC
    if component != "anthropogenic" or "lightning" in sector:
        return "natural"
    return POWER if gas == "nox" and activity_of(sector) == POWER else component


def default_component(sector: str) -> str:
    """Return the component that it suggests."""
    return _first_match(sector, _COMPONENTS, "anthropogenic")


def default_heights(sector: str, gas: str) -> tuple[float, float]:
    """Return the lowest and highest release height that it suggests."""
    kind = default_group(sector, gas) if gas in _GROUPS else activity_of(sector)
    return _FLIGHT_LEVELS.get(sector) or _HEIGHTS.get(kind or "", (0.0, 0.0))


def _first_match(name: str, words: dict[str, str], otherwise: str) -> str:
    return next((key for key, pattern in words.items() if re.search(pattern, name)), otherwise)


@dataclass(frozen=True)
class Sources:
    """Fluxes in kg m-2 s-1. A member's is ``scaled * factor[group] + fixed``, sector by sector.

    The last sector is ``UNLISTED``: its ``scaled`` flux is the floor, and its factor averages zero
    until observations raise it.
    """

    sectors: tuple[str, ...]
    group_of_sector: tuple[str, ...]
    scaled: Floats  # [sector, y, x], never negative but in the ``EXCHANGES``
    fixed: Floats  # [sector, y, x], the inventory's sinks, which no factor touches
    coverage: Floats  # [y, x], the share of each cell that the inventory reaches
    apart: tuple[str, ...] = ()  # the sectors that count towards no total
    linear: tuple[str, ...] = ()  # the groups whose factors are normal, and not lognormal

    @property
    def groups(self) -> tuple[str, ...]:
        """The groups in the order of their factors, ``UNLISTED`` last."""
        return (*sorted(set(self.group_of_sector[:-1])), UNLISTED)

    @property
    def group_index(self) -> list[int]:
        """Each sector's place among the groups."""
        return [self.groups.index(group) for group in self.group_of_sector]

    @property
    def linear_index(self) -> list[int]:
        """The places of the ``linear`` groups."""
        return [self.groups.index(group) for group in self.linear]

    @property
    def counted(self) -> list[int]:
        """The places of the sectors that make up the total."""
        return [index for index, name in enumerate(self.sectors) if name not in self.apart]

    @property
    def inventory(self) -> Floats:
        """The prior flux, ``[sector, y, x]``."""
        listed = np.array([sector != UNLISTED for sector in self.sectors])
        return np.asarray(self.scaled * listed[:, None, None] + self.fixed)

    def total(self, by_sector: Floats) -> Floats:
        """Sum ``[sector, ...]`` over the sectors that count."""
        return np.asarray(by_sector[self.counted].sum(axis=0))

    def equals(self, other: Sources) -> bool:
        """Say whether two days have the same inventory."""
        return all(map(np.array_equal, vars(self).values(), vars(other).values(), strict=True))

    def factors(self, logs: Floats) -> Floats:
        """Return the factors of one day of the state."""
        return factors_from_logs(logs, self.linear_index)

    def by_group(self, sectors: list[int] | None = None) -> Floats:
        """Sum the ``scaled`` flux of the total's sectors, or of others, as ``[group, y, x]``."""
        sums, group_of = (
            np.zeros((len(self.groups), *self.scaled.shape[1:]), np.float32),
            self.group_index,
        )
        for sector in self.counted if sectors is None else sectors:
            sums[group_of[sector]] += self.scaled[sector]
        return sums

    def flux(self, factors: Floats, sectors: list[int] | None = None) -> Floats:
        """Sum the same under ``factors[group, y, x, member]``, as ``[y, x, member]``."""
        fixed = self.fixed[self.counted if sectors is None else sectors].sum(0, dtype=np.float32)
        scaled = np.einsum("gyx,gyxm->yxm", self.by_group(sectors), factors)
        return np.asarray(scaled + fixed[..., None])


def factors_from_logs(logs: Floats, linear: Collection[int] = ()) -> Floats:
    """Turn the state's ``[group, y, x, member]`` into factors whose mean is ``exp(mean log)``.

    A plain exponential would put the mean above the inventory, by an amount that shrinks with the
    spread. Centred like this, an ensemble that has seen no data averages exactly the inventory.
    Of a ``linear`` group, the state holds the factor less one in place of its logarithm.
    """
    centre = logs.mean(axis=-1, keepdims=True)
    factors = np.exp(logs - centre)
    factors *= np.exp(centre) / factors.mean(axis=-1, keepdims=True)
    # Unlisted sources count only as far as they rise above the floor.
    factors[-1] -= np.exp(np.minimum(centre[-1], 0))
    for group in linear:
        factors[group] = 1 + logs[group]
    return np.asarray(factors)
