"""Figures, tables and the trace player. Nothing here needs Jupyter to be installed."""
