"""The human activity that a sector's name suggests, whichever inventory it is from."""

import re
from collections.abc import Collection

POWER, INDUSTRY, RESIDENTIAL, SOLVENTS = "power", "industry", "residential", "solvents"
TRANSPORT, ROADS, OFF_ROAD, SHIPS, AIRCRAFT = "transport", "roads", "off_road", "ships", "aircraft"
AGRICULTURE, CROP_BURNING, EVERYTHING = "agriculture", "crop_burning", "everything"

# The codes of EDGAR, CAMS and CEDS, and common words. The first match counts.
_ACTIVITIES = {
    AIRCRAFT: r"aviation|aircraft|airport|^(air|avi)$",
    SHIPS: r"ship|navigation|marine|maritime|vessel|^shp$",
    CROP_BURNING: r"^awb$|(crop|agr|straw|field)\w*burn",
    "livestock": r"^(enf|mnm|mma|agl)$|livestock|enteric|manure|cattle",
    "fields": r"^ags$|(^|_)rice|fertili|agr\w*soil",
    AGRICULTURE: r"^agr$|agri",
    "waste": r"^(swd|wwt|wst)($|_)|waste|landfill|sewage",
    SOLVENTS: r"^(slv|sol|pru_sol)$|solvent",
    RESIDENTIAL: r"^(rco|res|com|dom)($|_)|residen|building|household|domestic|commercial",
    POWER: r"^(ene|pow)$|power|electric|^energy|(^|_)(pt)?egu($|_)",
    OFF_ROAD: r"^tnr($|_)|(off|non)_?road|rail",
    ROADS: r"^tro($|_)|road|traffic|vehicle",
    TRANSPORT: r"^tra$|transport|mobile",
    INDUSTRY: r"^(ind|nmm|che|iro|nfe|neu|foo_pap|ref)($|_)|industr|cement|steel|refiner|smelt",
    "coal": r"coal|mine|mining",
    "oil_and_gas": r"oil(?<!soil)|gas(?<!biogas)",
    "fuels": r"^(pro|pro_fff|fff|fef)$|fugitive|fuel_exploitation",
    EVERYTHING: r"^(total|ant|anthro|anthropogenic)(_total)?$",
}
_PARTS = {
    TRANSPORT: {ROADS, OFF_ROAD},
    AGRICULTURE: {CROP_BURNING, "livestock", "fields"},
    "fuels": {"coal", "oil_and_gas"},
}


def activity_of(sector: str) -> str | None:
    """Return the activity, if the name suggests any."""
    return next((name for name, words in _ACTIVITIES.items() if re.search(words, sector)), None)


def covers(sectors: Collection[str], other: str, *, is_pollutant: bool) -> bool:
    """Say whether one inventory's sectors hold what another inventory calls ``other``.

    Inventories of air pollutants fold solvents, fuels and waste into four main sectors, as MEIC
    does. Ships and aircraft, and there farming too, are held only by sectors of their own.
    """
    held = {activity for sector in sectors if (activity := activity_of(sector))}
    held |= {part for activity in held for part in _PARTS.get(activity, ())}
    held |= {whole for whole, parts in _PARTS.items() if parts <= held}
    if other in sectors or (activity := activity_of(other)) in held:
        return True
    if activity in (SHIPS, AIRCRAFT):
        return False
    is_farming = activity in (AGRICULTURE, *_PARTS[AGRICULTURE])
    is_whole = is_pollutant and {POWER, INDUSTRY, RESIDENTIAL, ROADS} <= held
    return EVERYTHING in held or (is_whole and not is_farming)
