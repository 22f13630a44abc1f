"""Find an agent table from inputs and outputs alone. `reference.py` is the method, plainly."""
