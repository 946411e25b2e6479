"""One supervised pass from the terminal, and what is printed of it."""

from functools import partial
from typing import Any

from fluxwatch.cli.output import out, print_facts, progress_bar
from fluxwatch.config import Settings


def run_pass(settings: Settings, **order: Any) -> dict[str, Any]:
    """Run what is due under a progress bar."""
    from fluxwatch.jobs.order import Order
    from fluxwatch.service.once import run_once

    with progress_bar("Assimilating") as progress:
        return run_once(settings, partial(Order, **order), progress)


def print_run(result: dict[str, Any]) -> None:
    """Print the days and the newest totals."""
    facts = {"Days run": result["days_run"], "Last complete day": result["last_complete"]}
    print_facts(facts | headline(result["totals"]))
    if result["waiting"]:
        out.print(result["waiting"])
    if result["latest"]:
        out.print(f"Report: {result['latest'] / 'report.html'}")


def headline(totals: dict[str, Any]) -> dict[str, object]:
    """Put each gas's total into words."""
    facts: dict[str, object] = {}
    for name, total in totals.items():
        facts["Region"] = total["region"]
        facts[f"{'Fossil ' * (name == 'co2')}{name.upper()}, Tg a year"] = (
            "{posterior:.4g} (90 % interval {posterior_lower:.4g} to {posterior_upper:.4g}; "
            "inventory {prior:.4g})"
        ).format(**total)
        facts[f"{name.upper()} decided by"] = (
            "{decided_by} (uncertainty down {error_reduction:.0%})".format(**total)
        )
    return facts
