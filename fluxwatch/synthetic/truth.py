"""What every twin does with its true atmosphere."""

from collections.abc import Sequence

from fluxwatch.core.arrays import Floats
from fluxwatch.core.observations import Observations
from fluxwatch.core.windows import Window
from fluxwatch.transport.air import Air
from fluxwatch.transport.mesh import Mesh
from fluxwatch.transport.model import Tracer, Transport
from fluxwatch.transport.sampling import Sampler


def sample_truth(
    concentration: Floats,
    tracer: Tracer,
    mesh: Mesh,
    weather: Sequence[Air],
    targets: Observations,
    *,
    sharp: bool = False,
) -> Floats:
    """Advance one lane in place through some weather, and return its value at each target."""
    span = Window(weather[0].time, weather[-1].time)
    sampler = Sampler(targets, mesh, span, float(tracer.reference), lanes=1, sharp=sharp)
    Transport(mesh).run(concentration, tracer, weather, sampler)
    return sampler.equivalents[:, 0]
