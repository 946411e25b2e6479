"""Summing NO and NO2 to NOx, and a mechanism's species to NMVOC, unless their total is given."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from fluxwatch.adapters.inventory.slices import Source
from fluxwatch.core.windows import Window
from fluxwatch.errors import InputError


def summed(files: Sequence[Sequence[Source]]) -> tuple[list[list[Source]], list[str]]:
    """Return each file's sources, of which a sector's first species stands for all; and notes."""
    whole: defaultdict[str, list[Source]] = defaultdict(list)
    split: defaultdict[tuple[str, tuple[Window, ...]], list[Source]] = defaultdict(list)
    for source in (source for sources in files for source in sources):
        alike = split[source.sector, source.periods] if source.part else whole[source.sector]
        alike.append(source)
    sums: dict[Source, Source] = {}
    notes = []
    for (sector, _), parts in split.items():
        if any(_overlap(parts[0], total) for total in whole[sector]):
            notes.append("Species were left out wherever the inventory has their total too.")
            continue
        first, *others = chosen = _of_one_mechanism(parts)
        sums[first] = replace(first, addends=tuple(others))
        if others or first.mechanism:
            notes.append(f"The inventory's {', '.join(sorted(_names(chosen)))} were summed.")
        if len(chosen) < len(parts):
            notes.append(f"Of several mechanisms, only {first.mechanism} was read.")
    _require_all_species(list(sums.values()))
    kept = [[sums.get(s, s) for s in sources if s in sums or not s.part] for sources in files]
    return kept, list(dict.fromkeys(notes))


def _overlap(one: Source, other: Source) -> bool:
    a, b = (Window(s.periods[0].start, s.periods[-1].end) for s in (one, other))
    return a == b or bool(a.start < b.end and b.start < a.end)


def _names(parts: Sequence[Source]) -> set[str]:
    return {part.part for part in parts}


def _of_one_mechanism(parts: Sequence[Source]) -> list[Source]:
    """Return those of the mechanism that has the most, since each mechanism holds all the mass."""
    by_mechanism: defaultdict[str, dict[str, Source]] = defaultdict(dict)
    for part in parts:
        if (other := by_mechanism[part.mechanism].setdefault(part.part, part)) is not part:
            cause = f"it gives {part.part} of {part.sector!r}, and so does {other.path}"
            raise InputError(part.path, cause, "Keep only one of them")
        if part.layout.grid != parts[0].layout.grid:
            cause = f"its species lie on another grid than those of {parts[0].path}"
            raise InputError(part.path, cause, "Keep the files of one grid")
    return list(max(by_mechanism.values(), key=len).values())


def _require_all_species(sums: Sequence[Source]) -> None:
    """Refuse a month that lacks a species which the sector's other months have."""
    known: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for one in sums:
        known[one.sector, one.mechanism] |= _names(one.parts)
    for one in sums:
        if lacking := ", ".join(sorted(known[one.sector, one.mechanism] - _names(one.parts))):
            cause = f"its period lacks {lacking}, which {one.sector!r} has at other times"
            raise InputError(one.path, cause, "Download the missing files")
