"""NOAA ObsPack: one gas at one site or on one aircraft, as netCDF or as text."""

import re
from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd

from fluxwatch.adapters.netcdf import attribute
from fluxwatch.adapters.observations import stamps
from fluxwatch.adapters.observations.contents import Candidates, Contents
from fluxwatch.adapters.observations.samples import CLOCK, NUMBERS, REQUIRED, Samples
from fluxwatch.adapters.observations.text import Text
from fluxwatch.adapters.observations.variables import Variables
from fluxwatch.core.arrays import Bools, Floats, Times
from fluxwatch.core.units import Species
from fluxwatch.errors import InputError

DATASET = "obspack"
_TIMES = ("time", "start_time", "midpoint_time")
_NUMBERS = (*NUMBERS, "time_interval", "obspack_num", "obs_num")
_FLASK_NAMES = ("obspack_id", "air_sample_container_id", "analysis_datetime")
_PERIODS = {"hourly": "hour", "daily": "day", "monthly": "month"}
_CALENDAR = {"month": "M", "year": "Y"}


def from_netcdf(variables: Variables) -> Contents | None:
    """Recognise the netCDF form."""
    dataset = variables.dataset
    if "value" not in variables or not (
        attribute(dataset, "dataset_parameter") or "obspack_id" in variables
    ):
        return None
    variables = variables.along("value")
    names = [*REQUIRED, *(name for name in _NUMBERS if name in variables)]
    columns: dict[str, object] = {name: variables.numbers(name) for name in dict.fromkeys(names)}
    columns |= {
        name: variables.times(name) for name in _TIMES if name in variables or name == "time"
    }
    if "qcflag" in variables:
        columns["qcflag"] = pd.Series(variables.labels("qcflag"), dtype=object)
    attributes = {key: attribute(dataset, key) for key in dataset.ncattrs()}
    for name in columns:
        variable = variables[name]
        attributes |= {f"{name}:{key}": attribute(variable, key) for key in variable.ncattrs()}
    return _contents("ObsPack netCDF", Samples(variables.path, pd.DataFrame(columns), attributes))


def from_text(text: Text) -> Contents | None:
    """Recognise the text form."""
    if "dataset_parameter" not in text.attributes:
        return None
    names = text.header[-1].lstrip("#").split()
    text.require(names, [*REQUIRED, *(() if "time" in names else CLOCK)])
    labels = ["qcflag", *(_FLASK_NAMES if _holds_flasks(text.attributes) else ())]
    table = text.rows(names, [*_NUMBERS, *_TIMES, *(() if "time" in names else CLOCK)], labels)
    for name in table.columns.intersection(_TIMES):
        seconds = table[name].mask(table[name].isin([-9, -999, -999.999]))
        table[name] = stamps.later(stamps.EPOCH, seconds.to_numpy())
    if "time" not in table:
        table["time"] = stamps.from_components(table[list(CLOCK)].to_numpy())
    return _contents("ObsPack text", Samples(text.path, table, text.attributes))


def _contents(format_name: str, samples: Samples) -> Contents:
    if not (gas := samples.says("dataset_parameter").lower()):
        cause = "it does not name its gas in dataset_parameter"
        raise InputError(samples.path, cause, "Give ObsPack's files by site, not those by day")
    return Contents(format_name, len(samples.table), [gas], partial(_read, samples))


def _holds_flasks(attributes: Mapping[str, str]) -> bool:
    return bool(re.search("flask|pfp", _project(attributes)))


def _project(attributes: Mapping[str, str]) -> str:
    return (attributes.get("dataset_project") or attributes.get("dataset_name", "")).lower()


def _read(samples: Samples, _: Species) -> Candidates:
    site = samples.says("site_code", "dataset_name") or samples.path.stem
    project = _project(samples.attributes)
    rows = samples.observations(DATASET, np.full(len(samples.table), site), _span(samples), project)
    flask = None
    if _holds_flasks(samples.attributes):
        flask = samples.identities("obspack_num", "obs_num", *_FLASK_NAMES)
    return Candidates(rows, {"flagged": _flagged(samples)}, flask, {"project": project})


def _flagged(samples: Samples) -> Bools:
    """Each laboratory has flags of its own, and only NOAA's are known to mark bad samples."""
    if "qcflag" in samples.table:
        flags = map(str, samples.table["qcflag"].unique())
        is_dotted = any(re.fullmatch(r"\...|..\.|\D\..", flag) for flag in flags)
        if is_dotted or "NOAA" in samples.says("qcflag:provider_comment", "qcflag:comment"):
            return samples.failed_at_noaa("qcflag")
    return np.zeros(len(samples.table), dtype=bool)


def _span(samples: Samples) -> tuple[Times, Times]:
    """Take each row's own interval where it has one, and the data set's period elsewhere."""
    time, start, middle = (_times(samples, name) for name in _TIMES)
    share = stamps.share_before(samples.says("time:comment", "time_components:comment"))
    if share == 0.5:
        middle = np.where(np.isnat(middle), time, middle)
    elif share == 0:
        start = np.where(np.isnat(start), time, start)
    end = middle + (middle - start)
    if not (unknown := np.isnat(end) | (end == start)).any():
        return start, end

    count, unit = _period(samples)
    if unit in _CALENDAR:
        usual = stamps.calendar_span(time, _CALENDAR[unit])
    else:
        stated = samples.numbers("time_interval")
        seconds: Floats = np.where(stated >= 0, stated, count * stamps.SECONDS[unit])
        if share is None and seconds[unknown & ~np.isnat(time)].any():
            cause = "it holds means, and does not say whether a time is their start or their middle"
            raise InputError(samples.path, cause, "State which in the comment of its time")
        usual = stamps.span_around(time, seconds, share or 0.0)
    return np.where(unknown, usual[0], start), np.where(unknown, usual[1], end)


def _times(samples: Samples, name: str) -> Times:
    if name not in samples.table:
        return np.full(len(samples.table), "NaT", dtype="datetime64[ms]")
    return np.asarray(samples.table[name].to_numpy("datetime64[ms]"))


def _period(samples: Samples) -> tuple[float, str]:
    """Return how long each mean lasts, as a count and a unit."""
    count = samples.says("dataset_data_frequency")
    unit = samples.says("dataset_data_frequency_unit").lower().removesuffix("s")
    # The frequency of flasks says how often one is filled, and not for how long.
    is_stated = re.fullmatch(r"\d+\.?\d*", count) and not _holds_flasks(samples.attributes)
    if is_stated and unit in {*stamps.SECONDS, *_CALENDAR}:
        return float(count), unit
    selection = f"{samples.says('dataset_selection_tag')} {samples.says('dataset_selection')}"
    named = re.search("|".join(_PERIODS), selection.lower())
    return (1, _PERIODS[named[0]]) if named else (0, "second")
