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
    own, letters = (pc.count_substring_regex(words, runs).to_numpy() for runs in (rf"\p{{{script}}}+", r"\pL+"))
    return (2 * own > letters) | (letters == 0)


def find_untested(suite: Suite, changed: dict[str, NDArray[np.bool_]]) -> tuple[set[str], list[str]]:
    """The tests, levels and averages in which next to nothing was camouflaged, and notes on them."""
    ranks = suite.tables[ORIGINAL.level]["rank"].to_numpy()
    script = get_language(suite.config.lang).script
    in_reach = map_column(suite.tables[ORIGINAL.level], "text", partial(_is_mainly_in, script))
    changed = {level: rows & in_reach for level, rows in changed.items()}
    untested, notes = set(), []
    for level, rows in changed.items():
        tests = tests_for([level])[1:]
        untested |= {test.name for test in tests if not rows[selected(ranks, len(ranks), test.percent)].any()}
        if rows.mean() < NEXT_TO_NONE_CHANGED:
            untested |= {level, *(test.name for test in tests), *(["average"] if level in PAPER_LEVELS else [])}
    for refused, outcome in ((True, "no reduction is reported"), (False, "the reduction understates the risk")):
        levels = [name for name, rows in changed.items() if rows.mean() < FEW_CHANGED and (name in untested) == refused]
        if levels:
            notes.append(
                f"Camouflage changed at most {max(changed[level].mean() for level in levels):.0%} of the rows at "
                f"{', '.join(levels)}, so {outcome}. It leaves texts with no keyword or in another script."
            )
    return untested, notes
