"""``emissions.nc``, the maps, and ``members.nc``, from which any total can be summed."""

from pathlib import Path

import netCDF4
import numpy as np
import xarray as xr

from fluxwatch.core.sources import UNLISTED, Sources
from fluxwatch.core.units import CH4
from fluxwatch.products.cf import FLUX_UNIT, Frame, open_product
from fluxwatch.products.estimate import Estimate, error_reduction, physical_interval

_EMISSION = f"tendency_of_atmosphere_mass_content_of_{CH4.long_name}_due_to_emission"
_RECIPE = (
    "A member's flux in a sector is ch4_scaled times ch4_factor of the sector's group, plus "
    "ch4_fixed. Its total adds ch4_floor times ch4_unlisted, a signed term for sources that the "
    "inventory lacks. Sum each member over cells, sectors and days before taking an interval."
)


def emission_maps(frame: Frame, estimate: Estimate) -> xr.Dataset:
    """Reduce the members to the maps of ``emissions.nc``."""
    sources, data = estimate.sources, _by_sector(frame, estimate.sources, estimate.sources.sectors)
    posterior = sources.flux(estimate.factors)
    lower, upper = physical_interval(posterior, sources.fixed.sum(axis=0))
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
    data, groups = _by_sector(frame, sources, sources.sectors[:-1]), sources.group_of_sector[:-1]
    data.coords["sector_group"] = "sector", list(groups), {"long_name": "the sector's group"}
    for name, axes, values, meaning in (
        ("scaled", ("sector", "time"), sources.scaled[:-1], "CH4 sources that factors multiply"),
        ("fixed", ("sector", "time"), sources.fixed[:-1], "CH4 sinks, which no factor touches"),
        ("floor", ("time",), sources.scaled[-1], "scale of CH4 sources that the inventory lacks"),
    ):
        data[f"ch4_{name}"] = frame.field(axes, values, meaning, FLUX_UNIT)
    return data


def members_dataset(frame: Frame, estimate: Estimate) -> xr.Dataset:
    """Describe every member."""
    data, groups = sources_dataset(frame, estimate.sources), list(estimate.sources.groups[:-1])
    numbers = np.arange(estimate.factors.shape[-1], dtype=np.int32)
    data.coords["member"] = "member", numbers, {"standard_name": "realization", "units": "1"}
    data.coords["group_name"] = "group", groups, {"long_name": "source group"}
    for prefix, factors, case in (
        ("ch4", estimate.factors, ""),
        ("ch4_prior", estimate.prior_factors, ", had nothing been observed"),
    ):
        values = np.moveaxis(factors, -1, 0)
        data[f"{prefix}_factor"] = frame.field(
            ("member", "group", "time"),
            values[:, :-1],
            f"factor on the sources{case}",
            "1",
            comment=_RECIPE,
        )
        data[f"{prefix}_unlisted"] = frame.field(
            ("member", "time"), values[:, -1], f"unlisted sources, in floors{case}", "1"
        )
    return data


def _by_sector(frame: Frame, sources: Sources, names: tuple[str, ...]) -> xr.Dataset:
    data = frame.maps()
    data.coords["sector_name"] = "sector", list(names), {"long_name": "source sector"}
    meaning = "share of the cell that the inventory reaches"
    data["ch4_inventory_coverage"] = frame.field((), sources.coverage, meaning, "1")
    return data


def read_sources(path: Path) -> Sources:
    """Read what ``sources_dataset`` described."""
    with open_product(path) as data:
        return _sources(data)


def read_members(path: Path) -> Estimate:
    """Read a published ``members.nc``. In memory, the members stay the first axis."""
    with open_product(path) as data:
        factors = (
            np.concatenate([data[f"{name}_factor"][:, :, 0], data[f"{name}_unlisted"][:]], axis=1)
            for name in ("ch4", "ch4_prior")
        )
        return Estimate.of_day(_sources(data), *(np.moveaxis(one, 0, -1) for one in factors))


def _sources(data: netCDF4.Dataset) -> Sources:
    floor = data["ch4_floor"][:]
    return Sources(
        sectors=(*map(str, data["sector_name"][:]), UNLISTED),
        group_of_sector=(*map(str, data["sector_group"][:]), UNLISTED),
        scaled=np.concatenate([data["ch4_scaled"][:, 0], floor]),
        fixed=np.concatenate([data["ch4_fixed"][:, 0], np.zeros_like(floor)]),
        coverage=data["ch4_inventory_coverage"][:],
    )
