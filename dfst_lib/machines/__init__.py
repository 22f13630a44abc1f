"""Turing machines in other people's formats: read them, run them, and turn them into tables."""
