"""Undo camouflage: text in, readable text and its edits out."""

from camo_datasets.restore.reading import CostedReading, Doubt, Reading
from camo_datasets.restore.restorer import RESTORER_FILE, Restorer, restored

__all__ = ["RESTORER_FILE", "CostedReading", "Doubt", "Reading", "Restorer", "restored"]
