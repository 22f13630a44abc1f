"""nbval compares what the notebooks print: answers, verdicts and counts.

Training differs between CPUs, so measured numbers go in Markdown, HTML and pictures, which are
not compared. Assertions in the cells hold them to their thresholds.
"""

from dfst_studies.harness.collecting import RESULTS_MIME


def pytest_collectstart(collector):
    if hasattr(collector, "skip_compare"):
        shown = "text/markdown", "text/html", "image/svg+xml"
        collector.skip_compare += (*shown, "stderr", RESULTS_MIME)
