"""What a run keeps between days: the ledger, the checkpoints and the archive of inputs."""
