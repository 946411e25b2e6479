"""The stages of the daily cycle, and the jobs run on demand."""
