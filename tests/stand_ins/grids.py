"""Made-up global inventories and methane, in the layouts of their services."""

import io
import zipfile
import zlib

import numpy as np
import xarray as xr

from fluxwatch.core.grid import Grid
from fluxwatch.synthetic.formats.edgar import write_edgar
from fluxwatch.synthetic.formats.geoschem import write_boundary
from fluxwatch.synthetic.world import climatology

# As in a real release, one sector is not asked for, and some that are asked for are absent.
SECTORS = {"PRO_COAL": 4, "PRO_GAS": 3, "ENF": 5, "SWD_LDF": 2, "ENE": 0.2, "TNR_Aviation_LTO": 0.1}
WETLAND_MOLECULES, BURNT = 2e10, 1e-10  # cm-2 s-1, and kg m-2 s-1, in January
CAMS_RATIO = 1.05e-6  # kg/kg at the ground
LAT, LON = {"units": "degrees_north"}, {"units": "degrees_east"}


def globe(step):
    return Grid.from_box(-180, -90, 180, 90, step)


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def edgar_flux(sector, grid):
    if sector == "TOTALS":
        return sum(edgar_flux(one, grid) for one in SECTORS)
    lon, lat = np.radians(grid.x), np.radians(grid.y)[:, None]
    phase = zlib.crc32(sector.encode()) % 17
    pattern = np.sin((20 + phase) * lon + phase) * np.sin(47 * lat + phase)
    return 1e-12 * SECTORS[sector] * np.exp(3 * pattern)


def edgar(folder, sector, year, step):
    grid = globe(step)
    path = write_edgar(folder, sector=sector, year=year, grid=grid, flux=edgar_flux(sector, grid))
    return zipped({path.name: path.read_bytes(), "_readme.html": "<html></html>"})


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
    ratio = CAMS_RATIO * (1 - (137 - levels) / 2000)[:, None, None]
    values = np.broadcast_to(np.float32(ratio), (leads.size, 1, levels.size, lat.size, lon.size))
    since = {"units": "seconds since 1970-01-01", "calendar": "proleptic_gregorian"}
    valid = start.astype(int) + 3600 * leads.astype(int)[None]
    xr.Dataset(
        {"ch4": (axes, values, {"units": "kg kg**-1", "long_name": "Methane"})},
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
