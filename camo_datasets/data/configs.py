"""The names of configs and tests, and which rows each one camouflages."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from camo_datasets.engine.levels import PAPER_LEVELS, all_levels
from camo_datasets.errors import unknown

CORPORA = ("offenseval", "constraint", "demo", "custom")
PERCENTS = (10, 25, 50, 75, 100)

# Below these shares of changed rows, a test earns a note, or says nothing about the model.
FEW_CHANGED = 0.8
NEXT_TO_NONE_CHANGED = 0.1


class Variant(NamedTuple):
    """A level on a share of the rows."""

    level: str
    percent: int

    @property
    def name(self) -> str:
        return f"{self.level}-p{self.percent}" if self.percent else self.level

    def config(self, corpus: str) -> str:
        return f"{corpus}-{self.name}"


ORIGINAL = Variant("original", 0)
VARIANTS = (ORIGINAL, *(Variant(level, percent) for level in all_levels() for percent in PERCENTS))


def tests_for(levels: Sequence[str]) -> list[Variant]:
    """Returns the original, the paper's levels at each share, and any other level on every row."""
    shares = {level: PERCENTS if level in PAPER_LEVELS else (100,) for level in levels}
    return [ORIGINAL, *(Variant(level, percent) for level in shares for percent in shares[level])]


def parse_config(name: str) -> tuple[str, Variant]:
    configs = {variant.config(corpus): (corpus, variant) for corpus in CORPORA for variant in VARIANTS}
    if name not in configs:
        raise unknown("config", name, configs)
    return configs[name]


def row_ranks(rows: int, seed: int | str) -> NDArray[np.int64]:
    """Returns each row's place in the order in which rows are selected. It is the same for every level and share."""
    # This is SplitMix64. It stands in for NumPy's generators, whose streams may change between versions.
    start = np.uint64(xxh3_64_intdigest(str(seed).encode()))
    keys = start + np.arange(1, rows + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    ranks = np.empty(rows, dtype=np.int64)
    ranks[np.argsort(keys)] = np.arange(rows)
    return ranks


def selected_count(rows: int, percent: float) -> int:
    return round(percent * rows / 100)


def selected(ranks: NDArray[np.int64], rows: int, percent: float) -> NDArray[np.bool_]:
    """Says which of these ranks are selected, in a split of `rows` rows."""
    return ranks < selected_count(rows, percent)
