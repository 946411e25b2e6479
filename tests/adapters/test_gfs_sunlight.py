from datetime import timedelta

import eccodes
import numpy as np
import pytest

from fluxwatch.adapters.weather import WeatherArchive
from fluxwatch.core.grid import Grid
from tests.adapters.weather_files import START
from tests.stand_ins.weather import gfs_file

DOMAIN = Grid.from_box(0, 0, 10, 10, 5)


def write(folder, cycle_hour, lead, mean, **keys):
    """Write a forecast whose DSWRF is ``mean`` everywhere."""
    content, index = gfs_file(START.item() + timedelta(hours=cycle_hour), lead, 15)
    first, after = (int(line.split(b":")[1]) for line in index.splitlines()[-2:])
    message = eccodes.GRIBMessage(eccodes.codes_new_from_message(content[first:after]))
    message.set({"packingType": "grid_simple"} | keys)
    message.set_array("values", np.full(message["numberOfValues"], float(mean)))
    (path := folder / f"{cycle_hour}.{lead}").write_bytes(content[:first] + message.get_buffer())
    return path


def sunlight_in(paths):
    with WeatherArchive(paths, DOMAIN) as archive:
        return [
            one.sunlight and (round(float(one.sunlight.values.mean())), one.sunlight_hours)
            for one in map(archive.read, archive.times)
        ]


@pytest.mark.parametrize("number", [192, 7], ids=["NCEP", "WMO"])
def test_means_since_a_restart_become_means_since_the_instant_before(tmp_path, number):
    means = {3: 100, 4: 150, 6: 300, 9: 500, 12: 249}
    paths = [write(tmp_path, 0, *pair, parameterNumber=number) for pair in means.items()]
    # 4 x 150 - 3 x 100, (6 x 300 - 4 x 150) / 2, a restart, and a rounding below zero.
    assert sunlight_in(paths) == [(100, 3), (300, 1), (600, 2), (500, 3), (0, 3)]


def test_means_of_two_forecasts_are_not_subtracted(tmp_path):
    paths = [write(tmp_path, 6, 3, 100), write(tmp_path, 0, 12, 300)]
    assert sunlight_in(paths) == [(100, 3), (300, 6)]


def test_sunlight_at_the_top_of_the_air_is_passed_over(tmp_path):
    assert sunlight_in([write(tmp_path, 0, 3, 100, typeOfFirstFixedSurface=8)]) == [None]
