"""A guided attack: with scores alone, find the words that a model leans on and camouflage those."""

from functools import cache

import numpy as np

from camo_datasets.attack.search import Budget, Search
from camo_datasets.engine import Camouflager, Edit, Level, apply_edits
from camo_datasets.engine.config import CamouflageConfig
from camo_datasets.engine.keywords import find_words
from camo_datasets.engine.levels import get_level

_DRAWS = 2  # Of each technique, for each word.
_MOST_GROWTH = 3  # A longer spelling is no longer easy to read.


@cache
def _camouflagers(seed: int, lang: str) -> list[Camouflager]:
    """One for each technique alone, and for each level's techniques together."""
    recipes = [steps for name in ("l1-v2", "l2-v2", "l3-v2", "wild") for _, steps in get_level(name).recipes]
    recipes += [[step] for steps in recipes if len(steps) > 1 for step in steps]
    distinct = {repr(list(steps)): steps for steps in recipes}.values()
    return [Camouflager(Level("attack", steps), seed=seed, lang=lang, keywords="random") for steps in distinct]


class Guided:
    name = "guided"

    def search(self, text: str, budget: Budget, config: CamouflageConfig) -> Search:
        # Half of the budget at most goes on finding the words. In a long text, the longest are likeliest to matter.
        words = sorted(find_words(text, config.lang), key=lambda word: -len(word[2]))[: budget.queries // 2 - 1]
        margins = yield [text, *(text[:start] + text[end:] for start, end, _ in words)]
        best, queries = margins[0], len(margins)
        edits: list[Edit] = []
        for place in np.argsort(margins[1:], kind="stable"):
            if best < 0 or len(edits) == budget.words or queries == budget.queries:
                break
            start, end, word = words[place]
            camouflagers = _camouflagers(config.seed, config.lang)
            drawn = (
                camouflager(word, f"{draw} {start} {text}") for draw in range(_DRAWS) for camouflager in camouflagers
            )
            spellings = {
                rewrite.text: Edit(start, end, rewrite.text, rewrite.edits[0].technique)
                for rewrite in drawn
                if rewrite.changed and len(rewrite.text) <= _MOST_GROWTH * len(word)
            }
            trials = [sorted([*edits, edit]) for edit in spellings.values()][: budget.queries - queries]
            tried = yield [apply_edits(text, trial) for trial in trials]
            queries += len(trials)
            if trials and tried.min() < best:
                best, edits = tried.min(), trials[tried.argmin()]
        return edits


ATTACKS = [Guided()]
