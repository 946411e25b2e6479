"""How a window's observations compare with the ensemble."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from fluxwatch.core.arrays import Floats, Ints
from fluxwatch.core.observations import Observations


class Fate(IntEnum):
    """What became of an observation that reached the filter."""

    ASSIMILATED = 0
    WITHHELD = 1
    OUTLIER = 2
    COMPARED = 3  # at a site that is in use, but not itself assimilated, as with ozone


@dataclass(frozen=True)
class Fit:
    """Observations beside the ensemble's equivalents; all in mol/mol."""

    observations: Observations
    error: Floats  # as used, with the model's own
    prior: Floats  # had nothing ever been observed
    forecast: Floats  # [observation, 2], the mean and the standard deviation
    posterior: Floats  # [observation, 2]
    fate: Ints

    @classmethod
    def join(cls, parts: list[Fit]) -> Fit:
        """Put several windows end to end."""
        names = "error", "prior", "forecast", "posterior", "fate"
        arrays = (np.concatenate([getattr(part, name) for part in parts]) for name in names)
        return cls(Observations.join([part.observations for part in parts]), *arrays)
