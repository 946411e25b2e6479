"""Turning any table into a data frame of known columns, with no guess at what its cells mean."""

import csv
import re
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv
from pyarrow import parquet
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from fluxwatch.adapters.cells import labels
from fluxwatch.config.text import decode
from fluxwatch.errors import InputError

MAX_BYTES, MAX_ROWS = 2_000_000_000, 50_000_000  # the bytes count after unpacking
_PARQUET, _WORKBOOK = (".parquet", ".pq"), (".xlsx", ".xlsm", ".ods")
_SEPARATORS = ",;\t|"
_TOP = 100  # lines, among which the header must be
_SYNONYMS = {"longitude": "lon", "latitude": "lat"}
_SAVE_AGAIN = "Save it again as CSV in UTF-8, as .xlsx, or as .parquet"


@dataclass(frozen=True)
class Columns:
    """The names that a kind of table must have, and those that it may."""

    required: Sequence[str]
    optional: Sequence[str] = ()
    #: Columns whose cells are all as long, so that a shorter last one shows a file that was cut.
    even: Sequence[str] = ()

    def lacking(self, header: Sequence[object]) -> list[str]:
        """Return the required names that are not among some cells."""
        names = set(map(_name, header))
        return [name for name in self.required if name not in names]


def is_named_as_table(path: Path) -> bool:
    """Say whether a file's name claims that it is a table."""
    return path.name.lower().endswith((".csv", ".csv.gz", ".tsv", *_PARQUET, *_WORKBOOK))


def read_table(path: Path, columns: Columns) -> pd.DataFrame:
    """Read exactly the known columns, indexed by line or row from 1; absent ones are empty.

    The cells of a text file stay text. A line that lacks a required cell, has a further one that is
    not empty, or was cut short at the file's end becomes a row of nulls.
    """
    suffix = path.suffix.lower()
    read = _parquet if suffix in _PARQUET else _workbook if suffix in _WORKBOOK else _text
    try:
        return read(path, columns)
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(path, "it cannot be opened", "Check its path and permissions") from error
    except (
        OSError, ValueError, csv.Error, pa.ArrowException, zipfile.BadZipFile, CalamineError
    ) as error:  # fmt: skip
        raise InputError(path, f"it is empty, cut or damaged ({error})", _SAVE_AGAIN) from error


def _parquet(path: Path, columns: Columns) -> pd.DataFrame:
    with parquet.ParquetFile(path) as file:
        _require_within(path, file.metadata.num_rows, MAX_ROWS, "rows")
        rows = file.read().to_pandas(ignore_metadata=True, integer_object_nulls=True)
    return _known(path, rows.set_axis(pd.RangeIndex(1, len(rows) + 1, name="row")), columns)


def _workbook(path: Path, columns: Columns) -> pd.DataFrame:
    """Join the visible sheets that have the header. One that lacks just one name is refused."""
    with zipfile.ZipFile(path) as archive:
        _require_within(path, sum(one.file_size for one in archive.infolist()), MAX_BYTES, "bytes")
    tables = []
    with CalamineWorkbook.from_path(path) as book:
        shown = (one for one in book.sheets_metadata if one.visible == SheetVisibleEnum.Visible)
        for title in (one.name for one in shown):
            if rows := book.get_sheet_by_name(title, load_merged_cells=False).to_python(
                skip_empty_area=False
            ):
                at = min(range(len(rows[:_TOP])), key=lambda n: len(columns.lacking(rows[n])))
                names = pd.Index([f"{n + 1} of {title!r}" for n in range(len(rows))], name="row")
                cells = pd.DataFrame(rows, names, dtype=object).map(_as_text)
                tables.append(_under_header(cells.iloc[at:]))
    if not tables:
        raise ValueError("no sheet has a cell")
    nearest = min(tables, key=lambda table: len(columns.lacking(table.columns)))
    chosen = [table for table in tables if len(columns.lacking(table.columns)) <= 1]
    return pd.concat([_known(path, table, columns) for table in chosen or [nearest]])


def _text(path: Path, columns: Columns) -> pd.DataFrame:
    _require_within(path, path.stat().st_size, MAX_BYTES, "bytes")
    with pa.input_stream(path) as stream:  # unpacks by the name's ending
        pieces = []
        while piece := stream.read(2**26):
            pieces.append(piece)
            _require_within(path, sum(map(len, pieces)), MAX_BYTES, "bytes")
    if (text := decode(b"".join(pieces))) is None:
        raise InputError(path, "it is not text", _SAVE_AGAIN)
    del pieces
    if not text.strip():
        raise ValueError("it has no line")

    top = re.split(r"\r\n|\n|\r", text[: 2**17], maxsplit=_TOP)[:_TOP]
    at, separator = min(
        ((number, mark) for number in range(len(top)) for mark in _SEPARATORS),
        key=lambda one: len(columns.lacking(_split(top[one[0]], one[1]))),
    )
    _known(path, pd.DataFrame(columns=_split(top[at], separator)), columns)  # before the long read
    _require_within(path, text.count("\n"), MAX_ROWS, "rows")
    table = _known(path, _parse(text, at, separator, columns), columns)
    table.attrs["separator"] = separator
    return table


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _parse(text: str, skipped: int, separator: str, columns: Columns) -> pd.DataFrame:
    broken, spoiled = [], {}

    def skip(row: arrow_csv.InvalidRow) -> str:
        broken.append(row.number)
        if row.text.strip(f"{separator} \t"):
            spoiled[row.number] = row.text
        return "skip"

    # Read as a row, the header makes every column text; one thread keeps the lines numbered.
    reading = arrow_csv.ReadOptions(
        autogenerate_column_names=True, use_threads=False, skip_rows=skipped
    )
    parsing = arrow_csv.ParseOptions(
        delimiter=separator,
        ignore_empty_lines=False,
        newlines_in_values=True,
        invalid_row_handler=skip,
    )
    converting = arrow_csv.ConvertOptions(auto_dict_encode=True, auto_dict_max_cardinality=2**30)
    cells = arrow_csv.read_csv(
        pa.BufferReader(text.encode()), reading, parsing, converting
    ).to_pandas()
    if '"' in text and _has_swallowed_rows(cells, list(spoiled.values()), separator):
        raise ValueError("a quotation mark is not closed on its own line")
    lines = pd.RangeIndex(skipped + 1, skipped + len(cells) + len(broken) + 1, name="line")
    cells = cells.set_axis(lines.difference(broken))
    is_open_ended, header = not text.endswith(("\n", "\r")), list(map(_name, cells.iloc[0]))
    if spoiled:
        least = max(map(header.index, columns.required)) + 1
        mended = {
            line: _fitted(_split(row, separator), least, len(header))
            for line, row in spoiled.items()
        }
        if (
            is_open_ended
            and lines[-1] in mended
            and len(_split(spoiled[lines[-1]], separator)) < len(header)
        ):
            mended[lines[-1]] = [None] * len(header)
        extra = pd.DataFrame(mended.values(), list(mended), cells.columns, dtype="string")
        cells = pd.concat([cells.astype("string"), extra]).sort_index().rename_axis("line")
    rows = _under_header(cells)
    if len(rows) > 1 and is_open_ended and header[-1] in columns.even:
        lengths = rows.iloc[:, -1].str.len().fillna(np.iinfo(np.int32).max)
        if lengths.iloc[-1] < lengths.iloc[:-1].min():
            rows.iloc[-1:] = np.nan
    return rows


def _fitted(cells: list[str], least: int, width: int) -> Sequence[str | None]:
    """Fit a ragged line to the header, if all that it lacks or adds is empty cells at its end."""
    if len(cells) < least or "".join(cells[width:]).strip():
        return [None] * width
    return (cells + [""] * width)[:width]


def _has_swallowed_rows(cells: pd.DataFrame, spoiled: list[str], separator: str) -> bool:
    """Say whether a quoted cell holds whole rows, and not just a note of several lines."""
    row = f"[\r\n](?:[^\r\n]*?{re.escape(separator)}){{{cells.shape[1] - 1}}}"
    texts = spoiled, *(column.unique() for _, column in cells.items())
    return any(pd.Series(one).astype(str).str.contains(row).any() for one in texts)


def _under_header(cells: pd.DataFrame) -> pd.DataFrame:
    """Name the columns by the first row, and leave out the empty rows."""
    rows = cells.iloc[1:].set_axis(cells.iloc[0].to_list(), axis="columns")
    is_empty = np.ones(len(rows), dtype=bool)
    for _, column in rows.items():
        if is_empty.any():
            is_empty &= (labels(column) == "") & column.notna().to_numpy()
    return rows[~is_empty]


def _as_text(cell: object) -> str:
    """Spell a workbook's cell. Its numbers are all floats, and 1.234 must not seem grouped."""
    return re.sub(r"\.\d{3}$", r"\g<0>0", f"{cell:.15g}") if isinstance(cell, float) else str(cell)


def _known(path: Path, table: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    advice = f"Head its columns {', '.join(columns.required)}, each once"
    if missing := columns.lacking(table.columns):
        found = str([str(name) for name in table.columns])[:300]
        raise InputError(path, f"it lacks the columns {', '.join(missing)}; found {found}", advice)
    names, known = list(map(_name, table.columns)), [*columns.required, *columns.optional]
    if repeated := [name for name in known if names.count(name) > 1]:
        raise InputError(path, f"it has more than one column {repeated[0]}", advice)
    table = table.set_axis(names, axis="columns")
    return table[[name for name in names if name in known]].reindex(columns=known)


def _name(cell: object) -> str:
    name = str(cell).strip().strip('"').lower()
    return _SYNONYMS.get(name, name)


def _require_within(path: Path, size: int, limit: int, unit: str) -> None:
    if size > limit:
        cause = f"it holds more than the {limit:,} {unit} that one table may"
        raise InputError(path, cause, "Split it, by year or by site")
