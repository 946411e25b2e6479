import re
from pathlib import Path

import pytest
from pydantic import BaseModel

from fluxwatch.config import load_settings
from fluxwatch.errors import SettingsError

ROOT = Path(__file__).parents[1]
LEAST = """start = 2024-08-09
[domain]
bbox = [170, -20, -170, -10]
[weather]
files = "w/*.nc"
[species.ch4]
inventory = ["i.nc"]
"""


def load(tmp_path, text):
    (tmp_path / "config.toml").write_text(text)
    return load_settings(tmp_path / "config.toml")


def test_paths_are_relative_to_the_file_and_windows_habits_do_no_harm(tmp_path):
    settings = load(tmp_path, "\ufeff" + LEAST.replace("\n", "\r\n"))
    assert settings.weather.files == (tmp_path / "w/*.nc",)
    assert settings.output.state == tmp_path / "state"
    assert (settings.start.month, settings.end) == (8, None)


def test_the_text_false_is_false(tmp_path):
    settings = load(tmp_path, LEAST + '[observations.tropomi_ch4]\nkeep_water = "False"')
    assert settings.observations.tropomi_ch4.keep_water is False


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LEAST + "[filter]\nmembres = 5", "filter: unknown key 'membres'; did you mean 'members'"),
        (LEAST + "[filter]\nwindow_hours = 5", "filter.window_hours"),
        (LEAST + "prior_error = nan", "prior_error"),
        (LEAST + '[observations.stations]\ntime_zone = "Mars"', "no time zone"),
        ("end = 2024-01-01\n" + LEAST, "before start"),
        (LEAST.replace("-20, -170, -10", "-10, -170, -20"), "west, south, east, north"),
        (LEAST.replace("bbox", "# bbox"), "either bbox"),
        ("start = ", "not TOML"),
        (LEAST.replace('"w/*.nc"', "\u201cw\u201d"), "curly quotes"),
        (LEAST.replace("files = ", "files =\u00a0"), "no plain space"),
        (LEAST.replace("w/*", "w\\*"), "paths with /"),
        (LEAST + "prior_error = 0,5", "decimals with a point"),
        (LEAST + '[output]\nname = "a b"', "output.name: use up to 64 letters"),
        (LEAST.replace('files = "w/*.nc"', ""), r"give weather.files, or .*\[sources.gfs\]"),
        (LEAST + "[sources.gfs]\n[sources.era5]", "gfs and era5 both give the weather"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(SettingsError, match=message):
        load(tmp_path, text)


def test_the_commented_settings_show_every_key_with_its_default(tmp_path):
    text = (ROOT / "config.toml").read_text()
    plain = load(tmp_path, text)
    assert load(tmp_path, re.sub(r"(?m)^#(\w+ = )", r"\1", text)) == plain

    def keys(section):
        for name, value in section:
            yield from keys(value) if isinstance(value, BaseModel) else [name]

    assert [key for key in keys(plain) if not re.search(rf"{key}( = |[.\]])", text)] == []


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_settings_as_windows_editors_save_them(tmp_path, encoding):
    path = tmp_path / "config.toml"
    path.write_bytes(LEAST.replace("w/*", "Météo/*").encode(encoding))
    assert load_settings(path).weather.files == (tmp_path / "Météo/*.nc",)
