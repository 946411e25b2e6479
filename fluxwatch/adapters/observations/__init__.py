"""Observations in the formats of the greenhouse-gas networks, and in a plain form of our own."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from fluxwatch.adapters.gases import of_gases
from fluxwatch.adapters.netcdf import is_netcdf, open_netcdf
from fluxwatch.adapters.observations import icartt, noaa_event, obspack, oco2, plain, tccon, wdcgg
from fluxwatch.adapters.observations.contents import Contents
from fluxwatch.adapters.observations.screening import sift
from fluxwatch.adapters.observations.text import read_text
from fluxwatch.adapters.observations.variables import Variables
from fluxwatch.adapters.readings import summarise_reading
from fluxwatch.adapters.summary import Summary
from fluxwatch.core.observations import Observations, Reading
from fluxwatch.core.units import SPECIES, Species

_NETCDF_FORMATS = plain.from_netcdf, obspack.from_netcdf, tccon.from_netcdf, oco2.from_netcdf
# WDCGG took its header from ObsPack, so it must be told apart first.
_TEXT_FORMATS = icartt.from_text, noaa_event.from_text, wdcgg.from_text, obspack.from_text


def read_observations(path: Path, species: Species) -> Reading | None:
    """Read one gas, and count every row left out under its first fault.

    Return None if the file is of none of these formats.
    """
    readings = read_network_gases(path, [species])
    return readings[0] if readings else None


def read_network_gases(path: Path, gases: Iterable[Species]) -> list[Reading] | None:
    """Do so for several gases, parsing the file once."""
    with _opened(path) as contents:
        if contents is None:
            return None
        return [
            sift(path, contents.read(species), species)
            if species.name in contents.gases
            else Reading(Observations.none(), +Counter(other_species=contents.rows))
            for species in gases
        ]


def summarise(path: Path) -> Summary | None:
    """Say what is kept of a file's own gas, or of the first of several in ``SPECIES``."""
    with _opened(path) as contents:
        if contents is None:
            return None
        summaries = {
            name: _summary(path, contents, species)
            for name, species in SPECIES.items()
            if name in contents.gases
        }
    if not summaries:
        found = {"species": ", ".join(contents.gases) or "none that Fluxwatch knows"}
        return Summary(contents.format, 0, +Counter(other_species=contents.rows), None, "", found)
    return of_gases(summaries)


def _summary(path: Path, contents: Contents, species: Species) -> Summary:
    candidates = contents.read(species)
    reading = sift(path, candidates, species)
    sites = len(pd.unique(reading.kept.site))
    details = {"species": species.name, "sites": sites, **candidates.details}
    return summarise_reading(contents.format, reading, species, details)


@contextmanager
def _opened(path: Path) -> Iterator[Contents | None]:
    """Recognise a file, which stays open and guarded against damage while its gases are read."""
    if is_netcdf(path):
        with open_netcdf(path) as dataset:
            variables = Variables(path, dataset)
            yield next(filter(None, (read(variables) for read in _NETCDF_FORMATS)), None)
    elif text := read_text(path):
        yield next(filter(None, (read(text) for read in _TEXT_FORMATS)), None)
    else:
        yield None
