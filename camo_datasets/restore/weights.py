"""The model's fitted weights. `python -m fitting` writes their file."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self

from camo_datasets.engine.memo import Memo
from camo_datasets.restore.steps import Step, Steps, Style

WEIGHTS_FILE = Path(__file__).with_name("weights.json")

_KIND_OF = {step: step.kind for step in Step}


@dataclass(frozen=True, eq=False)
class Weights:
    """Every cost is a negative log10 probability, so costs add up.

    Args:
        steps: The cost of each use of a step.
        priors: The cost of each style of text.
        styles: For each style, what it adds to an explanation that has a step of some kind.
        context: How far the neighbouring words are believed.
        risks: For each step, the chance that a reading which takes it is wrong in a way that no rival accounts for.
    """

    steps: Mapping[Step, float]
    priors: Mapping[Style, float]
    styles: Mapping[Style, Mapping[str, float]]
    context: float
    risks: Mapping[Step, float]

    def cost(self, steps: Iterable[Step]) -> float:
        return sum(map(self.steps.__getitem__, steps))

    def style_factors(self, steps: Steps) -> list[float]:
        """How much likelier each style makes an explanation with these steps."""
        return self._factors_by_kinds[frozenset(map(_KIND_OF.__getitem__, steps))]

    def reliability(self, steps: Steps) -> float:
        """The chance that a reading with these steps is right, when it has no rival."""
        return math.prod([1 - self.risks.get(step, 0.0) for step in dict.fromkeys(steps)])

    @cached_property
    def _factors_by_kinds(self) -> Memo[list[float]]:
        by_kind = {kind: [self.styles[style].get(kind, 0.0) for style in Style] for kind in _KIND_OF.values()}

        def factors(kinds: frozenset[str]) -> list[float]:
            # Sorting fixes the order of the sum, and with it the last digit.
            rows = [by_kind[kind] for kind in sorted(kinds)]
            return [10 ** -sum(column) for column in zip(*rows, strict=True)]

        return Memo(factors, characters=400_000)

    def to_dict(self) -> dict[str, Any]:
        return {
            "steps": {step.name: cost for step, cost in self.steps.items()},
            "priors": {style.name: cost for style, cost in self.priors.items()},
            "styles": {style.name: costs for style, costs in self.styles.items()},
            "context": self.context,
            "risks": {step.name: risk for step, risk in self.risks.items()},
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """A step that is newer than the file has its rough cost, so that it can be tried before the next fit."""
        return cls(
            steps={step: stored["steps"].get(step.name, step.rough_cost) for step in Step},
            priors={style: stored["priors"][style.name] for style in Style},
            styles={style: stored["styles"][style.name] for style in Style},
            context=stored["context"],
            risks={step: stored["risks"].get(step.name, 0.0) for step in Step},
        )


@cache
def load_weights() -> Weights:
    return Weights.from_dict(json.loads(WEIGHTS_FILE.read_bytes()))
