"""What an attack is, and how many of them share a model's batches."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from camo_datasets.engine import Edit, Rewrite, apply_edits
from camo_datasets.engine.config import CamouflageConfig
from camo_datasets.engine.registry import registered
from camo_datasets.errors import CamoError, check_fields, unknown

Margins = NDArray[np.float64]  # One for each text, above 0 where the model flags it.
# Yields lists of texts to score, is sent their margins, and returns the edits that it settles on.
Search = Generator[list[str], Margins, list[Edit]]

DEFAULT_ATTACK = "guided"
_ROWS_AT_ONCE = 500


@dataclass(frozen=True)
class Budget:
    """What the attacker may spend on one text.

    Args:
        queries: The most texts that it may send to the model.
        words: The most words that it may change.
    """

    queries: int = 200
    words: int = 3

    def __post_init__(self) -> None:
        check_fields(self)
        if self.queries < 4 or self.words < 1:
            raise CamoError("An attack needs a budget of at least 4 queries and 1 word.")


class Attack(Protocol):
    name: str

    def search(self, text: str, budget: Budget, config: CamouflageConfig) -> Search:
        """Looks for edits that bring the margin below 0. They count only if it has had the edited text scored."""


class Outcome(NamedTuple):
    succeeded: bool
    rewrite: Rewrite
    queries: int


def all_attacks() -> dict[str, Attack]:
    return registered("camo_datasets.attack", "ATTACKS")


def get_attack(name: str) -> Attack:
    if name not in all_attacks():
        raise unknown("attack", name, all_attacks())
    return all_attacks()[name]


def _within_budget(search: Search, text: str, budget: Budget) -> Generator[list[str], Margins, Outcome]:
    """Keeps a search's books, so that no attack can overspend, or claim a success that the model didn't give."""
    passed: set[str] = set()
    queries, margins = 0, None
    while True:
        try:
            asked = search.send(margins)  # type: ignore[arg-type]  # A generator's first message is None.
        except StopIteration as finished:
            rewrite = Rewrite(apply_edits(text, finished.value), finished.value)
            return Outcome(0 < len(rewrite.edits) <= budget.words and rewrite.text in passed, rewrite, queries)
        if queries + len(asked) > budget.queries:
            return Outcome(False, Rewrite(text, []), queries)
        margins = (yield asked) if asked else np.empty(0)
        queries += len(asked)
        passed.update(one for one, margin in zip(asked, margins, strict=True) if margin < 0)


def run_attack(
    attack: Attack,
    texts: Sequence[str],
    margins: Callable[[list[str]], Margins],
    budget: Budget,
    config: CamouflageConfig,
) -> list[Outcome]:
    """Attacks each text. The searches advance together, so that the model gets large batches."""
    outcomes = {}
    for first in range(0, len(texts), _ROWS_AT_ONCE):
        rows = range(first, min(first + _ROWS_AT_ONCE, len(texts)))
        searches = {row: _within_budget(attack.search(texts[row], budget, config), texts[row], budget) for row in rows}
        answers: dict[int, Margins | None] = dict.fromkeys(rows)
        while answers:
            questions = {}
            for row, answer in answers.items():
                try:
                    questions[row] = searches[row].send(answer)  # type: ignore[arg-type]
                except StopIteration as finished:
                    outcomes[row] = finished.value
            asked = [text for own in questions.values() for text in own]
            ends = np.cumsum([len(own) for own in questions.values()])
            answers = dict(zip(questions, np.split(margins(asked), ends[:-1]), strict=True)) if asked else {}
    return [outcomes[row] for row in range(len(texts))]
