"""Which of a file's variables are emissions, and of which gas."""

import re
from contextlib import suppress
from pathlib import Path

import netCDF4
import numpy as np

from fluxwatch.adapters.cf_grid import horizontal_axes
from fluxwatch.adapters.inventory import carbon, edgar, names
from fluxwatch.adapters.inventory.mechanisms import organics_among
from fluxwatch.adapters.inventory.units import parse_unit
from fluxwatch.adapters.netcdf import Variable, attribute
from fluxwatch.core.units import CH4, CO2, EMITTED, NMVOC, NOX, Species, UnitError
from fluxwatch.errors import InputError

_PLAIN_UNIT = re.compile(r"1|%|K|h?Pa|k?m(\^|\*\*)?2?|degree.*")
_CAMS_GAS = re.compile(rf"{names.CAMS}.*?_anthro_(.+?)_v\d")
_MASS_OR_MOLES = re.compile(r"(?i)\b([kmtg]?g|k?t|ton\w*)\b|mol")


def is_inventory(dataset: netCDF4.Dataset) -> bool:
    """Say whether a file has a map that looks like the emission of some gas."""
    for variable in _maps(dataset):
        text = " ".join(descriptions(variable))
        hinted = names.FLUX.search(text) or names.gas_named([text], CH4)
        if names.EMISSION.search(text) or (
            (hinted or _unit_fits(variable, CH4, CO2, NOX))
            and not names.OTHER_QUANTITY.search(text)
        ):
            return True
    return False


def gases_in(path: Path, dataset: netCDF4.Dataset) -> list[Species]:
    """Return the gases that a file names, or else the one that its units allow."""
    maps = [variable for variable in _maps(dataset) if not _is_ancillary(variable, CH4)]
    every = EMITTED.values()
    named = [s for s in every if any(_gas(path, dataset, one, s) == s.name for one in maps)]
    if named:
        return named
    if None not in (others := {_gas(path, dataset, variable, CH4) for variable in maps}):
        raise other_gas(path, set(map(str, others)), *every)
    peculiar = [one for one in maps if not _unit_fits(one, CH4)]
    return [next((s for s in (CO2, NOX) if any(_unit_fits(one, s) for one in peculiar)), CH4)]


def emission_variables(
    path: Path, dataset: netCDF4.Dataset, species: Species, *, is_shared: bool = False
) -> tuple[list[Variable], list[str]]:
    """Return the maps that must be emissions of ``species``, and notes on the choice.

    A map is passed over only if it is plainly something else, so that one with a bad unit is
    refused later rather than lost here. A file that ``is_shared`` serves another gas too.
    """
    if not is_inventory(dataset):
        advice = "Use an inventory on a regular grid, with CF coordinates and units"
        raise InputError(path, "it holds no gridded emissions", advice)
    formula = names.formula(species.name)
    chosen, notes, others = [], [], set()
    for variable in _maps(dataset):
        if _is_ancillary(variable, species):
            continue
        gas = _gas(path, dataset, variable, species)
        if gas not in (species.name, None):
            others.add(str(gas))
        elif names.UNCERTAINTY.search(variable.name):
            notes.append(f"{variable.name} in {path.name} is an uncertainty and was not read.")
        elif gas is None and is_shared:
            cause = f"it is named for several gases, and {variable.name!r} does not say its own"
            raise InputError(path, cause, "Name it for one gas, or set the attribute 'species'")
        else:
            chosen.append(variable)
            if gas is None:
                notes.append(f"{path.name} names no gas and was taken to hold {formula}.")
    if not chosen and not (is_shared and others):
        raise other_gas(path, others, species)
    # The other gas's inventory reads the rest of a shared file, but none reads biofuel's CO2.
    if others and (not is_shared or (species == CO2 and edgar.BIOFUEL in others)):
        notes.append(f"The {_listed(others)} in {path.name} was not read.")
    return chosen, notes


def other_gas(path: Path, found: set[str], *wanted: Species) -> InputError:
    """Return the error for a file that holds only gases which are not wanted."""
    formulae = " or ".join(names.formula(species.name) for species in wanted)
    cause = f"it holds {_listed(found) or 'no'} emissions, and only {formulae} is read"
    if edgar.BIOFUEL in found and CO2 in wanted:
        cause = f"it holds EDGAR's {edgar.BIOFUEL}, from burnt biomass, which is not fossil CO2"
        return InputError(path, cause, "Leave it out, or save it as CF with a sector of its own")
    return InputError(
        path, cause, f"Use an inventory of {formulae}, or a pattern that leaves it out"
    )


def _listed(gases: set[str]) -> str:
    as_they_are = edgar.BIOFUEL, "other"
    return " and ".join(sorted(gas if gas in as_they_are else names.formula(gas) for gas in gases))


def _maps(dataset: netCDF4.Dataset) -> list[Variable]:
    return [
        variable
        for variable in dataset.variables.values()
        if np.issubdtype(variable.dtype, np.number) and horizontal_axes(dataset, variable)
    ]


def descriptions(variable: Variable) -> list[str]:
    """Return what may say what a variable is, the unit last."""
    keys = "standard_name", "long_name", "units"
    return [variable.name, *(attribute(variable, key) for key in keys)]


def about_file(dataset: netCDF4.Dataset) -> str:
    """Return what a file says of its contents."""
    keys = "substance", "species", "title", "description", "comment", "url"
    return " ".join(attribute(dataset, key) for key in keys)


def _unit_fits(variable: Variable, *gases: Species) -> bool:
    """Say whether a variable has a unit of emission of any of some gases."""
    for species in gases:
        with suppress(UnitError):
            parse_unit(attribute(variable, "units"), species)
            return True
    return False


def _is_ancillary(variable: Variable, species: Species) -> bool:
    if _MASS_OR_MOLES.search(attribute(variable, "units")) or _unit_fits(variable, species, CO2):
        return False
    if names.ANCILLARY.search(variable.name) or attribute(variable, "flag_meanings"):
        return True
    name = variable.name
    hinted = names.EMISSION.search(name) or names.FLUX.search(name)
    plain = _PLAIN_UNIT.fullmatch(attribute(variable, "units"))
    return bool(plain) and not (hinted or names.gas_named([name], species))


def _gas(path: Path, dataset: netCDF4.Dataset, variable: Variable, species: Species) -> str | None:
    """Return the gas, trusting what is said of the variable over what is said of its file."""
    if edgar.is_biofuel(path, dataset, variable):
        return edgar.BIOFUEL
    if variable.name in carbon.COMPONENTS:
        return CO2.name
    if stated := attribute(variable, "substance") or attribute(variable, "species"):
        return names.gas_named([stated], species) or stated
    if cams := _CAMS_GAS.match(path.name):  # its "other-VOCs" is only a part of its "nmvocs"
        return names.gas_called(cams[1].split("_")[0])
    if organics := organics_among(dataset.variables):  # the others are named for their species too
        own = names.gas_named([variable.name], species) or variable.name
        return NMVOC.name if variable.name in organics else own
    return names.gas_named([*descriptions(variable), path.stem, about_file(dataset)], species)
