"""Import these from `storage`."""

from dfst_studies.neural.storage import shared_stage, shipped_stage

__all__ = ["shared_stage", "shipped_stage"]
