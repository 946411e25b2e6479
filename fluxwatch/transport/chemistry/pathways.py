"""Integrated reaction rates: what makes and destroys odd oxygen, which is O3 + NO2.

Each pathway is a further product of its reactions, so the solver integrates it with the rest.
"""

from collections.abc import Iterable

import numpy as np

from fluxwatch.transport.chemistry.mechanism import Mechanism

ODD_OXYGEN = "O3", "NO2"
#: Each one's title and sign. The first six are those that paper 001 follows.
PATHWAYS = {
    "ho2_no": ("HO2 + NO", 1),
    "ro2_no": ("RO2 + NO", 1),
    "no2_oh": ("NO2 + OH", -1),
    "o3_ho2": ("O3 + HO2", -1),
    "o3_voc": ("O3 + VOC", -1),
    "o1d_h2o": ("O1D + H2O", -1),
    "other_gain": ("NO2 from PAN and nitrates", 1),
    "other_loss": ("NO2 into PAN, O3 + OH, and the night", -1),
    "deposition": ("Deposition", -1),
}
SIGNS = np.array([sign for _, sign in PATHWAYS.values()])
#: Their names as species.
COUNTERS = tuple(name.upper() for name in PATHWAYS)
#: The hours of local solar time over which the pathways are summed.
SPANS = {"day": (0, 24), "afternoon": (12, 18)}

_OF_REACTANTS = {
    "HO2 + NO": "ho2_no",
    **{f"{radical} + NO": "ro2_no" for radical in ("MO2", "ISO2", "RO2", "ACO3")},
    "NO2 + OH": "no2_oh",
    "O3 + HO2": "o3_ho2",
    "ISOP + O3": "o3_voc",
    "O3": "o1d_h2o",
}


def with_counters(equations: Iterable[str]) -> list[str]:
    """Let every equation that changes odd oxygen add that much to its pathway."""
    mechanism, counted = Mechanism.parse(lines := list(equations)), []
    for line, equation in zip(lines, mechanism.equations, strict=True):
        odd = (one for one in equation.changes if mechanism.species[one.species] in ODD_OXYGEN)
        if change := sum(one.amount for one in odd):
            reaction, star, factor = line.partition("*")
            left, right = (side.strip() for side in reaction.split("->"))
            other = "other_gain" if change > 0 else "other_loss"
            name = _OF_REACTANTS.get(left, other) if right else "deposition"
            line = f"{left} -> {abs(change)} {name.upper()} + {right} {star}{factor}"
        counted.append(line)
    return counted
