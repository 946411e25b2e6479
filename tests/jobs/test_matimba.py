"""A real NO2 plume: the Matimba and Medupi power stations on 25 July 2021.

The sample lacks some of what a run needs. Assumed are: a clear sky (its cloud cover is 4 %), which
lets 75 % of the sunlight through; a specific humidity of 4 g/kg, as in the dry season; the weather
of 23:00 again at midnight; and clean air and bare ground, with next to no other emission.
"""

from datetime import UTC, date, datetime

import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from benchmarks.rig import rewrite
from fluxwatch.adapters.tropomi.columns import read_columns
from fluxwatch.core.grid import Grid
from fluxwatch.core.observations import Observations
from fluxwatch.core.sun import sun_height, unclouded
from fluxwatch.core.units import PPB
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.inversion.reacting import Reacting
from fluxwatch.inversion.tags import FAMILIES
from fluxwatch.jobs.domain import Domain
from fluxwatch.jobs.sample_days import sample_days
from fluxwatch.products.emissions import read_members
from fluxwatch.synthetic.formats.edgar import write_edgar
from fluxwatch.synthetic.formats.land import write_land
from fluxwatch.synthetic.formats.tropomi_columns import write_column_orbit
from fluxwatch.transport.canopy import Land
from fluxwatch.transport.chemistry.reactions import CARRIED
from tests.jobs.runs import run, table

pytestmark = pytest.mark.real
DAY, AROUND = date(2021, 7, 25), Grid.from_box(24, -26, 30, -22, 0.5)
# A lognormal factor whose logarithm has a spread of 0.83 has a spread of 100 % itself.
SETTINGS = f"""
start = {DAY}
domain = {{bbox = [25.2, -24.95, 28.5, -22.95], cell_degrees = 0.1, layers = 9, top_hpa = 600}}
weather.files = "era5*"
chemistry.biogenic.land = "land.nc"
observations.tropomi_no2.files = "S5P*"
filter = {{members = 28, lag_days = 0, window_hours = 24}}

[species]
nmvoc.inventory = "edgar"
co.inventory = "edgar"

[species.nox]
inventory = "edgar"
points = "plants.csv"
mass_as = "NO2"
prior_error = 0.83
broad_error = 0
sectors.power = {{height_m = [200, 600], hours = {[1] * 24}, weekdays = {[1] * 7}}}
"""


def write_weather(case, folder):
    for kind in ("pressure_levels", "single_levels"):
        data = xr.load_dataset(case / f"era5_{kind}_20210725.nc").drop_vars("expver")
        midnight = data.isel(valid_time=[-1])
        midnight["valid_time"] = midnight.valid_time + HOUR
        data = xr.concat([data, midnight], "valid_time")
        if kind == "pressure_levels":
            data["q"] = data.t.dims, np.full(data.t.shape, 0.004), {"units": "kg kg**-1"}
        else:
            places = np.meshgrid(data.longitude, data.latitude)
            light = [unclouded(Window(t - HOUR, t), *places) for t in data.valid_time.values]
            data["ssrd"] = data.t2m.dims, 0.75 * 3600 * np.stack(light), {"units": "J m**-2"}
        data.to_netcdf(folder / f"era5_{kind}.nc")


def write_orbit(case, folder):
    data = xr.load_dataset(case / "tropomi_no2_20210725.nc")
    time, lon, lat = data.time.values.astype("M8[ms]"), data.lon.values, data.lat.values
    path = write_column_orbit(
        folder, "tropomi_no2", orbit=19_594, times=np.full(len(lon), time), lon=lon, lat=lat,
        corner_lon=data.lonc.values, corner_lat=data.latc.values, column=data.NO2.values,
        precision=1.1e-5,  # the scatter of the background
        qa=1.0, surface_pressure=data.psurf.fillna(90_000).values,
    )  # fmt: skip
    kernel = data.averaging_kernel.fillna(1).values
    # The total air mass factor is absent. High up, the light's path is the geometric one, here for
    # a view 20 degrees from the nadir, and the kernel is that path over the total factor.
    geometric = 1 / sun_height(time, 0, lon, lat) + 1 / np.cos(np.radians(20))
    with netCDF4.Dataset(path, "a") as granule:
        product = granule["PRODUCT"]
        product["averaging_kernel"][0] = kernel
        product["air_mass_factor_total"][0] = geometric / kernel[..., -4]
        product["air_mass_factor_troposphere"][0] = data.air_mass_factor_troposphere.fillna(1)
        for name in ("tm5_constant_a", "tm5_constant_b"):
            product[name][:] = data[name].mean(["nrows", "nobs"])
    return path


def write_emissions(case, folder):
    plants = pd.read_csv(case / "prior_power_plants_2018.csv")
    columns = {"longitude": "lon", "latitude": "lat", "nox_emis_ty": "emission"}
    plants = plants[list(columns)].rename(columns=columns).assign(unit="t/yr", sector="power")
    plants.to_csv(folder / "plants.csv", index=False)
    none = np.zeros(AROUND.shape)
    write_land(folder / "land.nc", AROUND, Land.of({"barren": none + 1}, none))
    for gas in ("nox", "nmvoc", "co"):
        write_edgar(
            folder / "edgar", sector="RCO", year=2021, grid=AROUND, flux=none + 1e-15, gas=gas
        )


def modelled(settings, product, pixels):
    """Run the day with the published mean emissions, and sample it at the pixels themselves."""
    domain = Domain(settings)
    with sample_days(domain, datetime.now(UTC), lambda *_: None) as sampler:
        (day,) = sampler.days(DAY, 1)
    estimates = {gas: read_members(product / "members.nc", gas) for gas in day.drivers}
    factors = {gas: one.factors.mean(axis=-1, keepdims=True) for gas, one in estimates.items()}
    air = np.stack([day.first_fields[name] / PPB for name in CARRIED], -1)[..., None].astype("f4")
    model = Reacting(settings, domain.mesh, day.weather, day.drivers)
    seen = dict.fromkeys(FAMILIES, Observations.none()) | {"nox": pixels}
    return model.run(air, Window.of_day(DAY), seen, factors)[0]["nox"].equivalents[:, 0]


def test_the_plume_lies_on_the_observed_one_and_the_estimate_rises(samples, tmp_path):
    case = samples / "cases/matimba_no2"
    write_weather(case, tmp_path)
    write_emissions(case, tmp_path)
    orbit, settings = write_orbit(case, tmp_path), rewrite(tmp_path / "config.toml", SETTINGS, {})
    power = table(product := run(settings, 1)).query("species == 'nox'").loc["domain", "power"]

    pixels = read_columns(orbit, "tropomi_no2", settings.observations.tropomi_no2, AROUND).kept
    pixels = pixels[(abs(pixels.lon - 26.8) < 1.5) & (abs(pixels.lat + 23.95) < 0.85)]
    correlation = np.corrcoef(pixels.value, modelled(settings, product, pixels))[0, 1]
    assert len(pixels) == 2317
    assert correlation >= 0.7
    assert power.prior == pytest.approx(0.0304, rel=0.01)
    assert 0.05 < power.posterior < 0.13
