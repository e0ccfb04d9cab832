"""The one path from a model to a score, and the audit. A sweep takes the same path."""

from camo_datasets.results.bootstrap import compare

__all__ = ["compare"]
