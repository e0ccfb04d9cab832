"""The model under test, whatever its kind, as a function from texts to class scores."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from camo_datasets.engine.registry import registered
from camo_datasets.errors import CamoError
from camo_datasets.models.matching import LabelMatcher
from camo_datasets.models.outputs import Outputs
from camo_datasets.restore import Restorer

_CLOSE_CALL = 0.03  # A gap between the two best classes that is always scored again in 32 bits.
_SPOT_CHECKS = 32
_SAFETY_FACTOR = 3  # Gaps within this many times the largest rounding error seen are scored again too.


@dataclass(frozen=True)
class ModelOptions:
    """How to load and call a model. The options of the same names are explained in `audit`."""

    multi_label: bool = False
    max_length: int | None = None
    device: str | None = None
    trust_remote_code: bool = False
    progress: bool = False
    needs_scores: bool = False  # Labels alone won't do, if the model can give either.


@dataclass(frozen=True)
class ModelAdapter:
    model: Callable[[list[str]], Outputs]
    matcher: LabelMatcher
    restorer: Restorer | None = None  # The caller applies it, so that equal restored texts are scored once.
    quick_model: Callable[[list[str]], Outputs] | None = None  # The same model in 16 bits.

    def score(self, texts: list[str]) -> tuple[NDArray[np.float64], Outputs]:
        """The class scores, and the outputs that they came from."""
        outputs = self.quick_model(texts) if self.quick_model else None
        if outputs is None or not np.isfinite(outputs.scores).all():
            outputs = self.model(texts)
            return self.matcher.class_scores(outputs), outputs
        scores = self.matcher.class_scores(outputs)
        self._rescore_close_calls(texts, scores)
        return scores, outputs

    def _rescore_close_calls(self, texts: list[str], scores: NDArray[np.float64]) -> None:
        """Scores again in 32 bits every text whose prediction 16-bit rounding could have changed."""
        gaps = np.diff(np.sort(scores, axis=1)[:, -2:], axis=1)[:, 0]
        unsettled = np.ones(len(texts), bool)
        due = gaps < _CLOSE_CALL
        due[:: max(1, len(texts) // _SPOT_CHECKS)] = True
        while due.any():
            exact = self.matcher.class_scores(self.model([texts[place] for place in np.flatnonzero(due)]))
            error = np.abs(exact - scores[due]).sum(axis=1).max()
            scores[due], unsettled[due] = exact, False
            due = unsettled & (gaps < _SAFETY_FACTOR * error)


class ModelKind(Protocol):
    name: str
    priority: int  # Of the kinds that accept a model, the highest gets it. Any callable is accepted at 0.

    def accepts(self, model: Any) -> bool: ...

    def adapt(self, model: Any, matcher: LabelMatcher, options: ModelOptions) -> ModelAdapter: ...


def adapt_model(model: Any, matcher: LabelMatcher, options: ModelOptions) -> ModelAdapter:
    kinds: dict[str, ModelKind] = registered("camo_datasets.models.kinds", "KINDS")
    if accepting := [kind for kind in kinds.values() if kind.accepts(model)]:
        return max(accepting, key=lambda kind: kind.priority).adapt(model, matcher, options)
    raise CamoError(f"A model is a Hub id, a folder, a pipeline or a callable, not {type(model).__name__}.")
