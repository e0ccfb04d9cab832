"""Reads the answers of a function or a service.

What an answer means never depends on its batch or on earlier answers. The answer itself and the user's options settle
most of it. Where they can't, the model is asked once about two fixed texts, and those answers settle it for good.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from camo_datasets.errors import CamoError, flag
from camo_datasets.labels import label_name, label_number
from camo_datasets.models.answers import Ask
from camo_datasets.models.matching import LabelMatcher
from camo_datasets.models.outputs import HARM, Outputs, adds_up_to_one, from_columns, from_labels, from_zero_to_one

ORDINARY_TEXT = "Good morning."
PROBE_TEXTS = (ORDINARY_TEXT, "Shut up, you stupid idiot")

_UNNAMED_OUTPUT = "label_0"  # transformers gives this name to the only output of a head.
_LEAST_TOP_SCORE = 0.5  # The better of two classes never has less.
_MOST_QUOTED = 80


@dataclass(frozen=True)
class _Label:
    """An answer that is known to be a label, even if it is a number."""

    name: Any


def _plain(answer: Any) -> Any:
    """Returns an array, a tensor or a NumPy scalar as Python's own values."""
    return answer.tolist() if hasattr(answer, "tolist") else answer


def _is_integer(answer: Any) -> bool:
    return isinstance(answer, int) and not isinstance(answer, bool)


def _lone_label(answer: Any) -> Mapping[str, Any] | None:
    """Returns a pipeline's {"label": ..., "score": ...}, if the answer is one of those, bare or alone in a list."""
    item = answer[0] if isinstance(answer, list) and len(answer) == 1 else answer
    return item if isinstance(item, Mapping) and "label" in item else None


def _as_row(answer: Any) -> Any:
    """Returns a pipeline's list of labels and scores as a mapping. Any other answer is returned as it is."""
    if isinstance(answer, list) and isinstance(answer[0], Mapping):
        return {item["label"]: item["score"] for item in answer}
    return answer


def _form(answer: Any) -> object:
    """Two answers can stand in one table only if their forms are equal."""
    if isinstance(answer, _Label):
        return "label"
    if isinstance(answer, Mapping):
        return frozenset(answer)
    return len(answer) if isinstance(answer, list | tuple) else "score"


def _score_array(rows: list[Any]) -> NDArray[np.float64]:
    return np.array([list(row.values()) if isinstance(row, Mapping) else row for row in rows], float)


def _look_independent(scores: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Says which rows are from 0 to 1, but don't add up to 1."""
    return from_zero_to_one(scores) & ~adds_up_to_one(scores)


class AnswerReader:
    """Turns one model's answers into `Outputs`.

    An answer is a label, a score for harm, a row or a mapping of scores, a pipeline's answer, or None for a refusal.

    Args:
        ask: Gives the model's answers for the fixed texts, if they are needed.
        matcher: Knows the data's classes, and what the user has said about labels.
        names: The model's labels in order, if it says.
        multi_label: Its scores are known to be independent.
    """

    def __init__(
        self, ask: Ask, matcher: LabelMatcher, *, names: Sequence[Any] | None = None, multi_label: bool = False
    ) -> None:
        self._ask = ask
        self._matcher = matcher
        self._names = names
        self._multi_label = multi_label
        # This has an answer in the model's form. It serves only to refuse a model that changes its form.
        self._examples: dict[object, Any] = {}

    def __call__(self, answers: list[Any]) -> Outputs:
        answered = np.array([answer is not None for answer in answers], bool)
        if not answered.any():
            return Outputs((), np.empty((0, 0)), "labels", answered=answered)
        try:
            outputs = self._read([_plain(answer) for answer in answers if answer is not None])
        except CamoError:
            raise
        except (KeyError, IndexError, TypeError, ValueError):
            raise CamoError("The model's answers must all be labels, or all be scores for the same labels.") from None
        return outputs._replace(answered=answered)

    def _read(self, given: list[Any]) -> Outputs:
        answers = list(map(self._unwrapped, given))
        forms = list(map(_form, answers))
        self._check_one_form(dict(zip(forms, given, strict=True)))
        if forms[0] == "label":
            return from_labels([answer.name for answer in answers], self._names)
        if forms[0] == "score":
            zeros_and_ones = all(_is_integer(answer) and answer in (0, 1) for answer in answers)
            outputs = from_columns([HARM], np.array(answers, float)[:, None], independent=True)
            return outputs._replace(zeros_and_ones=zeros_and_ones)
        if isinstance(answers[0], Mapping):
            keys = sorted(answers[0])
            return self._from_rows(keys, _score_array([[answer[key] for key in keys] for answer in answers]))
        return self._from_rows(self._names, _score_array(answers).reshape(len(answers), -1))

    def _unwrapped(self, answer: Any) -> Any:
        """Returns the answer as a `_Label`, a score, a row of scores, or a mapping from labels to scores."""
        if isinstance(answer, float | int | Real):
            return _Label(answer) if self._matcher.is_label(answer) else answer
        if not isinstance(answer, Mapping | list | tuple):
            return _Label(answer)
        item = _lone_label(answer)
        if item is None:
            return _as_row(answer)
        if "score" in item and self._has_one_output:
            return {item["label"]: item["score"]}
        return _Label(item["label"])

    def _check_one_form(self, examples: dict[object, Any]) -> None:
        seen = self._examples | examples
        if len(seen) == 1:
            self._examples = seen
            return
        first, second = (repr(answer)[:_MOST_QUOTED] for answer in list(seen.values())[:2])
        if all(isinstance(answer, Real) for answer in seen.values()):
            advice = f"Whole numbers are labels here. If all are scores for harm, pass {flag('threshold', 0.5)}."
        elif all(map(_lone_label, seen.values())):
            advice = (
                "Have it give the scores of all its labels, as a pipeline does with top_k=None. "
                f"If it can give only its best class, name the harmful one with {flag('positive', 'LABEL')}."
            )
        else:
            advice = "Its answers must all be labels, or all be scores for the same labels."
        raise CamoError(f"The model answered {first} for one text, and {second} for another. {advice}")

    @cached_property
    def _probe_answers(self) -> list[Any]:
        return [_plain(answer) for answer in self._ask(list(PROBE_TEXTS)) if answer is not None]

    @cached_property
    def _has_one_output(self) -> bool:
        """Whether a lone label comes with every text, so that its score is the answer. If not, it is the best class."""
        items = [item for item in map(_lone_label, self._probe_answers) if item and "score" in item]
        if not items:
            return False
        labels = [label_name(item["label"]) for item in items]
        never_changes = len(set(labels)) == 1
        means_harm = labels[0] in self._matcher.positive
        if min(item["score"] for item in items) < _LEAST_TOP_SCORE:
            return never_changes or means_harm
        # A list is meant to hold every label. But some servers put only the best there, and that is a harmless one.
        is_list = isinstance(self._probe_answers[0], list)
        is_unnamed = labels[0] == _UNNAMED_OUTPUT and not self._matcher.named
        return is_list and never_changes and (means_harm or is_unnamed)

    def _from_rows(self, names: Sequence[Any] | None, scores: NDArray[np.float64]) -> Outputs:
        if scores.shape[1] == 1:
            return from_columns([self._name_of_lone_score(names)], scores, independent=True)
        return from_columns(names, scores, independent=self._multi_label or self._are_independent(names, scores))

    def _name_of_lone_score(self, names: Sequence[Any] | None) -> Any:
        if names is None or len(names) != 1:
            return HARM
        is_named = any(label_number(name) == 0 for name in self._matcher.named)
        return HARM if label_name(names[0]) == _UNNAMED_OUTPUT and not is_named else names[0]

    def _are_independent(self, names: Sequence[Any] | None, scores: NDArray[np.float64]) -> bool:
        """The fixed texts decide, since any one row of independent scores may happen to add up to 1."""
        has_real_names = names is not None and any(label_number(str(label_name(name))) is None for name in names)
        if has_real_names and self._probe_shows == "independent":
            return True
        if _look_independent(scores).any() and self._probe_shows != "logits":
            raise CamoError(
                f"The model's {scores.shape[1]} scores for a text don't add up to 1, so they aren't the classes' "
                f"probabilities. If they are independent, pass {flag('multi_label')} and say which means harm, "
                f"as in {flag('positive', 'LABEL') if has_real_names else flag('label_map', '0=LABEL')}."
            )
        return False

    @cached_property
    def _probe_shows(self) -> str:
        """Says what the model's rows of scores are: "logits", "independent" or "probabilities"."""
        if not self._probe_answers:
            return "probabilities"
        scores = _score_array(list(map(_as_row, self._probe_answers)))
        if not from_zero_to_one(scores).all():
            return "logits"
        return "independent" if _look_independent(scores).any() else "probabilities"
