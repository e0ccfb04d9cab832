"""F1-macro and performance reduction. It needs only NumPy, because it is published beside the metric."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

_STRAY_SHARE = 0.02


def f1_from_counts(correct: NDArray[Any], predicted: NDArray[Any], actual: NDArray[Any]) -> Floats:
    """F1-macro from counts with the classes on the last axis. As in scikit-learn, an absent class doesn't count."""
    sizes = predicted + actual
    return (2 * correct / np.maximum(sizes, 1)).sum(axis=-1) / (sizes > 0).sum(axis=-1)


def f1_macro(references: ArrayLike, predictions: ArrayLike) -> float:
    references = np.asarray(references)
    predictions = np.asarray(predictions)
    if references.ndim != 1 or references.shape != predictions.shape or not references.size:
        raise ValueError(f"Expected one prediction for each reference; got {predictions.shape} for {references.shape}.")
    classes, codes = np.unique(np.stack([references, predictions]), return_inverse=True)
    actual, predicted = codes.reshape(2, -1)
    correct = actual[actual == predicted]
    counts = [np.bincount(rows, minlength=len(classes)) for rows in (correct, predicted, actual)]
    return float(f1_from_counts(*counts))


def reduction(original_f1: ArrayLike, f1: ArrayLike) -> Floats:
    """Returns the share of the original F1 that is lost, averaged over the tests on the last axis of `f1`.

    One test gives its own reduction, a level's five give its cell in the paper's tables, and all thirty give "Avg".
    """
    original = np.asarray(original_f1, dtype=float)
    return 1 - np.mean(np.asarray(f1, dtype=float), axis=-1) / np.where(original > 0, original, np.nan)


def is_collapsed(references: ArrayLike, predictions: ArrayLike) -> bool:
    """Whether a model gives one answer. It then loses nothing to camouflage, and is not robust for that.

    A few stray answers don't count: up to 2% of the rows that call for another.
    """
    answers, counts = np.unique(predictions, return_counts=True)
    other_rows = np.count_nonzero(np.asarray(references) != answers[counts.argmax()])
    stray_answers = counts.sum() - counts.max()
    return bool(stray_answers <= _STRAY_SHARE * other_rows)
