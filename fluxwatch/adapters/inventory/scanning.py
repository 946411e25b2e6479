"""Finding an inventory file's layout, and through it the file's sectors and gases."""

from pathlib import Path

from fluxwatch.adapters.inventory import cf, ioapi, meic
from fluxwatch.adapters.inventory.slices import Source
from fluxwatch.adapters.inventory.variables import gases_in, is_inventory, other_gas
from fluxwatch.adapters.netcdf import is_netcdf, open_netcdf
from fluxwatch.core.units import EMITTED, Species


def scan(path: Path, species: Species, *, is_shared: bool) -> tuple[list[Source], list[str]]:
    """Return a file's sectors and totals of one gas, and notes on what else it holds."""
    if meic.is_companion(path):
        return [], []
    if meic.is_ascii(path):
        return meic.scan(path, None, species, is_shared=is_shared)
    with open_netcdf(path) as dataset:
        if meic.is_flat(dataset):
            return meic.scan(path, dataset, species, is_shared=is_shared)
        if not ioapi.holds_emissions(dataset):
            return cf.scan(path, dataset, species, is_shared=is_shared)
        sources, notes = ioapi.scan(path, dataset, species)
    if not (sources or is_shared):
        raise other_gas(path, {"other"}, species)
    return sources, notes


def gases_of(path: Path) -> list[Species]:
    """Return the gases whose emissions a file holds, or none if it is no inventory."""
    if is_netcdf(path):
        with open_netcdf(path) as dataset:
            if not (meic.is_flat(dataset) or ioapi.holds_emissions(dataset)):
                return gases_in(path, dataset) if is_inventory(dataset) else []
    elif not meic.is_ascii(path):
        return []
    if gases := [one for one in EMITTED.values() if scan(path, one, is_shared=True)[0]]:
        return gases
    raise other_gas(path, {"other"}, *EMITTED.values())
