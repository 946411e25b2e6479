"""What ``inspect`` says of a file of land cover, leaf area or biogenic fluxes."""

from pathlib import Path

import numpy as np

from fluxwatch.adapters.inventory.calendar import UNDATED
from fluxwatch.adapters.inventory.slices import Term, read_sum
from fluxwatch.adapters.inventory.variables import is_inventory
from fluxwatch.adapters.land import layers, megan
from fluxwatch.adapters.netcdf import is_netcdf, open_netcdf
from fluxwatch.adapters.summary import Summary
from fluxwatch.adapters.vegetation.summary import counted
from fluxwatch.core.units import UnitError


def summarise(path: Path) -> Summary | None:
    """Describe a file by its isoprene or its leaf area; return None if it is of another kind."""
    if not is_netcdf(path):
        return None
    with open_netcdf(path) as dataset:
        found = megan.flux_variables(dataset)
        # NO alone, under that name, is as likely to be an inventory's.
        is_megan = any(one.name.lower() != "no" for one in found.values())
        try:
            gases = [gas for gas, one in found.items() if megan.flux_unit(one, gas)]
        except UnitError:  # concentrations
            return None
        is_megan = is_megan and not megan.is_mixed(dataset)
        names = layers.land_variables(dataset)
        # Weather for WRF or CMAQ, and files of fluxes, may carry maps of the land as well.
        is_land = names and ("MMINLU" in dataset.ncattrs() or not is_inventory(dataset))
        is_land = is_land and not dataset.variables.keys() & {"U", "TFLAG"}
    return _fluxes(path, gases) if is_megan else _land(path) if is_land else None


def _fluxes(path: Path, gases: list[str]) -> Summary:
    sources = {gas: megan.scan(path, gas)[0] for gas in gases}
    rates, maps = {}, {}
    for gas, source in sources.items():
        steps = (read_sum([Term(source, n, 1.0)]) for n in range(len(source.periods)))
        maps[gas] = [np.where(missing, np.nan, flux.values) for flux, missing in steps]
        rates[gas] = float(np.mean([np.nansum(one * source.layout.grid.area) for one in maps[gas]]))
    main = sources[gases[0]]
    details = {
        "variable": main.variable,
        "times": len(main.periods),
        "period": [str(main.periods[end].middle)[:16] for end in (0, -1)],
        "kg_per_second": rates,
    }
    return counted("MEGAN fluxes", maps[gases[0]], "kg m-2 s-1", details)


def _land(path: Path) -> Summary:
    found = layers.scan(path)
    leaves = [one for one in found if one.quantity == layers.LEAVES]
    shares = next((layers.read_cover(one) for one in found if one not in leaves), {})
    days = sorted(str(one.day) for one in leaves if one.day and one.day.year != UNDATED)
    details = {
        "variable": (leaves or found)[0].variables[0],
        "quantities": list(dict.fromkeys(one.quantity for one in found)),
        "times": len(leaves or found),
        "period": [days[0], days[-1]] if days else None,
        "fractions": {name: float(share.mean()) for name, share in shares.items()},
    }
    if leaves:
        return counted("Land maps", map(layers.read_leaves, leaves), "m2 m-2", details)
    whole = np.sum(list(shares.values()), axis=0)
    return counted("Land maps", [np.where(whole > 0, whole, np.nan)], "1", details)
