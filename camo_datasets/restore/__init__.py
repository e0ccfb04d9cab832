"""Undo camouflage: text in, readable text and its edits out."""

from camo_datasets.restore.reading import Doubt, Reading
from camo_datasets.restore.restorer import RESTORER_FILE, Restorer, restored

__all__ = ["RESTORER_FILE", "Doubt", "Reading", "Restorer", "restored"]
