"""What the studies of larger networks share: transformer blocks, a training loop, model files."""
