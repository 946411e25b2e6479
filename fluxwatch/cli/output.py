"""What commands show: results on standard output, progress and warnings on standard error."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import structlog
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Table

# Without markup, names from users' files stay text.
out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def log_to_terminal() -> None:
    """Print the jobs' warnings above any progress bar."""

    def show(_: object, level: str, event: Mapping[str, Any]) -> Any:
        if level != "info":
            day = [f"{event['day']}:"] if event.get("day") else []
            err.print(*day, event["event"], style="yellow")
        raise structlog.DropEvent

    structlog.configure(processors=[show])


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a function that moves a bar to so many days done, of so many."""
    columns = TextColumn(title), BarColumn(), MofNCompleteColumn(), TextColumn("days")
    with Progress(*columns, TimeRemainingColumn(elapsed_when_finished=True), console=err) as bar:
        task = bar.add_task(title, visible=False)
        yield lambda done, due: bar.update(task, completed=done, total=due, visible=due > 0)


def print_json(result: Mapping[str, object]) -> None:
    """Print one JSON object."""
    print(json.dumps(result, default=str, allow_nan=False))


def print_facts(facts: Mapping[str, object]) -> None:
    """Print names beside values, indenting what is nested."""
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")

    def add(rows: Mapping[str, object], indent: str) -> None:
        for name, value in rows.items():
            nested = isinstance(value, Mapping) and value
            table.add_row(indent + name, "" if nested else _text(value))
            if isinstance(value, Mapping):
                add(value, indent + "  ")

    add(facts, "")
    out.print(table, soft_wrap=False)


def _text(value: object) -> str:
    if value is None or value in ([], {}):
        return "none"
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value))
    return f"{value:.7g}" if isinstance(value, float) else str(value)
