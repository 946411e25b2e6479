"""Experiments, which run the real filter on the user's own inputs and publish nothing."""
