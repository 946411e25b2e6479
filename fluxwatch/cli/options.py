"""The options that several commands share."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

Config = Annotated[Path, typer.Option("--config", "-c", help="The settings file.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
date_option = partial(typer.Option, formats=["%Y-%m-%d"], metavar="DATE")
