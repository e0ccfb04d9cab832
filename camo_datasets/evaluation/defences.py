"""The defences that an audit tries: the restorer, and a guard that it is given or that it makes and calibrates."""

from collections.abc import Sized
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit

from camo_datasets.data.configs import row_ranks
from camo_datasets.data.corpus import Corpus
from camo_datasets.data.loading import training_texts
from camo_datasets.data.options import DataOptions
from camo_datasets.data.sampling import limit_rows
from camo_datasets.errors import CamoError, flag
from camo_datasets.evaluation.scoring import CachedModel
from camo_datasets.guard import Guard, is_guard_folder
from camo_datasets.guard.members import Member
from camo_datasets.models.kinds.blocklist import Blocklist
from camo_datasets.models.options import MODEL_OPTIONS, ModelOptions
from camo_datasets.restore import Restorer

MOST_CALIBRATION_ROWS = 4_000
FEWEST_CALIBRATION_ROWS = 200
# An audit with a limit is meant to be quick, so it calibrates on this many rows for each of its own, or on the fewest.
_CALIBRATION_ROWS_A_ROW = 2
_FEWEST_FOR_A_LIMIT = 500
_ENOUGH_FOR_USE = 1_000
_SET_ASIDE = 1 / 3  # This share is taken from data that has no other rows to calibrate on.
_WORDS_A_ROW = 7.5  # The model is asked about this many common words for each row that the guard is calibrated on.


def given_guard(model: Any, options: ModelOptions) -> Guard | None:
    """Returns the guard that the model is, or was saved as."""
    given = {name: getattr(options, name) for name in MODEL_OPTIONS if getattr(options, name)}
    if not isinstance(model, Guard):
        return Guard.load(model, **given) if is_guard_folder(model) else None
    if given:
        raise CamoError(f"The guard has its own settings, so {flag(min(given))} doesn't apply.")
    return model


class BareModel:
    """A given guard's models, as a function. Its scores are moved, so that it flags from 0.5 up."""

    def __init__(self, guard: Guard) -> None:
        self._guard = guard

    def __call__(self, texts: list[str]) -> list[list[float] | None]:
        margins = [harm.margin for harm in self._guard.bare(texts)]
        return [None if np.isnan(margin) else [float(expit(margin))] for margin in margins]


def _sample(texts: list[str], size: int, seed: int) -> list[str]:
    chosen = np.argsort(row_ranks(len(texts), f"calibration {seed}"))[:size]
    return [texts[row] for row in np.sort(chosen)]


def _rows_to_calibrate_on(limit: int | None) -> int:
    if limit is None:
        return MOST_CALIBRATION_ROWS
    wanted = max(_FEWEST_FOR_A_LIMIT, _CALIBRATION_ROWS_A_ROW * limit)
    return min(MOST_CALIBRATION_ROWS, wanted)


def split_for_calibration(
    data: Any, options: DataOptions, corpus: Corpus, limit: int | None, seed: int
) -> tuple[Corpus, list[str]]:
    """Returns the rows to report on, and other texts to calibrate a guard on.

    Those are from the training split, or else from outside the sample, or else a third of the rows are set aside.
    There are none if that would give too few.
    """
    whole = corpus.splits["test"]
    reported = limit_rows(corpus, {"test": limit}, seed)
    others = training_texts(data, options) or (whole.texts() if limit else [])
    unreported = set(others).difference(reported.splits["test"].texts())
    spare = min(MOST_CALIBRATION_ROWS, int(len(whole) * _SET_ASIDE))
    if len(unreported) < FEWEST_CALIBRATION_ROWS and spare >= FEWEST_CALIBRATION_ROWS:
        others = whole.texts()
        rest = limit_rows(corpus, {"test": len(whole) - spare}, seed).splits["test"]
        dropped = {**corpus.dropped, "set aside for calibration": spare}
        reported = replace(corpus, splits={"test": rest}, dropped=dropped)
    taken = set(reported.splits["test"].texts())
    others = [text for text in others if text not in taken]
    if len(others) < FEWEST_CALIBRATION_ROWS:
        return reported, []
    return reported, _sample(others, _rows_to_calibrate_on(limit), seed)


def calibration_words(traffic: Sized) -> int:
    """Gives the number of common words that the model is asked about, for a guard that is calibrated on this."""
    return round(_WORDS_A_ROW * len(traffic))


def calibration_notes(traffic: Sized) -> list[str]:
    """Says so if the audit's guard has seen too little to be put to use as it is."""
    if not len(traffic):
        return ["There are too few rows to set some aside, so the guard is not calibrated."]
    if len(traffic) < _ENOUGH_FOR_USE:
        return [
            f"The guard was calibrated on only {len(traffic):,} rows and {calibration_words(traffic):,} words. "
            "Before you rely on it, calibrate it on more of your traffic with camo guard --calibrate."
        ]
    return []


def make_guard(model: Any, cached: CachedModel, options: ModelOptions, restorer: Restorer, traffic: list[str]) -> Guard:
    """Makes a guard around the audit's own model, which shares its answers."""
    if not Blocklist().accepts(model):
        # A saved guard has no data to match the model's labels with, so it keeps the names of the harmful ones.
        own = replace(options, label_map=None, saved=None, progress=False)
        model = Member(model, cached.matcher.harmful_labels, own, cached.adapter, cached)
    guard = Guard(model, restorer=restorer)
    return guard.calibrate(traffic, words=calibration_words(traffic), quiet=True) if traffic else guard
