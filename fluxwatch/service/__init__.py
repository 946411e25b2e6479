"""The daemon: a thin supervisor of child processes, with its schedule, logs and health."""
