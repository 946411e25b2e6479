"""Text from the World Data Centre for Greenhouse Gases: events, or means by hour, day or month."""

import re
from functools import partial

import numpy as np

from fluxwatch.adapters.observations import stamps
from fluxwatch.adapters.observations.contents import Candidates, Contents
from fluxwatch.adapters.observations.samples import CLOCK, NUMBERS, REQUIRED, Samples
from fluxwatch.adapters.observations.text import Text
from fluxwatch.core.arrays import Times
from fluxwatch.core.units import Species
from fluxwatch.errors import InputError

DATASET = "wdcgg"
_END = tuple(f"end_{part}" for part in CLOCK)
#: How many parts of its stamp, from the year on, a row of each kind of file must have.
_NEEDED_PARTS = {"event": 4, "hourly": 4, "daily": 3, "monthly": 2}
_FIRST_OF_EACH = (np.nan, 1, 1, 0, 0, 0)
_VALID, _INVALID = (1, 2), 3  # QCflag; 1 is background air and 2 any other
_OFFSET = re.compile(r"(?:UTC|GMT)\s*(?:([+-])\s*(\d\d?)(?::?(\d\d))?)?(?=\)|$)")


def from_text(text: Text) -> Contents | None:
    """Recognise a WDCGG file."""
    if "Data_Set_Name" not in text.attributes and "site_gaw_id:long_name" not in text.attributes:
        return None
    # The two stamps have the same names, so they are known by their places.
    leading = ["site", *CLOCK, *_END]
    names = leading + text.header[-1].lstrip("#").split()[len(leading) :]
    text.require(names, [*REQUIRED, "QCflag"])
    table = text.rows(names, [*CLOCK, *_END, *NUMBERS, "QCflag"], ["site", "flask_no"])
    samples = Samples(text.path, table, text.attributes)
    gas = samples.says("dataset_parameter", "Data_Set_Name").lower().partition("_")[0]
    return Contents("WDCGG text", len(table), [gas], partial(_read, samples))


def _read(samples: Samples, _: Species) -> Candidates:
    period, project = _period(samples), samples.says("dataset_project")
    start, end = (stamps.later(time, -_utc_offset(samples)) for time in _span(samples, period))
    rows = samples.observations(DATASET, samples.labels("site"), (start, end), project)
    flag = samples.numbers("QCflag")
    faults = {
        "flagged": flag == _INVALID,
        "no_flag": ~np.isin(flag, _VALID) & ~np.isnan(rows.value),
    }
    details = {"project": project, "period": period}
    return Candidates(rows, faults, samples.identities("flask_no"), details)


def _period(samples: Samples) -> str:
    period = samples.says("dataset_selection_tag", "Data_Set_Name").lower().rpartition("_")[2]
    if period not in _NEEDED_PARTS:
        cause = f"its dataset_selection_tag is {period!r}"
        raise InputError(samples.path, cause, f"Give one of these: {', '.join(_NEEDED_PARTS)}")
    return period


def _span(samples: Samples, period: str) -> tuple[Times, Times]:
    """Return the spans in the file's own zone, whose days and months the means are of."""
    start = _stamps(samples, CLOCK, _NEEDED_PARTS[period])
    if period == "event":
        end = _stamps(samples, _END, _NEEDED_PARTS[period])
        return start, np.where(np.isnat(end), start, end)
    if period == "hourly":
        share = stamps.share_before(samples.says("time_components:comment"))
        return stamps.span_around(start, stamps.SECONDS["hour"], share or 0.0)
    return stamps.calendar_span(start, "D" if period == "daily" else "M")


def _stamps(samples: Samples, names: tuple[str, ...], needed: int) -> Times:
    parts = samples.table[list(names)].to_numpy()
    is_spared = (parts < 0) & (np.arange(len(names)) >= needed)
    return stamps.from_components(np.where(is_spared, _FIRST_OF_EACH, parts))


def _utc_offset(samples: Samples) -> float:
    """Return by how many seconds the stamps are ahead of UTC."""
    zone = stated = samples.says("dataset_time_zone")
    # site_lst2utc describes the site, and the stamps only if they are said to be local.
    if re.fullmatch(r"lst|lt|local( standard)?( time)?", stated.lower()):
        zone = samples.says("site_lst2utc")
    if not (match := _OFFSET.search(zone.upper())):
        cause = f"its dataset_time_zone, {stated!r}, gives no offset from UTC"
        raise InputError(samples.path, cause, "Write it as UTC or as UTC+09:00")
    sign, hours, minutes = match.groups(default="0")
    return (-60.0 if sign == "-" else 60.0) * (60 * int(hours) + int(minutes))
