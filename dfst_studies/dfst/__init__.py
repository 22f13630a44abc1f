"""The studies of the DFST itself: the paper's table, proofs, new tasks, machines and speed."""
