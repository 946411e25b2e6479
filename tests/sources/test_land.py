from datetime import date

import pytest
from numpy.testing import assert_allclose

from fluxwatch.adapters.land import LandMaps, summarise
from fluxwatch.core.windows import Window
from fluxwatch.errors import FluxwatchError
from fluxwatch.jobs.files import matching
from fluxwatch.jobs.prepare_biogenic import Biogenic

DAY = date(2024, 6, 1)
GASES = {f"species.{gas}.inventory": "none" for gas in ("nox", "nmvoc", "co")}


def test_the_land_is_fetched_once_and_read_across_the_dateline(connect):
    source, store = connect("land", GASES)
    assert "plant types and leaf area" in source.probe(Window.of_day(DAY))
    with pytest.raises(FluxwatchError, match="not downloaded yet"):
        Biogenic(store.settings, "nmvoc", store.grid).by_land_cover(DAY)
    for _ in range(2):
        assert source.fetch(Window.of_day(DAY)) == []
    assert store.changes == 2

    found, files, notes = LandMaps(matching([store.folder]), store.grid).on(DAY)
    assert_allclose(found.leaf_area, 3)
    assert_allclose(found.cover, 0.9, 1e-6)
    assert notes == ["The leaf area maps do not cover 2024-06-01; those for 2020-06-01 were used."]
    assert summarise(files[1]).details["fractions"]["crops"] == pytest.approx(0.4)
    shares = Biogenic(store.settings, "nmvoc", store.grid).by_land_cover(DAY)
    assert_allclose(shares["broadleaf_deciduous_temperate_trees"], 2000 / 2240.4, 1e-6)
