"""``python -m fluxwatch``."""

from fluxwatch.cli.main import main

main()
