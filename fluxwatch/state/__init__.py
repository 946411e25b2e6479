"""What a run keeps between days: the ledger and the checkpoints."""
