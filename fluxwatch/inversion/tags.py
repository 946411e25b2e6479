"""Lanes beside the members: parts of their mean, and a run that no observation touches."""

import numba
import numpy as np

from fluxwatch.core.arrays import Floats, parallel_kernel
from fluxwatch.core.sources import COMPONENTS

TAGS = *COMPONENTS, "prior"
#: The others hold only what the domain's own sources add, so they have no reference either.
HAS_INFLOW = np.isin(TAGS, ("background", "prior")).astype(np.float32)
#: Chemistry has no parts that add up, so its lanes are whole runs: with the members' mean
#: emissions, with people's NOx or NMVOC lower by ``CUT``, and with the inventory.
SCENARIOS, CUT = ("posterior", "less_nox", "less_nmvoc", "prior"), 0.2
#: The chemistry's species in each gas's state. The first is the one that is observed.
FAMILIES = {
    "nox": ("NO2", "NO", "PAN", "ONIT"),
    "nmvoc": ("HCHO", "ISOP", "FVOC", "SVOC", "OVOC", "MOOH"),
    "co": ("CO",),
    "o3": ("O3", "H2O2"),
}

_PARTS = len(COMPONENTS)
_ANTHROPOGENIC, _BIOSPHERE = map(TAGS.index, ("anthropogenic", "biosphere"))
_SOURCE_ERROR = 0.5  # relative, and the same for all: only the shares of a correction depend on it


@parallel_kernel
def reconcile(tags: Floats, members: Floats, background_error: float) -> None:
    """Make the components in ``tags[level, y, x, tag]`` sum to the members' mean, in place.

    They fall short by what the analysis has added, and by what the limiter and the members' own
    weather have done. That is shared among them in proportion to their variances.
    """
    rows, lanes = tags.reshape(-1, tags.shape[-1]), members.reshape(-1, members.shape[-1])
    relative = (_SOURCE_ERROR / background_error) ** 2
    for cell in numba.prange(len(rows)):
        parts, mean, variance = rows[cell], 0.0, 1.0
        for member in range(lanes.shape[1]):
            mean += lanes[cell, member]
        mean /= lanes.shape[1]
        missing = mean - parts[0]
        for n in range(1, _PARTS):
            missing -= parts[n]
            variance += relative * parts[n] ** 2
        for n in range(1, _PARTS):
            # No correction turns a source into a sink: the background takes what would.
            parts[n] *= max(1 + missing * relative * parts[n] / variance, 0)
            mean -= parts[n]
        parts[0] = mean


def cancelled(tags: Floats) -> Floats:
    """Return, of ``[..., tag]``, by how much uptake and emissions hide each other in their sum."""
    return np.asarray(2 * np.minimum(tags[..., _ANTHROPOGENIC], -tags[..., _BIOSPHERE]).clip(0))
