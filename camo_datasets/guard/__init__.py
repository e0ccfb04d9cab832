"""The defence against an attacker who adapts: block what is plainly harmful, and hold what may be hiding harm."""

from camo_datasets.guard.decision import Decision, Reason
from camo_datasets.guard.folder import is_guard_folder
from camo_datasets.guard.guard import Guard

__all__ = ["Decision", "Guard", "Reason", "is_guard_folder"]
