"""Twin experiments: the real filter on the user's own inputs, against a truth that is made up."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, astuple, fields, replace
from datetime import datetime
from itertools import islice, starmap
from math import isnan
from typing import Any

import numpy as np

from fluxwatch.config import Settings
from fluxwatch.config.chemistry import REACTIVE
from fluxwatch.config.size import require_room
from fluxwatch.core.arrays import Floats
from fluxwatch.errors import SettingsError
from fluxwatch.jobs.domain import Domain
from fluxwatch.jobs.experiment.matrix import Case, cases_named, with_recipe
from fluxwatch.jobs.experiment.runs import OWN, days_of, final_estimates, spin_up
from fluxwatch.jobs.experiment.truth import Truth
from fluxwatch.jobs.prepare import PreparedDay
from fluxwatch.jobs.report import new_report
from fluxwatch.jobs.sample_days import Progress, sample_days
from fluxwatch.jobs.score import Score, score
from fluxwatch.products.report.page import template
from fluxwatch.products.report.sectors import TITLES
from fluxwatch.products.tables import write_table
from fluxwatch.products.totals import DOMAIN
from fluxwatch.state.disk import Disk

_FEWEST_REGIONS, _BLOCKS = 4, 4


def run_experiments(
    settings: Settings,
    recipes: Mapping[str, Settings],
    names: Collection[str],
    count: int,
    now: datetime,
    progress: Progress,
) -> dict[str, Any]:
    """Run some cases for up to ``count`` days, under the settings and under each recipe.

    Write a page and a table as new files, and return their paths and the scores.
    """
    cases = cases_named(names)
    if not settings.species.long_lived:
        raise SettingsError("The twin experiments are of ch4 and co2. Leave out --only.")
    species = settings.species.model_copy(update=dict.fromkeys(REACTIVE))
    settings = settings.model_copy(update={"species": species})
    methods = {OWN: settings} | {name: with_recipe(settings, one) for name, one in recipes.items()}
    for method in methods.values():
        for case in cases.values():
            require_room(case.applied_to(method))
    first, last = days_of(settings, methods.values(), count, now)

    scores: dict[tuple[str, str], dict[str, Score]] = {}
    for label, method in methods.items():
        domain = Domain(method.model_copy(update={"start": first}))
        with sample_days(domain, now, progress) as sampler:
            days = list(sampler.days(last, count))
        last, truth, known = days[-1].day, Truth(domain, days), {}
        for done, (name, case) in enumerate(cases.items()):
            progress(f"Experiments with {label}", done, len(cases))
            own = case.applied_to(domain.settings)
            key = replace(case, title="", inflation=None), own.filter
            if key not in known:
                known[key] = _scores(Domain(own), days, truth, case)
            scores[name, label] = known[key]
        progress(f"Experiments with {label}", len(cases), len(cases))

    about = {
        "from": first,
        "to": last,
        "spin_up_days": spin_up(len(days), settings),
        "seed": settings.seed,
    }
    rows = [(*key, gas, one) for key, by_gas in scores.items() for gas, one in by_gas.items()]
    page = template("experiment.html").render(
        about=about, cases=cases, methods=list(methods), scores=scores, titles=TITLES,
        gases=list(settings.species.gases), regions=len(_regions(domain)), focus=domain.focus,
    )  # fmt: skip
    with Disk(settings.output.reports).writing():
        path = new_report(settings.output.reports, f"{settings.output.name}_experiment")
        path.write_text(page, encoding="utf-8")
        columns = "experiment", "method", "species", *(item.name for item in fields(Score))
        table = ((*row[:3], *astuple(row[3])) for row in rows)
        write_table(path.with_suffix(".csv"), about, columns, table, True, "utf-8-sig")
    results = [
        dict(zip(columns, row[:3], strict=False))
        | {key: None if isnan(value) else value for key, value in asdict(row[3]).items()}
        for row in rows
    ]
    paths = {"report": path, "table": path.with_suffix(".csv")}
    return {**paths, **about, "synthetic": True, "results": results}


def _scores(
    domain: Domain, days: Sequence[PreparedDay], truth: Truth, case: Case
) -> dict[str, Score]:
    """Score the days after the spin-up."""

    def observed(number: int, day: PreparedDay) -> PreparedDay:
        seen = truth.observations(case, number)
        windows = [
            {gas: one[window.contains(one.time)] for gas, one in seen.items()}
            for window in domain.day(day.day).split(domain.settings.filter.window_hours)
        ]
        return replace(day, observations=windows)

    first = spin_up(len(days), domain.settings)
    estimates = list(
        islice(final_estimates(domain, starmap(observed, enumerate(days))), first, None)
    )
    focus, regions = domain.regions.areas[domain.focus], _regions(domain)
    return {
        gas: score([day[gas] for day in estimates], truth.flux(gas, days[first:]), focus, regions)
        for gas in domain.settings.species.gases
    }


def _regions(domain: Domain) -> Floats:
    """Return the user's regions as ``[region, y, x]`` in m2; of too few, blocks of the focus."""
    areas = domain.regions.areas
    parts = [area for name, area in areas.items() if name not in (DOMAIN, domain.focus)]
    if len(parts) >= _FEWEST_REGIONS:
        return np.stack(parts)
    inside = np.nonzero(focus := areas[domain.focus])
    row, column = (
        (index - cells.min()) * _BLOCKS // (np.ptp(cells) + 1)
        for index, cells in zip(np.indices(focus.shape), inside, strict=True)
    )
    block = np.asarray(row * _BLOCKS + column)
    return np.stack([focus * (block == one) for one in np.unique(block[inside])])
