"""The named levels. To add one, put a file here that lists it in `LEVELS`. The rows of an existing one never change."""

from typing import Any

from camo_datasets.engine.level import AnyLevel
from camo_datasets.engine.registry import registered
from camo_datasets.errors import unknown

PAPER_LEVELS = ("l1-v1", "l1-v2", "l2-v1", "l2-v2", "l3-v1", "l3-v2")
DEFAULT_LEVELS = (*PAPER_LEVELS, "augly", "wild")  # A sweep tests these.
AUDIT_LEVELS = (*DEFAULT_LEVELS, "typos", "rare-glyphs", "smuggling", "whole-text", "cut-and-glued", "drawings")


def all_levels() -> dict[str, AnyLevel]:
    """Returns the levels by name, with the paper's first."""
    found = registered(__name__, "LEVELS")
    return {name: found[name] for name in PAPER_LEVELS} | found


def get_level(level: str | AnyLevel) -> Any:
    """Returns the level of that name. A level that is given as an object comes back as it is."""
    if not isinstance(level, str):
        return level
    if level not in all_levels():
        raise unknown("level", level, all_levels())
    return all_levels()[level]
