"""A day's satellite pixels, from the best readable version of each orbit."""

from fluxwatch.adapters.tropomi.methane import read_methane
from fluxwatch.adapters.tropomi.names import newest_versions
from fluxwatch.config import TropomiSettings
from fluxwatch.core.grid import Grid
from fluxwatch.core.observations import Observations, Reading
from fluxwatch.core.windows import Window
from fluxwatch.errors import InputError
from fluxwatch.jobs.input_file import InputFile
from fluxwatch.products.record import DayRecord


def prepare_pixels(
    orbits: list[InputFile], day: Window, grid: Grid, settings: TropomiSettings, record: DayRecord
) -> Observations:
    """Return the day's good pixels. A bad file is recorded, and an older version stands in."""
    files = {orbit.path: orbit for orbit in orbits}
    readings: dict[InputFile, Reading] = {}
    while True:
        best, replaced_by = newest_versions(path for path in files if not files[path].problem)
        unread = [files[path] for path in best if files[path] not in readings]
        if not unread:
            break
        for orbit in unread:
            try:
                readings[orbit] = read_methane(orbit.path, settings, grid)
            except InputError as error:
                files[orbit.path] = orbit.failed(error)

    for path, orbit in files.items():
        entry = orbit.use(readings.get(orbit))
        if path in replaced_by:
            entry.fate, entry.detail = "superseded", replaced_by[path].name
        record.inputs.append(entry)
    pixels = Observations.join([readings[files[path]].kept for path in best])
    return pixels[day.contains(pixels.time)]
