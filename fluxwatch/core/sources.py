"""A day's inventory on the model's grid, and the factors by which members differ from it."""

import re
from dataclasses import dataclass

import numpy as np

from fluxwatch.core.arrays import Floats

#: The sector, and group, of sources that the inventory lacks.
UNLISTED = "unlisted"

# EDGAR's codes and common words. Sectors of one group tend to be wrong together.
_GROUPS = {
    "fossil": r"^(pro_|ref_trf$|fff$)|coal|oil(?<!soil)|gas(?<!biogas)|fugitive|fossil|mine|mining",
    "agriculture": r"^(enf|mnm|ags|awb)$|agri|livestock|enteric|manure|rice",
    "waste": r"^(swd|wwt)|waste|landfill|sewage",
    "natural": r"wetland|termite|fire|seep|lake|ocean|soil",
}


def default_group(sector: str) -> str:
    """Return the group that a sector's name suggests."""
    return next((group for group, words in _GROUPS.items() if re.search(words, sector)), "other")


@dataclass(frozen=True)
class Sources:
    """Fluxes in kg m-2 s-1. A member's is ``scaled * factor[group] + fixed``, sector by sector.

    The last sector is ``UNLISTED``: its ``scaled`` flux is the floor, and its factor averages zero
    until observations raise it.
    """

    sectors: tuple[str, ...]
    group_of_sector: tuple[str, ...]
    scaled: Floats  # [sector, y, x], the sources, never negative
    fixed: Floats  # [sector, y, x], the sinks, which no factor touches
    coverage: Floats  # [y, x], the share of each cell that the inventory reaches

    @property
    def groups(self) -> tuple[str, ...]:
        """The groups in the order of their factors, ``UNLISTED`` last."""
        return (*sorted(set(self.group_of_sector[:-1])), UNLISTED)

    @property
    def group_index(self) -> list[int]:
        """Each sector's place among the groups."""
        return [self.groups.index(group) for group in self.group_of_sector]

    @property
    def inventory(self) -> Floats:
        """The prior flux, ``[sector, y, x]``."""
        listed = np.array([sector != UNLISTED for sector in self.sectors])
        return np.asarray(self.scaled * listed[:, None, None] + self.fixed)

    def equals(self, other: "Sources") -> bool:
        """Say whether two days have the same inventory."""
        return all(map(np.array_equal, vars(self).values(), vars(other).values()))

    def by_group(self, sectors: list[int] | None = None) -> Floats:
        """Sum the ``scaled`` flux of all or some sectors, as ``[group, y, x]``."""
        sums, group_of = (
            np.zeros((len(self.groups), *self.scaled.shape[1:]), np.float32),
            self.group_index,
        )
        for sector in range(len(self.sectors)) if sectors is None else sectors:
            sums[group_of[sector]] += self.scaled[sector]
        return sums

    def flux(self, factors: Floats, sectors: list[int] | None = None) -> Floats:
        """Sum all or some sectors under ``factors[group, y, x, member]``, as ``[y, x, member]``."""
        fixed = self.fixed[slice(None) if sectors is None else sectors].sum(0, dtype=np.float32)
        scaled = np.einsum("gyx,gyxm->yxm", self.by_group(sectors), factors)
        return np.asarray(scaled + fixed[..., None])


def factors_from_logs(logs: Floats) -> Floats:
    """Turn the state's ``[group, y, x, member]`` into factors whose mean is ``exp(mean log)``.

    A plain exponential would put the mean above the inventory, by an amount that shrinks with the
    spread. Centred like this, an ensemble that has seen no data averages exactly the inventory.
    """
    centre = logs.mean(axis=-1, keepdims=True)
    factors = np.exp(logs - centre)
    factors *= np.exp(centre) / factors.mean(axis=-1, keepdims=True)
    # Unlisted sources count only as far as they rise above the floor.
    factors[-1] -= np.exp(np.minimum(centre[-1], 0))
    return np.asarray(factors)
