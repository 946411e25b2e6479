import json
from datetime import date

import pytest
import shapely

from fluxwatch.adapters import geojson
from fluxwatch.adapters.borders import countries
from fluxwatch.config import load_settings, size
from fluxwatch.core.regions import near, region_shares
from fluxwatch.errors import InputError, SettingsError
from fluxwatch.jobs import plan
from fluxwatch.jobs.domain import Domain
from fluxwatch.jobs.init import box_place, country_place, file_place, initialise
from tests.jobs.runs import command

START = date(2024, 6, 1)


@pytest.fixture(autouse=True)
def _machine(monkeypatch):
    monkeypatch.setattr(plan.os, "sched_getaffinity", lambda _: {0, 1})
    monkeypatch.setattr(plan, "machine_memory", lambda: 8e9)


def domain_of(place, folder):
    return Domain(load_settings(initialise(folder, place, ["ch4"], START, None)["config"]))


def polygons(folder, *rings, names=()):
    features = [
        {"properties": {"NAME": name}, "geometry": {"type": "Polygon", "coordinates": [ring]}}
        for name, ring in zip(names or map(str, range(len(rings))), rings, strict=True)
    ]
    text = json.dumps({"type": "FeatureCollection", "features": features})
    (folder / "own.geojson").write_text(text, encoding="utf-8-sig")
    return folder / "own.geojson"


def square(west, south, east, north):
    return [[west, south], [east, south], [east, north], [west, north], [west, south]]


@pytest.mark.parametrize(
    ("asked", "name", "km2", "provinces", "step"),
    [
        ("KAZ", "Kazakhstan", 2_724_900, 16, 0.25),
        ("fiji", "Fiji", 18_274, 0, 0.25),
        ("fr", "France (main part)", 551_695, 13, 0.25),
        ("RUS", "Russian Federation", 17_098_246, 6, 0.75),
    ],
)
def test_a_country_lies_whole_in_its_domain(tmp_path, asked, name, km2, provinces, step):
    domain = domain_of(country_place(asked), tmp_path)
    areas, notes = (
        domain.regions.areas,
        [n for n in domain.regions.notes() if n.code != "small_region"],
    )
    assert (domain.focus, notes, domain.settings.domain.cell_degrees) == (name, [], step)
    # A source that is even over all land must reach the total whole, however long the coast.
    land = region_shares(
        list(near((one.outline for one in countries()), domain.grid)), domain.grid
    )[0].sum(axis=0)
    assert (areas[name] * land).sum() / 1e6 == pytest.approx(km2, rel=0.04)
    assert len(parts := list(areas.values())[2:]) == provinces
    assert not parts or 0.96 < (sum(parts) * land).sum() / (areas[name] * land).sum() < 1.001
    assert not areas[name][:2].any()
    assert not areas[name][:, [0, 1, -2, -1]].any()


def test_every_country_gets_a_plan_and_valid_provinces():
    for country in countries():
        if country.key != "ATA":
            assert min(plan.plan_for(plan.main_part(country.outline), ["ch4"]).domain.cells) > 10
        assert shapely.is_valid([country.outline, *country.provinces().values()]).all()


def test_the_grid_follows_the_machine(monkeypatch):
    china = country_place("CHN").outline
    assert plan.plan_for(china, ["ch4"]).domain.cell_degrees == 0.5
    monkeypatch.setattr(plan, "machine_memory", lambda: 2.2e9)
    assert plan.plan_for(china, ["ch4"]).domain.cell_degrees == 1
    monkeypatch.setattr(plan, "machine_memory", lambda: 1e9)
    with pytest.raises(SettingsError, match=r"Even 2,\d+ cells .* 1.0 GB .* machine's 1.0"):
        plan.plan_for(china, ["ch4"])


def test_settings_too_large_for_the_machine_are_refused_with_the_numbers(configure, folder):
    configure({"domain.cell_degrees": 0.001})
    for name in ("check", "run", "serve"):
        result = command(name, cwd=folder)
        assert result.returncode == 2
        assert "12,000 by 10,000 cells with 12 members need about 726.6 GB" in result.stderr
    assert size.machine_memory() > 1e9


@pytest.mark.parametrize(
    ("make", "text", "message"),
    [
        (country_place, "Kazakstan", r"Did you mean KAZ \(Kazakhstan\)"),
        (country_place, "KZK", r"Did you mean KAZ"),
        (country_place, "korea", r"PRK .* KOR|KOR .* PRK"),
        (country_place, "ATA", "spans 360 degrees"),
        (box_place, "72,40,60,50", "from 72 eastward to 60 is 348 degrees"),
        (box_place, "60,50,72,40", "north, 40, is not above its south, 50"),
        (box_place, "60,40,60,50", "are one meridian"),
        (box_place, "30,-104,33,-101", "not in degrees"),
        (box_place, "60,40,nan,50", "not in degrees"),
        (box_place, "60,40,72", "not four numbers"),
    ],
)
def test_a_wrong_place_is_refused(tmp_path, make, text, message):
    with pytest.raises(SettingsError, match=message):
        initialise(tmp_path / "new", make(text), ["ch4"], START, None)


def test_a_box_and_a_polygon_may_cross_the_dateline(tmp_path):
    box = domain_of(box_place("177, -20, -178, -15"), tmp_path / "box")
    own = domain_of(file_place(polygons(tmp_path, square(177, -20, -178, -15))), tmp_path / "own")
    assert box.settings.domain.bbox == own.settings.domain.bbox == (174.5, -22.25, -175.5, -12.75)
    assert box.regions.areas[box.focus].sum() == pytest.approx(own.regions.areas["0"].sum())


def test_any_name_survives_the_settings(tmp_path):
    name = 'Ürümqi "乌" \\ {x}\n=1+1 😀\x7f'
    path = polygons(tmp_path, square(87, 43, 88, 44), names=[name])
    assert list(domain_of(file_place(path), tmp_path / "一").regions.areas) == ["domain", name]


@pytest.mark.parametrize(
    ("properties", "names"),
    [
        (
            [{"NAME_1": "Texas", "NAME_2": "Lee"}, {"NAME_1": "Ohio", "NAME_2": "Lee"}],
            ["Lee", "Lee (2)"],
        ),
        ([{"name": "Isles"}, {"name": "Isles"}], ["Isles"]),
        ([{"kind": "shale", "Basin": "A"}, {"kind": "shale", "Basin": "B"}], ["A", "B"]),
        ([{"name": ""}, {"name": None, "id": 7}], ["region 1", "7"]),
    ],
)
def test_features_are_named_as_exports_name_them(tmp_path, properties, names):
    geometries = (shapely.box(n, 0, n + 1, 1).__geo_interface__ for n in (0, 2))
    features = [
        {"properties": p, "geometry": g} for p, g in zip(properties, geometries, strict=True)
    ]
    (tmp_path / "own").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    assert list(geojson.read_regions(tmp_path / "own")) == names


def test_bad_polygons_are_named(tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"'0' is no valid polygon: Self-intersection\[1 1\]"):
        file_place(polygons(tmp_path, [[0, 0], [2, 2], [2, 0], [0, 2], [0, 0]]))
    with pytest.raises(InputError, match=r"reaches from 500000, 4e\+06 .*WGS 84"):
        file_place(polygons(tmp_path, square(5e5, 4e6, 6e5, 5e6)))
    monkeypatch.setattr(geojson, "MAX_VERTICES", 9)
    with pytest.raises(InputError, match="has 10 vertices, and the limit is 9"):
        file_place(polygons(tmp_path, square(0, 0, 1, 1), square(2, 2, 3, 3)))


def test_the_command_never_overwrites(tmp_path):
    words = "init", "kz", "--country", "KAZ", "--species", "CH4", "--json"
    assert json.loads(command(*words, cwd=tmp_path).stdout)["focus"] == "Kazakhstan"
    assert len((tmp_path / "kz/config.toml").read_text().splitlines()) < 50
    again = command(*words, cwd=tmp_path)
    assert (again.returncode, "already there" in again.stderr) == (2, True)


def test_one_reacting_gas_brings_the_others_with_plants_and_their_own_year(tmp_path):
    words = "--bbox", "14,49,20,53", "--species", "nox", "--start", "2021-07-10"
    assert command("init", tmp_path / "pl", *words).returncode == 0
    settings = load_settings(tmp_path / "pl/config.toml")
    assert list(settings.species.gases) == ["nox", "nmvoc", "co"]
    assert set(settings.sources.in_use()) == {"edgar", "fires", "land", "tropomi", "gfs"}
    assert settings.sources.edgar.pollutant_year == 2021
