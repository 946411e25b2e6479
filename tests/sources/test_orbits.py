import re
from dataclasses import replace
from datetime import UTC, date, datetime

import netCDF4
import numpy as np
import pytest

from fluxwatch.adapters.sources.web import ServiceError
from fluxwatch.adapters.tropomi.methane import read_methane
from fluxwatch.adapters.tropomi.names import role_by_name
from fluxwatch.adapters.tropomi.subset import subset_name, trim_orbit
from fluxwatch.config import TropomiSettings
from fluxwatch.core.grid import Grid
from fluxwatch.core.windows import Window
from fluxwatch.jobs.files import matching
from tests.adapters.column_files import CO, HCHO, NO2, read
from tests.stand_ins.grids import zipped
from tests.stand_ins.orbits import Orbit
from tests.stand_ins.server import Reply, as_json, listening
from tests.stand_ins.services import USER

DAY = Window.of_day(date(2024, 6, 1))
WIDE = {"domain.bbox": [130, -25, -130, -10]}
REACTING = {f"species.{gas}.inventory": "none" for gas in ("nox", "nmvoc", "co")}
REACTING["chemistry.biogenic.fluxes"] = "none"


def account(services, **changes):
    urls = {"url": f"{services.url}/download", "login_url": f"{services.url}/login"}
    return {"user": USER, "password": {"env": "DATA_SPACE_PASSWORD"}, **urls, **changes}


def assert_same_pixels(whole, part, grid):
    theirs, ours = (read_methane(path, TropomiSettings(), grid).kept for path in (whole, part))
    for name, values in theirs.arrays().items():
        np.testing.assert_array_equal(getattr(ours, name), values)
    return len(ours)


def test_just_the_orbits_over_the_domain_are_fetched_across_pages_and_the_dateline(
    connect, services, tmp_path
):
    services.answer.page = 1
    source, store = connect("tropomi", WIDE)
    assert source.fetch(DAY) == []
    assert any("$skip" in one.query for one in services.requests)
    orbits, pixels = Orbit.between(DAY.start.item(), DAY.end.item()), 0
    for orbit in orbits:
        (whole := tmp_path / orbit.name).write_bytes(services.answer.orbit(orbit.number))
        if store.has(subset_name(orbit.name)):
            pixels += assert_same_pixels(whole, store.folder / subset_name(orbit.name), store.grid)
        else:
            assert not read_methane(whole, TropomiSettings(), store.grid).kept
    assert pixels > 100
    assert 3 < len(services.asked("/mirror")) < len(orbits) / 2


def test_each_estimated_gas_has_its_product_fetched_and_probed(connect, services):
    services.fail("/mirror/OFFL/L2__HCHO", Reply(404))
    source, store = connect("tropomi", REACTING, account=account(services))
    assert source.fetch(DAY) == []
    paths = matching([store.folder])
    assert set(map(role_by_name, paths)) == {"tropomi_ch4", NO2, HCHO, CO}
    assert len(services.asked("/download")) == len(paths) / 4
    for role, low, high in (NO2, 0.04, 0.08), (HCHO, 0.15, 0.3), (CO, 80, 95):
        kept = (read(path, role, store.grid).kept for path in paths if role_by_name(path) == role)
        assert low < 1e9 * np.concatenate([one.value for one in kept]).mean() < high

    services.faults.clear()
    first = Orbit.between(DAY.start.item(), DAY.end.item())[0]
    for role in ("tropomi_ch4", NO2, HCHO, CO):  # a whole week of each would be slow to make
        listed = {"value": [{"Id": "1", "Name": replace(first, role=role).name}]}
        services.fail("/catalogue", as_json(listed), times=2)  # on each side of the dateline
    assert re.findall(r"(\w+): 1 orbits", source.probe(DAY)) == ["CH4", "NO2", "HCHO", "CO"]


def test_one_product_that_never_comes_is_a_failure_whatever_the_others_do(connect, services):
    services.fail("/mirror/OFFL/L2__NO2", Reply(404))
    with pytest.raises(ServiceError, match="of NO2 it has given no orbit"):
        connect("tropomi", REACTING, now=datetime(2024, 6, 12, tzinfo=UTC))[0].fetch(DAY)


def test_an_empty_day_is_no_failure(connect, services):
    services.answer.now = datetime.fromisoformat("2024-06-02")
    for name, day in ("tropomi", DAY), ("blended", Window.of_day(date(2024, 8, 1))):
        source, store = connect(name)
        assert (source.fetch(day), matching([store.folder])) == ([], [])


def test_only_the_best_version_of_an_orbit_is_fetched(connect, services):
    name = Orbit(34_375).name
    listed = name, name.replace("_020600_", "_020400_"), name.replace("OFFL", "NRTI")
    services.fail("/catalogue", as_json({"value": [{"Id": "1", "Name": one} for one in listed]}))
    assert connect("tropomi")[0].fetch(DAY) == []
    assert [one.path.split("/")[-1] for one in services.asked("/mirror")] == [name]


MIRROR_FAULTS = {
    "is not there": Reply(404),
    "bytes where": lambda reply: replace(reply, body=reply.body[:5000]),
    "listed checksum": lambda reply: replace(reply, body=reply.body[::-1]),
}


@pytest.mark.parametrize("cause", MIRROR_FAULTS)
def test_a_bad_copy_in_the_mirror_is_named_or_else_comes_from_the_data_space(
    connect, services, cause
):
    services.fail("/mirror", MIRROR_FAULTS[cause])
    source, store = connect("tropomi", WIDE)
    missing = source.fetch(DAY)
    assert any(cause in text for text in missing)
    assert matching([store.folder]) == []

    services.fail("/mirror", Reply(404))
    services.faults[0][0] = r"_\d{4}[1-46-9]_03"  # the others have no size or checksum to fail
    source, store = connect("tropomi", WIDE, by_hand=True, account=account(services))
    assert source.fetch(DAY) == []
    assert len(matching([store.folder])) == len(missing)
    assert len(services.asked("/login")) == 1
    assert {
        one.path.split("/")[1] for one in services.requests if "authorization" in one.headers
    } == {"download"}


def test_a_damaged_orbit_rests_and_a_mirror_that_gives_nothing_has_failed(connect, services):
    services.fail("/mirror", MIRROR_FAULTS["listed checksum"])
    missing, asked = connect("tropomi")[0].fetch(DAY), len(services.asked("/mirror"))
    assert connect("tropomi")[0].fetch(DAY) == missing
    assert len(services.asked("/mirror")) == asked > 0
    with pytest.raises(ServiceError, match="no orbit in the week up to 2024-06-01"):
        connect("tropomi", now=datetime(2024, 6, 12, tzinfo=UTC))[0].fetch(DAY)
    assert len(services.asked("/mirror")) == 2 * asked


def test_a_blended_orbit_with_no_pixel_is_kept(tmp_path):
    with netCDF4.Dataset(raw := tmp_path / Orbit(1).name.replace("OFFL", "BLND"), "w") as empty:
        empty.createDimension("nobs", 0)
        for name in ("longitude", "latitude"):
            empty.createVariable(name, "f4", "nobs")
    trim_orbit(
        raw, part := tmp_path / subset_name(raw.name), grid := Grid.from_box(0, 0, 1, 1, 0.25)
    )
    assert not read_methane(part, TropomiSettings(), grid).kept


def test_a_withdrawn_token_is_renewed_and_a_zip_is_unpacked(connect, services):
    services.fail("/mirror", Reply(503))
    services.fail("/download", Reply(401), times=1)
    services.fail("/download", lambda reply: replace(reply, body=zipped({"a/b.nc": reply.body})))
    source, store = connect("tropomi", account=account(services))
    assert source.fetch(DAY) == []
    assert b"grant_type=refresh_token" in services.asked("/login")[-1].body
    assert any(read_methane(path, TropomiSettings()).kept for path in matching([store.folder]))


def test_the_password_follows_no_redirect_and_a_wrong_one_is_said(connect, services):
    with pytest.raises(ServiceError, match="refused the account's user and password"):
        connect("tropomi", account=account(services, user="nobody"))[0].probe(DAY)
    with listening(lambda _: Reply()) as elsewhere:
        services.fail("/login", Reply(307, headers={"Location": elsewhere.url}))
        with pytest.raises(ServiceError, match="answered 307, with no token"):
            connect("tropomi", account=account(services))[0].probe(DAY)
    assert elsewhere.requests == []


def test_blended_orbits_include_the_one_that_began_the_day_before(connect):
    source, store = connect("blended")
    assert source.fetch(DAY) == []
    paths = matching([store.folder])
    assert [path.name[20:31] for path in (paths[0], paths[-1])] == ["20240531T22", "20240601T23"]
    counts = [len(read_methane(path, TropomiSettings(), store.grid).kept) for path in paths]
    assert 0 < np.count_nonzero(counts) < 4


@pytest.mark.real
@pytest.mark.parametrize(
    ("pattern", "box"),
    [
        ("cases/bowen_ch4/S5P*", (148.5, -23.2, 149.5, -22.5)),
        ("satellite/blended/whole/*02858*", (-115, 30, -100, 42)),
    ],
)
def test_trimming_a_real_orbit_changes_no_observation(samples, tmp_path, pattern, box):
    (whole,), grid = samples.glob(pattern), Grid.from_box(*box, 0.25)
    trim_orbit(whole, part := tmp_path / whole.name, grid)
    assert assert_same_pixels(whole, part, grid) > 50
    assert part.stat().st_size < whole.stat().st_size / 2
