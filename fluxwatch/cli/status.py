"""Printing what ``status`` has gathered."""

from typing import Any

from fluxwatch.cli.output import print_facts, print_table
from fluxwatch.config.gas import UNITS


def print_status(status: dict[str, Any]) -> None:
    """Print the verdict first, and then each table that has a row."""
    cycle, free, newest = status["cycle"], status["free_bytes"], status["newest"]
    print_facts(
        {
            "Service": "running" if status["service_is_running"] else "not running",
            "Last pass": f"FAILED ({cycle['fault']}): {cycle['message']}"
            if cycle["fault"]
            else cycle["message"] or ("ended well" if cycle["last_success"] else "none yet"),
            "Last success": cycle["last_success"],
            "Last complete day": status["last_complete"],
            "Days to run": f"{status['backlog']}, of which {status['overdue']} overdue",
            "Replayable from": status["replayable_from"],
            "Free disk": ", ".join(
                f"{size / 1e9:,.1f} GB for {name}" for name, size in free.items()
            ),
            "Last stages": ", ".join(
                f"{name} {s:.1f} s" for name, s in status["stage_seconds"].items()
            )
            or None,
        }
    )
    print_table(
        "Newest days",
        ("Day", "Version", "Status", "Inputs", "Used", "Left out", "Notes"),
        (
            (
                day["day"],
                day["version"] or "",
                day["status"],
                len(day["inputs"]),
                used := day["observations"].get("assimilated", 0),
                sum(day["observations"].values()) - used,
                ", ".join(day["notes"]),
            )
            for day in status["days"]
        ),
    )
    print_table(
        f"Totals of {newest.get('product')}, in Tg a year",
        ("Gas", "Region", "Inventory", "Estimate", "Spread"),
        (
            (gas, region, *(f"{total[key]:.3g}" for key in ("prior", "posterior", "spread")))
            for gas, regions in newest.get("regions", {}).items()
            for region, total in regions.items()
        ),
    )
    alerts = ((f"{one['confidence']:.0%}", one["text"]) for one in newest.get("alerts", []))
    print_table("Emission alerts", ("Confidence", "Alert"), alerts)
    scores = "bias", "error", "expected_error", "posterior_error"
    print_table(
        "Fit over the newest week",
        ("Gas", "Kind", "Count", "Unit", "Bias", "Error", "Expected", "Posterior", "Chi-square"),
        (
            (
                gas,
                kind,
                one["count"],
                unit := "ppm" if gas == "co2" else "ppb",
                *(f"{one[key] * UNITS['ppb'] / UNITS[unit]:.2f}" for key in scores),
                f"{one['chi_square']:.2f}",
            )
            for gas, kinds in status["scores"].items()
            for kind, one in kinds.items()
        ),
    )
    print_table(
        "Sources",
        ("Source", "Newest data", ""),
        (
            (role, one["newest"] or "none", "LATE" * one["late"])
            for role, one in status["sources"].items()
        ),
    )
    bad = ((one["file"], one["cause"]) for one in status["bad_files"])
    print_table("Files set aside", ("File", "Cause"), bad)
    print_table(
        "Deliveries",
        ("Target", "Waiting", "Last success", "Fault"),
        (
            (name, one["waiting"], one["last_success"] or "never", one["message"])
            for name, one in status["deliveries"].items()
        ),
    )
    keys = "time", "stage", "fault", "times", "message"
    failures = ([one[key] for key in keys] for one in status["failures"])
    print_table("Failures so far", ("Last", "Stage", "Fault", "Times", "Last message"), failures)
