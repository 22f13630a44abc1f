"""Benchmarks. Each compares methods within one run."""
