"""Reads whatever a model returns as named columns of scores."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from camo_datasets.errors import CamoError, flag
from camo_datasets.models.labels import MOST_CLASSES, Classes, label_name

HARM = "the harmful class"  # The name of a lone score.
_SUM_TOLERANCE = 0.02  # A service may round its probabilities.


class Outputs(NamedTuple):
    names: tuple[str, ...]
    scores: NDArray[np.float64]  # A row for each text, a column for each name.
    # "labels" gives only its answer, and other names may turn up later. "independent" scores are multi-label.
    kind: Literal["labels", "exclusive", "independent"]
    numbered: bool = False  # The names are only positions.
    truncated: NDArray[np.bool_] | None = None
    answered: NDArray[np.bool_] | None = None  # If not for every text, then those that `scores` has a row for.

    @property
    def probability_rows(self) -> NDArray[np.bool_]:
        """Which rows are probabilities, as opposed to logits or scores on a scale of the model's own."""
        in_range = ((self.scores >= 0) & (self.scores <= 1)).all(axis=1)
        return in_range if self.kind == "independent" else in_range & adds_up_to_one(self.scores)

    @property
    def are_probabilities(self) -> bool:
        return bool(self.scores.min(initial=0) >= 0 and self.scores.max(initial=0) <= 1)


def adds_up_to_one(scores: NDArray[np.float64]) -> NDArray[np.bool_]:
    return np.isclose(scores.sum(axis=1), 1, atol=_SUM_TOLERANCE)


def _from_labels(labels: Sequence[Any], possible: Sequence[Any] | None) -> Outputs:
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


def _from_columns(names: Sequence[Any] | None, scores: NDArray[np.float64], multi_label: bool | None) -> Outputs:
    numbered = names is None or not any(isinstance(name, str) for name in names)
    if multi_label is None:  # Probabilities that don't add up to 1 are independent.
        are_probabilities = scores.min() >= 0 and scores.max() <= 1
        multi_label = bool(are_probabilities and not np.allclose(scores.sum(axis=1), 1, atol=_SUM_TOLERANCE))
        is_unnamed = names is None or numbered or all(re.fullmatch(r"(?i:label_)?\d+", str(name)) for name in names)
        if multi_label and is_unnamed and scores.shape[1] > 1:
            raise CamoError(
                f"The model's {scores.shape[1]} scores for a text don't add up to 1, so they aren't the classes' "
                f"probabilities. If they are independent, pass {flag('multi_label')} and say which means harm, "
                f"as in {flag('label_map', '0=LABEL')}."
            )
    spelt = tuple(map(str, range(scores.shape[1]) if names is None else names))
    return Outputs(spelt, scores, "independent" if multi_label or scores.shape[1] == 1 else "exclusive", numbered)


def list_answers(answers: Any, count: int) -> list[Any]:
    """A callable's answers for `count` texts, from a list, an array, a tensor or a DataFrame."""
    if isinstance(answers, str | Mapping) or not hasattr(answers, "__len__") or len(answers) != count:
        raise CamoError(f"The model must return a list with one answer for each of the {count} texts it is given.")
    if hasattr(answers, "columns"):
        return answers.to_dict("records")
    return answers.tolist() if hasattr(answers, "tolist") else list(answers)


class AnswerReader:
    """Reads one model's answers, batch after batch. An answer of None is a refusal.

    Args:
        classes: The data's.
        names: The model's labels in order, if it says.
        multi_label: The user has said that its scores are independent.
    """

    def __init__(self, classes: Classes, names: Sequence[Any] | None, multi_label: bool) -> None:
        self._classes, self._names = classes, names
        self.multi_label: bool | None = multi_label or None  # None until the scores have shown it.

    def __call__(self, answers: list[Any]) -> Outputs:
        answered = np.array([answer is not None for answer in answers], bool)
        if not answered.any():
            return Outputs((), np.empty((0, 0)), "labels", answered=answered)
        given = [answer for answer in answers if answer is not None]
        outputs = _read_outputs(given, self._classes, self._names, self.multi_label)
        self.multi_label = outputs.kind == "independent"  # A later, small batch could look like the other kind.
        return outputs._replace(answered=answered)


def _read_outputs(
    answers: list[Any], classes: Classes, names: Sequence[Any] | None, multi_label: bool | None
) -> Outputs:
    """`answers` has, for each text, a label, a score for harm, a row of scores, or a pipeline's kind of answer.

    If `multi_label` is None, the scores themselves decide it.
    """
    try:
        if isinstance(answers[0], list) and isinstance(answers[0][0], Mapping):
            answers = [{item["label"]: item["score"] for item in answer} for answer in answers]
        if isinstance(answers[0], Mapping):
            if "label" in answers[0]:
                return _from_labels([answer["label"] for answer in answers], names)
            names = sorted(answers[0])
            answers = [[answer[name] for name in names] for answer in answers]
        values = np.array(answers)
        if values.ndim == 1 and _are_labels(answers, values, classes):
            return _from_labels(answers, names)
        scores = values.astype(float).reshape(len(answers), -1)
    except CamoError:
        raise
    except (KeyError, IndexError, TypeError, ValueError):
        raise CamoError("The model's answers must all be labels, or all be scores for the same labels.") from None
    if scores.shape[1] == 1 and (names is None or len(names) != 1):
        names = (HARM,)
    return _from_columns(names, scores, multi_label)


def _are_labels(answers: list[Any], values: NDArray[Any], classes: Classes) -> bool:
    """True and 1.0 are labels where the data has such labels, and scores for harm elsewhere."""
    names, harmful = set(map(label_name, classes.names)), set(map(label_name, classes.harmful))
    if values.dtype.kind == "f" and (names, harmful) == ({"0", "1"}, {"1"}):
        return False  # Both readings agree, and the next batch may have 0.5.
    return values.dtype.kind not in "bf" or set(map(label_name, set(answers))) <= names
