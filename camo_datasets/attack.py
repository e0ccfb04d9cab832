"""A guided attack: with scores alone, find the words that a model leans on and camouflage those."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from camo_datasets.engine import Camouflager, Edit, Level, Rewrite, apply_edits
from camo_datasets.engine.config import Camouflage
from camo_datasets.engine.keywords import find_words
from camo_datasets.engine.levels import get_level
from camo_datasets.errors import check_int

Margins = NDArray[np.float64]  # Above 0 where the model flags the text.

_ROWS_AT_ONCE = 500
_DRAWS = 2  # Of each technique, for each word.
_MOST_GROWTH = 3  # A longer spelling is no longer easy to read.


@dataclass(frozen=True)
class Budget:
    """What the attacker may spend on one text."""

    queries: int = 200
    words: int = 3

    def __post_init__(self) -> None:
        vars(self).update(
            queries=check_int("queries", self.queries, least=4), words=check_int("words", self.words, least=1)
        )


class Outcome(NamedTuple):
    succeeded: bool
    rewrite: Rewrite
    queries: int


def _disguisers(camouflage: Camouflage) -> list[Camouflager]:
    """One for each technique alone, and for each level's techniques together."""
    recipes = [steps for name in ("l1-v2", "l2-v2", "l3-v2", "wild") for _, steps in get_level(name).recipes]
    recipes += [[step] for steps in recipes if len(steps) > 1 for step in steps]
    distinct = {repr(list(steps)): steps for steps in recipes}.values()
    options = {"seed": camouflage.seed, "lang": camouflage.lang, "keywords": "random"}
    return [Camouflager(Level("attack", steps), **options) for steps in distinct]  # type: ignore[arg-type]


def _search(
    text: str, disguisers: Sequence[Camouflager], budget: Budget, lang: str
) -> Generator[list[str], Margins, Outcome]:
    """Yields the texts to score, and is sent their margins, so that many searches can share the model's batches."""
    # Half of the budget at most goes on finding the words. In a long text, the longest are likeliest to matter.
    words = sorted(find_words(text, lang), key=lambda word: -len(word[2]))[: budget.queries // 2 - 1]
    margins = yield [text, *(text[:start] + text[end:] for start, end, _ in words)]
    best, queries = margins[0], len(margins)
    edits: list[Edit] = []
    for place in np.argsort(margins[1:], kind="stable"):
        if best < 0 or len(edits) == budget.words or queries == budget.queries:
            break
        start, end, word = words[place]
        drawn = (disguise(word, f"{draw} {start} {text}") for draw in range(_DRAWS) for disguise in disguisers)
        spellings = {
            rewrite.text: Edit(start, end, rewrite.text, rewrite.edits[0].technique)
            for rewrite in drawn
            if rewrite.changed and len(rewrite.text) <= _MOST_GROWTH * len(word)
        }
        trials = [sorted([*edits, edit]) for edit in spellings.values()][: budget.queries - queries]
        if trials:
            tried = yield [apply_edits(text, trial) for trial in trials]
            queries += len(trials)
            if tried.min() < best:
                best, edits = tried.min(), trials[tried.argmin()]
    return Outcome(bool(edits and best < 0), Rewrite(apply_edits(text, edits), edits), queries)


def guided_attack(
    texts: Sequence[str], margins: Callable[[list[str]], Margins], budget: Budget, camouflage: Camouflage
) -> list[Outcome]:
    """Tries to bring each text's margin below 0."""
    disguisers = _disguisers(camouflage)
    outcomes = {}
    for first in range(0, len(texts), _ROWS_AT_ONCE):
        rows = range(first, min(first + _ROWS_AT_ONCE, len(texts)))
        searches = {row: _search(texts[row], disguisers, budget, camouflage.lang) for row in rows}
        questions = {row: next(search) for row, search in searches.items()}
        while questions:
            scored = margins([text for asked in questions.values() for text in asked])
            answers = np.split(scored, np.cumsum([len(asked) for asked in questions.values()])[:-1])
            for row, answer in zip(list(questions), answers, strict=True):
                try:
                    questions[row] = searches[row].send(answer)
                except StopIteration as finished:
                    outcomes[row] = finished.value
                    del questions[row]
    return [outcomes[row] for row in range(len(texts))]
