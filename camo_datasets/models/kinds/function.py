"""Any function from a list of texts to labels or scores, and any object with a `predict` method."""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_hexdigest

from camo_datasets.errors import CamoError
from camo_datasets.models.adapter import ModelAdapter
from camo_datasets.models.answer_reader import AnswerReader
from camo_datasets.models.answers import gather_answers
from camo_datasets.models.matching import LabelMatcher
from camo_datasets.models.options import ModelOptions
from camo_datasets.models.outputs import Outputs

TEXTS_A_CALL = 1_000


class Function:
    name = "function"
    priority = 0

    def accepts(self, model: Any) -> bool:
        return callable(model) or hasattr(model, "predict")

    def adapt(self, model: Any, matcher: LabelMatcher, options: ModelOptions) -> ModelAdapter:
        options.refuse_all_but((), "a callable")
        function = model if callable(model) else model.predict
        if hasattr(model, "predict_proba") and options.threshold is not None:
            function = model.predict_proba
        ask = partial(_call, function)
        if options.saved:
            options.saved.open(ask, _source_digest(model))
        gather = partial(gather_answers, ask, saved=options.saved, batch_size=TEXTS_A_CALL)
        # The method of an estimator answers in the order of its classes.
        names = getattr(getattr(function, "__self__", None), "classes_", None)
        read = AnswerReader(gather, matcher, names=names, multi_label=options.multi_label)

        def predict(texts: list[str]) -> Outputs:
            return read(gather(texts))

        return ModelAdapter(predict, matcher)


def _source_digest(function: Any) -> str:
    """Hashes the file that defines the function, or the callable's class, if there is one."""
    for defined in (function, type(function)):
        with suppress(TypeError, OSError):
            return xxh3_64_hexdigest(Path(inspect.getfile(defined)).read_bytes())
    return ""


@contextmanager
def running_users_code(texts: list[str]) -> Iterator[None]:
    """Whatever the code raises becomes a `CamoError`."""
    try:
        yield
    except (KeyboardInterrupt, CamoError):
        raise
    except BaseException as error:  # It may even be SystemExit, or asyncio's CancelledError.
        raise CamoError(f"The model failed on a list of {len(texts)} texts: {error!r}") from error


def _call(function: Any, texts: list[str]) -> list[Any]:
    """Returns the function's answers, from a list, an array, a tensor or a DataFrame."""
    with running_users_code(texts):
        answers = function(texts)
    if isinstance(answers, str | Mapping) or not hasattr(answers, "__len__") or len(answers) != len(texts):
        raise CamoError(f"The model must return a list with one answer for each of the {len(texts)} texts it is given.")
    if hasattr(answers, "columns"):
        return answers.to_dict("records")
    return answers.tolist() if hasattr(answers, "tolist") else list(answers)


KINDS = [Function()]
