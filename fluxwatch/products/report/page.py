"""Gathering what the page says. Its wording is in the templates."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import jinja2
import numpy as np

from fluxwatch import __version__
from fluxwatch.config import Settings
from fluxwatch.config.deadlines import SPIN_UP_DAYS, days_from
from fluxwatch.core.units import DAY, YEAR
from fluxwatch.products.period import Period
from fluxwatch.products.record import DayTotal, pooled
from fluxwatch.products.report import charts, evaluation, maps, sectors
from fluxwatch.products.report.scales import Scale, figure, signed, tonnes
from fluxwatch.products.totals import ALL_SECTORS, CONSTRAINED, DOMAIN, Total, headline

REPORT = "report.html"
_TONNES = 1e6  # in a Tg
_WEEK = 7


def category_in(settings: Settings) -> Callable[[str], str]:
    """Return what gives a sector's IPCC category under some settings."""
    return lambda name: settings.species.ch4.sector(name).ipcc or sectors.category_of(name)


def report_page(
    period: Period,
    settings: Settings,
    backdrop: maps.Backdrop,
    *,
    earlier: Sequence[DayTotal] = (),
    missing: int = 0,
) -> str:
    """Write the page. ``earlier`` days lengthen the chart; ``missing`` ones were asked for."""
    versions, first, last = period.versions, period.versions[0].day, period.versions[-1].day
    series = [*(one for one in earlier if one.region == period.focus), *period.series]
    facts = _totals(period, settings)
    # A morning's page is mostly of a day whose orbits are still to come, so it looks back a week.
    week = [one for one in earlier if (last - one.day).days < _WEEK] + period.series
    records = [one.record for one in versions]
    return _template().render(
        **facts,
        **evaluation.stations(period),
        aircraft=evaluation.aircraft(period.samples),
        first=first,
        last=last,
        versions=versions,
        missing=missing,
        spinning_up=sum(
            (day - settings.start).days < SPIN_UP_DAYS for day in days_from(first, last)
        ),
        last_observed=max((one.day for one in series if one.assimilated), default=None),
        synthetic=any(one.settings["synthetic"] for one in versions),
        backdrop=backdrop,
        panels=maps.panels(period),
        chart=charts.time_series(series, facts["factor"]),
        has_earlier=len(series) > len(versions),
        alerts=[(one.day, alert) for one in week for alert in one.alerts],
        fit=pooled(one.model_dump(include={"fit"})["fit"] for one in week),
        looks_back_to=week[0].day if week[0].day < first else None,
        cautions=period.regions.notes([period.focus]),
        small=period.regions.small,
        fates=sum((Counter(record.observations) for record in records), Counter[str]()),
        pixels=sum((record.rejected_pixels() for record in records), Counter[str]()),
        notes=_notes(period),
        inputs=sorted({(i.role, i.name, i.sha256, i.fate) for one in records for i in one.inputs}),
        credits=[one.credit for one in settings.sources.in_use().values()],
        own_borders=settings.domain.borders is not None,
        settings=json.dumps(versions[-1].settings, indent=1, ensure_ascii=False),
        members=period.sums.members.shape[-1],
        cell_km=np.sqrt(period.grid.area.mean()) / 1e3,
    )


def _totals(period: Period, settings: Settings) -> dict[str, Any]:
    sums, focus, category = period.sums, period.focus, category_in(settings)
    total = headline(rows := sums.rows(), focus)

    def parts(rows: list[Total]) -> list[Total]:
        return [row for row in rows if row.region == focus and row.sector != ALL_SECTORS]

    natural = sums.regrouped(lambda name: str(category(name) == sectors.NATURAL), ["False", "True"])
    regions = [row for row in rows if row.sector == ALL_SECTORS]
    divisor, unit = tonnes(_TONNES * max(abs(total.posterior), abs(total.prior)))
    return {
        "total": total,
        "factor": _TONNES / divisor,
        "unit": unit,
        "to_mass": _TONNES * len(period.versions) * DAY / YEAR,
        "split": parts(natural.rows()),
        "regions": sorted(
            regions, key=lambda r: (r.region != focus, r.region == DOMAIN, -r.posterior)
        ),
        "sectors": sorted(parts(rows), key=lambda row: -row.posterior),
        "categories": parts(sums.regrouped(category).rows()),
        "gwp_name": settings.report.gwp,
        "gwp": sectors.GWP[settings.report.gwp],
    }


def _notes(period: Period) -> list[tuple[int, list[str]]]:
    """Return, for each kind of caveat, the number of days that have it and its different texts."""
    days, texts = Counter[str](), dict[str, dict[str, None]]()
    for version in period.versions:
        # The regions that are summed are today's, whatever they were when a day ran.
        notes = [note for note in version.record.notes if "region" not in note.code]
        notes += period.regions.notes()
        days.update(sorted({note.code for note in notes}))
        for note in notes:
            texts.setdefault(note.code, {})[note.text] = None
    return [(count, list(texts[code])) for code, count in days.most_common()]


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"figure": figure, "signed": signed, "sector": sectors.title_of}
    environment.globals |= {
        "tonnes": tonnes,
        "Scale": Scale,
        "WIDTH": maps.WIDTH,
        "DOMAIN": DOMAIN,
        "CONSTRAINED": CONSTRAINED,
        "SPIN_UP_DAYS": SPIN_UP_DAYS,
        "code_version": __version__,
    }
    return environment.get_template("page.html")
