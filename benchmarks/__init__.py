"""Fluxwatch timed beside its peers on the same work: ``python -m benchmarks [NAME] [--json]``."""
