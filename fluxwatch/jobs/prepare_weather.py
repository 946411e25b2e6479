"""A day's weather on the mesh, or a clear account of the hours that are missing."""

from functools import lru_cache
from itertools import groupby

import numpy as np

from fluxwatch.adapters.weather import WeatherArchive
from fluxwatch.config import WeatherSettings
from fluxwatch.core.arrays import Bools, Times
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.errors import FluxwatchError, MissingWeatherError
from fluxwatch.jobs.files import matching
from fluxwatch.jobs.input_file import InputFile
from fluxwatch.products.record import DayRecord
from fluxwatch.transport.air import DAY_DEPTH, NIGHT_DEPTH, Air
from fluxwatch.transport.mesh import Mesh

_MIXING_NOTES = {
    "diagnosed": "For all or part of the day the weather has no mixing depth; it was diagnosed "
    "from temperature and wind.",
    "default": "The weather has neither mixing depth nor temperature, so a default depth was used: "
    f"{NIGHT_DEPTH:.0f} m at night and up to {DAY_DEPTH:.0f} m by day.",
}


def prepare_weather(
    files: list[InputFile],
    day: Window,
    mesh: Mesh,
    settings: WeatherSettings,
    record: DayRecord,
    *,
    reacts: bool = False,
) -> list[Air]:
    """Return the air at each hour of the day, at its end, and at the weather's times between."""
    gap = np.timedelta64(round(settings.max_gap_hours * 3600), "s")
    hours = np.arange(day.start, day.end + HOUR, HOUR)
    paths, copies = (
        [one.path for one in files if not one.problem and one.is_copy == is_copy]
        for is_copy in (False, True)
    )
    with WeatherArchive(paths, mesh.grid, copies) as archive:
        known = archive.times
        missing = hours[~_bridged(hours, known, gap)]
        if missing.size:
            raise MissingWeatherError(_explain(missing, archive, files, settings))

        @lru_cache(maxsize=2)
        def air(index: int) -> Air:
            return Air.from_weather(archive.read(known[index]), mesh, reacts=reacts)

        marks = np.union1d(hours, known[day.contains(known)])
        before, after = np.searchsorted(known, marks, "right") - 1, np.searchsorted(known, marks)
        weather = [
            air(a).towards(air(b), mark) for mark, a, b in zip(marks, before, after, strict=True)
        ]

    used = Window(known[before[0]], known[after[-1]])
    record.inputs += [one.use() for one in files if one.touches(used)]
    for source, text in _MIXING_NOTES.items():
        if any(one.mixing_source == source for one in weather):
            record.note(f"{source}_mixing_depth", text)
    if not all(one.knows_convection for one in weather[1:]):
        text = "For all or part of the day the weather has no convective rain, so no air was lifted"
        record.note(
            "no_convection",
            f"{text} by clouds. In summer or the tropics, emissions may come out too low.",
        )
        for path, cause in archive.rain_faults.items():
            record.note("no_convection", f"The rain in {path.name} was left out: {cause}.")
    for path, cause in archive.sunlight_faults.items():
        record.note("no_sunlight", f"The sunlight in {path.name} was left out: {cause}.")
    if reacts:
        _note_assumptions(weather, record)
    if (lowest := min(one.surface_pressure.min() for one in weather)) < 1.2 * mesh.top:
        raise FluxwatchError(
            f"The ground reaches {lowest / 100:.0f} hPa, too near the top. Lower domain.top_hpa."
        )
    return weather


def _note_assumptions(weather: list[Air], record: DayRecord) -> None:
    lacking = {
        "temperature aloft": any(air.layer_temperature is None for air in weather),
        "humidity": any(air.humidity is None for air in weather),
        "sunlight": not all(air.knows_sunlight for air in weather[1:]),
    }
    if names := " or ".join(name for name, lacks in lacking.items() if lacks):
        text = f"For all or part of the day the weather has no {names}."
        record.note("assumed_weather", f"{text} The chemistry was given a usual value.")


def _bridged(hours: Times, known: Times, gap: np.timedelta64) -> Bools:
    """Say which hours are known, or lie between two known times that are at most ``gap`` apart."""
    far = 2 * gap + HOUR
    padded = np.concatenate([[hours[0] - far], known, [hours[-1] + far]])
    before, after = np.searchsorted(known, hours, "right"), np.searchsorted(known, hours) + 1
    return np.asarray(padded[after] - padded[before] <= gap)


def _explain(
    missing: Times, archive: WeatherArchive, files: list[InputFile], settings: WeatherSettings
) -> str:
    spans = []
    for _, run in groupby(enumerate(missing), lambda pair: pair[1] - pair[0] * HOUR):
        stamps = [str(np.datetime_as_string(time, "m")).replace("T", " ") for _, time in run]
        spans.append(stamps[0] if len(stamps) == 1 else f"{stamps[0]} to {stamps[-1]}")
    lacking = ", ".join(archive.lacking(missing[0]))
    lines = [
        f"The weather is missing for {', '.join(spans)} UTC; the first hour lacks {lacking}. "
        "Add files that hold them to weather.files."
    ]
    lines += [f"No file matches {where}." for where in settings.files if not matching([where])]
    return "\n".join(lines + [f"{one.path}: {one.problem}" for one in files if one.problem])
