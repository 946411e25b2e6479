"""How much of the domain a file's grid reaches."""

from pathlib import Path

import numpy as np

from fluxwatch.core.fields import Field
from fluxwatch.core.grid import Grid
from fluxwatch.core.regrid import regrid
from fluxwatch.errors import InputError

_WHOLE = 0.999  # the rest is the rounding of cells' sides between projections


def coverage_notes(path: Path, source: Grid, domain: Grid, subject: str) -> list[str]:
    """Return a note if the file covers only part of the domain, and refuse it if none."""
    reached = regrid(Field(source, np.ones(source.shape)), domain)
    share = np.average(reached, weights=domain.area)
    if share == 0:
        raise InputError(path, "it lies outside the domain", "Compare its extent with the domain's")
    note = f"{subject} cover only part of the domain ({share:.0%}); elsewhere they are zero."
    return [note] if share < _WHOLE else []
