"""Commands: parse, call a job, print."""
