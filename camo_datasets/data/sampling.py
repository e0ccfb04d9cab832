"""Seeded, stratified samples of a corpus, for --limit and --train-limit."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from camo_datasets.data.configs import row_ranks
from camo_datasets.data.corpus import Corpus, Split
from camo_datasets.errors import CamoError


def limit_rows(corpus: Corpus, limits: Mapping[str, int | None], seed: int) -> Corpus:
    """Returns the corpus with a seeded, stratified sample of each split that has a limit."""
    samples = {name: _sample(corpus.splits[name], size, seed) for name, size in limits.items() if size is not None}
    left_out = {f"outside the {name} sample": len(corpus.splits[name]) - len(one) for name, one in samples.items()}
    dropped = {reason: count for reason, count in {**corpus.dropped, **left_out}.items() if count}
    return replace(corpus, splits={**corpus.splits, **samples}, dropped=dropped)


def _sample(split: Split, size: int, seed: int) -> Split:
    """Draws `size` rows, with each class in proportion and none left out."""
    counts = np.bincount(split.labels)
    if size < np.count_nonzero(counts):
        raise CamoError(f"A limit of {size} rows (--limit or --train-limit) is less than the number of classes.")
    # Each class's rows are spread evenly from 0 to 1 in a seeded order, with its first ahead of all others.
    order = np.argsort(row_ranks(len(split), f"sample {seed}"))
    places = np.empty(len(split))
    for label in np.flatnonzero(counts):
        members = order[split.labels[order] == label]
        places[members] = (np.arange(len(members)) + 0.5) / len(members)
        places[members[0]] = 0
    mask = np.zeros(len(split), bool)
    mask[np.argsort(places, kind="stable")[:size]] = True
    return split.keep(mask)
