"""Import these from `loop`."""

from dfst_studies.neural.loop import Replayed, can_compile, mixed_precision

__all__ = ["Replayed", "can_compile", "mixed_precision"]
