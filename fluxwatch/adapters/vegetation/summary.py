"""What ``inspect`` says of a vegetation file."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from fluxwatch.adapters.inventory.variables import is_inventory
from fluxwatch.adapters.netcdf import is_netcdf, open_netcdf
from fluxwatch.adapters.summary import Summary
from fluxwatch.adapters.vegetation.layers import FRACTION, Layer, holds_vegetation, read_layer, scan
from fluxwatch.core.arrays import Floats
from fluxwatch.transport.biosphere import CLASSES


def summarise(path: Path) -> Summary | None:
    """Describe a file by its EVI, or else its first map; return None if it is of another kind."""
    if not is_netcdf(path):
        return None
    with open_netcdf(path) as dataset:
        # WRF's output and files of fluxes may carry the maps from which they were made.
        if not holds_vegetation(dataset) or "U" in dataset.variables or is_inventory(dataset):
            return None
    layers = scan(path)
    quantities = list(dict.fromkeys(layer.quantity for layer in layers))
    main = "evi" if "evi" in quantities else quantities[0]
    own = [layer for layer in layers if layer.quantity == main]
    days = sorted(str(layer.day) for layer in own if layer.day)
    details = {
        "variable": own[0].variable,
        "quantities": quantities,
        "times": len(own),
        "period": [days[0], days[-1]] if days else None,
        "fractions": next((_fractions(one) for one in layers if one.quantity == FRACTION), None),
    }
    maps = (read_layer(layer)[: None if layer.class_axis else 1] for layer in own)
    return counted("VPRM vegetation", maps, "1", details)


def counted(kind: str, maps: Iterable[Floats], unit: str, details: Mapping[str, object]) -> Summary:
    """Describe some maps, in which NaN marks a gap."""
    kept, gaps, total = 0, 0, 0.0
    for values in maps:
        kept, gaps = kept + int(np.isfinite(values).sum()), gaps + int(np.isnan(values).sum())
        total += float(np.nansum(values))
    return Summary(
        kind, kept, +Counter(missing_value=gaps), total / kept if kept else None, unit, details
    )


def _fractions(layer: Layer) -> dict[str, float]:
    return dict(zip(CLASSES, np.nan_to_num(read_layer(layer)).mean(axis=1).tolist(), strict=True))
