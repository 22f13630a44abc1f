"""Progress bars. They go to standard error, and leave nothing behind."""

import sys
from typing import Any

from tqdm import tqdm


def progress_bar(show: bool, **options: Any) -> tqdm:
    """A bar that redraws rarely when it is being written to a log."""
    interval = 0.1 if sys.stderr.isatty() else 5.0
    return tqdm(disable=not show, leave=False, mininterval=interval, file=sys.stderr, **options)
