"""The page and the table of paper 001's comparisons."""

from collections.abc import Iterator, Mapping
from datetime import date, datetime
from functools import partial, reduce
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from fluxwatch.config import Settings
from fluxwatch.config.chemistry import REACTIVE
from fluxwatch.config.deadlines import DAY
from fluxwatch.config.size import require_room
from fluxwatch.jobs.domain import Domain
from fluxwatch.jobs.experiment.forward import INVERSIONS, RUNS, Days, invert, run_forward
from fluxwatch.jobs.experiment.matrix import with_recipe
from fluxwatch.jobs.experiment.runs import OWN, days_of, spin_up
from fluxwatch.jobs.prepare import PreparedDay
from fluxwatch.jobs.report import new_report
from fluxwatch.jobs.sample_days import Progress, Sampler, sample_days
from fluxwatch.products.estimate import interval_90
from fluxwatch.products.report.evaluation import scores_of
from fluxwatch.products.report.ozone import land_rows, pathway_rows, peak_panels
from fluxwatch.products.report.page import template
from fluxwatch.products.report.sectors import TITLES
from fluxwatch.products.tables import write_table
from fluxwatch.products.totals import DOMAIN
from fluxwatch.state.disk import Disk
from fluxwatch.transport.chemistry.pathways import SIGNS, SPANS

_COLUMNS = "method", "run", "species", "observations", "samples", "bias", "error", "correlation"


def run_comparisons(
    settings: Settings,
    recipes: Mapping[str, Settings],
    count: int,
    now: datetime,
    progress: Progress,
) -> dict[str, Any]:
    """Run them under the settings and under each recipe, and write a page and a table."""
    methods = {OWN: settings} | {name: with_recipe(settings, one) for name, one in recipes.items()}
    (first, last), found = days_of(settings, methods.values(), count, now), {}
    for label, method in methods.items():
        require_room(method)
        domain = Domain(method.model_copy(update={"start": first}))
        with sample_days(domain, now, lambda *_: None) as sampler:
            steps = iter([*INVERSIONS, "Forward runs"])
            found[label] = compare(domain, partial(_days, sampler, last, count, steps, progress))

    days = min(one["days"] for one in found.values())
    about = {"from": first, "to": first + (days - 1) * DAY}
    rows = [{"method": label} | row for label, one in found.items() for row in one["scores"]]
    page = template("comparisons.html").render(
        about=about, found=found, inversions=INVERSIONS, runs=RUNS, titles=TITLES,
        synthetic=settings.synthetic, backdrop=domain.backdrop,
        place="the whole domain" if domain.focus == DOMAIN else domain.focus,
    )  # fmt: skip
    with Disk(settings.output.reports).writing():
        path = new_report(settings.output.reports, f"{settings.output.name}_experiment")
        path.write_text(page, encoding="utf-8")
        table = ([row[key] if row[key] is not None else "" for key in _COLUMNS] for row in rows)
        csv = path.with_suffix(".csv")
        write_table(csv, about, _COLUMNS, table, settings.synthetic, "utf-8-sig")
    totals = {label: one["totals"] for label, one in found.items()}
    paths = {"report": path, "table": csv}
    return {**paths, **about, "synthetic": settings.synthetic, "totals": totals, "results": rows}


def _days(
    sampler: Sampler, last: date, count: int, steps: Iterator[str], progress: Progress
) -> Iterator[PreparedDay]:
    step, done = next(steps), 0
    for done, day in enumerate(sampler.days(last, count)):
        progress(step, done, count)
        yield day
    progress(step, done + 1, done + 1)


def compare(domain: Domain, days: Days) -> dict[str, Any]:
    """Return all that the page says of one method."""
    inversions = {name: invert(domain, days, name) for name in INVERSIONS}
    forward, count = run_forward(domain, days, inversions), len(inversions["EMDA"].totals)
    scored, area = np.s_[spin_up(count, domain.settings) :], domain.regions.areas[domain.focus]
    totals: dict[str, dict[str, dict[str, float]]] = {gas: {} for gas in REACTIVE}
    for gas in REACTIVE:
        for name, one in inversions.items():
            prior, *members = np.mean([day[gas] for day in one.totals[scored]], axis=0).tolist()
            lower, upper = interval_90(np.array(members)).tolist()
            bounds = {"posterior_lower": lower, "posterior_upper": upper}
            totals[gas][name] = {"prior": prior, "posterior": float(np.mean(members)), **bounds}
    terms = forward.pathways[list(SPANS).index("afternoon")]
    rates = {run: SIGNS[:, None, None] * terms[:-1, ..., n] for n, run in enumerate(RUNS)}
    peaks = {run: forward.mda8[..., n] for n, run in enumerate(RUNS)}
    land = inversions["EMDA"].land[scored]
    return {
        "days": count,
        "spin_up_days": scored.start,
        "totals": totals,
        "scores": list(chain(*map(_rows, forward.samples.groupby(["species", "observations"])))),
        "mda8": {run: float(np.average(peak, weights=area)) for run, peak in peaks.items()},
        "panels": peak_panels(peaks["VEP"], peaks["CEP1"], "the inventory's NMVOC"),
        "pathways": pathway_rows(rates, {r: terms[-1, ..., n] for n, r in enumerate(RUNS)}, area),
        "land": land_rows(reduce(lambda a, b: a.add(b, fill_value=0), land) / len(land)),
    }


def _rows(group: tuple[Any, pd.DataFrame]) -> list[dict[str, Any]]:
    (species, kind), scores = group[0], scores_of(group[1], list(RUNS))
    about = {"species": species, "observations": kind, "samples": scores["samples"]}
    return [{"run": run, **about, **scores[run]} for run in RUNS]
