"""Text files whose first line counts the lines of their header."""

import codecs
import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from fluxwatch.adapters.netcdf import REPLACE, damage_named
from fluxwatch.config.text import decode
from fluxwatch.errors import InputError

_FIRST_LINE = re.compile(
    rb"(?:#\s*(?:number_of_)?header_lines\s*:\s*(\d{1,6})"
    rb"|\s*(\d{2,6})\s*,\s*(?:1001|2110|2310)\b)[^\n]*\n"
)
_UTF_16 = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE
# A colon with no blank beside it belongs to the key, as in "value:units".
_ENTRY = re.compile(r"#?\s*(\S+?)(?:\s+:|:(?=\s|$))(.*)")
_NOT_A_NUMBER = ["", "nan", "NaN", "NAN", "NA"]


@dataclass(frozen=True)
class Text:
    """A header, and rows that are not yet parsed."""

    path: Path
    header: Sequence[str]
    body: bytes

    @cached_property
    def attributes(self) -> Mapping[str, str]:
        """The header's ``key : value`` lines. The values of a repeated key are joined."""
        found: dict[str, str] = {}
        for entry in filter(None, map(_ENTRY.match, self.header)):
            found[entry[1]] = f"{found.get(entry[1], '')} {entry[2].strip()}".strip()
        return found

    def rows(
        self,
        names: Sequence[str],
        numbers: Sequence[str],
        labels: Sequence[str] = (),
        separator: str | None = None,
    ) -> pd.DataFrame:
        """Parse those of some columns that are among ``names``; by default blanks part them."""
        kinds = dict.fromkeys(numbers, "float64") | dict.fromkeys(labels, "category")
        places = {names.index(name): name for name in kinds if name in names}
        if not self._count_rows(len(names), separator):
            return pd.DataFrame({name: pd.Series(dtype=kinds[name]) for name in places.values()})
        try:
            table = pd.read_csv(
                io.BytesIO(self.body),
                sep=separator or r"\s+",
                header=None,
                usecols=list(places),
                dtype={place: kinds[name] for place, name in places.items()},
                na_values={at: _NOT_A_NUMBER for at, name in places.items() if name in numbers},
                keep_default_na=False,
                skipinitialspace=True,
                quoting=csv.QUOTE_NONE,
                encoding_errors="replace",
            )
        except ValueError as error:
            raise InputError(self.path, f"its rows are damaged ({error})", REPLACE) from error
        return table.rename(columns=places)

    def require(self, names: Sequence[str], required: Sequence[str]) -> None:
        """Refuse a file that lacks some columns."""
        if missing := [name for name in required if name not in names]:
            cause = f"it lacks the columns {', '.join(missing)}"
            raise InputError(self.path, cause, "Give the file as its archive delivers it")

    def _count_rows(self, width: int, separator: str | None) -> int:
        """Refuse ragged lines, which pandas would pad or trim in silence."""
        mark = separator.encode() if separator else None
        widths = np.array(
            [0 if line.isspace() else len(line.split(mark)) for line in io.BytesIO(self.body)]
        )
        if (ragged := np.flatnonzero((widths != width) & (widths > 0))).size:
            line = (
                f"line {len(self.header) + ragged[0] + 1} has {widths[ragged[0]]} of {width} cells"
            )
            raise InputError(self.path, f"the file is cut or damaged ({line})", REPLACE)
        if b"\0" in self.body:
            raise InputError(self.path, "the file is damaged (it holds zero bytes)", REPLACE)
        if widths.size > 1 and widths[-2:].all() and not self.body[-1:].isspace():
            before, last = (
                line.split(mark)[-1].strip() for line in self.body[-(2**16) :].splitlines()[-2:]
            )
            if len(last) < len(before):
                raise InputError(self.path, "the file is cut short in its last line", REPLACE)
        return int(np.count_nonzero(widths))


def read_text(path: Path) -> Text | None:
    """Split a file after its header; of any other file, read just the first bytes."""
    with damage_named(path), path.open("rb") as stream:
        start = stream.read(256)
        is_wide = start.startswith(_UTF_16)
        narrow = start[2:].replace(b"\0", b"") if is_wide else start.removeprefix(codecs.BOM_UTF8)
        if not (first := _FIRST_LINE.match(narrow)):
            return None
        stream.seek(0)
        lines = io.BytesIO(_decoded(path, stream.read()).encode()) if is_wide else stream
        count = max(int(first[1] or first[2]), 1)
        header, body = list(islice(lines, count)), lines.read()
    if len(header) < count or not header[-1].endswith(b"\n"):
        raise InputError(path, "the file is cut short in its header", REPLACE)
    # Only the header holds words, and telling an encoding from a million rows is slow.
    words = _decoded(path, b"".join(header)).removeprefix("\ufeff")
    return Text(path, [line.strip() for line in words.split("\n")[:count]], body)


def _decoded(path: Path, content: bytes) -> str:
    if (text := decode(content)) is None:
        raise InputError(path, "the file is damaged (it begins as text, but is none)", REPLACE)
    return text
