"""Turning a CSV or Parquet file into a data frame, with no guess at what its cells mean."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv, parquet

from fluxwatch.errors import InputError

_PARQUET = (".parquet", ".pq")
_SAVE_AGAIN = "Save it again as comma-separated UTF-8 text, or as Parquet named .parquet"


def is_named_as_table(path: Path) -> bool:
    """Say whether a file's name claims that it is a table."""
    return path.name.lower().endswith((".csv", ".csv.gz", *_PARQUET))


def read_table(path: Path) -> pd.DataFrame:
    """Read a table, indexed by its line numbers (CSV) or row numbers (Parquet) from 1.

    The cells of a CSV file stay text, and a line with too few or too many becomes a row of nulls.
    So does a last line that seems cut: it has no line ending, and its last cell is shorter than
    any above it.
    """
    try:
        if path.suffix.lower() in _PARQUET:
            table = parquet.ParquetFile(path).read()
            rows = table.to_pandas(ignore_metadata=True, integer_object_nulls=True)
            return rows.set_axis(pd.RangeIndex(1, len(rows) + 1, name="row"))
        with pa.input_stream(path) as stream:
            return _parse_csv(stream.read())
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(path, "it cannot be opened", "Check its path and permissions") from error
    except UnicodeDecodeError as error:
        raise InputError(path, "it is not UTF-8 text", _SAVE_AGAIN) from error
    except (OSError, ValueError, pa.ArrowException) as error:
        raise InputError(path, f"it is empty, cut or damaged ({error})", _SAVE_AGAIN) from error


def _parse_csv(content: bytes) -> pd.DataFrame:
    broken = []

    def skip(row: csv.InvalidRow) -> str:
        broken.append(row.number)
        return "skip"

    # Read as a row, the header makes every column text; one thread keeps the lines numbered.
    cells = csv.read_csv(
        pa.BufferReader(content),
        csv.ReadOptions(encoding="utf-8-sig", autogenerate_column_names=True, use_threads=False),
        csv.ParseOptions(ignore_empty_lines=False, invalid_row_handler=skip),
        csv.ConvertOptions(auto_dict_encode=True, auto_dict_max_cardinality=2**30),
    ).to_pandas()
    lines = pd.RangeIndex(1, len(cells) + len(broken) + 1, name="line")
    if len(lines) < content.count(b"\n"):
        raise ValueError("a quotation mark is not closed on its own line")
    cells = cells.set_axis(lines.difference(broken)).reindex(lines)
    rows = cells.iloc[1:].set_axis(cells.iloc[0].to_list(), axis="columns")
    if len(rows) > 1 and not content.endswith((b"\n", b"\r")):
        lengths = rows.iloc[:, -1].str.len()
        if lengths.iloc[-1] < lengths.iloc[:-1].min():
            rows.iloc[-1:] = np.nan
    return rows[~(rows == "").all(axis="columns")]
