from datetime import date

import numpy as np
import pytest
import xarray as xr

from fluxwatch.adapters.sources.web import UnavailableError
from fluxwatch.core.windows import Window
from fluxwatch.jobs.files import matching
from tests.stand_ins.server import as_file

DAY = Window.of_day(date(2024, 6, 1))


def test_land_and_sea_of_the_same_date_are_kept_around_the_domain(connect):
    source, store = connect("carbontracker")
    assert source.fetch(DAY) == []
    own, after = matching([store.folder])
    assert (own.name, after.name) == ("CT2022.flux1x1.20200601.nc", "CT2022.flux1x1.20200602.nc")
    kept = xr.load_dataset(own)
    assert set(kept) == {"bio_flux_opt", "ocn_flux_opt", "time_components"}
    assert (kept.title, kept.bio_flux_opt.substance) == ("CarbonTracker CT2022", "CO2")
    assert (kept.time.size, kept.time[0]) == (8, np.datetime64("2020-06-01T01:30"))
    assert kept.longitude.size < 30
    # At 172.5 E, 01:30 UTC is 13:00 by the sun: 2 - 7 sin(105 degrees). Then comes the night.
    land = 1e6 * kept.bio_flux_opt.sel(longitude=172.5, latitude=-17.5).values
    assert land[[0, 4]] == pytest.approx([-4.7615, 2], abs=1e-4)


@pytest.mark.parametrize(("year", "days"), [(2020, ["0228", "0229"]), (2019, ["0228"])])
def test_a_leap_day_takes_the_day_before_where_the_year_has_none(connect, services, year, days):
    connect("carbontracker", year=year)[0].fetch(Window.of_day(date(2024, 2, 28)))
    assert sorted(one.path[-11:-3] for one in services.requests) == [f"{year}{day}" for day in days]


def test_a_year_that_the_release_has_only_begun_is_an_error(connect):
    source, _ = connect("carbontracker", year=2021)
    for ask in (source.probe, source.fetch):
        with pytest.raises(UnavailableError, match=r"flux1x1.2021\d{4}.nc is not there"):
            ask(DAY)


@pytest.mark.real
def test_a_real_file_keeps_its_values(connect, services, samples):
    whole = samples / "gridded/inventory/CT2015.flux1x1.2014-mean.nc"
    services.answer = lambda request: as_file(request, whole.read_bytes())
    source, store = connect("carbontracker", {"domain.bbox": [-8, 40, 9, 52]})
    assert "2 MB a day" in source.probe(DAY)
    source.fetch(DAY)
    kept = xr.load_dataset(matching([store.folder])[0], decode_times=False)
    original = xr.load_dataset(whole, decode_times=False).sel(lon=kept.lon, lat=kept.lat)
    xr.testing.assert_equal(kept, original.drop_vars(["fossil_flux_imp", "fire_flux_imp"]))
