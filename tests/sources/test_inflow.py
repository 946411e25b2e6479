from datetime import date

import numpy as np
import pandas as pd
import pytest

from fluxwatch.adapters import cams
from fluxwatch.adapters.boundary import boundary_times, climatology_in, read_boundary, summarise
from fluxwatch.adapters.sources.web import ServiceError
from fluxwatch.adapters.subset import trim_maps
from fluxwatch.adapters.zips import open_datasets
from fluxwatch.core.grid import Grid
from fluxwatch.core.interpolate import levels_on
from fluxwatch.core.units import CH4, CO2, PPB, Species
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.jobs.files import matching
from tests.sources.conftest import WITH_CO2
from tests.stand_ins import grids

DAY = Window.of_day(date(2024, 6, 1))


def at_900_hpa(path, grid):
    pressure = np.full((1, *grid.shape), 900e2)
    return levels_on(read_boundary(path, CH4, 0), grid, pressure, pressure[0] + 100e2) / PPB


def test_a_climatology_with_growth_stands_in_until_the_days_own_field_comes(connect, services):
    source, store = connect("boundary")
    assert source.fetch(DAY) == []
    assert any("continuation-token" in one.query for one in services.requests)
    first, second = matching([store.folder])
    assert (
        climatology_in(first, CH4) == "a climatology: the weeks around this date in 2023, +10 ppb"
    )
    assert boundary_times(second, CH4).tolist() == [DAY.end]
    made_up = at_900_hpa(first, store.grid)

    services.answer.boundary_days = date(2022, 12, 1), date(2024, 6, 1)
    connect("boundary")[0].fetch(DAY)
    assert (climatology_in(first, CH4), boundary_times(first, CH4).size) == ("", 8)
    assert climatology_in(second, CH4)
    # The stand-in's days differ by 8 ppb from one to the next, which a mean must lose.
    np.testing.assert_allclose(abs(at_900_hpa(first, store.grid) - made_up), 4, atol=0.5)


def test_a_version_or_a_season_that_is_not_there_is_named(connect, services):
    with pytest.raises(ServiceError, match="has no version v1999"):
        connect("boundary", version="v1999")[0].fetch(DAY)
    services.answer.boundary_days = date(2023, 1, 1), date(2023, 5, 28)
    with pytest.raises(ServiceError, match="this season in no year"):
        connect("boundary")[0].fetch(DAY)


def test_cams_forecasts_span_the_day(connect):
    source, store = connect("cams")
    assert source.fetch(DAY) == []
    before, own = matching([store.folder])
    assert boundary_times(before, CH4)[-1] == DAY.start
    assert boundary_times(own, CH4).tolist() == (DAY.start + np.arange(3, 25, 3) * HOUR).tolist()
    field = read_boundary(own, CH4, 7)
    assert field.grid.contains(*store.grid.centres).all()
    np.testing.assert_allclose(field.values[0], grids.CAMS_RATIO * 28.9647 / 16.043, rtol=1e-6)
    assert (field.pressure + 1e5 * field.sigma).ravel()[[0, -1]] == pytest.approx(
        [998.8e2, 9.9e2], rel=0.01
    )


@pytest.mark.parametrize("beside_boundary", [False, True])
def test_cams_gives_the_gases_that_the_boundary_fields_do_not(connect, services, beside_boundary):
    other = {"sources.boundary.url": f"{services.url}/boundary"} if beside_boundary else {}
    source, store = connect("cams", WITH_CO2 | other)
    assert source.fetch(DAY) == []
    for _, request, _ in services.answer.jobs.values():
        assert request["variable"] == ["methane", "carbon_dioxide"][beside_boundary:]
    _, own = matching([store.folder])
    with open_datasets(own) as (dataset,):
        assert ("ch4" in dataset.variables) != beside_boundary
        field = cams.fields(own, dataset, CO2).read(0)
    np.testing.assert_allclose(field.values[0], 421.22e-6, rtol=1e-5)


@pytest.mark.real
class TestRealFiles:
    @pytest.mark.parametrize(
        ("name", "gas", "grams", "mean"),
        [
            ("egg4", "ch4", 16.043, 1997.73e-9),
            ("egg4", "co2", 44.01, 419.525e-6),
            ("eac4", "o3", 48, 29.52e-9),
        ],
    )
    def test_cams_at_the_ground(self, samples, name, gas, grams, mean):
        (path,), species = (
            samples.glob(f"gridded/cams/{name}*.zip"),
            Species(gas, gas, grams / 1e3, "ppb", (0, 1)),
        )
        with open_datasets(path) as datasets:
            (fields,) = filter(None, (cams.fields(path, one, species) for one in datasets))
            read = [fields.read(index) for index in range(fields.times.size)]
        assert np.mean([one.values[0] for one in read]) == pytest.approx(mean, rel=2e-4, abs=0)
        table = pd.read_csv(samples / "gridded/cams/model_levels_60.csv", na_values="-")
        middles = (read[0].pressure + 101_325 * read[0].sigma).ravel()[::-1] / 100
        np.testing.assert_allclose(middles, table["pf [hPa]"][1:], atol=1e-3)

    def test_inspect_knows_cams(self, samples):
        summary = summarise(samples / "gridded/cams/egg4_co2_ch4_20200101.zip")
        assert (summary.format, summary.kept, summary.details["levels"]) == ("CAMS", 8 * 60 * 9, 60)

    @pytest.mark.parametrize("box", [(170, -25, -170, -10), (43, 38, 91, 84)])
    def test_trimming_geos_chem_changes_nothing_inside(self, samples, tmp_path, box):
        (whole,), grid = samples.glob("gridded/geoschem/*Restart*"), Grid.from_box(*box, 1)
        trim_maps(whole, part := tmp_path / "part.nc4", grid, names=["SpeciesRst_CH4"])
        np.testing.assert_allclose(at_900_hpa(part, grid), at_900_hpa(whole, grid), rtol=1e-6)
        assert part.stat().st_size < whole.stat().st_size / 10
