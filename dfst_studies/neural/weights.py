"""Import these from `storage`."""

from dfst_lib.files import file_digest
from dfst_studies.neural.storage import load_weights, save_weights

__all__ = ["file_digest", "load_weights", "save_weights"]
