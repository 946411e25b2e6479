"""``emissions.nc``, the maps, and ``members.nc``, from which any total can be summed."""

from collections.abc import Mapping
from itertools import compress
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import xarray as xr

from fluxwatch.core.arrays import Bools
from fluxwatch.core.sources import UNLISTED, Sources
from fluxwatch.core.units import EMITTED
from fluxwatch.products.cf import FLUX_UNIT, Frame, open_product
from fluxwatch.products.estimate import Estimate, error_reduction, physical_interval

_EMISSION = "tendency_of_atmosphere_mass_content_of_{}_due_to_emission"
_RECIPE = (
    "A member's flux in a sector is {0}_scaled times {0}_factor of the sector's group, plus "
    "{0}_fixed. Its total sums the sectors marked in {0}_in_total, and adds {0}_floor times "
    "{0}_unlisted, a signed term for sources that the inventory lacks. Sum each member over cells, "
    "sectors and days before taking an interval."
)


def emission_maps(frame: Frame, estimates: Mapping[str, Estimate]) -> xr.Dataset:
    """Reduce each gas's members to the maps of ``emissions.nc``."""
    data = frame.maps()
    for gas, estimate in estimates.items():
        _add_sectors(data, frame, gas, estimate.sources, estimate.sources.sectors)
        _add_maps(data, frame, gas, estimate)
    return data


def _add_maps(data: xr.Dataset, frame: Frame, gas: str, estimate: Estimate) -> None:
    sources, formula = estimate.sources, "NOx (as NO2)" if gas == "nox" else gas.upper()
    posterior = sources.flux(estimate.factors)
    lower, upper = physical_interval(posterior, sources.total(sources.fixed))
    mean_factors = estimate.factors.mean(axis=-1, dtype=np.float64)[sources.group_index]
    by_sector = sources.scaled * mean_factors + sources.fixed
    # CF has no name for NOx by the mass of NO2.
    standard = {} if gas == "nox" else {"standard_name": _EMISSION.format(EMITTED[gas].long_name)}
    daily = {"cell_methods": "time: mean", "cell_measures": "area: cell_area"}
    for name, values, meaning in (
        ("prior", sources.inventory, "emission in the inventory"),
        ("posterior", by_sector, "estimated emission"),
    ):
        data[f"{gas}_{name}"] = frame.field(
            ("time",),
            sources.total(values),
            f"{formula} {meaning}" + f", without {', '.join(sources.apart)}" * bool(sources.apart),
            FLUX_UNIT,
            **standard,
            **daily,
        )
        data[f"{gas}_{name}_by_sector"] = frame.field(
            (f"{gas}_sector", "time"), values, f"{formula} {meaning}, by sector", FLUX_UNIT, **daily
        )
    for name, bound in ("lower", lower), ("upper", upper):
        meaning = f"{name} bound of the cell's 90 % interval; do not sum it over cells"
        data[f"{gas}_posterior_{name}"] = frame.field(("time",), bound, meaning, FLUX_UNIT)
    data[f"{gas}_error_reduction"] = frame.field(
        ("time",),
        error_reduction(posterior, sources.flux(estimate.yardstick)),
        "share of the relative error removed by observations; at 0 the map repeats the inventory",
        "1",
    )


def sources_dataset(frame: Frame, by_gas: Mapping[str, Sources]) -> xr.Dataset:
    """Describe the fluxes that the factors act on."""
    data = frame.maps()
    for gas, sources in by_gas.items():
        axis, groups = f"{gas}_sector", list(sources.group_of_sector[:-1])
        _add_sectors(data, frame, gas, sources, sources.sectors[:-1])
        data.coords[f"{axis}_group"] = axis, groups, {"long_name": "the sector's group"}
        meaning = "1 if the sector's factors are normal, and 0 if lognormal"
        data[f"{gas}_is_normal"] = _marks(axis, np.isin(groups, sources.linear), meaning)
        for name, axes, values, meaning in (
            ("scaled", (axis, "time"), sources.scaled[:-1], "fluxes that factors multiply"),
            ("fixed", (axis, "time"), sources.fixed[:-1], "sinks that no factor touches"),
            (
                "floor",
                ("time",),
                sources.scaled[-1],
                "sources that the inventory lacks: their scale",
            ),
        ):
            data[f"{gas}_{name}"] = frame.field(axes, values, f"{gas.upper()} {meaning}", FLUX_UNIT)
    return data


def members_dataset(frame: Frame, estimates: Mapping[str, Estimate]) -> xr.Dataset:
    """Describe every member."""
    data = sources_dataset(frame, {gas: one.sources for gas, one in estimates.items()})
    for gas, estimate in estimates.items():
        numbers, axis = np.arange(estimate.factors.shape[-1], dtype=np.int32), f"{gas}_group"
        data.coords["member"] = "member", numbers, {"standard_name": "realization", "units": "1"}
        groups = list(estimate.sources.groups[:-1])
        data.coords[f"{axis}_name"] = axis, groups, {"long_name": "source group"}
        for prefix, factors, case in (
            (gas, estimate.factors, ""),
            (f"{gas}_prior", estimate.prior_factors, ", had nothing been observed"),
        ):
            values = np.moveaxis(factors, -1, 0)
            data[f"{prefix}_factor"] = frame.field(
                ("member", axis, "time"),
                values[:, :-1],
                f"factor on the sources{case}",
                "1",
                comment=_RECIPE.format(gas),
            )
            data[f"{prefix}_unlisted"] = frame.field(
                ("member", "time"), values[:, -1], f"unlisted sources, in floors{case}", "1"
            )
    return data


def _add_sectors(
    data: xr.Dataset, frame: Frame, gas: str, sources: Sources, names: tuple[str, ...]
) -> None:
    axis = f"{gas}_sector"
    data.coords[f"{axis}_name"] = axis, list(names), {"long_name": "source sector"}
    meaning = "1 if the sector counts towards the total"
    data[f"{gas}_in_total"] = _marks(axis, ~np.isin(names, sources.apart), meaning)
    meaning = "share of the cell that the inventory reaches"
    data[f"{gas}_inventory_coverage"] = frame.field((), sources.coverage, meaning, "1")


def _marks(axis: str, values: Bools, meaning: str) -> xr.Variable[Any, Any]:
    return xr.Variable(axis, values.astype(np.int8), {"long_name": meaning, "units": "1"})


def read_sources(path: Path, gas: str) -> Sources:
    """Read what ``sources_dataset`` described."""
    with open_product(path) as data:
        return _sources(data, gas)


def read_members(path: Path, gas: str) -> Estimate:
    """Read a published ``members.nc``. In memory, the members stay the first axis."""
    with open_product(path) as data:
        factors = (
            np.concatenate([data[f"{name}_factor"][:, :, 0], data[f"{name}_unlisted"][:]], axis=1)
            for name in (gas, f"{gas}_prior")
        )
        return Estimate.of_day(_sources(data, gas), *(np.moveaxis(one, 0, -1) for one in factors))


def _sources(data: netCDF4.Dataset, gas: str) -> Sources:
    floor = data[f"{gas}_floor"][:]
    names, groups = (list(map(str, data[f"{gas}_sector_{key}"][:])) for key in ("name", "group"))
    return Sources(
        sectors=(*names, UNLISTED),
        group_of_sector=(*groups, UNLISTED),
        scaled=np.concatenate([data[f"{gas}_scaled"][:, 0], floor]),
        fixed=np.concatenate([data[f"{gas}_fixed"][:, 0], np.zeros_like(floor)]),
        coverage=data[f"{gas}_inventory_coverage"][:],
        apart=tuple(compress(names, 1 - data[f"{gas}_in_total"][:])),
        linear=tuple(sorted(set(compress(groups, data[f"{gas}_is_normal"][:])))),
    )
