import json

import numpy as np
import pystac
import pytest
import shapely

from benchmarks.rig import checksums
from fluxwatch.core.units import TG_PER_YEAR
from fluxwatch.products.estimate import interval_90
from fluxwatch.products.folders import sha256
from fluxwatch.products.published import read_facts
from tests.jobs.runs import cf_findings, dataset, notes, run, table

LAMBERT = {
    "centre": [66, 45],
    "cells": [9, 10],
    "cell_km": 80,
    "parallels": [30, 60],
    "meridian": 50,
}


@pytest.mark.parametrize(
    "grid", [{}, {"domain.bbox": None, "domain.lambert": LAMBERT}], ids=["degrees", "lambert"]
)
def test_products_follow_cf_and_stac(configure, folder, tmp_path, grid):
    product = run(configure(grid), 1)
    for name in ("emissions", "members", "concentrations", "observations"):
        assert cf_findings(product / f"{name}.nc", tmp_path / "report") == ""
        assert dataset(product, name).title.startswith("SYNTHETIC")
    item = pystac.Item.from_file(product / "manifest.json")
    item.validate()
    listed = {name: asset.extra_fields["file:checksum"] for name, asset in item.assets.items()}
    assert listed == {
        path.name: f"1220{sha256(path)}"
        for path in product.iterdir()
        if path.name != "manifest.json"
    }
    assert str(folder) not in (product / "manifest.json").read_text()
    assert {entry["role"] for entry in read_facts(product)["inputs"]} == {
        "weather",
        "inventory",
        "ch4_boundary",
        "tropomi_ch4",
        "stations",
    }


def test_the_table_the_map_and_the_members_agree(configure):
    product = run(configure(), 2)
    maps, members, totals = (
        dataset(product, "emissions"),
        dataset(product, "members"),
        table(product),
    )
    whole = totals.loc["domain", "all"]
    for name in ("prior", "posterior"):
        assert (maps[f"ch4_{name}"] * maps.cell_area).sum() / TG_PER_YEAR == pytest.approx(
            whole[name], rel=1e-5
        )
        assert totals.loc["domain"].drop("all")[name].sum() == pytest.approx(whole[name], rel=1e-5)
    assert maps.ch4_posterior.min() >= 0
    assert maps.ch4_posterior_lower.min() >= 0
    assert members.ch4_factor.min() > 0
    assert totals.posterior_lower.min() >= 0

    factor = members.ch4_factor.set_xindex("ch4_group_name").sel(
        ch4_group_name=members.ch4_sector_group
    )
    flux = (members.ch4_scaled * factor + members.ch4_fixed).sum("ch4_sector")
    flux = flux + members.ch4_floor * members.ch4_unlisted
    summed = (flux * members.cell_area).sum(["time", "lat", "lon"])
    bounds = interval_90(summed.values / TG_PER_YEAR)
    assert bounds == pytest.approx([whole.posterior_lower, whole.posterior_upper], rel=1e-5)


def test_a_day_is_published_at_once_and_once_more_when_it_leaves_the_lag(configure):
    settings = configure()
    first = run(settings, 1)
    before = checksums(first)
    assert run(settings, 4) == settings.output.products / "2024-06-04/v1"
    status = {
        f"{p.parent.name[-2:]}/{p.name}": read_facts(p)["status"]
        for p in settings.output.products.glob("2*/v*")
    }
    assert sorted(name for name in status if status[name] == "final") == ["01/v2", "02/v2"]
    assert len(status) == 6
    assert checksums(first) == before
    early, late = (table(first.with_name(v)).loc["domain", "all"] for v in ("v1", "v2"))
    assert late.error_reduction > early.error_reduction


def test_the_analysis_draws_the_model_towards_the_observations(configure):
    seen = dataset(run(configure(), 2), "observations")
    used = seen.isel(observation=seen.fate.values == 0)
    assert (used.observed - used.posterior).std() < (used.observed - used.forecast).std()
    assert used.posterior_spread.mean() < used.forecast_spread.mean()


def test_region_names_stay_text_and_regions_beyond_the_domain_are_reported(configure, folder):
    boxes = {"=1+1": (61, 41, 63, 43), "Aqtöbe, 西": (58, 44, 62, 46), "far": (0, 0, 1, 1)}
    features = [
        {"properties": {"NAME": n}, "geometry": shapely.box(*b).__geo_interface__}
        for n, b in boxes.items()
    ]
    (folder / "inputs/regions.geojson").write_text(
        json.dumps({"type": "FeatureCollection", "features": features})
    )
    product = run(configure(), 1)
    assert list(table(product).index.unique("region")) == ["domain", "'=1+1", "Aqtöbe, 西"]
    assert "50%" in notes(product)["partial_region"]
    assert "far" in notes(product)["region_outside"]


def test_the_interval_holds_nine_in_ten():
    draws = np.random.default_rng(0).normal(size=(20_000, 51))
    lower, upper = interval_90(draws[:, 1:])
    assert np.mean((lower < draws[:, 0]) & (draws[:, 0] < upper)) == pytest.approx(0.9, abs=0.008)
