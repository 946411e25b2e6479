"""What a forecast is given, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from fluxwatch.config import Settings
from fluxwatch.core.arrays import Floats
from fluxwatch.core.observations import Observations
from fluxwatch.core.sources import Sources, default_heights
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.inversion.ensemble import Ensemble
from fluxwatch.transport.inflow import Inflow


@dataclass(frozen=True)
class Surroundings:
    """What the gases that react share during a day."""

    inflows: Mapping[str, Inflow]  # by the mechanism's names, with no reference
    land: Floats  # [y, x], the share of each cell that is not sea


@dataclass(frozen=True)
class Samples:
    """What a forecast expects of one gas's observations, without the state's ``terms``."""

    equivalents: Floats  # [observation, member], mol mol-1
    sensitivity: Floats  # [observation], to a uniform rise of the background
    signal: Floats  # [observation], mol mol-1: how much the domain adds to the inflow, or takes
    prior: Floats  # [observation], mol mol-1, had nothing ever been observed
    wind: Floats  # [observation, 3], Cartesian, m s-1, near the ground


#: Advances each gas's concentrations through a window, in place, and samples them on the way.
Forecast = Callable[[Ensemble, Window, Mapping[str, Observations]], dict[str, Samples]]


@dataclass(frozen=True)
class Drivers:
    """What feeds one gas during a day."""

    sources: Sources  # the day's mean
    inflow: Inflow
    #: By sector, the factors ``[hour, y, x]`` about that mean, from the day's start.
    hourly: Mapping[int, Floats] = field(default_factory=dict)
    surroundings: Surroundings | None = None  # of a gas that reacts

    def sources_in(self, span: Window, start: np.datetime64) -> Sources:
        """Return the sources of some hours of the day that began at ``start``."""
        first, last = ((time - start) / HOUR for time in (span.start, span.end))
        hours = np.arange(24)
        overlap = np.maximum(np.minimum(hours + 1, last) - np.maximum(hours, first), 0)
        scaled = self.sources.scaled.copy()
        for sector, factors in self.hourly.items():
            scaled[sector] *= np.average(factors[overlap > 0], 0, overlap[overlap > 0])
        return replace(self.sources, scaled=scaled)


def release_heights(
    settings: Settings, gas: str, sectors: Sequence[str]
) -> dict[tuple[float, float], list[int]]:
    """Sort the places of some sectors by their lowest and highest release height."""
    sectors_at: dict[tuple[float, float], list[int]] = {}
    for index, name in enumerate(sectors):
        heights = settings.species.gases[gas].sector(name).height_m or default_heights(name, gas)
        sectors_at.setdefault(heights, []).append(index)
    return sectors_at
