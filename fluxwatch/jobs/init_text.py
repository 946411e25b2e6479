"""The commented settings that ``init`` writes."""

import json
import re
from datetime import date
from pathlib import Path

from fluxwatch.config.chemistry import REACTIVE
from fluxwatch.config.sources import (
    Boundary,
    CarbonTracker,
    Edgar,
    Fires,
    Gfs,
    Land,
    Tropomi,
    Wetlands,
)
from fluxwatch.jobs.plan import BUFFER_KM, Plan

_SETTINGS = """\
# Fluxwatch's settings. Paths are relative to this file.
# The config.toml that comes with Fluxwatch explains all others.

start = {start}  # each day from this one on is estimated; the first ten are spin-up
{end}
[domain]
bbox = {bbox}  # west, south, east, north, with a buffer of {buffer} km
cell_degrees = {step}  # {columns} by {rows} cells of about {cell_km:.0f} km
regions = "regions.geojson"  # each polygon gets totals; replace them with your own
focus = {focus}  # the region that reports open with

[filter]
lag_days = {lag}  # a day's emissions are corrected for as long as its air stays near
half_width_km = {half_width:.0f}  # an observation has no effect beyond twice this

{gases}# Your own stations, as CSV, spreadsheets or the networks' files:
#   [observations.stations]
#   files = "stations"

[output]
name = "{name}"

# None of these needs an account. Only the domain's part of each download is kept.
[sources.gfs]  # weather
url = "{gfs}"
degrees = {gfs_degrees}

[sources.edgar]  # emissions from human activity
url = "{edgar}"
{years}

[sources.fires]
url = "{fires}"
"""
_GASES = {
    "ch4": """\
[species.ch4]
{correlation}
[observations.tropomi_ch4]
hold_day = false  # publish each day at once, and revise it when its orbits come

""",
    "co2": """\
[species.co2]
background_ppm = {ppm:.0f}  # a first guess of the air that flows in; observations correct it
{correlation}# The land's uptake is CarbonTracker's, of another year. VPRM follows the weather:
#   [species.co2.biosphere]
#   vegetation = "vegetation.nc"

# OCO-2's Lite files, which need an account with NASA:
#   [observations.oco2]
#   files = "oco2"

""",
    "nox": """\
# These three react with one another, and are estimated together.
[species.nox]
{correlation}{half_width_of_gas}
[species.nmvoc]
{correlation}{half_width_of_gas}
[species.co]
{correlation}
# Publish each day at once, and revise it when its orbits come.
[observations]
tropomi_no2.hold_day = false
tropomi_hcho.hold_day = false
tropomi_co.hold_day = false

# Monitors of NO2, CO and O3 from OpenAQ, with a free key in OPENAQ_API_KEY:
#   [sources.openaq]

""",
}
_TROPOMI = """
[sources.tropomi]  # satellite columns
catalogue_url = "{catalogue}"
url = "{tropomi}"
"""
_SOURCES = {
    "ch4": """
[sources.wetlands]
url = "{wetlands}"

[sources.boundary]  # the methane that flows in
url = "{boundary}"
""",
    "co2": """
[sources.carbontracker]  # CO2 from the land and the sea
url = "{carbontracker}"
""",
    "nox": """
[sources.land]  # land cover and leaf area, for the plants' isoprene
url = "{land}"

# Clean background air flows in. Downwind of polluted lands, take it from WACCM:
#   [sources.waccm]
""",
}
_PPM_IN_2020, _PPM_A_YEAR = 413.0, 2.5  # NOAA's global mean


def _quoted(text: str) -> str:
    """Write a TOML string, which has JSON's escapes and needs one more."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def settings_text(
    folder: Path, focus: str, gases: list[str], plan: Plan, start: date, end: date | None
) -> str:
    """Return the ``config.toml`` that goes into a folder."""
    domain, (columns, rows) = plan.domain, plan.domain.cells
    sources = Gfs(), Tropomi(), Edgar(), Wetlands(), Fires(), Boundary(), CarbonTracker(), Land()
    correlation = f"correlation_km = {2 * plan.cell_km:.0f}  # two cells\n"
    text = _SETTINGS.replace("{gases}", "".join(_GASES.get(gas, "") for gas in gases))
    text += _TROPOMI * (not set(gases).isdisjoint(Tropomi.gases))
    return (text + "".join(_SOURCES.get(gas, "") for gas in gases)).format(
        ppm=_PPM_IN_2020 + _PPM_A_YEAR * (start.year - 2020),
        start=start,
        end=f"end = {end}\n" * bool(end),
        bbox=f"[{', '.join(f'{side:g}' for side in domain.bbox or ())}]",
        buffer=BUFFER_KM,
        step=domain.cell_degrees,
        columns=columns,
        rows=rows,
        cell_km=plan.cell_km,
        focus=_quoted(focus),
        lag=plan.filter.lag_days,
        half_width=plan.filter.half_width_km,
        correlation=correlation * (plan.cell_km > 50),
        half_width_of_gas=f"half_width_km = {4 * plan.cell_km:.0f}\n" * (plan.cell_km > 50),
        name=re.sub(r"[^A-Za-z0-9_-]+", "-", folder.resolve().name).strip("-")[:64] or "fluxwatch",
        gfs_degrees=max(one for one in (0.25, 0.5, 1.0) if one <= domain.cell_degrees),
        catalogue=Tropomi().catalogue_url,
        years="\n".join(
            f"{key} = {min(start.year, getattr(Edgar(), key))}"
            for key in dict.fromkeys(
                "pollutant_year" if gas in REACTIVE else "year" for gas in gases
            )
        ),
        **{type(one).__name__.lower(): one.url for one in sources},
    )
