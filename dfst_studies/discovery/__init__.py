"""Discovering agents from examples: the search on many tasks, and two rivals that use gradients."""
