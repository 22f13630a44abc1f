"""The trace player."""
