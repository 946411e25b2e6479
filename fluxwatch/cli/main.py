"""The ``fluxwatch`` command. Each command imports the science itself, so that help is quick."""

import os
import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import structlog
import typer

from fluxwatch import __version__
from fluxwatch.cli import setup, twins
from fluxwatch.cli.options import AsJson, Config, date_option
from fluxwatch.cli.output import err, log_to_terminal, out, print_facts, print_json, progress_bar
from fluxwatch.cli.running import headline, print_run, run_pass
from fluxwatch.cli.status import print_status
from fluxwatch.config import load_settings
from fluxwatch.errors import FluxwatchError, SettingsError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

app.command()(setup.init)
app.command()(setup.check)
app.command()(twins.demo)
app.command()(twins.experiment)


def _show_version(asked: bool) -> None:
    if asked:
        out.print(f"fluxwatch {__version__}")
        raise typer.Exit


@app.callback()
def fluxwatch(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_show_version)
    ] = False,
) -> None:
    """Estimate a region's daily emissions from satellites and stations."""
    log_to_terminal()


@app.command()
def run(
    config: Config = Path("config.toml"),
    until: Annotated[
        datetime | None,
        date_option("--until", help="The last day to run; no day waits for its inputs."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run the days that are due, then exit."""
    result = run_pass(load_settings(config), until=until and until.date())
    (print_json if as_json else print_run)(result)


@app.command()
def serve(
    config: Config = Path("config.toml"),
    listen: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="Where to serve metrics; see service.listen."),
    ] = None,
) -> None:
    """Run and deliver each day as its inputs come, until stopped."""
    from fluxwatch.config.operation import split_address
    from fluxwatch.service import daemon
    from fluxwatch.service.clock import Clock
    from fluxwatch.service.logs import log_for_service

    try:
        if listen is not None:
            split_address(listen)
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint="--listen") from None
    log_for_service()
    try:
        settings = load_settings(config)
        daemon.serve(settings, listen or settings.service.listen, Clock())
    except FluxwatchError as error:
        structlog.get_logger().error(str(error), fault=error.fault)
        raise typer.Exit(_exit_status(error)) from None


@app.command()
def status(
    config: Config = Path("config.toml"),
    days: Annotated[int, typer.Option(min=1, help="How many of the newest days to list.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Show the days, their versions and inputs, the failures and the deliveries."""
    from fluxwatch.service.status import status as gather

    facts = gather(load_settings(config), datetime.now(UTC), days)
    (print_json if as_json else print_status)(facts)


@app.command()
def reprocess(
    first: Annotated[datetime, date_option("--from", help="The first day to run again.")],
    config: Config = Path("config.toml"),
    without_removed: Annotated[
        bool,
        typer.Option(
            "--without-removed", help="Leave out the observation files that have been removed."
        ),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Run days again with the present settings and inputs, and publish new versions."""
    result = run_pass(load_settings(config), redo_from=first.date(), forget_removed=without_removed)
    (print_json if as_json else print_run)(result)


@app.command()
def report(
    first: Annotated[datetime, date_option("--from", help="The period's first day.")],
    last: Annotated[datetime, date_option("--to", help="Its last day.")],
    config: Config = Path("config.toml"),
    as_json: AsJson = False,
) -> None:
    """Write a report on any period, with a table of its totals."""
    from fluxwatch.jobs.report import write_report

    with progress_bar("Summing") as progress:
        made = write_report(load_settings(config), first.date(), last.date(), progress)
    if as_json:
        print_json(made)
    else:
        missing = f" ({made['missing_days']} more have no product)" * bool(made["missing_days"])
        print_facts({"Days": f"{made['days']}{missing}", **headline(made["totals"])})
        out.print(f"Report: {made['report']}\nTotals: {made['table']}")


@app.command()
def backup(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder.")],
    config: Config = Path("config.toml"),
    as_json: AsJson = False,
) -> None:
    """Copy the state folder, checked and consistent, even while the service runs."""
    from fluxwatch.state.backup import back_up

    last = back_up(load_settings(config).output.state, folder)
    if as_json:
        print_json({"backup": folder, "last_complete": last})
    else:
        out.print(f"{folder} holds the state up to {last}.")


@app.command()
def inspect(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Any input file.")],
    as_json: AsJson = False,
) -> None:
    """Say what a file is and what would be read from it."""
    from fluxwatch.adapters.formats import summarise

    summary = summarise(file)
    facts = {
        "format": summary.format,
        "read": summary.kept + sum(summary.rejected.values()),
        "kept": summary.kept,
        "rejected": dict(summary.rejected),
        "mean": summary.mean,
        "unit": summary.unit,
        **summary.details,
    }
    (print_json if as_json else print_facts)(facts)


def _exit_status(error: Exception) -> int:
    return 2 if isinstance(error, SettingsError) else 1


def main() -> None:
    """Run the command line: 0 is done, 1 failed, and 2 wrong settings or usage."""
    # Threads that spin while they wait make a run many times slower on a busy machine.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    as_json = "--json" in sys.argv
    try:
        app()
    except (FluxwatchError, OSError) as error:
        message = "\n".join([str(error), *getattr(error, "__notes__", [])])
        err.print(f"Error: {message}", style="red")
        facts = error.facts if isinstance(error, FluxwatchError) else {}
        if facts.get("days_run"):
            err.print(f"The days up to {facts['last_complete']} are complete.")
        if as_json:
            print_json({"error": message, **facts})
        sys.exit(_exit_status(error))
    except SystemExit as stop:
        if as_json and stop.code == 2:  # Typer has printed the details on standard error
            print_json({"error": "The command line is wrong. See --help."})
        raise
