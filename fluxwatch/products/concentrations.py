"""``concentrations.nc``: the analysed air at the end of the day."""

import numpy as np
import xarray as xr

from fluxwatch.core.arrays import Floats
from fluxwatch.core.units import CH4, PPB
from fluxwatch.inversion.ensemble import TERMS, State
from fluxwatch.products.cf import Frame
from fluxwatch.transport.mesh import Mesh

_TERM_MEANINGS = {
    "background": "correction to all inflowing air",
    "constant": "constant bias of the satellite",
    "albedo": "bias of the satellite per unit of albedo",
    "latitude": "bias of the satellite per degree of latitude",
}


def concentration_maps(
    frame: Frame, mesh: Mesh, state: State, reference: float, surface_pressure: Floats
) -> xr.Dataset:
    """Reduce the members' mole fractions to their mean and spread."""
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

    mean, spread = np.empty((2, *mesh.shape))
    for k, level in enumerate(state.concentration):  # one at a time, to spare a copy of the state
        members = (level + state.terms[0].astype(np.float32)) / np.float32(PPB)
        mean[k], spread[k] = reference / PPB + members.mean(axis=-1), members.std(axis=-1, ddof=1)
    name = f"mole_fraction_of_{CH4.long_name}_in_air"
    axes = "time", "level"
    data["ch4"] = frame.field(
        axes, mean, "CH4 in dry air, ensemble mean", "1e-9", standard_name=name
    )
    data["ch4_spread"] = frame.field(
        axes, spread, "its standard deviation among the members", "1e-9"
    )
    for term, members in zip(TERMS, state.terms / PPB, strict=True):
        labels = {"long_name": _TERM_MEANINGS[term], "units": "1e-9", "spread": members.std(ddof=1)}
        data[f"ch4_{term}_term"] = "time", [members.mean()], labels
    return data
