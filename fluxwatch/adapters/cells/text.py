"""Cells as text."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from fluxwatch.core.arrays import Bools, Ints
from fluxwatch.core.units import CH4, SPECIES, Species
from fluxwatch.errors import SettingsError


class AmbiguousCellError(ValueError):
    """A cell has two readings, and nothing else in the table tells which is meant."""

    def __init__(self, column: pd.Series, which: Bools, doubt: str, setting: str) -> None:
        first = int(which.argmax())
        place = f"{column.index.name} {column.index[first]}"
        super().__init__(f"{place} has the {column.name} {column.iloc[first]!r}, {doubt}")
        #: The key that settles it, and its choices.
        self.setting = setting


@contextmanager
def settled_by_settings(path: Path) -> Iterator[None]:
    """Answer a doubt about a station's cell by naming the setting that ends it."""
    try:
        yield
    except AmbiguousCellError as error:
        raise SettingsError(
            f"{path}: {error}. Set observations.stations.{error.setting}."
        ) from error


def labels(column: pd.Series) -> pd.Categorical:
    """Return the cells as text without outer spaces; an empty cell is ``""``."""
    text, codes = distinct(column)
    return pd.Categorical(text).take(codes)


def names_gas(column: pd.Series, species: Species) -> Bools:
    """Say which cells hold a gas's formula or its name."""
    text, codes = distinct(column)
    plain = text.str.normalize("NFKC").str.lower()
    return np.asarray(plain.isin([species.name, species.long_name.replace("_", " ")]), dtype=bool)[
        codes
    ]


def gases_named(column: pd.Series) -> list[Species]:
    """Return the gases that some cell names, or with none methane."""
    return [species for species in SPECIES.values() if names_gas(column, species).any()] or [CH4]


def distinct(column: pd.Series) -> tuple[pd.Series, Ints]:
    """Return the distinct cells as stripped text, and each row's place among them."""
    codes, cells = pd.factorize(column, use_na_sentinel=False)
    text = pd.Series(cells).astype("string[pyarrow]").fillna("").str.strip()
    # Quotation marks that follow a space are left to us by the CSV reader.
    return text.str.replace(r'^"(.*)"$', r"\1", regex=True), codes
