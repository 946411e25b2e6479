"""Made-up chemistry in the layouts of WACCM's server and of CAMS's composition forecasts."""

import io
import zipfile
from datetime import UTC, datetime

import numpy as np
import xarray as xr

from fluxwatch.adapters.waccm import FORECAST
from fluxwatch.core.grid import Grid, edges_from_centres
from fluxwatch.core.windows import HOUR
from fluxwatch.synthetic.formats.waccm import write_waccm
from fluxwatch.transport.chemistry.background import background
from tests.stand_ins import grids

COMPOSITION = "cams-global-atmospheric-composition-forecasts"
KEPT_SINCE = np.datetime64("2024-01-01")
#: The name in the file, the molar mass in g/mol, and the ppb at the ground.
CAMS = {
    "ozone": ("go3", 48.0, 35),
    "carbon_monoxide": ("co", 28.01, 120),
    "nitrogen_dioxide": ("no2", 46.01, 0.3),
    "nitrogen_monoxide": ("no", 30.01, 0.05),
    "peroxyacetyl_nitrate": ("pan", 121.05, 0.2),
    "hydrogen_peroxide": ("h2o2", 34.01, 1.5),
    "formaldehyde": ("hcho", 30.03, 0.7),
    "methyl_peroxide": ("ch3ooh", 48.04, 0.4),
    "isoprene": ("c5h8", 68.12, 0.1),
    "ethene": ("c2h4", 28.05, 0.06),
    "propene": ("c3h6", 42.08, 0.02),
    "propane": ("c3h8", 44.1, 0.25),
    "methacrolein_mvk": ("ispd", 70.09, 0.08),
    "methyl_glyoxal": ("ch3cocho", 72.06, 0.03),
}
_PASCALS = np.array([0, 20, 80, 150, 200, 150, 80, 30, 1]) * 100.0
_SIGMA = np.array([0.993, 0.88, 0.67, 0.35, 0.1, 0, 0, 0, 0])


def waccm(folder, name):
    """Return the file of a name, or None if the server has none."""
    try:
        day = np.datetime64(datetime.strptime(name, FORECAST).replace(tzinfo=UTC).date(), "ms")
    except ValueError:
        return None
    if day < KEPT_SINCE:
        return None
    # As in the model, there are points on the poles and on the meridian of Greenwich.
    grid = Grid(*map(edges_from_centres, (np.arange(0, 360, 7.5), np.linspace(-90, 90, 24))))
    hours = np.arange(0, 24, 6)
    lon, lat = np.radians(grid.centres)
    pattern = 1 + 0.2 * np.cos(lat) * np.sin(lon + lat + hours[:, None, None, None] / 24)
    clean = background((_PASCALS + 1e5 * _SIGMA)[:, None, None], 35, 120)
    species = {name: pattern * profile for name, profile in clean.items()}
    times = day + hours * HOUR
    path = write_waccm(
        folder, grid=grid, times=times, sigma=_SIGMA, pressure=_PASCALS, species=species
    )
    return path.read_bytes()


def cams(folder, request):
    """Answer a request to the composition forecasts, whose layout is the greenhouse gases'."""
    assert (request["type"], request["time"]) == (["forecast"], ["00:00"])
    like = zipfile.ZipFile(io.BytesIO(grids.cams(folder, request | {"variable": ["methane"]})))
    data = xr.load_dataset(like.extract("data_mlev.nc", folder), decode_cf=False)
    for name, grams, ppb in (CAMS[one] for one in request["variable"] if one in CAMS):
        ratio = ppb * 1e-9 * grams / 28.9647
        data[name] = data.ch4.copy(data=data.ch4.values * (ratio / grids.CAMS_RATIO))
    data.drop_vars("ch4").to_netcdf(folder / "cams.nc")
    return grids.zipped({"data_mlev.nc": (folder / "cams.nc").read_bytes()})
