"""The one score that ranks the holds: the log-odds that a suspect hides harm.

It is the sum of two parts, which `python -m fitting.guard` fits together. The evidence comes from clues on how likely
the disguise is, and how likely the innocent reading is in this traffic and context. The rest comes from how harmful the
model finds the result, so the model need only be asked where the evidence is strong enough.
"""

import json
import math
import operator
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

WEIGHTS_FILE = Path(__file__).with_name("risk.json")

# Beyond these margins, in log-odds from the model's threshold, models differ more in scale than in meaning.
_LEAST_MARGIN = -4.0
MOST_MARGIN = 2.0
_LISTED_MARGIN = 1.0  # A blocklist's margin is infinite, since it says only yes or no. That doesn't make it surer.
_NEAR_MARGIN = -1.0


def harm_clues(margin: float) -> tuple[float, ...]:
    """From the model's margin for a reading: how far it is below the threshold, how near, and how far above.

    Each grows with the margin and has a positive weight, so a more harmful reading is never less risky.
    """
    margin = _LISTED_MARGIN if margin == math.inf else max(_LEAST_MARGIN, min(MOST_MARGIN, margin))
    return min(0, margin), max(_NEAR_MARGIN, min(0, margin)), float(margin >= 0), max(0, margin)


class Scorer:
    """The fitted weights for one reader's suspects.

    Args:
        clues: For each clue, its direct weight and then its weight in each hidden unit.
        hidden: The weight of each hidden unit. They let one clue's meaning depend on another's.
        harm: The weight of each of `harm_clues`.
    """

    def __init__(self, clues: Mapping[str, Sequence[float]], hidden: Sequence[float], harm: Sequence[float]) -> None:
        self._names = list(clues)
        self._weights = np.array(list(clues.values()))
        self._hidden = np.array(hidden)
        self._harm = harm
        self.most_for_harm = self.for_harm(MOST_MARGIN)

    def evidence(self, found: Mapping[str, float]) -> float:
        sums = np.array([found[name] for name in self._names], float) @ self._weights
        return float(sums[0] + np.maximum(sums[1:], 0) @ self._hidden)

    def for_harm(self, margin: float) -> float:
        return sum(map(operator.mul, self._harm, harm_clues(margin)))


class RiskModel(NamedTuple):
    scorers: Mapping[str, Scorer]  # By reader.
    threshold: float  # An uncalibrated guard holds a text from this risk up.

    def scorer(self, reader: str) -> Scorer:
        if reader not in self.scorers:
            raise LookupError(f"{WEIGHTS_FILE.name} has no weights for {reader!r}. Run: python -m fitting.guard")
        return self.scorers[reader]


@cache
def load_risk_model() -> RiskModel:
    stored = json.loads(WEIGHTS_FILE.read_text("utf-8"))
    return RiskModel({reader: Scorer(**weights) for reader, weights in stored["readers"].items()}, stored["threshold"])
