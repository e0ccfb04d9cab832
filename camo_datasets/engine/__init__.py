"""Turns a text into edits. It knows nothing of datasets, models or files."""

from camo_datasets.engine.camouflager import Camouflager, camouflager_for
from camo_datasets.engine.config import Camouflage
from camo_datasets.engine.edits import Edit, Rewrite, apply_edits, map_spans
from camo_datasets.engine.languages import LANGUAGES
from camo_datasets.engine.levels import LEVELS, PAPER_LEVELS, Level
from camo_datasets.engine.techniques import Inversion, Leetspeak, Punctuation, Technique

__all__ = [
    "LANGUAGES",
    "LEVELS",
    "PAPER_LEVELS",
    "Camouflage",
    "Camouflager",
    "Edit",
    "Inversion",
    "Leetspeak",
    "Level",
    "Punctuation",
    "Rewrite",
    "Technique",
    "apply_edits",
    "camouflager_for",
    "map_spans",
]
