"""The model under test, whatever its kind, as a function from texts to class scores."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from camo_datasets.corpora import Corpus
from camo_datasets.errors import CamoError, flag
from camo_datasets.evaluation.matching import Judge
from camo_datasets.evaluation.outputs import HARM, Outputs, list_answers, read_outputs
from camo_datasets.restore import Restorer

if TYPE_CHECKING:
    from camo_datasets.models import Classifier

_CALLABLE_BATCH = 1_000
_CLOSE_CALL = 0.03
_SPOT_CHECKS = 32
_SAFETY = 3

Model = Callable[[list[str]], Outputs]


@dataclass(frozen=True)
class Subject:
    model: Model
    judge: Judge
    restorer: Restorer | None = None
    quick_model: Model | None = None  # The same model in 16 bits.

    def without_restorer(self) -> "Subject":
        return replace(self, restorer=None)

    def score(self, inputs: list[str]) -> tuple[NDArray[np.float64], Outputs]:
        """The class scores, and the outputs that they came from."""
        outputs = self.quick_model(inputs) if self.quick_model else None
        if outputs is None or not np.isfinite(outputs.scores).all():
            outputs = self.model(inputs)
            return self.judge.class_scores(outputs), outputs
        scores = self.judge.class_scores(outputs)
        self._settle_close_calls(inputs, scores)
        return scores, outputs

    def _settle_close_calls(self, inputs: list[str], scores: NDArray[np.float64]) -> None:
        """Scores again in 32 bits every text whose prediction 16-bit rounding could have changed.

        What counts as close follows from the largest rounding error seen, on those texts and a spread of others.
        """
        margins = np.diff(np.sort(scores, axis=1)[:, -2:], axis=1)[:, 0]
        unsettled = np.ones(len(inputs), bool)
        due = margins < _CLOSE_CALL
        due[:: max(1, len(inputs) // _SPOT_CHECKS)] = True
        while due.any():
            exact = self.judge.class_scores(self.model([inputs[place] for place in np.flatnonzero(due)]))
            error = np.abs(exact - scores[due]).sum(axis=1).max()
            scores[due], unsettled[due] = exact, False
            due = unsettled & (margins < _SAFETY * error)


def classifier_subject(classifier: "Classifier", judge: Judge) -> Subject:
    def model(texts: list[str], fast: bool = False) -> Outputs:
        scores, truncated = classifier.model_scores(texts, fast=fast)
        names = (HARM,) if classifier.labels == ["LABEL_0"] else tuple(classifier.labels)
        return Outputs(names, scores, "independent" if classifier.multi_label else "exclusive", truncated=truncated)

    quick_model = partial(model, fast=True) if classifier.has_fast_mode else None
    return Subject(model, judge, classifier.restorer, quick_model)


def _callable_model(function: Any, corpus: Corpus, multi_label: bool) -> Model:
    # A scikit-learn estimator names its columns, and its lone decision value is for its second class.
    names = getattr(getattr(function, "__self__", None), "classes_", None)
    is_signed = names is not None and len(names) == 2 and function.__name__ == "decision_function"

    independent = True if multi_label else None

    def model(texts: list[str]) -> Outputs:
        nonlocal independent
        answers: list[Any] = []
        for start in range(0, len(texts), _CALLABLE_BATCH):
            batch = texts[start : start + _CALLABLE_BATCH]
            try:
                answered = function(batch)
            except (Exception, SystemExit) as error:
                raise CamoError(f"The model failed on a list of {len(batch)} texts: {error!r}") from error
            answers += list_answers(answered, len(batch))
        if is_signed:
            answers = [[-value, value] for value in answers]
        outputs = read_outputs(answers, corpus, names, independent)
        independent = outputs.kind == "independent"  # A later, small batch could look like the other kind by chance.
        return outputs

    return model


def make_subject(
    model: Any, judge: Judge, *, multi_label: bool = False, progress: bool = False, **loading: Any
) -> Subject:
    """`model` is a Hub id, a folder, a pipeline, a loaded classifier, a scikit-learn estimator or a callable."""
    # By class, since a user's own wrapper may have a `model` and a `tokenizer` too, and steps of its own.
    is_pipeline = type(model).__module__.startswith(("transformers.pipelines", "camo_datasets.models"))
    if not (is_pipeline or isinstance(model, str | os.PathLike)):
        if hasattr(model, "forward") and hasattr(model, "config"):
            raise CamoError("A model needs its tokenizer. Pass a pipeline, or the folder where both are saved.")
        function = model if callable(model) else getattr(model, "predict", None)
        if given := [option for option, value in loading.items() if value]:
            raise CamoError(f"{flag(given[0])} is for a transformers model. camo can't pass it on to a callable.")
        if function is None:
            raise CamoError(f"A model is a Hub id, a folder, a pipeline or a callable, not {type(model).__name__}.")
        return Subject(_callable_model(function, judge.corpus, multi_label), judge)

    from camo_datasets.models import Classifier, load_classifier

    if is_pipeline and loading.get("device"):
        raise CamoError(f"The model is loaded already, so {flag('device')} doesn't apply. Move it there yourself.")
    if not is_pipeline:
        classifier = load_classifier(model, **loading)
    elif isinstance(model, Classifier):
        length = loading.get("max_length") or model.max_length
        classifier = Classifier(model.model, model.tokenizer, model.restorer, max_length=length)
        classifier.activation, classifier.multi_label = model.activation, model.multi_label
    elif type(model).__name__ == "TextClassificationPipeline":
        max_length = loading.get("max_length") or model._preprocess_params.get("max_length")
        classifier = Classifier(model.model, model.tokenizer, max_length=max_length)
        if function := model._postprocess_params.get("function_to_apply"):
            classifier.activation = function.value
            classifier.multi_label |= function.value == "sigmoid"
    else:
        raise CamoError(f"A {model.task} pipeline needs a function around it, from texts to labels or scores.")
    if multi_label:
        classifier.multi_label = True
        classifier.activation = "sigmoid" if classifier.activation == "softmax" else classifier.activation
    classifier.progress = progress
    return classifier_subject(classifier, judge)
