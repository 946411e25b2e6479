import netCDF4
import numpy as np
import pytest

from fluxwatch.adapters.inventory import Inventory
from fluxwatch.adapters.weather import WeatherArchive
from fluxwatch.core.regrid import regrid
from fluxwatch.core.units import CH4
from fluxwatch.transport.air import Air
from fluxwatch.transport.mesh import Mesh
from fluxwatch.transport.model import Transport
from tests.made_up import tracer

SPIN_UP_HOURS = 3


@pytest.mark.real
def test_the_plume_matches_cmaqs_on_the_same_weather_and_emissions(samples, record_property):
    folder = samples / "gridded"
    inventory = Inventory([folder / "cmaq/prior-emissions.nc"], CH4)
    sectors = [
        field
        for _, field, _ in inventory.read(inventory.select(np.datetime64("2022-12-07").item()))
    ]
    mesh = Mesh(sectors[0].grid)
    gas = tracer(mesh, 1, sum(regrid(field, mesh.grid) for field in sectors)[..., None])
    with WeatherArchive(sorted((folder / "wrf/australia_25h").iterdir()), mesh.grid) as archive:
        weather = [Air.from_weather(archive.read(time), mesh) for time in archive.times]
    q, ours = np.zeros((*mesh.shape, 1), np.float32), []
    for hour in range(24):
        Transport(mesh).run(q, gas, weather[hour : hour + 2])
        ours.append(q[0, ..., 0].copy())
    with netCDF4.Dataset(folder / "cmaq/conc_template.nc") as dataset:
        theirs = 1e-6 * np.asarray(dataset["CH4"][1:, 0], float)

    ours, theirs = (
        (maps - maps.mean(axis=(1, 2), keepdims=True))[SPIN_UP_HOURS:].ravel()
        for maps in (np.array(ours), theirs)
    )
    correlation, amplitude = np.corrcoef(ours, theirs)[0, 1], ours.std() / theirs.std()
    record_property("correlation", float(correlation))
    record_property("amplitude", float(amplitude))
    assert correlation >= 0.90
    assert 0.85 <= amplitude <= 1.15
