"""What is stored: run folders, result records and resumable sweeps."""
