"""Searches for a spelling that a model passes. To add one, put a file here that lists it in `ATTACKS`."""

from camo_datasets.attack.search import Budget

__all__ = ["Budget"]
