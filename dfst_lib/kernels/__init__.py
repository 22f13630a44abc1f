"""The maths of `model/`, made fast in numba and Triton. A reader may skip this package."""
