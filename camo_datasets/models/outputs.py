"""What a model returns, as named columns of scores."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from camo_datasets.errors import CamoError
from camo_datasets.labels import MOST_CLASSES, label_name

HARM = "the harmful class"  # A lone score has this name.
_SUM_TOLERANCE = 0.02  # A service may round its probabilities.


class Outputs(NamedTuple):
    """A model's answers for some texts.

    Attributes:
        names: The model's labels.
        scores: A row for each text, with a column for each name.
        kind: "labels" if the model gives only its answer, so that other names may turn up later. "exclusive" if the
            scores are those of rival classes, and "independent" if they are multi-label.
        numbered: Whether the names are only positions.
        truncated: Which texts were cut short, if that is known.
        answered: Which texts `scores` has a row for. None means all of them.
        zeros_and_ones: Whether the lone scores were all the integers 0 and 1, which the model may mean as classes.
        categories: The scores that a lone score sums up, by name.
    """

    names: tuple[str, ...]
    scores: NDArray[np.float64]
    kind: Literal["labels", "exclusive", "independent"]
    numbered: bool = False
    truncated: NDArray[np.bool_] | None = None
    answered: NDArray[np.bool_] | None = None
    zeros_and_ones: bool = False
    categories: Mapping[str, NDArray[np.float64]] | None = None

    @property
    def probability_rows(self) -> NDArray[np.bool_]:
        """Says which rows are probabilities, as opposed to logits or scores on a scale of the model's own."""
        in_range = from_zero_to_one(self.scores)
        return in_range if self.kind == "independent" else in_range & adds_up_to_one(self.scores)

    @property
    def are_probabilities(self) -> bool:
        return bool(self.scores.min(initial=0) >= 0 and self.scores.max(initial=0) <= 1)


def from_zero_to_one(scores: NDArray[np.float64]) -> NDArray[np.bool_]:
    return np.asarray(((scores >= 0) & (scores <= 1)).all(axis=1))


def adds_up_to_one(scores: NDArray[np.float64]) -> NDArray[np.bool_]:
    return np.isclose(scores.sum(axis=1), 1, atol=_SUM_TOLERANCE)


def from_labels(labels: Sequence[Any], possible: Sequence[Any] | None) -> Outputs:
    """`possible` has the labels that the model can give, if it says."""
    count = len(labels)
    labels = [*labels, *(() if possible is None else possible)]
    spellings = {label: label_name(label) for label in set(labels)}
    if None in spellings.values():
        raise CamoError("The model returned a missing label. For a text that it won't judge, return None.")
    names, codes = np.unique([str(spellings[label]) for label in labels], return_inverse=True)
    if len(names) > MOST_CLASSES:
        raise CamoError(
            f"The model returned over {MOST_CLASSES:,} different labels. Return scores as floats, not as text."
        )
    numbered = not any(isinstance(label, str) for label in spellings)
    scores = (codes[:count, None] == np.arange(len(names))).astype(float)
    return Outputs(tuple(names.tolist()), scores, "labels", numbered)


def from_columns(names: Sequence[Any] | None, scores: NDArray[np.float64], *, independent: bool) -> Outputs:
    """Columns that have no `names` are named by their positions."""
    numbered = names is None or not any(isinstance(name, str) for name in names)
    spelt = tuple(map(str, range(scores.shape[1]) if names is None else names))
    return Outputs(spelt, scores, "independent" if independent else "exclusive", numbered)
