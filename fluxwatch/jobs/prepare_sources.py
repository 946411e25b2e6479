"""A day's inventory on the model's grid."""

import numpy as np

from fluxwatch.adapters.inventory import Inventory, Selection
from fluxwatch.core.arrays import Floats
from fluxwatch.core.fields import Field
from fluxwatch.core.grid import Grid
from fluxwatch.core.regrid import regrid
from fluxwatch.core.sources import UNLISTED, Sources
from fluxwatch.errors import InputError
from fluxwatch.jobs.prepare_additions import Additions
from fluxwatch.products.record import Note
from fluxwatch.products.regions import WHOLE


def prepare_sources(
    inventory: Inventory,
    selection: Selection,
    additions: Additions,
    grid: Grid,
    groups: dict[str, str],
    apart: tuple[str, ...],
    floor: float,
) -> tuple[Sources, list[Note]]:
    """Regrid each sector, given its group, and add the unlisted sources; return the caveats too."""
    sectors = tuple(groups)
    scaled, fixed, reached = np.zeros((3, len(sectors) + 1, *grid.shape))
    for name, flux, missing in inventory.read(selection):
        # Split before regridding, or a sink would hide the source in the next cell.
        parts = np.maximum(flux.values, 0), np.minimum(flux.values, 0), 1.0 * ~missing
        for maps, part in zip((scaled, fixed, reached), parts, strict=True):
            maps[sectors.index(name)] = regrid(Field(flux.grid, part), grid)
    reached[reached > WHOLE] = 1.0
    gridded = [sectors.index(name) for name in inventory.sectors]
    shares = np.einsum("syx,yx->s", reached[gridded], grid.area) / grid.area.sum()
    for name, added in additions.fluxes.items():
        scaled[sectors.index(name)] += added
        reached[sectors.index(name)][added > 0] = 1.0

    mean_flux = np.average(
        scaled[:-1][[s not in apart for s in sectors]].sum(axis=0), weights=grid.area
    )
    if mean_flux == 0:
        cause = "the inventory has no source inside the domain"
        raise InputError(selection.paths[0], cause, "Compare its extent with the domain's")
    scaled[-1] = floor * mean_flux

    notes = [Note(code="inventory", text=text) for text in selection.notes]
    notes += _gaps(inventory.sectors, shares) + additions.notes
    if twice := ", ".join(sorted(additions.fluxes.keys() & set(inventory.sectors))):
        text = f"Sources were added on top of the inventory's {twice}, which may already hold them."
        notes.append(Note(code="inventory", text=text))
    sources, sinks, coverage = (
        one.astype(np.float32) for one in (scaled, fixed, reached.max(axis=0))
    )
    return Sources(
        (*sectors, UNLISTED),
        (*map(groups.__getitem__, sectors), UNLISTED),
        sources,
        sinks,
        coverage,
        apart,
    ), notes


def _gaps(sectors: tuple[str, ...], shares: Floats) -> list[Note]:
    """Say how much of the domain the sectors have values for, unless it is all."""
    short = [f"{s} {share:.0%}" for s, share in zip(sectors, shares, strict=True) if share < WHOLE]
    extent = f"{shares[0]:.0%}" if np.ptp(shares) < 1 - WHOLE else ", ".join(short)
    text = f"The inventory covers only part of the domain ({extent}); elsewhere it is zero."
    return [Note(code="partial_inventory", text=text)] if short else []
