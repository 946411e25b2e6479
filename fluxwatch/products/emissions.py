"""``emissions.nc``, the maps, and ``members.nc``, from which any total can be summed."""

from pathlib import Path

import numpy as np
import xarray as xr

from fluxwatch.core.sources import Sources
from fluxwatch.core.units import CH4
from fluxwatch.products.cf import FLUX_UNIT, Frame
from fluxwatch.products.estimate import Estimate, error_reduction, interval_90

_EMISSION = f"tendency_of_atmosphere_mass_content_of_{CH4.long_name}_due_to_emission"
_RECIPE = (
    "A member's flux in a sector is ch4_scaled times ch4_factor of the sector's group, plus "
    "ch4_fixed. Sum each member over cells, sectors and days before taking an interval."
)


def emission_maps(frame: Frame, estimate: Estimate) -> xr.Dataset:
    """Reduce the members to the maps of ``emissions.nc``."""
    sources, data = estimate.sources, _by_sector(frame, estimate.sources)
    posterior = sources.flux(estimate.factors)
    lower, upper = interval_90(posterior)
    mean_factors = estimate.factors.mean(axis=-1, dtype=np.float64)[sources.group_index]
    by_sector = sources.scaled * mean_factors + sources.fixed
    daily = {"cell_methods": "time: mean", "cell_measures": "area: cell_area"}
    for name, values, meaning in (
        ("prior", sources.inventory, "emission in the inventory"),
        ("posterior", by_sector, "estimated emission"),
    ):
        data[f"ch4_{name}"] = frame.field(
            ("time",),
            values.sum(axis=0),
            f"CH4 {meaning}",
            FLUX_UNIT,
            standard_name=_EMISSION,
            **daily,
        )
        data[f"ch4_{name}_by_sector"] = frame.field(
            ("sector", "time"), values, f"CH4 {meaning}, by sector", FLUX_UNIT, **daily
        )
    for name, bound in ("lower", lower), ("upper", upper):
        meaning = f"{name} bound of the cell's 90 % interval; do not sum it over cells"
        data[f"ch4_posterior_{name}"] = frame.field(("time",), bound, meaning, FLUX_UNIT)
    data["ch4_error_reduction"] = frame.field(
        ("time",),
        error_reduction(posterior, sources.flux(estimate.yardstick)),
        "share of the relative error removed by observations; at 0 the map repeats the inventory",
        "1",
    )
    return data


def sources_dataset(frame: Frame, sources: Sources) -> xr.Dataset:
    """Describe the fluxes that the factors act on."""
    data = _by_sector(frame, sources)
    data.coords["sector_group"] = (
        "sector",
        list(sources.group_of_sector),
        {"long_name": "its group"},
    )
    for name, values, meaning in (
        ("scaled", sources.scaled, "CH4 sources that the factors multiply"),
        ("fixed", sources.fixed, "CH4 sinks, which no factor touches"),
    ):
        data[f"ch4_{name}"] = frame.field(("sector", "time"), values, meaning, FLUX_UNIT)
    return data


def members_dataset(frame: Frame, estimate: Estimate) -> xr.Dataset:
    """Describe every member."""
    data = sources_dataset(frame, estimate.sources)
    numbers = np.arange(estimate.factors.shape[-1], dtype=np.int32)
    data.coords["member"] = "member", numbers, {"standard_name": "realization", "units": "1"}
    data.coords["group_name"] = (
        "group",
        list(estimate.sources.groups),
        {"long_name": "source group"},
    )
    for name, factors, meaning in (
        ("factor", estimate.factors, "factor on the sources"),
        ("prior_factor", estimate.prior_factors, "factor had nothing been observed"),
    ):
        values = np.moveaxis(factors, -1, 0)
        data[f"ch4_{name}"] = frame.field(
            ("member", "group", "time"), values, meaning, "1", comment=_RECIPE
        )
    return data


def _by_sector(frame: Frame, sources: Sources) -> xr.Dataset:
    data = frame.maps()
    data.coords["sector_name"] = "sector", list(sources.sectors), {"long_name": "source sector"}
    meaning = "share of the cell that the inventory reaches"
    data["ch4_inventory_coverage"] = frame.field((), sources.coverage, meaning, "1")
    return data


def read_sources(path: Path) -> Sources:
    """Read what ``sources_dataset`` or ``members_dataset`` described."""
    with xr.open_dataset(path, decode_times=False) as file:
        data = file.isel(time=0)
        names, groups = (
            tuple(map(str, data[key].values)) for key in ("sector_name", "sector_group")
        )
        maps = (data[f"ch4_{key}"].values for key in ("scaled", "fixed", "inventory_coverage"))
        return Sources(names, groups, *maps)


def read_members(path: Path) -> Estimate:
    """Read a published ``members.nc``."""
    with xr.open_dataset(path, decode_times=False) as file:
        data = file.isel(time=0).transpose(..., "member")
        return Estimate(
            read_sources(path), data["ch4_factor"].values, data["ch4_prior_factor"].values
        )
