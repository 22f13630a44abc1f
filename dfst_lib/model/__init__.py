"""The networks, in plain torch that reads as their maths. `kernels/` makes them fast."""
