"""NOAA's older event files: one analysis of one flask in each row."""

from dataclasses import replace
from functools import partial

import numpy as np

from fluxwatch.adapters.observations.contents import Candidates, Contents
from fluxwatch.adapters.observations.samples import Samples
from fluxwatch.adapters.observations.stamps import from_components
from fluxwatch.adapters.observations.text import Text
from fluxwatch.core.units import Species

DATASET = "noaa_event"
_PARTS = ("year", "month", "day", "hour", "minute", "seconds")
_SAMPLED, _ANALYSED = ([f"{step}_{part}" for part in _PARTS] for step in ("sample", "analysis"))
_LABELS = ("sample_site_code", "parameter_formula", "analysis_flag")
_REQUIRED = {
    "analysis_value": "value",
    "sample_latitude": "latitude",
    "sample_longitude": "longitude",
}
_OBSPACK_NAMES = _REQUIRED | {
    "analysis_uncertainty": "value_unc",
    "sample_altitude": "altitude",
    "sample_elevation": "elevation",
    "sample_intake_height": "intake_height",
}


def from_text(text: Text) -> Contents | None:
    """Recognise an event file."""
    if "data_fields" not in text.attributes:
        return None
    names = text.attributes["data_fields"].split()
    text.require(names, [*_LABELS, *_SAMPLED, *_REQUIRED])
    table = text.rows(names, [*_OBSPACK_NAMES, *_SAMPLED, *_ANALYSED], [*_LABELS, "sample_id"])
    samples = Samples(text.path, table.rename(columns=_OBSPACK_NAMES), text.attributes)
    gases = sorted({gas.lower() for gas in table["parameter_formula"].unique()})
    return Contents("NOAA event text", len(table), gases, partial(_read, samples))


def _read(samples: Samples, species: Species) -> Candidates:
    # The format has no place for a unit: it gives each gas in the one in which it is quoted.
    samples = replace(samples, attributes={**samples.attributes, "value:units": species.unit})
    time = from_components(samples.table[_SAMPLED].to_numpy())
    project = samples.says("description_project-abbr")
    rows = samples.observations(DATASET, samples.labels("sample_site_code"), (time, time), project)
    faults = {
        "other_species": np.asarray(samples.table["parameter_formula"].str.lower() != species.name),
        "flagged": samples.failed_at_noaa("analysis_flag"),
    }
    return Candidates(rows, faults, samples.identities("sample_id", *_ANALYSED))
