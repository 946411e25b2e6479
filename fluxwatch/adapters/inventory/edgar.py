"""What is peculiar to EDGAR: its file names, and how its sectors nest."""

import re
from collections.abc import Collection
from pathlib import Path

import netCDF4

from fluxwatch.adapters.inventory.names import TOTAL, sector_named, split_at_date
from fluxwatch.adapters.netcdf import Variable, attribute
from fluxwatch.core.units import Species

BIOFUEL = "CO2bio"  # counted as a gas of its own, so that it is never taken for fossil CO2

# The monthly files come in broad sectors, and the yearly ones in the codes that make them up.
_PARTS = {
    "agriculture": ("ags", "awb", "enf", "mnm"),
    "buildings": ("rco",),
    "fuel_exploitation": ("pro_fff", "ref_trf"),
    "ind_combustion": ("ind",),
    "ind_processes": ("che", "foo_pap", "iro", "neu", "nfe", "nmm", "pru_sol"),
    "power_industry": ("ene",),
    "pro_fff": ("pro", "fff"),
    "pro": ("pro_coal", "pro_gas", "pro_oil"),
    "transport": (
        *("tro", "tro_nores", "tnr_other", "tnr_ship"),
        *("tnr_aviation_cds", "tnr_aviation_crs", "tnr_aviation_lto", "tnr_aviation_sps"),
    ),
    "waste": ("swd_inc", "swd_ldf", "wwt"),
}
_PARENTS = {part: parent for parent, parts in _PARTS.items() for part in parts}


def is_edgar(path: Path, dataset: netCDF4.Dataset, variable: Variable) -> bool:
    """Say whether a variable is laid out as EDGAR's own are."""
    if not re.fullmatch(r"fluxes|emissions|emi_[a-z0-9.]+", variable.name):
        return False
    credits_ = attribute(dataset, "source") + attribute(variable, "release")
    return "edgar" in credits_.lower() or _has_own_name(path)


def is_biofuel(path: Path, dataset: netCDF4.Dataset, variable: Variable) -> bool:
    """Say whether a variable is the CO2 of burnt biomass, which EDGAR keeps apart."""
    said = attribute(variable, "substance")
    if is_edgar(path, dataset, variable):
        said += f" {path.name} {attribute(variable, 'long_name')} {attribute(dataset, 'title')}"
    return bool(re.search(r"(?i)co2_?bio|co2_org_short", said))


def edgar_sector(path: Path, variable: Variable, species: Species) -> str:
    """Return the sector's code from the file's name, or its title if the file was renamed."""
    code = split_at_date(path)[2] if _has_own_name(path) else attribute(variable, "long_name")
    return sector_named(code.removesuffix("_nc"), species) or TOTAL


def parent_among(sector: str, listed: Collection[str]) -> str | None:
    """Return the narrowest of the listed sectors that includes this one."""
    while sector != TOTAL:
        sector = _PARENTS.get(sector, TOTAL)
        if sector in listed:
            return sector
    return None


def _has_own_name(path: Path) -> bool:
    return bool(re.match(r"(v\d[\d.]*|EDGAR)_.+_(19|20)\d\d[_.]", path.name))
