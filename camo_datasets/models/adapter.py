"""The model under test, whatever its kind, as a function from texts to decisions and scores for harm."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from camo_datasets.engine.registry import registered
from camo_datasets.errors import CamoError
from camo_datasets.models.matching import LabelMatcher
from camo_datasets.models.options import ModelOptions
from camo_datasets.models.outputs import Outputs
from camo_datasets.restore import Restorer

UNANSWERED = -1  # In place of a prediction.

USUAL_ERRORS = {16: 0.01, 8: 0.05}  # By bits: a rounding error that is allowed for before any has been seen.

_FIRST_SPOT_CHECKS, _TEXTS_A_SPOT_CHECK = 32, 200
_FIRST_QUICK_TEXTS = 256  # The quick model is tried on this many, and then each time on as many again as it has had.
_MOST_RESCORED = 0.5  # The quick model is about twice as fast, so it loses time if a larger share is scored again.
_SAFETY_FACTOR = 3  # Gaps within this many times the largest rounding error are scored again in 32 bits.


@dataclass(frozen=True)
class Scores:
    """Each has an item for each text."""

    predictions: NDArray[np.int32]  # The index of one of the data's classes, or UNANSWERED.
    harm: NDArray[np.float64]  # From 0 to 1, and at least the matcher's `cut` where a text is flagged. NaN if unknown.
    truncated: NDArray[np.bool_] | None = None  # The text is longer than the model reads.
    # The score of each of the model's own labels that means harm, by its name. NaN where the model refused.
    categories: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)
    held: NDArray[np.bool_] | None = None  # A guard has stopped the text, without calling it harmful.


@dataclass
class Rounding:
    """What the texts that were scored in both precisions have shown so far."""

    largest_error: float = 0.0  # Summed over the classes.
    texts: int = 0  # Scored in both precisions.
    quick_texts: int = 0

    @property
    def close_call(self) -> float:
        """Rounding could reverse a smaller gap than this between the two best classes."""
        return _SAFETY_FACTOR * self.largest_error

    @property
    def saves_time(self) -> bool:
        """It doesn't once so many calls are close that the exact model alone would be faster."""
        if self.quick_texts < _FIRST_QUICK_TEXTS:
            return True
        return self.close_call < 1 and self.texts <= _MOST_RESCORED * self.quick_texts


class RoughModel(NamedTuple):
    """A model in fewer bits whose error was measured beforehand, so that no score depends on earlier texts."""

    outputs: Callable[[list[str]], Outputs]
    error: float  # The most by which the log-odds of its scores differ from the exact model's.


def _joined(parts: list[Outputs]) -> Outputs:
    """Only a model that answers for every text, under the same names, is run in several parts."""
    if len(parts) == 1:
        return parts[0]
    truncated = [part.truncated for part in parts if part.truncated is not None]
    scores = np.concatenate([part.scores for part in parts])
    return parts[0]._replace(scores=scores, truncated=np.concatenate(truncated) if truncated else None)


@dataclass(frozen=True)
class ModelAdapter:
    model: Callable[[list[str]], Outputs]
    matcher: LabelMatcher
    restorer: Restorer | None = None  # The caller applies it, so that equal restored texts are scored once.
    quick_model: Callable[[list[str]], Outputs] | None = None  # The same model in fewer bits.
    # Writes the model into a folder, and returns what to load it by: a path relative to that folder, or a URL.
    save: Callable[[Path], str] | None = None
    rounding: Rounding = field(default_factory=Rounding)  # The quick model's.
    rough_model: RoughModel | None = None  # `score` doesn't use it, since the caller must settle its close calls.

    def score(self, texts: list[str]) -> Scores:
        outputs = self._outputs(texts)
        predictions, harm = np.full(len(texts), UNANSWERED, np.int32), np.full(len(texts), np.nan)
        categories = {}
        if len(outputs.scores):
            answered = slice(None) if outputs.answered is None else outputs.answered
            predictions[answered], harm[answered] = self.matcher.decide(outputs)
            for name, scores in (outputs.categories or self.matcher.categories(outputs)).items():
                categories[name] = np.full(len(texts), np.nan)
                categories[name][answered] = scores
        return Scores(predictions, harm, outputs.truncated, categories)

    def _outputs(self, texts: list[str]) -> Outputs:
        """From the quick model for as long as that saves time, and after that from the exact one."""
        parts, done = [], 0
        while self.quick_model and self.rounding.saves_time and done < len(texts):
            some = texts[done : done + max(_FIRST_QUICK_TEXTS, self.rounding.quick_texts)]
            outputs = self.quick_model(some)
            if not np.isfinite(outputs.scores).all():
                break
            self.rounding.quick_texts += len(some)
            self._rescore_close_calls(some, outputs)
            parts.append(outputs)
            done += len(some)
        if done < len(texts) or not parts:
            parts.append(self.model(texts[done:]))
        return _joined(parts)

    def _rescore_close_calls(self, texts: list[str], outputs: Outputs) -> None:
        """Scores again in 32 bits every text whose prediction rounding could have changed."""
        scores, seen = self.matcher.class_scores(outputs), self.rounding
        gaps = np.diff(np.sort(scores, axis=1)[:, -2:], axis=1)[:, 0]
        unsettled = np.ones(len(texts), bool)
        due = gaps < seen.close_call
        spot_checks = max(_FIRST_SPOT_CHECKS - seen.texts, len(texts) // _TEXTS_A_SPOT_CHECK)
        due[np.linspace(0, len(texts) - 1, spot_checks, dtype=int)] = True
        while due.any():
            exact = self.model([texts[place] for place in np.flatnonzero(due)])
            error = np.abs(self.matcher.class_scores(exact) - scores[due]).sum(axis=1).max()
            seen.texts, seen.largest_error = seen.texts + len(exact.scores), max(seen.largest_error, error)
            outputs.scores[due], unsettled[due] = exact.scores, False
            due = unsettled & (gaps < seen.close_call)


class ModelKind(Protocol):
    name: str
    priority: int  # Of the kinds that accept a model, the highest gets it. Any callable is accepted at 0.

    def accepts(self, model: Any) -> bool: ...

    def adapt(self, model: Any, matcher: LabelMatcher, options: ModelOptions) -> ModelAdapter: ...


def adapt_model(model: Any, matcher: LabelMatcher, options: ModelOptions) -> ModelAdapter:
    kinds: dict[str, ModelKind] = registered("camo_datasets.models.kinds", "KINDS")
    if accepting := [kind for kind in kinds.values() if kind.accepts(model)]:
        return max(accepting, key=lambda kind: kind.priority).adapt(model, matcher, options)
    kinds_of_model = "a Hub id, a folder, a blocklist file, a URL, a pipeline or a callable"
    raise CamoError(f"A model is {kinds_of_model}, not {type(model).__name__}.")
