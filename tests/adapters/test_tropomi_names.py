from itertools import permutations
from pathlib import Path

import numpy as np
import pytest

from fluxwatch.adapters.tropomi.names import OrbitName, newest_versions, parse_name
from fluxwatch.errors import SettingsError


def named(
    stream="OFFL",
    product="L2__CH4___",
    start="20220825T035000",
    orbit=25208,
    version="03_020500",
    produced="20230101T000000",
    ending=".nc",
):
    return Path(
        f"S5P_{stream}_{product}_{start}_20220825T053130_{orbit:05d}_{version}_{produced}{ending}"
    )


@pytest.mark.parametrize("product", ["L2__CH4___", "L2__CO____", "L2__HCHO__", "L1B_RA_BD7"])
@pytest.mark.parametrize("ending", [".nc", ".SUB.nc4"])
def test_every_field_is_read_whatever_the_product(product, ending):
    assert parse_name(named(product=product, orbit=809, ending=ending)) == OrbitName(
        stream="OFFL",
        product=product,
        start=np.datetime64("2022-08-25T03:50:00", "ms"),
        end=np.datetime64("2022-08-25T05:31:30", "ms"),
        orbit=809,
        collection=3,
        processor=(2, 5, 0),
        produced=np.datetime64("2023-01-01", "ms"),
    )


@pytest.mark.parametrize(
    "path", [Path("orbit.nc"), named(ending=".nc.part"), named(start="20221325T035000")]
)
def test_other_names_are_not_granules(path):
    assert parse_name(path) is None


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (named("RPRO", produced="20240101T000000"), named("RPRO", version="03_020600")),
        (named(version="03_020800"), named(version="03_031100")),
        (named("RPRO", version="02_020500"), named()),
        (named(produced="20240101T000000"), named("RPRO")),
        (named(), named(produced="20230102T000000")),
        (named(ending=".SUB.nc4"), named()),
        (named("NRTI", version="03_020900"), named()),
    ],
)
def test_one_version_of_an_orbit_is_kept_in_any_order(old, new):
    others = [named(orbit=25209), named(product="L2__CO____")]
    for paths in permutations([old, new, *others]):
        assert newest_versions(paths) == (sorted([new, *others]), {old: new})


def test_a_file_given_twice_or_in_two_folders_is_read_once():
    first, second = Path("a") / named(), Path("b") / named()
    assert newest_versions([second, first, second]) == ([second], {first: second})
    assert newest_versions([first, second]) == ([second], {first: second})


def test_near_real_time_pieces_of_an_orbit_are_all_kept():
    pieces = [named("NRTI"), named("NRTI", start="20220825T035500")]
    assert newest_versions(pieces) == (pieces, {})


def test_an_unknown_file_is_left_for_its_reader_to_report(tmp_path):
    stray = tmp_path / "stray.nc"
    stray.write_bytes(b"<html>")
    assert newest_versions([stray]) == ([stray], {})


def test_blended_and_operational_methane_are_never_mixed():
    with pytest.raises(SettingsError, match="15 ppb apart"):
        newest_versions([named(), named("BLND", orbit=25300)])
