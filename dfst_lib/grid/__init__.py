"""Grid agents: their tables, the grid, runs and traces. Nothing here imports torch."""
