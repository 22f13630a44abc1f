"""The book's tables, figures and verdicts, computed from the records in `results/`."""
