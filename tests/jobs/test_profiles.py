"""Months, weekdays and hours: from weights and EDGAR's tables to the air and the totals."""

from datetime import date, timedelta

import numpy as np
import pytest

from fluxwatch.adapters.inventory.profiles import read_months, read_weeks
from fluxwatch.config import Settings
from fluxwatch.config.gas import ProfileSettings
from fluxwatch.core.grid import Grid
from fluxwatch.core.profiles import Profile
from fluxwatch.core.sources import UNLISTED, Sources
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.errors import InputError, SettingsError
from fluxwatch.inversion.drivers import Drivers
from fluxwatch.inversion.ensemble import Prior
from fluxwatch.inversion.forecast import BuiltInForecast
from fluxwatch.products.published import read_facts
from fluxwatch.transport.inflow import Inflow
from fluxwatch.transport.mesh import Mesh
from tests.jobs.runs import notes, run, table
from tests.made_up import NOON, steady_weather

LON = np.array([-75.0, 0, 120, 190])
NINE_ON_MONDAY = np.zeros((12, 7, 24))
NINE_ON_MONDAY[:, 0, 9] = 1


def write_tables(folder):
    """Coal burns from 06:00 to 07:00 on workdays, and half as much all day at weekends."""
    folder.mkdir()
    hours = "".join(f",h{hour}" for hour in range(1, 25))
    hourly = ["Country_code_A3,activity_code,month_id,Daytype_id" + hours]
    for month in range(1, 13):
        for kind, shares in (1, np.eye(24)[6]), (2, np.full(24, 1 / 24)):
            hourly.append(f"KAZ,PRO,{month},{kind},{','.join(map(str, shares))}")
    days = range(7, 0, -1)
    for name, lines in {
        "hourly_profiles": hourly,
        "weekly_profiles": ["Country_code_A3,activity_code,Weekday_id,daily_factor"]
        + [f"KAZ,PRO,{day},{(1 if day > 5 else 2) / 12}" for day in days],
        "weekdays": ["Weekend_type_id;weekday_name;Weekday_id;Daytype_id"]
        + [f"4;x;{day};{1 + (day > 5)}" for day in days],
        "weekenddays": ["Weekend_type_id;Country_code_A3", "4;KAZ"],
    }.items():
        (folder / f"{name}.csv").write_text("\n".join([*lines, ""]))
    return ProfileSettings.model_construct(edgar_weeks=folder).tables


@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
def test_a_years_total_and_each_months_share_are_kept_everywhere(zone):
    rng = np.random.default_rng(0)
    profile = Profile(rng.random((12, 7, 24)), months := rng.random(12), zone)
    year = Window(np.datetime64("2024", "ms"), np.datetime64("2025", "ms"))
    factors = profile.factors(year, LON)
    assert factors.mean(axis=0) == pytest.approx(1)
    february = factors[31 * 24 : 60 * 24].sum(axis=0) / len(factors)
    assert february == pytest.approx(months[1] / months.sum())


def test_hours_are_local_by_the_sun_or_by_a_zone_with_its_summer_time():
    def peaks(monday, zone):
        around = Window(Window.of_day(monday - timedelta(1)).start, Window.of_day(monday).end)
        return (Profile(NINE_ON_MONDAY, zone=zone).factors(around, LON).argmax(0) - 24).tolist()

    # At 190 degrees, as in Tonga and Samoa, the date is that of the west.
    assert peaks(date(2024, 6, 3), None) == [14, 9, 1, -4]
    assert peaks(date(2024, 6, 3), "Europe/Berlin") == [7] * 4
    assert peaks(date(2024, 1, 8), "Europe/Berlin") == [8] * 4


def test_the_air_gets_the_days_mass_in_the_hours_that_have_it():
    mesh = Mesh(Grid.from_box(0, 0, 3, 3, 1), layers=5)
    gas = {"inventory": [], "floor": 0, "lifetime_years": 1e9}
    table = {"start": "2024-06-01", "domain": {"bbox": [0, 0, 3, 3]}, "species": {"ch4": gas}}
    settings, scaled = Settings.model_validate(table), np.zeros((2, 3, 3), np.float32)
    scaled[0] = 1e-9
    sources = Sources(("a", UNLISTED), ("a", UNLISTED), scaled, 0 * scaled, 1 + scaled[1])
    hourly = np.zeros((24, 3, 3))
    hourly[7] = 24

    def columns(factors):
        drivers = {"ch4": Drivers(sources, Inflow.uniform(mesh.shape), factors)}
        state = Prior(settings, mesh, "ch4", sources.groups).draw(
            NOON, {"ch4": np.zeros(mesh.shape)}
        )
        state.concentration[:] = 0
        for window in Window(NOON, NOON + 24 * HOUR).split(6):
            BuiltInForecast(settings, mesh, steady_weather(mesh, 24)[::3], drivers)(
                {"ch4": state}, window, {}
            )
            yield mesh.shares @ state.concentration.mean(axis=(1, 2, 3))

    whole = list(columns({}))[-1]
    assert np.array(list(columns({0: hourly}))) / whole == pytest.approx([0, 1, 1, 1], abs=1e-3)


def test_a_run_publishes_the_days_mean_and_names_its_tables(configure, folder):
    steady = table(run(configure(output="steady"), 1)).prior["domain"]
    write_tables(folder / "edgar")
    changes = {
        "species.ch4.profiles": {"edgar_weeks": "edgar", "country": "KAZ", "time_zone": "UTC"},
        "species.ch4.sectors.enf.months": [0] * 5 + [1] + [0] * 6,
    }
    product = run(configure(changes), 1)
    ratio = table(product).prior["domain"] / steady
    # The first of June 2024 is one of that month's ten days of weekend.
    assert ratio["pro_coal"] == pytest.approx(30 / (10 + 2 * 20), rel=1e-3)
    assert ratio["enf"] == pytest.approx(366 / 30, rel=1e-3)
    assert ratio["swd_ldf"] == 1
    assert "no hours or weekdays for" in notes(product)["inventory"]
    assert "weekdays.csv" in str(read_facts(product))

    with pytest.raises(SettingsError, match="The codes are PRO"):
        run(configure(changes | {"species.ch4.sectors.enf.activity": "ENF"}, output="bad"), 1)


def test_faulty_tables_are_refused_by_name(tmp_path):
    tables = write_tables(tmp_path / "edgar")
    with pytest.raises(InputError, match=r"weekenddays.*'CHN'"):
        read_weeks(*tables, country="CHN")
    tables[0].write_text(tables[0].read_text().replace("KAZ,PRO,3,2,", "KAZ,PRO,3,3,"))
    with pytest.raises(InputError, match=r"hourly_profiles.*month_id 3, daytype_id 2"):
        read_weeks(*tables, country="KAZ")


@pytest.mark.real
def test_edgars_own_tables(samples):
    folder = samples / "gridded/profiles"
    tables = ProfileSettings.model_construct(edgar_weeks=folder / "edgar_aux").tables
    (week,) = read_weeks(*tables, country="SCG").values()
    assert week.sum(axis=(1, 2)) == pytest.approx(1)
    assert week[0, 0, 12] / week[0, 0].sum() == pytest.approx(0.074534161)
    assert week[0, 5, 12] / week[0, 5].sum() == pytest.approx(0.05815161)

    monthly = folder / "edgar_monthly_profiles_r1_china.csv"
    rice = read_months(monthly, ["CHN", "16"], "Rice cultivation")
    assert (rice[0], rice[5]) == pytest.approx((0, 0.21324), abs=1e-5)
    assert read_months(monthly, ["CHN", "16"], "Agricultural soils, animals") == pytest.approx(
        1 / 12
    )
    with pytest.raises(InputError, match="such as 'Rice cultivation'"):
        read_months(monthly, ["CHN"], "rice")
