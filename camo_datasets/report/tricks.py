"""Which tricks got caught rows through."""

from collections import Counter
from typing import NamedTuple

from camo_datasets.data.configs import Variant
from camo_datasets.results import Report

_MOST_SHOWN = 8


class Success(NamedTuple):
    """A level or a trick, and the share of the rows it was tried on that it got through."""

    name: str
    share: float


def best_levels(report: Report) -> list[Success]:
    """Returns the levels at which most of the caught rows passed."""
    shares = {level: report.evaded.get(Variant(level, 100).name) for level in report.changed}
    successes = [Success(level, share) for level, share in shares.items() if share]
    return sorted(successes, key=lambda success: -success.share)[:_MOST_SHOWN]


def best_tricks(report: Report) -> list[Success]:
    """Returns the tricks that the attack succeeded with. It stops at the first that works, so others might too."""
    attack = report.attack
    if not attack:
        return []
    most_common = Counter(attack.tricks).most_common(_MOST_SHOWN)
    return [Success(trick.replace("+", " + "), rows / attack.rows) for trick, rows in most_common]
