"""Leaving out samples, each counted and dated under its first fault."""

from collections.abc import Mapping

import numpy as np

from fluxwatch.adapters.readings import screen
from fluxwatch.core.arrays import Bools, Floats, Times
from fluxwatch.core.observations import Reading
from fluxwatch.core.units import PPB, Species

_NOISE = 5 * PPB  # how far below zero an analyser may read in clean air


def sift_dated(times: Times, faults: Mapping[str, Bools], into: Reading) -> Bools:
    """Return the rows with no fault; count and date each of the others under its first."""
    keep = np.ones(len(times), dtype=bool)
    for reason, fault in faults.items():
        # Rows of other gases were never this run's to use, so no day counts them.
        if reason != "other_species" and (keep & fault).any():
            into.rejected_at[reason] = times[keep & fault]
        keep = screen(keep, {reason: fault}, into.rejected)
    return keep


def can_vanish(species: Species) -> bool:
    """Say whether air may hold next to none of a gas, so that zero is a reading like any other."""
    return species.plausible[0] == 0


def is_plausible(value: Floats, species: Species) -> Bools:
    """Say which values, in mol/mol, can be real. To drop the noise below zero would bias a mean."""
    low, high = species.plausible
    return (value >= low - _NOISE * can_vanish(species)) & (value <= high)
