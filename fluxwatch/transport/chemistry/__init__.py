"""Gas-phase chemistry: a table of reactions, and a stiff solver that is compiled from any table."""
