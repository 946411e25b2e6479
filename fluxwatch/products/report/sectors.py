"""Sectors in a reader's terms: titles, the IPCC's categories of 2006, and warming potentials."""

import re

from fluxwatch.core.sources import AIR_SEA, BIOGENIC, RESPIRATION, UNLISTED, UPTAKE
from fluxwatch.products.totals import BIOSPHERE

#: Methane's global warming potential, by the IPCC's assessment report and the years that it spans.
_GWP = {"AR4-100": 25.0, "AR5-100": 28.0, "AR6-100": 27.9, "AR6-20": 81.2}

#: What each gas's total is of.
TITLES = {
    "ch4": "Methane",
    "co2": "Fossil CO\N{SUBSCRIPT TWO}",
    "nox": "NOx",
    "nmvoc": "NMVOC",
    "co": "CO",
}

NATURAL, UNASSIGNED = "Natural sources and wildfires", "Not assigned"
UNLISTED_TITLE = "Sources missing from the inventory"

_TITLES = {
    "agl": "Livestock",
    "ags": "Rice and soils",
    "awb": "Crop burning",
    "che": "Chemical industry",
    "ene": "Power stations",
    "enf": "Enteric fermentation",
    "fef": "Fuel production",
    "foo_pap": "Food and paper",
    "ind": "Industrial combustion",
    "iro": "Iron and steel",
    "mnm": "Manure",
    "neu": "Non-energy use of fuels",
    "nfe": "Non-ferrous metals",
    "nmm": "Cement and other minerals",
    "pru_sol": "Solvents and products",
    "tnr_aviation_lto": "Aviation, landing and take-off",
    "tnr_aviation_cds": "Aviation, climb and descent",
    "tnr_aviation_crs": "Aviation, cruise",
    "pro_coal": "Coal mining",
    "pro_fff": "Fuel production",
    "pro_gas": "Gas production and pipelines",
    "pro_oil": "Oil production",
    "rco": "Buildings",
    "ref": "Refineries",
    "res": "Buildings",
    "shp": "Shipping",
    "slv": "Solvents",
    "swd": "Waste and waste water",
    "tnr": "Off-road transport",
    "ref_trf": "Refineries and fuel conversion",
    "swd_inc": "Waste burning",
    "swd_ldf": "Landfills",
    "tnr_other": "Rail and off-road transport",
    "tnr_ship": "Shipping",
    "tro": "Road transport",
    "wwt": "Waste water",
    BIOGENIC: "Plants and soils",
    UPTAKE: "Uptake by plants",
    RESPIRATION: "Respiration",
    BIOSPHERE: "The land, net",
    AIR_SEA: "The sea",
    UNLISTED: UNLISTED_TITLE,
}
# The codes of EDGAR, CAMS and CEDS, and common words; the first match counts.
_CATEGORIES = {
    "3C Rice, soils and crop burning": r"^(ags|awb)$|rice|crop|agri\w*(soil|burn)",
    "3A Livestock": r"^(enf|mnm|agl|mma)$|livestock|enteric|manure|cattle",
    "3 Agriculture, undivided": r"agri|^agr$",
    "4D Waste water": r"^wwt$|waste_?water|sewage",
    "4A-C Solid waste": r"^swd|landfill|solid_waste",
    "4 Waste, undivided": r"waste|^wst$",
    "1A Fuel combustion": r"^(ene|ind|rco|tro|tnr)($|_(?!proc))|combust|power|^transport|building"
    r"|^(res|tra|shp)$|residential|traffic|road|shipping|^ships?$|aviation|aircraft",
    "1B1 Fugitive: coal": r"coal|mine|mining",
    "1B2 Fugitive: oil and gas": r"oil(?<!soil)|gas(?<!biogas)",
    "1 Energy, undivided": r"^(pro|pro_fff|fff|fef|ref|ref_trf)$|fugitive|fuel|fossil|energy",
    "2 Industrial processes": r"^(che|iro|nfe|nmm|neu|pru_sol|foo_pap|slv)$|process|solvent",
    "1A and 2 Industry, undivided": r"^industry$",
    NATURAL: rf"wetland|termite|fire|seep|lake|ocean|soil|lightning|isoprene|{BIOGENIC}",
    UNLISTED_TITLE: f"^{UNLISTED}$",
}


def potentials(name: str) -> dict[str, float]:
    """Return each gas's warming potential in one of the IPCC's tables."""
    return {"ch4": _GWP[name], "co2": 1.0}


def title_of(sector: str) -> str:
    """Spell out EDGAR's codes. Other names are the user's own."""
    return (
        _TITLES.get(sector) or sector.replace("_", " ")[:1].upper() + sector.replace("_", " ")[1:]
    )


def category_of(sector: str) -> str:
    """Return the category that a sector's name suggests."""
    matches = (name for name, words in _CATEGORIES.items() if re.search(words, sector.lower()))
    return next(matches, UNASSIGNED)
