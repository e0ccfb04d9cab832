"""What an audit does before the tests are drawn: a check on a few rows, and then the plain rows."""

from dataclasses import replace

import numpy as np

from camo_datasets.data.corpus import Corpus
from camo_datasets.data.sampling import limit_rows
from camo_datasets.data.splitting import one_class
from camo_datasets.errors import CamoError
from camo_datasets.evaluation.scoring import CachedModel, Scorer
from camo_datasets.models.adapter import UNANSWERED

_FIRST_ROWS = 16


def check_on_a_few_rows(model: CachedModel, corpus: Corpus, seed: int) -> None:
    """Tries a few rows, so that a mistake in the labels or the options costs a few answers and not all of them."""
    sample = limit_rows(corpus, {"test": max(_FIRST_ROWS, len(corpus.classes.names))}, seed).splits["test"]
    outputs = model.adapter.model(sample.texts())
    if not len(outputs.scores):
        raise CamoError(f"The model gave no answer for any of the first {len(sample)} texts. Check what it returns.")
    # A model that gives only labels may not have shown all of them yet.
    if outputs.kind != "labels" or len(outputs.names) >= len(corpus.classes.names):
        model.matcher.decide(outputs)


def score_plain_rows(score: Scorer, corpus: Corpus) -> Corpus:
    """Drops the rows that the model won't answer for. Rows that have no labels get its answers as theirs."""
    split = corpus.splits["test"]
    predictions = score(split.texts()).predictions
    answered = predictions != UNANSWERED
    if corpus.labelling == "none":
        split = replace(split, labels=predictions)
    split = split.keep(answered)
    left = np.unique(split.labels)
    if corpus.labelling == "full" and len(left) == 1:
        raise CamoError(
            f"The model gave no answer for {(~answered).sum():,} rows. {one_class(corpus.classes.names[left[0]])}"
        )
    dropped = {} if answered.all() else {"no answer from the model": int((~answered).sum())}
    return replace(corpus, splits={"test": split}, dropped={**corpus.dropped, **dropped})
