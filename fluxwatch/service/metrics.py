"""The metrics, made anew from the ledger at each scrape."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from fluxwatch import __version__
from fluxwatch.config import Settings
from fluxwatch.config.deadlines import end_of
from fluxwatch.errors import Fault
from fluxwatch.jobs.order import STAGES
from fluxwatch.service.report import POOLED_DAYS, Report
from fluxwatch.service.supervisor import CYCLE, delivery_task
from fluxwatch.state.disk import free_bytes

_GRAMS_PER_SECOND = 1e12 / (365 * 86_400)  # from Tg a year
_SCORES = {
    "bias": ("innovation_bias_ppb", "Mean of observed minus forecast"),
    "error": ("forecast_error_ppb", "Root mean square of observed minus forecast"),
    "expected_error": ("expected_error_ppb", "What spread and observation error claim that to be"),
    "spread": ("forecast_spread_ppb", "The ensemble's spread at the observations"),
    "posterior_error": ("posterior_error_ppb", "Root mean square of observed minus posterior"),
    "chi_square": ("chi_square", "Chi-square per observation, ideally 1"),
}
_TOTALS = {
    "prior": ("emission_prior", "The inventory's total"),
    "posterior": ("emission", "The estimated total"),
    "spread": ("emission_spread", "The standard deviation of the estimated total"),
}

Series = Mapping[tuple[str, ...], float | None]


def _gauge(name: str, meaning: str, value: Series | float | None, *labels: str) -> Metric:
    """Make a gauge. An unknown value is left out: a time of 0 would read as 1970."""
    family = GaugeMetricFamily(f"fluxwatch_{name}", f"{meaning}.", labels=labels)
    for keys, one in (value if isinstance(value, Mapping) else {(): value}).items():
        if one is not None:
            family.add_metric(keys, one)
    return family


def _by(values: Mapping[str, float | None]) -> Series:
    return {(key,): value for key, value in values.items()}


def live_metrics(settings: Settings, faults: Iterable[Fault], stage: str) -> Iterator[Metric]:
    """Yield what must be known even when the ledger cannot be read."""
    yield _gauge("info", "The version", {(__version__, settings.output.name): 1}, "version", "name")
    active = {one.value: float(one in faults) for one in Fault}
    yield _gauge("fault", "1 while a fault lasts", _by(active), "fault")
    running = {one: float(one == stage) for one in STAGES if one != "deliver"}
    yield _gauge("stage_running", "1 for the cycle's present stage", _by(running), "stage")
    free = {}
    for name in ("state", "products"):
        with suppress(OSError):
            free[name] = free_bytes(getattr(settings.output, name))
    yield _gauge("disk_free_bytes", "Free space", _by(free), "folder")


def operation_metrics(settings: Settings, now: Report) -> Iterator[Metric]:
    """Yield whether days are being made and delivered."""
    end = end_of(settings, now.last_complete).timestamp() if now.last_complete else None
    yield _gauge("complete_until_timestamp_seconds", "The end of the last complete day", end)
    yield _gauge("backlog", "Days that have ended and not run", now.backlog)
    yield _gauge("overdue", "Days that have not run, though their deadlines passed", now.overdue)

    tasks = [CYCLE, *map(delivery_task, settings.delivery)]
    endings = [ending for task, ending in now.endings.items() if task in tasks]
    for name, meaning, values in (
        ("last_success_timestamp_seconds", "last ended well", [one.succeeded for one in endings]),
        ("last_completion_timestamp_seconds", "last ended", [one.finished for one in endings]),
    ):
        series = {one.task: value for one, value in zip(endings, values, strict=True)}
        yield _gauge(name, f"When a task {meaning}", _by(series), "task")
    yield _gauge("stage_duration_seconds", "A stage's last run", _by(now.durations), "stage")

    # Known series start at 0, or a first incident would show no increase.
    for name, meaning, label, known in (
        ("stage_failures", "Failures and incidents by stage.", "stage", (*STAGES, "serve")),
        ("incidents", "Failures and incidents by kind.", "fault", tuple(Fault)),
    ):
        family = CounterMetricFamily(f"fluxwatch_{name}", meaning, labels=[label])
        for key in known:
            times = (one.times for one in now.incidents if getattr(one, label) == key)
            family.add_metric([str(key)], sum(times))
        yield family

    newest = {role: source.newest for role, source in now.sources.items()}
    yield _gauge("source_newest_timestamp_seconds", "A source's newest data", _by(newest), "source")
    due = {role: source.due for role, source in now.sources.items()}
    yield _gauge("source_due_timestamp_seconds", "When a source becomes late", _by(due), "source")
    bad = dict.fromkeys(now.sources, 0) | Counter(one.role for one in now.bad_files)
    yield _gauge("bad_files", "Input files that are set aside", _by(bad), "source")
    yield _gauge("outbox_products", "Products waiting for a target", _by(now.outbox), "target")


def science_metrics(now: Report) -> Iterator[Metric]:
    """Yield whether the estimate can be believed."""
    if newest := next(iter(now.summaries.values()), None):
        fates = {"assimilated": 0, "outlier": 0} | newest["observations"]
        yield _gauge("observations", "The newest day's observations", _by(fates), "fate")
        pixels = _by(newest["pixels"])
        yield _gauge("rejected_pixels", "Pixels rejected in its orbits", pixels, "reason")
    pooled = now.pooled_scores()
    for key, (name, meaning) in _SCORES.items():
        values: Series = {
            (gas, kind): scores[key]
            for gas, kinds in pooled.items()
            for kind, scores in kinds.items()
        }
        yield _gauge(
            name, f"{meaning}, over the newest {POOLED_DAYS} days", values, "species", "kind"
        )
    for key, (name, meaning) in _TOTALS.items():
        totals: Series = {
            (species, region): total[key] * _GRAMS_PER_SECOND
            for species, regions in now.headline.get("regions", {}).items()
            for region, total in regions.items()
        }
        meaning = f"{meaning} on the newest day"
        yield _gauge(f"{name}_grams_per_second", meaning, totals, "species", "region")
    alerts = len(now.headline.get("alerts", []))
    yield _gauge("emission_alerts", "Emission alerts in the newest day's product", alerts)
