"""``concentrations.nc``: the analysed air at the end of the day."""

import numpy as np
import xarray as xr

from fluxwatch.config import Settings
from fluxwatch.core.arrays import Floats
from fluxwatch.core.sources import COMPONENTS
from fluxwatch.core.units import OBSERVED, Species
from fluxwatch.inversion.ensemble import TERMS, Ensemble, State
from fluxwatch.products.cf import Frame
from fluxwatch.transport.mesh import Mesh

_UNITS = {"ppb": "1e-9", "ppm": "1e-6"}
_TERM_MEANINGS = {
    "background": "correction to all inflowing air",
    "constant": "constant bias of the satellite",
    "albedo": "bias of the satellite per unit of albedo",
    "latitude": "bias of the satellite per degree of latitude",
}


def concentration_maps(
    frame: Frame, mesh: Mesh, ensemble: Ensemble, settings: Settings, surface_pressure: Floats
) -> xr.Dataset:
    """Reduce the members' mole fractions to their mean, its components, and their spread."""
    data = frame.maps(at_end=True)
    sigma = {
        "standard_name": "atmosphere_sigma_coordinate",
        "computed_standard_name": "air_pressure",
        "formula_terms": "sigma: level ps: surface_pressure ptop: top_pressure",
        "positive": "down",
        "axis": "Z",
        "units": "1",
    }
    data.coords["level"] = "level", mesh.sigma, sigma
    top = {"standard_name": "air_pressure_at_top_of_atmosphere_model", "units": "Pa"}
    data["top_pressure"] = (), mesh.top, top
    data["surface_pressure"] = frame.field(
        ("time",), surface_pressure, "surface pressure", "Pa", standard_name="surface_air_pressure"
    )

    for gas, state in ensemble.items():
        parts = COMPONENTS if gas in settings.species.long_lived else ()
        _add(data, frame, OBSERVED[gas], state, settings.carried[gas].amounts.background, parts)
    return data


def _add(
    data: xr.Dataset,
    frame: Frame,
    species: Species,
    state: State,
    reference: float,
    parts: tuple[str, ...],
) -> None:
    gas, scale, unit, axes = species.name, species.scale, _UNITS[species.unit], ("time", "level")
    mean, spread = np.empty((2, *state.concentration.shape[:-1]))
    for k, level in enumerate(state.concentration):  # one at a time, to spare a copy of the state
        members = (level + state.terms[0].astype(np.float32)) / np.float32(scale)
        mean[k], spread[k] = reference / scale + members.mean(axis=-1), members.std(axis=-1, ddof=1)
    name = f"mole_fraction_of_{species.long_name}_in_air"
    data[gas] = frame.field(
        axes, mean, f"{gas.upper()} in dry air, ensemble mean", unit, standard_name=name
    )
    data[f"{gas}_spread"] = frame.field(axes, spread, "its standard deviation among members", unit)
    for index, component in enumerate(parts):
        part = state.tags[..., index] + (reference + state.terms[0].mean()) * (index == 0)
        data[f"{gas}_{component}"] = frame.field(axes, part / scale, f"its {component} part", unit)
    for term, members in zip(TERMS, state.terms / scale, strict=True):
        labels = {"long_name": _TERM_MEANINGS[term], "units": unit, "spread": members.std(ddof=1)}
        data[f"{gas}_{term}_term"] = "time", [members.mean()], labels
