"""What every CSV product shares: its first and last columns, and cells that stay text."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path


def write_table(
    path: Path,
    when: Mapping[str, object],
    columns: Sequence[str],
    rows: Iterable[Iterable[str | float]],
    synthetic: bool,
    encoding: str = "utf-8",
) -> None:
    """Write rows, each beginning with the columns ``when``."""
    with path.open("w", encoding=encoding, newline="") as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow([*when, *columns, "synthetic"])
        for row in rows:
            writer.writerow([*when.values(), *map(_cell, (*row, synthetic))])


def _cell(value: str | float) -> str:
    if isinstance(value, str):
        # A spreadsheet would run a name that starts like a formula.
        return f"'{value}" if value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
    return str(value).lower() if isinstance(value, bool) else f"{value:.7g}"
