"""Finds the tests that say nothing about a model, because camouflage hardly changed them."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from camo_datasets.data.configs import FEW_CHANGED, NEXT_TO_NONE_CHANGED, ORIGINAL, selected, tests_for
from camo_datasets.data.spill import map_column
from camo_datasets.engine.languages import get_language
from camo_datasets.engine.levels import PAPER_LEVELS
from camo_datasets.evaluation.suite import Suite


def _is_mainly_in(script: str, texts: pa.Array) -> NDArray[np.bool_]:
    """A changed handle beside a sentence in another script is no test of the model."""
    words = pc.replace_substring_regex(texts, r"[@#]\w+|https?://\S+|\b(?:RT|URL)\b", "")
    own_runs = pc.count_substring_regex(words, rf"\p{{{script}}}+").to_numpy()
    all_runs = pc.count_substring_regex(words, r"\pL+").to_numpy()
    return (2 * own_runs > all_runs) | (all_runs == 0)


def _note(shares: dict[str, float], outcome: str) -> list[str]:
    if not shares:
        return []
    return [
        f"Camouflage changed at most {max(shares.values()):.0%} of the rows at {', '.join(shares)}, so {outcome}. "
        "It leaves texts with no keyword or in another script."
    ]


def find_untested(suite: Suite, changed: dict[str, NDArray[np.bool_]]) -> tuple[set[str], list[str]]:
    """Names the tests, levels and averages in which next to nothing was camouflaged, and gives notes on them."""
    plain = suite.tables[ORIGINAL.level]
    ranks = plain["rank"].to_numpy()
    script = get_language(suite.config.lang).script
    in_script = map_column(plain, "text", partial(_is_mainly_in, script))
    untested = set()
    next_to_none = {}
    few = {}
    for level, is_changed in changed.items():
        counts = is_changed & in_script
        share = float(counts.mean())
        for test in tests_for([level])[1:]:
            if share < NEXT_TO_NONE_CHANGED or not counts[selected(ranks, len(ranks), test.percent)].any():
                untested.add(test.name)
        if share < NEXT_TO_NONE_CHANGED:
            next_to_none[level] = share
            untested.add(level)
            if level in PAPER_LEVELS:
                untested.add("average")
        elif share < FEW_CHANGED:
            few[level] = share
    notes = _note(next_to_none, "no reduction is reported") + _note(few, "the reduction understates the risk")
    return untested, notes
