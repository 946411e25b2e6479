"""A day's inventory on the model's grid."""

import numpy as np

from fluxwatch.adapters.inventory import Inventory, Selection
from fluxwatch.core.arrays import Floats
from fluxwatch.core.grid import Grid
from fluxwatch.core.sources import UNLISTED, Sources
from fluxwatch.errors import InputError
from fluxwatch.jobs.prepare_additions import Additions
from fluxwatch.jobs.prepare_regional import Overlay, on_grid
from fluxwatch.products.record import Note
from fluxwatch.products.regions import WHOLE


def prepare_sources(
    inventory: Inventory,
    selection: Selection,
    overlay: Overlay,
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
        index = sectors.index(name)
        scaled[index], fixed[index], reached[index] = overlay.beneath(name, flux, ~missing)
    regional, in_region = tuple(name for name, *_ in overlay.maps), overlay.share
    for name, flux, missing in overlay.maps:
        index, (sources, sinks, _) = sectors.index(name), on_grid(flux, ~missing, grid)
        scaled[index] += sources
        fixed[index] += sinks
        reached[index] = np.maximum(reached[index], in_region)
    reached[reached > WHOLE] = 1.0
    # A regional sector is not meant to reach beyond its region, unless there is nothing else.
    judged = inventory.sectors or regional
    gridded = [sectors.index(name) for name in judged]
    shares = np.einsum("syx,yx->s", reached[gridded], grid.area) / grid.area.sum()
    for name, added in additions.fluxes.items():
        scaled[sectors.index(name)] += added
        reached[sectors.index(name)][added > 0] = 1.0

    mean_flux = np.average(
        scaled[:-1][[s not in apart for s in sectors]].sum(axis=0), weights=grid.area
    )
    if mean_flux == 0:
        cause = "the inventory has no source inside the domain"
        path = (*selection.paths, *overlay.selection.paths, *additions.paths)[0]
        raise InputError(path, cause, "Compare its extent with the domain's")
    scaled[-1] = floor * mean_flux

    texts = dict.fromkeys([*selection.notes, *overlay.selection.notes, *overlay.notes()])
    notes = [Note(code="inventory", text=text) for text in texts]
    notes += (_gaps(judged, shares) if judged else []) + additions.notes
    if twice := ", ".join(sorted(additions.fluxes.keys() & {*inventory.sectors, *regional})):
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
