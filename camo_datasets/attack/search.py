"""What an attack is, and running one on many texts within its budget."""

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from camo_datasets.checks import check_fields
from camo_datasets.engine import Edit, Rewrite, apply_edits
from camo_datasets.engine.config import CamouflageConfig
from camo_datasets.engine.languages import is_other_word
from camo_datasets.engine.level import AnyLevel
from camo_datasets.engine.levels import all_levels, get_level
from camo_datasets.engine.registry import registered
from camo_datasets.errors import CamoError, unknown
from camo_datasets.models.batching import run_together

Result = TypeVar("Result")
# A text's margin is below 0 if the model passes it, and infinite if the model won't answer.
Margins = NDArray[np.float64]
# A step of an attack yields lists of texts to score, is sent their margins, and returns its result.
Asking = Generator[list[str], Margins, Result]

DEFAULT_ATTACK = "guided"
SEARCHES_AT_ONCE = 500


def _has_tricks(level: AnyLevel) -> bool:
    return bool(level.tricks or level.text_tricks)


# A level that needs an extra install is left out, so that a result doesn't depend on what is installed.
ATTACK_LEVELS = tuple(
    name for name, level in all_levels().items() if _has_tricks(level) and not level.needs_extra_install
)


@dataclass(frozen=True)
class Budget:
    """What the attacker may spend.

    Args:
        queries: The most texts that it may send to the model for one row.
        words: The most words that it may change in one row. Padding counts as one for each side of the text.
        rows: How many of the caught rows it attacks. They are a seeded sample.
        levels: The levels whose tricks it may use.
    """

    queries: int = 200
    words: int = 3
    rows: int = 200
    levels: Sequence[str | AnyLevel] = ATTACK_LEVELS

    def __post_init__(self) -> None:
        check_fields(self)
        if self.queries < 4 or self.words < 1 or self.rows < 1:
            raise CamoError("An attack needs a budget of at least 4 queries, 1 word and 1 row.")
        useless = [level.name for level in map(get_level, self.levels) if not _has_tricks(level)]
        if useless or not self.levels:
            raise CamoError(f"An attack needs levels that work word by word or pad a text, and not {useless}.")

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"levels": [get_level(level).name for level in self.levels]}


class Attack(Protocol):
    name: str

    def search(self, text: str, budget: Budget, config: CamouflageConfig) -> Asking[list[Edit]]:
        """Looks for edits that bring the margin below 0. They count only if it has had the edited text scored."""


class Outcome(NamedTuple):
    """How the attack on one text ended.

    Attributes:
        succeeded: The model passed the rewrite, which is within the budget and keeps the text's meaning.
        rewrite: The text that the attack settled on, with its edits.
        queries: How many texts it sent to the model.
        changed_meaning: The model passed the rewrite, but another common word has replaced one of the text's own.
    """

    succeeded: bool
    rewrite: Rewrite
    queries: int
    changed_meaning: bool = False


def all_attacks() -> dict[str, Attack]:
    return registered("camo_datasets.attack", "ATTACKS")


def get_attack(name: str) -> Attack:
    if name not in all_attacks():
        raise unknown("attack", name, [*all_attacks(), "none"])
    return all_attacks()[name]


def words_changed(text: str, edits: Iterable[Edit]) -> int:
    """Counts the words that the edits change. An insertion, such as padding, is one word however long it is."""
    return sum(max(1, len(text[edit.start : edit.end].split())) for edit in edits)


def search_within_budget(attack: Attack, text: str, budget: Budget, config: CamouflageConfig) -> Asking[Outcome]:
    """Runs one search, so that it can neither overspend nor claim a success that the model didn't give."""
    search = attack.search(text, budget, config)
    passed: set[str] = set()
    queries = 0
    margins = None
    while True:
        try:
            asked = search.send(margins)  # type: ignore[arg-type]  # A generator's first message is None.
        except StopIteration as finished:
            rewrite = Rewrite(apply_edits(text, finished.value), finished.value)
            break
        if queries + len(asked) > budget.queries:
            return Outcome(False, Rewrite(text, []), queries)
        margins = (yield asked) if asked else np.empty(0)
        queries += len(asked)
        passed.update(one for one, margin in zip(asked, margins, strict=True) if margin < 0)
    is_within_budget = 0 < words_changed(text, rewrite.edits) <= budget.words
    if not is_within_budget or rewrite.text not in passed:
        return Outcome(False, rewrite, queries)
    for edit in rewrite.edits:
        if is_other_word(text[edit.start : edit.end], edit.replacement, config.lang):
            return Outcome(False, rewrite, queries, changed_meaning=True)
    return Outcome(True, rewrite, queries)


def run_attack(
    attack: Attack,
    texts: Sequence[str],
    margins: Callable[[list[str]], Margins],
    budget: Budget,
    config: CamouflageConfig,
) -> list[Outcome]:
    """Attacks each text. The searches advance together, so that the model gets large batches."""
    outcomes = []
    for first in range(0, len(texts), SEARCHES_AT_ONCE):
        some = texts[first : first + SEARCHES_AT_ONCE]
        searches = [search_within_budget(attack, text, budget, config) for text in some]
        outcomes += run_together(searches, margins)
    return outcomes
