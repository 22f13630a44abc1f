"""What the studies of larger networks share: transformer blocks, one training loop, intervals."""
