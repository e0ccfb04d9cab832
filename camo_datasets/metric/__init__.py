"""The module that `evaluate.load(METRIC_PATH)` reads, and its card."""
