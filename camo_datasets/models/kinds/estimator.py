"""A scikit-learn classifier, or its `predict`, `predict_proba` or `decision_function`."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from camo_datasets.errors import CamoError
from camo_datasets.models.adapter import ModelAdapter
from camo_datasets.models.kinds.function import TEXTS_A_CALL, running_users_code
from camo_datasets.models.matching import LabelMatcher
from camo_datasets.models.options import ModelOptions
from camo_datasets.models.outputs import Outputs, from_columns, from_labels

_METHODS = ("predict", "predict_proba", "decision_function")
_BOTH = "predict and predict_proba"
_NUDGE = 1e-9  # This is enough to make a class win, and too little to show in a score.
_HALF = 0.5


def _split(estimator: Any) -> tuple[list[Any], Any]:
    """Returns the steps that turn texts into features, and the classifier that reads those.

    They are the costly part.
    """
    module = type(estimator).__module__  # A subclass of the user's may do more than run its parts.
    if module.startswith("sklearn.") and hasattr(estimator, "best_estimator_"):
        return _split(estimator.best_estimator_)
    if module == "sklearn.pipeline":
        *steps, last = (step for _, step in estimator.steps if step not in (None, "passthrough"))
        later_steps, classifier = _split(last)
        return steps + later_steps, classifier
    return [], estimator


def _dense(values: Any) -> NDArray[Any]:
    return values.toarray() if hasattr(values, "toarray") else np.asarray(values)


class _Predictor:
    """A function from texts to `Outputs`. The labels of a multi-label estimator are named by their positions."""

    def __init__(self, estimator: Any, method: str, *, multi_label: bool) -> None:
        self._steps, self._classifier = _split(estimator)
        self._method = method
        self._independent = multi_label
        self._predicts_rows: bool | None = None

    def __call__(self, texts: list[str]) -> Outputs:
        if not texts:
            return from_labels([], None)
        batches = [texts[start : start + TEXTS_A_CALL] for start in range(0, len(texts), TEXTS_A_CALL)]
        values = np.concatenate([self._run(batch) for batch in batches])
        if self._predicts_rows:
            return from_columns(None, values.astype(float), independent=True)
        if self._method == "predict":
            return from_labels(values.tolist(), self._classes)
        if values.ndim == 1:  # A lone decision value is for the second class.
            values = np.stack([-values, values], axis=1)
        return from_columns(self._classes, values.astype(float), independent=self._independent)

    @cached_property
    def _classes(self) -> list[Any]:
        return [np.asarray(one).tolist() for one in self._classifier.classes_]

    def _run(self, texts: list[str]) -> NDArray[Any]:
        with running_users_code(texts):
            features = texts
            for step in self._steps:
                features = step.transform(features)
            if self._method in ("predict", _BOTH) or self._predicts_rows is None:
                predicted = _dense(self._classifier.predict(features))
                # Only the shape of its predictions tells every multi-label estimator from the others.
                self._predicts_rows = predicted.ndim > 1 and predicted.shape[1] > 1
                self._check_outputs_are_binary()
            if self._method == "predict":
                return predicted if self._predicts_rows else predicted.ravel()
            if self._method == "decision_function":
                return _dense(self._classifier.decision_function(features))
            scores = self._probabilities(features)
            return self._as_predicted(scores, predicted) if self._method == _BOTH else scores

    def _check_outputs_are_binary(self) -> None:
        stray = [classes for classes in self._classes if isinstance(classes, list) and not {0, 1}.issuperset(classes)]
        if stray:
            raise CamoError(
                f"The estimator has several outputs, and one has the classes {stray[0][:20]}, not 0 and 1. "
                "Pass a function that returns the output that means harm."
            )

    def _probabilities(self, features: Any) -> NDArray[np.float64]:
        scores = self._classifier.predict_proba(features)
        if self._predicts_rows and isinstance(scores, list):  # Each label has an array, with columns for 0 and 1.
            columns = [one @ np.equal(classes, 1) for one, classes in zip(scores, self._classes, strict=True)]
            return np.stack(columns, axis=1)
        return _dense(scores).astype(float)

    def _as_predicted(self, scores: NDArray[np.float64], predicted: NDArray[Any]) -> NDArray[np.float64]:
        """`predict` has the last word, as with a tuned threshold. Where it differs, its class is made to just win."""
        if self._predicts_rows:
            return np.where(predicted == 1, np.maximum(scores, _HALF), np.minimum(scores, _HALF - _NUDGE))
        chosen = (predicted.reshape(-1, 1) == np.asarray(self._classes)).argmax(axis=1)
        for row in np.flatnonzero(scores.argmax(axis=1) != chosen):
            scores[row, chosen[row]] = scores[row].max() + _NUDGE
            scores[row] /= scores[row].sum()
        return scores


class Estimator:
    name = "estimator"
    priority = 1

    def accepts(self, model: Any) -> bool:
        if callable(model) and getattr(model, "__name__", "") not in _METHODS:
            return False
        estimator = getattr(model, "__self__", model)
        return hasattr(estimator, "classes_") and hasattr(estimator, "predict")

    def adapt(self, model: Any, matcher: LabelMatcher, options: ModelOptions) -> ModelAdapter:
        options.refuse_all_but((), "an estimator")
        if callable(model):
            method = model.__name__
        elif not hasattr(model, "predict_proba"):
            method = "predict"
        else:
            method = _BOTH if options.threshold is None else "predict_proba"
        estimator = getattr(model, "__self__", model)
        return ModelAdapter(_Predictor(estimator, method, multi_label=options.multi_label), matcher)


KINDS = [Estimator()]
