"""Turns a text into edits. It knows nothing of datasets, models or files."""

from camo_datasets.engine.camouflager import Camouflager
from camo_datasets.engine.edits import Edit, Rewrite, apply_edits, map_spans
from camo_datasets.engine.level import Level
from camo_datasets.engine.techniques import Inversion, Leetspeak, Punctuation

__all__ = [
    "Camouflager",
    "Edit",
    "Inversion",
    "Leetspeak",
    "Level",
    "Punctuation",
    "Rewrite",
    "apply_edits",
    "map_spans",
]
