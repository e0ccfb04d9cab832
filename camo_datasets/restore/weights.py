"""The model's weights. Every cost in this package is a negative log10 probability, so costs add up."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path

from camo_datasets.engine.memo import Memo

WEIGHTS_FILE = Path(__file__).with_name("weights.json")

Steps = tuple[str, ...]  # The names of what an explanation assumes, such as ("leet", "leet", "missing_vowel").


@dataclass(frozen=True, eq=False)
class Weights:
    """What weights.json holds. `python -m fitting` writes the fitted parts."""

    steps: Mapping[str, float]  # The cost of each use of a step.
    styles: Mapping[str, Mapping[str, float]]  # By style of text: its "prior", and what it adds if a token has a step.
    context: float  # How far the neighbouring words are believed.
    settings: Mapping[str, float]  # Those that are chosen, and not fitted.
    purposeful_styles: list[str]
    garbling_styles: list[str]  # In these, even a common word may stand for another.

    def cost(self, steps: Iterable[str]) -> float:
        return sum(map(self.steps.__getitem__, steps))

    @cached_property
    def style_factors(self) -> Memo[list[float]]:
        """For some steps, how much likelier each style makes them."""
        by_step = {step: [10 ** -style.get(step, 0) for style in self.styles.values()] for step in self.steps}
        return Memo(partial(_multiply, by_step), characters=400_000)


def repeated(counts: Mapping[str, int]) -> Steps:
    """Each step, as many times as it is taken."""
    return tuple([step for step, count in counts.items() for _ in range(count)])


def _multiply(by_step: Mapping[str, list[float]], steps: Steps) -> list[float]:
    """A step counts once, however often it is taken."""
    return [
        math.prod(column) for column in zip(*[by_step[step] for step in dict.fromkeys(steps or ("word",))], strict=True)
    ]


@cache
def load_weights() -> Weights:
    return Weights(**json.loads(WEIGHTS_FILE.read_bytes()))
