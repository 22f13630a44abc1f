"""The studies of the DFST itself: the paper's table, ablations, proofs, new tasks and speed."""
