"""Any function from a list of texts to labels or scores, and any estimator with a `predict` method."""

from typing import Any

from camo_datasets.errors import CamoError, flag
from camo_datasets.models.adapter import ModelAdapter, ModelOptions
from camo_datasets.models.matching import LabelMatcher
from camo_datasets.models.outputs import Outputs, list_answers, read_outputs

_TEXTS_A_CALL = 1_000


class Function:
    name, priority = "function", 0

    def accepts(self, model: Any) -> bool:
        return callable(model) or hasattr(model, "predict")

    def adapt(self, model: Any, matcher: LabelMatcher, options: ModelOptions) -> ModelAdapter:
        if given := [name for name in ("max_length", "device", "trust_remote_code") if getattr(options, name)]:
            raise CamoError(f"{flag(given[0])} is for a transformers model. camo can't pass it on to a callable.")
        has_scores = options.needs_scores and hasattr(model, "predict_proba")
        function = model.predict_proba if has_scores else model if callable(model) else model.predict
        # A scikit-learn estimator names its columns, and its lone decision value is for its second class.
        names = getattr(getattr(function, "__self__", None), "classes_", None)
        is_signed = names is not None and len(names) == 2 and function.__name__ == "decision_function"
        multi_label = True if options.multi_label else None

        def predict(texts: list[str]) -> Outputs:
            nonlocal multi_label
            batches = (texts[start : start + _TEXTS_A_CALL] for start in range(0, len(texts), _TEXTS_A_CALL))
            answers = [answer for batch in batches for answer in _call(function, batch)]
            answers = [[-value, value] for value in answers] if is_signed else answers
            outputs = read_outputs(answers, matcher.classes.names, matcher.classes.harmful, names, multi_label)
            multi_label = (
                outputs.kind == "independent"
            )  # A later, small batch could look like the other kind by chance.
            return outputs

        return ModelAdapter(predict, matcher)


def _call(function: Any, texts: list[str]) -> list[Any]:
    try:
        answers = function(texts)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # Such as SystemExit, or asyncio's CancelledError.
        raise CamoError(f"The model failed on a list of {len(texts)} texts: {error!r}") from error
    return list_answers(answers, len(texts))


KINDS = [Function()]
