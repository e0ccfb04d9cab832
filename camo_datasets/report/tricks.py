"""Which tricks got caught rows through."""

from collections import Counter
from typing import NamedTuple

from camo_datasets.data.configs import Variant
from camo_datasets.results import Report

_MOST_SHOWN = 8


class Worked(NamedTuple):
    name: str
    share: float  # Of the caught rows that it was tried on.


def best_levels(report: Report) -> list[Worked]:
    shares = {level: report.evaded.get(Variant(level, 100).name) for level in report.changed}
    worked = [Worked(level, share) for level, share in shares.items() if share]
    return sorted(worked, key=lambda one: -one.share)[:_MOST_SHOWN]


def best_tricks(report: Report) -> list[Worked]:
    """Those in the attack's successes. It stops at the first that works, so others might have too."""
    if not (attack := report.attack):
        return []
    most_common = Counter(attack.tricks).most_common(_MOST_SHOWN)
    return [Worked(trick.replace("+", " + "), rows / attack.rows) for trick, rows in most_common]
