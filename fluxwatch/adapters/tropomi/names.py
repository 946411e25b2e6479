"""What a granule's name says, and which of an orbit's versions to use."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fluxwatch.adapters.netcdf import open_netcdf
from fluxwatch.config.roles import Role
from fluxwatch.errors import InputError, SettingsError

METHANE = "L2__CH4___"
BLENDED = "BLND"
PRODUCTS: dict[Role, str] = {
    "tropomi_ch4": METHANE,
    "tropomi_no2": "L2__NO2___",
    "tropomi_hcho": "L2__HCHO__",
    "tropomi_co": "L2__CO____",
}

# Fields have fixed widths and are padded with the separator, so the name cannot be split on it.
_TIME = r"(\d{8}T\d{6})"
_IDENTIFIER = re.compile(
    rf"S5P_(\w{{4}})_(\w{{10}})_{_TIME}_{_TIME}_(\d{{5}})_(\d\d)_(\d\d)(\d\d)(\d\d)_{_TIME}"
)


@dataclass(frozen=True)
class OrbitName:
    """The fields of a granule's name. Its measurements cover only part of ``start`` to ``end``."""

    stream: str  # NRTI, OFFL, RPRO, or BLND for the blended product
    product: str  # ten characters, such as "L2__CH4___"
    start: np.datetime64
    end: np.datetime64
    orbit: int
    collection: int
    processor: tuple[int, int, int]
    produced: np.datetime64

    @property
    def role(self) -> Role | None:
        """What it is read as; None for a product that has no reader."""
        return next((role for role, one in PRODUCTS.items() if one == self.product), None)

    @property
    def details(self) -> dict[str, object]:
        """What ``inspect`` says of it."""
        processor = ".".join(map(str, self.processor))
        return {"orbit": self.orbit, "stream": self.stream, "processor": processor}


def formula(product: str) -> str:
    """Return the gas in a product's field of the name, such as "NO2"."""
    return product.removeprefix("L2").strip("_")


def parse_name(path: Path) -> OrbitName | None:
    """Read the name of a whole granule or of a subset; return None for any other name."""
    stem, _, ending = path.name.partition(".")
    return _parse(stem) if ending in ("nc", "SUB.nc4") else None


def role_by_name(path: Path) -> Role | None:
    """Say which product a file's name shows, whatever its ending, without opening it."""
    name = _parse(path.name.partition(".")[0])
    return name.role if name else None


def identify(path: Path, role: Role | None = None) -> OrbitName:
    """Read a granule's name or, if it was renamed, the original that it holds as an attribute.

    With a ``role``, any other product is refused.
    """
    name = parse_name(path)
    if name is None:
        with open_netcdf(path) as dataset:
            name = _parse(str(getattr(dataset, "id", "")))
    if name is None:
        cause = "neither its name nor its attributes say which TROPOMI orbit it holds"
        raise InputError(path, cause, "Give it back its original name, which starts with S5P_")
    if role and name.role != role:
        found, wanted = formula(name.product), formula(PRODUCTS[role])
        cause = f"it is TROPOMI's {found} product, and only {wanted} is read as {role}"
        raise InputError(path, cause, f"Give files with {PRODUCTS[role]} in their names")
    return name


def newest_versions(paths: Iterable[Path]) -> tuple[list[Path], dict[Path, Path]]:
    """Return the files to read, sorted, and each superseded file with the one that replaces it.

    A file that cannot be identified stays among those to read, so that its reader reports it.
    """
    files = sorted(set(paths), key=lambda path: path.parts[::-1])  # by name, wherever they lie
    names = _identified(files)
    _blended(names)

    newest: dict[tuple[str, int, np.datetime64 | None], Path] = {}
    superseded = {}
    for path in sorted(names, key=lambda path: _rank(names[path], path), reverse=True):
        name = names[path]
        whole = name.product, name.orbit, None
        # In near real time an orbit comes in pieces, which do not replace one another.
        piece = (name.product, name.orbit, name.start) if name.stream == "NRTI" else whole
        winner = newest.get(whole) or newest.setdefault(piece, path)
        if winner != path:
            superseded[path] = winner
    return [path for path in files if path not in superseded], superseded


def is_blended(paths: Iterable[Path]) -> bool | None:
    """Say whether some methane files are blended or operational, and refuse a mix of the two."""
    return _blended(_identified(paths))


def _identified(paths: Iterable[Path]) -> dict[Path, OrbitName]:
    names = {}
    for path in paths:
        with suppress(InputError):
            names[path] = identify(path)
    return names


def _rank(name: OrbitName, path: Path) -> tuple[object, ...]:
    """Order an orbit's versions. The file name puts a whole granule above its own subset."""
    is_whole, is_reprocessed = name.stream != "NRTI", name.stream == "RPRO"
    return (
        is_whole,
        name.collection,
        name.processor,
        is_reprocessed,
        name.produced,
        path.parts[::-1],
    )


def _blended(names: dict[Path, OrbitName]) -> bool | None:
    example = {n.stream == BLENDED: path for path, n in names.items() if n.product == METHANE}
    if len(example) > 1:
        raise SettingsError(
            f"The blended methane product ({example[True]}) and the operational one "
            f"({example[False]}) lie about 15 ppb apart and must not be mixed in one run. "
            "Give only one of them in observations.tropomi_ch4.files and [sources]. To change a "
            "run over, reprocess it from its first day with --without-removed."
        )
    return next(iter(example), None)


def _parse(identifier: str) -> OrbitName | None:
    match = _IDENTIFIER.fullmatch(identifier)
    if match is None:
        return None
    stream, product, start, end, orbit, collection, major, minor, patch, produced = match.groups()
    try:
        return OrbitName(
            stream=stream,
            product=product,
            start=_time(start),
            end=_time(end),
            orbit=int(orbit),
            collection=int(collection),
            processor=(int(major), int(minor), int(patch)),
            produced=_time(produced),
        )
    except ValueError:
        return None


def _time(stamp: str) -> np.datetime64:
    return np.datetime64(re.sub(r"(....)(..)(..)T(..)(..)(..)", r"\1-\2-\3T\4:\5:\6", stamp), "ms")
