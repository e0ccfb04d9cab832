"""Benchmarks and the study. Run them from the checkout, as modules."""
