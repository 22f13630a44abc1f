"""SE-RRM on mazes, with symbol equivariance switched off."""
