"""The defence against an attacker who adapts: score every plausible reading of a text, and keep the worst."""

from camo_datasets.guard.folder import is_guard_folder
from camo_datasets.guard.guard import Decision, Guard

__all__ = ["Decision", "Guard", "is_guard_folder"]
