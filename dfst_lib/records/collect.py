"""Gather the settings and results of many runs into one table."""

#: The kind of notebook output that holds `{"version": 1, "settings": {...}, "results": {...}}`.
RESULTS_MIME = "application/vnd.dfst.results+json"
RESULTS_VERSION = 1
