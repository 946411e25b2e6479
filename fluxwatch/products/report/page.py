"""Gathering what the page says. Its wording is in the templates."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import jinja2
import numpy as np

from fluxwatch import __version__
from fluxwatch.config import Settings
from fluxwatch.config.deadlines import SPIN_UP_DAYS, days_from
from fluxwatch.core.units import DAY, OBSERVED, PPB, YEAR
from fluxwatch.products.estimate import interval_90
from fluxwatch.products.ozone import OzonePeriod
from fluxwatch.products.period import Period
from fluxwatch.products.record import DayTotal, pooled
from fluxwatch.products.report import charts, evaluation, maps, sectors
from fluxwatch.products.report.ozone import ozone_facts
from fluxwatch.products.report.scales import Scale, figure, signed, tonnes
from fluxwatch.products.totals import ALL_SECTORS, CONSTRAINED, DOMAIN, Total, headline

REPORT = "report.html"
_TONNES = 1e6  # in a Tg
_WEEK = 7


def category_in(settings: Settings, period: Period) -> Callable[[str], str]:
    """Return what gives the IPCC category of a period's sectors under some settings."""
    gas, apart = settings.species.gases[period.gas], period.sums.apart

    def category(name: str) -> str:
        if name in apart:
            return sectors.NATURAL
        found = gas.sector(name).ipcc or sectors.category_of(name)
        return sectors.UNASSIGNED if apart and found == sectors.NATURAL else found

    return category


def report_page(
    periods: Sequence[Period],
    settings: Settings,
    backdrop: maps.Backdrop,
    *,
    others: Mapping[str, Mapping[str, float | str]],
    ozone: OzonePeriod | None = None,
    earlier: Sequence[DayTotal] = (),
    missing: int = 0,
) -> str:
    """Write the page of each gas's period, and of the ``others`` inventories' totals by gas.

    ``earlier`` days lengthen the charts; ``missing`` ones were asked for.
    """
    one = periods[0]
    versions, first, last = one.versions, one.versions[0].day, one.versions[-1].day
    shared = {
        "first": first,
        "last": last,
        "versions": versions,
        "provisional": sum(version.status == "provisional" for version in versions),
        "place": "the whole domain" if one.focus == DOMAIN else one.focus,
        "missing": missing,
        "spinning_up": sum(
            (day - settings.start).days < SPIN_UP_DAYS for day in days_from(first, last)
        ),
        "backdrop": backdrop,
    }
    gases = []
    for period in periods:
        own = [total for total in earlier if total.species == period.gas]
        facts = _totals(period, settings) | _evidence(period, own)
        facts["chart"] = charts.time_series(facts["series"], facts["factor"])
        facts["others"] = others.get(period.gas, {})
        facts["suffix"] = f"-{period.gas}" * (len(periods) > 1)
        gases.append(facts | {"html": template("gas.html").render(**shared, **facts)})
    titles = [gas["title"] for gas in gases[:1]] + [gas["words"] for gas in gases[1:]]
    warming = [period for period in periods if period.gas in settings.species.long_lived]
    records = [version.record for version in versions]
    return template("page.html").render(
        **shared,
        gases=gases,
        subject=" and ".join(filter(None, [", ".join(titles[:-1]), titles[-1]])),
        ozone=ozone and ozone_facts(ozone),
        together=_together(warming, settings) if len(warming) > 1 else None,
        synthetic=any(version.settings["synthetic"] for version in versions),
        fates=sum((Counter(record.observations) for record in records), Counter[str]()),
        pixels=sum((record.rejected_pixels() for record in records), Counter[str]()),
        notes=_notes(one),
        inputs=sorted({(i.role, i.name, i.sha256, i.fate) for day in records for i in day.inputs}),
        credits=[source.credit for source in settings.sources.in_use().values()],
        own_borders=settings.domain.borders is not None,
        settings=json.dumps(versions[-1].settings, indent=1, ensure_ascii=False),
        members=one.sums.members.shape[-1],
        cell_km=np.sqrt(one.grid.area.mean()) / 1e3,
    )


def _evidence(period: Period, earlier: list[DayTotal]) -> dict[str, Any]:
    first, last, species = period.versions[0].day, period.versions[-1].day, OBSERVED[period.gas]
    series = [*(one for one in earlier if one.region == period.focus), *period.series]
    # A morning's page is mostly of a day whose orbits are still to come, so it looks back a week.
    week = [one for one in earlier if (last - one.day).days < _WEEK] + period.series
    return {
        **evaluation.stations(period),
        "aircraft": evaluation.aircraft(period.samples),
        "species": species,
        "from_ppb": PPB / species.scale,
        "places": 1 if species.name == period.gas else 2,
        "series": series,
        "last_observed": max((one.day for one in series if one.assimilated), default=None),
        "panels": maps.panels(period),
        "has_earlier": len(series) > len(period.versions),
        "alerts": [(one.day, alert) for one in week for alert in one.alerts],
        "fit": pooled(one.model_dump(include={"fit"})["fit"] for one in week),
        "looks_back_to": week[0].day if week[0].day < first else None,
        "cautions": period.regions.notes([period.focus]),
        "small": period.regions.small,
    }


def _totals(period: Period, settings: Settings) -> dict[str, Any]:
    sums, focus, category = period.sums, period.focus, category_in(settings, period)
    total, title = headline(rows := sums.rows(), focus), sectors.TITLES[period.gas]

    def parts(rows: list[Total], in_total: bool = True) -> list[Total]:
        wanted = (row for row in rows if (row.region, row.in_total) == (focus, in_total))
        return [row for row in wanted if row.sector != ALL_SECTORS]

    natural = sums.regrouped(lambda name: str(category(name) == sectors.NATURAL), ["False", "True"])
    regions = [row for row in rows if row.sector == ALL_SECTORS]
    divisor, unit = tonnes(_TONNES * max(abs(total.posterior), abs(total.prior)))
    table_divisor, table_unit = tonnes(1e6 if period.gas == "co2" else 1e3)
    return {
        "name": period.gas,
        "title": title,
        "words": title if title[1].isupper() else title[0].lower() + title[1:],
        "total": total,
        "factor": _TONNES / divisor,
        "unit": unit,
        "table_factor": _TONNES / table_divisor,
        "table_unit": table_unit,
        "to_mass": _TONNES * len(period.versions) * DAY / YEAR,
        "split": parts(natural.rows()),
        "regions": sorted(
            regions, key=lambda r: (r.region != focus, r.region == DOMAIN, -r.posterior)
        ),
        "sectors": sorted(parts(rows), key=lambda row: -row.posterior),
        "apart": parts(rows, in_total=False),
        "categories": parts(sums.regrouped(category).rows()),
        "gwp_name": settings.report.gwp,
        "gwp": sectors.potentials(settings.report.gwp).get(period.gas, 0),
    }


def _together(periods: Sequence[Period], settings: Settings) -> dict[str, float]:
    """Sum the gases member by member, in Tg of CO2 equivalent a year."""
    gwp, prior, members = sectors.potentials(settings.report.gwp), 0.0, np.zeros(1)
    for period in periods:
        sums = period.sums
        cells = sums.regions.index(period.focus), ~np.isin(sums.sectors, sums.apart)
        prior += gwp[period.gas] * sums.listed[0][cells].sum()
        members = members + gwp[period.gas] * sums.members[1][cells].sum(axis=0)
    lower, upper = interval_90(members)
    return {"prior": prior, "posterior": members.mean(), "lower": lower, "upper": upper}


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
def template(name: str) -> jinja2.Template:
    """Return one of the pages' templates."""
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
    return environment.get_template(name)
