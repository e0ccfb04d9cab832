"""Any function from a list of texts to labels or scores, and any estimator with a `predict` method."""

import inspect
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_64_hexdigest

from camo_datasets.errors import CamoError
from camo_datasets.models.adapter import ModelAdapter
from camo_datasets.models.answers import gather_answers
from camo_datasets.models.matching import LabelMatcher
from camo_datasets.models.options import ModelOptions
from camo_datasets.models.outputs import AnswerReader, Outputs, list_answers

_TEXTS_A_CALL = 1_000
_NUDGE = 1e-9


class Function:
    name, priority = "function", 0

    def accepts(self, model: Any) -> bool:
        return callable(model) or hasattr(model, "predict")

    def adapt(self, model: Any, matcher: LabelMatcher, options: ModelOptions) -> ModelAdapter:
        options.refuse_all_but((), "a callable")
        function = model if callable(model) else model.predict
        # A scikit-learn estimator names its columns, and its lone decision value is for its second class.
        names = getattr(getattr(function, "__self__", None), "classes_", None)
        if names is not None and len(names) == 2 and function.__name__ == "decision_function":
            function = partial(_signed, function)
        elif hasattr(model, "predict_proba") and options.threshold is not None:
            function = model.predict_proba
        elif hasattr(model, "predict_proba") and names is not None:
            function = partial(_probabilities_as_predicted, model)
        ask, read = partial(_call, function), AnswerReader(matcher.classes, names, options.multi_label)
        saved = options.saved if names is None else None  # An estimator's answers cost nothing.
        if saved:
            saved.open(ask, _source_digest(model))

        def predict(texts: list[str]) -> Outputs:
            return read(gather_answers(ask, texts, saved, batch_size=_TEXTS_A_CALL))

        return ModelAdapter(predict, matcher)


def _signed(decision_function: Any, texts: list[str]) -> list[list[float]]:
    return [[-value, value] for value in decision_function(texts)]


def _probabilities_as_predicted(estimator: Any, texts: list[str]) -> Any:
    """`predict` has the last word, as with a tuned threshold. Where it differs, its class is made to just win."""
    scores = np.array(estimator.predict_proba(texts), float)
    chosen = (np.asarray(estimator.predict(texts))[:, None] == np.asarray(estimator.classes_)).argmax(axis=1)
    for row in np.flatnonzero(scores.argmax(axis=1) != chosen):
        scores[row, chosen[row]] = scores[row].max() + _NUDGE
        scores[row] /= scores[row].sum()
    return scores


def _source_digest(function: Any) -> str:
    """Of the file that defines the function, or the callable's class, if there is one."""
    for defined in (function, type(function)):
        with suppress(TypeError, OSError):
            return xxh3_64_hexdigest(Path(inspect.getfile(defined)).read_bytes())
    return ""


def _call(function: Any, texts: list[str]) -> list[Any]:
    try:
        answers = function(texts)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # Such as SystemExit, or asyncio's CancelledError.
        raise CamoError(f"The model failed on a list of {len(texts)} texts: {error!r}") from error
    return list_answers(answers, len(texts))


KINDS = [Function()]
