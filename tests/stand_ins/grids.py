"""Made-up global inventories and gases, in the layouts of their services."""

import io
import zipfile
import zlib

import numpy as np
import xarray as xr

from fluxwatch.core.grid import Grid
from fluxwatch.core.windows import solar_hour
from fluxwatch.synthetic.formats.edgar import write_edgar
from fluxwatch.synthetic.formats.geoschem import write_boundary
from fluxwatch.synthetic.world import climatology

# As in a real release, one sector is not asked for, and some that are asked for are absent.
SECTORS = {"PRO_COAL": 4, "PRO_GAS": 3, "ENF": 5, "SWD_LDF": 2, "ENE": 0.2, "TNR_Aviation_LTO": 0.1}
CO2_SECTORS = {"ENE": 900, "TRO": 400, "NMM": 200, "PRO_FFF": 50, "TNR_Ship": 30, "FFF": 10}
SECTORS_OF = {
    "CH4": SECTORS,
    "CO2": CO2_SECTORS,
    "NOx": {"ENE": 2, "IND": 2, "TRO": 3, "RCO": 0.4, "TNR_Ship": 1, "AGS": 0.3, "AWB": 0.1},
    "NMVOC": {"IND": 2, "TRO": 2, "RCO": 2, "PRU_SOL": 3, "PRO_FFF": 1, "AWB": 0.3},
    "CO": {"ENE": 1, "IND": 10, "TRO": 10, "RCO": 15, "IRO": 3, "AWB": 4},
}
RESPIRATION, UPTAKE, SEA = 2e-6, 7e-6, -1e-8  # mol m-2 s-1; the uptake is that at noon
WETLAND_MOLECULES, BURNT = 2e10, 1e-10  # cm-2 s-1, and kg m-2 s-1, in January
CAMS_RATIO, CAMS_CO2_RATIO = 1.05e-6, 6.4e-4  # kg/kg at the ground
# The name in the file, the ratio at the ground, and the share of it that each level loses.
_CAMS = {"methane": ("ch4", CAMS_RATIO, 5e-4), "carbon_dioxide": ("co2", CAMS_CO2_RATIO, 1e-4)}
LAT, LON = {"units": "degrees_north"}, {"units": "degrees_east"}


def globe(step):
    return Grid.from_box(-180, -90, 180, 90, step)


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def edgar_flux(sector, grid, gas="CH4"):
    if sector == "TOTALS":
        return sum(edgar_flux(one, grid, gas) for one in SECTORS_OF[gas])
    lon, lat = np.radians(grid.x), np.radians(grid.y)[:, None]
    phase = zlib.crc32(sector.encode()) % 17
    pattern = np.sin((20 + phase) * lon + phase) * np.sin(47 * lat + phase)
    return 1e-12 * SECTORS_OF[gas][sector] * np.exp(3 * pattern)


def edgar(folder, gas, sector, year, step):
    flux = edgar_flux(sector, grid := globe(step), gas)
    path = write_edgar(folder, sector=sector, year=year, grid=grid, flux=flux, gas=gas.lower())
    return zipped({path.name: path.read_bytes(), "_readme.html": "<html></html>"})


def carbontracker(folder, day):
    """Land and sea share every cell, so that any domain has both."""
    grid, times = globe(1), np.datetime64(day, "ms") + np.arange(90, 1440, 180, "m8[m]")
    sun = np.sin(np.pi * (solar_hour(times[:, None, None], grid.x) - 6) / 12).clip(0)
    fluxes = {
        "bio_flux_opt": RESPIRATION - UPTAKE * sun,
        "ocn_flux_opt": SEA,
        "fossil_flux_imp": 1e-7,
        "fire_flux_imp": 1e-8,
    }
    axes, shape = ("time", "latitude", "longitude"), (times.size, *grid.shape)
    days = (times - np.datetime64("2000-01-01")) / np.timedelta64(1, "D")
    parts = np.int32([time.timetuple()[:6] for time in times.tolist()])
    xr.Dataset(
        {
            name: (axes, np.broadcast_to(np.float32(flux), shape), {"units": "mol m-2 s-1"})
            for name, flux in fluxes.items()
        }
        | {"time_components": (("time", "calendar_components"), parts)},
        {
            "time": ("time", days, {"units": "days since 2000-01-01 00:00:00 UTC"}),
            "latitude": ("latitude", grid.y, LAT),
            "longitude": ("longitude", grid.x, LON),
        },
        {"averaging_period_length_hours": 3, "version": "CT2022 1x1 3-hourly fluxes"},
    ).to_netcdf(folder / "ct.nc", encoding={one: {"zlib": True, "complevel": 1} for one in fluxes})
    return (folder / "ct.nc").read_bytes()


def _hemco(folder, variables, months, step):
    grid, hours = globe(step), (months - np.datetime64("1985-01-01T00")).astype(float)
    time = "time", hours, {"units": "hours since 1985-01-01 00:00:00", "calendar": "standard"}
    shape, axes = (len(months), *grid.shape), ("time", "lat", "lon")
    data = xr.Dataset(
        {
            name: (axes, np.broadcast_to(np.float32(values), shape), {"units": unit})
            for name, (values, unit) in variables.items()
        },
        {"time": time, "lat": ("lat", grid.y, LAT), "lon": ("lon", grid.x, LON)},
    )
    data.to_netcdf(folder / "hemco.nc", encoding={name: {"zlib": True} for name in variables})
    return (folder / "hemco.nc").read_bytes()


def wetcharts(folder, step):
    months = np.arange("2010-01", "2020-01", dtype="M8[M]")
    season = 1 + (np.arange(120) % 12 > 4)[:, None, None]
    return _hemco(folder, {"emi_ch4": (WETLAND_MOLECULES * season, "molec/cm2/s")}, months, step)


def gfed(folder, year, month, step):
    kinds = "TEMP", "AGRI", "DEFO", "BORF", "PEAT", "SAVA", "TOTL"
    burnt = {f"DM_{kind}": (BURNT * month * (year - 2018), "kg/m2/s") for kind in kinds}
    return _hemco(folder, burnt, np.array([f"{year}-{month:02}"], "M8[M]"), step)


def boundary(folder, day, levels):
    """Methane that grows by 10 ppb a year, and is 8 ppb higher on odd days than on even ones."""
    grid = Grid(np.arange(-181.25, 179, 2.5), np.arange(-91.0, 92, 2).clip(-90, 90))
    edges, times = (
        np.linspace(1, 0, levels + 1),
        np.datetime64(day, "ms") + np.arange(0, 24, 3, "m8[h]"),
    )
    profile = climatology(1e5 * (edges[1:] + edges[:-1]) / 2)[:, None, None]
    ppb = 10 * (day.toordinal() / 365.25 - 2024) + 8 * (day.toordinal() % 2 - 0.5)
    values = np.broadcast_to(profile * (1 + ppb / 1900), (8, levels, *grid.shape))
    return write_boundary(
        folder, grid=grid, times=times, sigma_edges=edges, values=values
    ).read_bytes()


def cams(folder, request):
    north, west, south, east = request["area"]
    start, leads = (
        np.datetime64(request["date"][0][:10], "s"),
        np.array(request["leadtime_hour"], float),
    )
    levels = np.sort(np.array(request["model_level"], float))
    lat, lon = np.arange(north, south - 0.01, -0.5), np.arange(west, east + 0.01, 0.5)
    axes = "forecast_period", "forecast_reference_time", "model_level", "latitude", "longitude"
    shape, gases = (leads.size, 1, levels.size, lat.size, lon.size), {}
    for name, ground, loss in (_CAMS[one] for one in request["variable"]):
        ratio = np.float32(ground * (1 - loss * (137 - levels)))[:, None, None]
        gases[name] = axes, np.broadcast_to(ratio, shape), {"units": "kg kg**-1"}
    since = {"units": "seconds since 1970-01-01", "calendar": "proleptic_gregorian"}
    valid = start.astype(int) + 3600 * leads.astype(int)[None]
    xr.Dataset(
        gases,
        {
            "forecast_period": (axes[0], leads, {"units": "hours"}),
            "forecast_reference_time": (axes[1], [start.astype(int)], since),
            "model_level": (axes[2], levels, {"units": "1"}),
            "latitude": (axes[3], lat, LAT),
            "longitude": (axes[4], lon, LON),
            "valid_time": ((axes[1], axes[0]), valid, since),
        },
        {"GRIB_centre": "ecmf"},
    ).to_netcdf(folder / "cams.nc")
    return zipped({"data_mlev.nc": (folder / "cams.nc").read_bytes()})
