"""The DFST, and the ways through its recurrence."""
