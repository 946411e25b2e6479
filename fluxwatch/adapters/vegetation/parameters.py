"""The user's own table of VPRM's parameters."""

from pathlib import Path

import numpy as np
import pandas as pd

from fluxwatch.adapters import cells
from fluxwatch.adapters.tables import Columns, read_table
from fluxwatch.core.arrays import Bools, Floats
from fluxwatch.errors import InputError
from fluxwatch.transport.biosphere import CLASSES, TABLES, Parameters

_FITTED = "lambda", "r0", "alpha", "beta"
_WRF = TABLES["us"]  # all of WRF's tables have the same temperatures
_USUAL = {"tmin": _WRF.t_min, "topt": _WRF.t_opt, "tmax": _WRF.t_max}
_OTHER = "other"


def read_parameters(path: Path) -> Parameters:
    """Read one row for each class, by its name or its number from 1, in any order."""
    table = _by_class(path, read_table(path, Columns(("class", *_FITTED), tuple(_USUAL))))
    values = {name: _numbers(path, table[name]) for name in (*_FITTED, *_USUAL)}
    for name, usual in _USUAL.items():
        values[name] = np.where(np.isnan(values[name]), usual, values[name])

    def require(is_sound: Bools, fault: str) -> None:
        if not is_sound.all():
            row = int(is_sound.argmin())
            cause = f"{table.index.name} {table.index[row]} ({CLASSES[row]}) {fault}"
            raise InputError(path, cause, "Correct it")

    for name, column in values.items():
        require(np.isfinite(column), f"has no number for {name}")
    efficiency, r0, alpha, beta, t_min, t_opt, t_max = values.values()
    require(r0 > 0, "needs an r0 above zero")
    is_ordered = (t_min < t_opt) & (t_opt < t_max) & (t_max < 100)
    require(is_ordered, "needs tmin < topt < tmax, in degrees Celsius")
    return Parameters(np.abs(efficiency), r0, alpha, beta, t_min, t_opt, t_max)


def _by_class(path: Path, table: pd.DataFrame) -> pd.DataFrame:
    """Put the rows in the order of ``CLASSES``. The class "other" has no flux, and needs none."""
    advice = f"Give one row each to {', '.join(CLASSES)}"
    rows: dict[str, int] = {}
    for row, label in enumerate(map(str.lower, cells.labels(table["class"]))):
        known = enumerate((*CLASSES, _OTHER), 1)
        name = next((one for n, one in known if label.startswith(one) or label == str(n)), None)
        if name is None or rows.setdefault(name, row) != row:
            fault = f"repeats the class {name}" if name else f"has the unknown class {label!r}"
            raise InputError(path, f"{table.index.name} {table.index[row]} {fault}", advice)
    if lacking := [name for name in CLASSES if name not in rows]:
        raise InputError(path, f"it has no row for {', '.join(lacking)}", advice)
    return table.iloc[[rows[name] for name in CLASSES]]


def _numbers(path: Path, column: pd.Series) -> Floats:
    try:
        return cells.numbers(column, cells.NumberStyle(frozenset()))
    except cells.AmbiguousCellError as error:
        raise InputError(path, str(error), "Write its numbers with a decimal point") from error
