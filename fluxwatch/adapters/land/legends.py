"""The classes that a land map's names and numbers stand for."""

from collections.abc import Mapping
from pathlib import Path

import netCDF4

from fluxwatch.adapters.netcdf import Variable, attribute, numbers
from fluxwatch.errors import InputError
from fluxwatch.transport.canopy import CLASSES, IGBP, PLANT_TYPES

_CLM = (
    "NDLF_EVGN_TMPT_TREE", "NDLF_EVGN_BORL_TREE", "NDLF_DECD_BORL_TREE", "BDLF_EVGN_TROP_TREE",
    "BDLF_EVGN_TMPT_TREE", "BDLF_DECD_TROP_TREE", "BDLF_DECD_TMPT_TREE", "BDLF_DECD_BORL_TREE",
    "BDLF_EVGN_SHRB", "BDLF_DECD_TMPT_SHRB", "BDLF_DECD_BORL_SHRB", "C3_ARCT_GRSS", "C3_NARC_GRSS",
    "C4_GRSS", "CROP", "BARE",
)  # fmt: skip
#: GEOS-Chem's variables of plant types, and of the leaf area that each of Olson's classes adds.
PFT = {f"PFT_{one}": name for one, name in zip(_CLM, (*PLANT_TYPES, "barren"), strict=True)}
XLAI = tuple(f"XLAI{number:02}" for number in range(73))

UNCLASSIFIED = 255

# IGBP's number for each number of a legend. MODIS's global grid has 0 for water.
_PLAIN = {0: 17} | {number: number for number in range(1, 18)}
_TOWNS = dict.fromkeys(range(31, 62), 13)  # WRF's kinds of built-up land
_USGS = (
    13, 12, 12, 12, 14, 14, 10, 7, 7, 9, 4, 3, 2, 1, 5, 17, 11, 11, 16, 10, 7, 7, 16, 15, 16, 16,
    16, 17,
)  # fmt: skip
_LEGENDS = {
    "": _PLAIN,
    "MODIFIED_IGBP_MODIS_NOAH": _PLAIN | {18: 7, 19: 7, 20: 16, 21: 17} | _TOWNS,
    "USGS": dict(enumerate(_USGS, 1)) | _TOWNS,
}
USE_IGBP = "Give the land cover in IGBP's 17 classes"


def legend(path: Path, dataset: netCDF4.Dataset, variable: Variable) -> Mapping[object, str]:
    """Return the class for each number or name that a variable may use."""
    if (name := attribute(dataset, "MMINLU")) not in _LEGENDS:
        raise InputError(path, f"its classes are those of {name}", f"{USE_IGBP}, or in USGS's")
    # MODIS has other legends with the same range of numbers.
    meanings = attribute(variable, "flag_meanings").lower().split()
    if meanings and not (len(meanings) > 15 and "needle" in "".join(meanings[:2])):
        raise InputError(path, f"the flag_meanings of {variable.name!r} are not IGBP's", USE_IGBP)
    numbered = {number: IGBP[igbp - 1] for number, igbp in _LEGENDS[name].items()}
    return dict([*numbered.items(), *zip(CLASSES, CLASSES, strict=True)])


def labels(dataset: netCDF4.Dataset, variable: Variable, axis: str) -> list[object]:
    """Return the number or name at each place along an axis of classes."""
    if axis not in dataset.variables:
        first = 0 if variable.name.lower() == "land_cover_type_1_percent" else 1
        return list(range(first, first + len(dataset.dimensions[axis])))
    values = dataset[axis][:]
    if values.dtype.kind in "iuf":
        return list(numbers(dataset[axis]).tolist())
    texts = netCDF4.chartostring(values) if values.ndim > 1 else values
    return ["_".join(str(text).lower().split()) for text in texts]
