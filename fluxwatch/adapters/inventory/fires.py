"""The emissions of open fires on any day, from FINN or GFED4."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from fluxwatch.adapters.inventory.finn import Finn, is_finn
from fluxwatch.adapters.inventory.gfed import Gfed, is_gfed
from fluxwatch.core.arrays import Floats
from fluxwatch.core.grid import Grid
from fluxwatch.core.units import Species
from fluxwatch.errors import InputError

#: Their sector; and, in the downloads of the gases that react, that of burning fields.
FIRES, CROP_FIRES = "fires", "crop_fires"


class Fires:
    """One product's fires, of one gas, on the model's grid."""

    def __init__(
        self, paths: Sequence[Path], species: Species, grid: Grid, *, crops: bool = True
    ) -> None:
        """Without ``crops``, the burning of fields is left out: an inventory may hold it."""
        products = {_product(path): path for path in sorted(set(paths))}
        if len(products) > 1:
            cause = f"it is FINN's, and {products[Gfed]} is GFED's, so fires would count twice"
            raise InputError(products[Finn], cause, "Keep one of the two products")
        self._reader = next(iter(products), Finn)(sorted(set(paths)), species, grid, crops)

    def on(self, day: date) -> tuple[Floats, list[Path], list[str]]:
        """Return the day's mean flux in kg m-2 s-1, ``[y, x]``, the files read, and notes."""
        return self._reader.on(day)


def _product(path: Path) -> type[Finn] | type[Gfed]:
    if is_gfed(path):
        return Gfed
    if is_finn(path):
        return Finn
    advice = "Use FINN's text files of each fire, or GFED4's yearly HDF5 files"
    raise InputError(path, "it holds the fires of neither FINN nor GFED4", advice)
