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

UNANSWERED = -1  # This stands in place of a prediction.

# For each number of bits, this much rounding error is allowed for before any has been seen.
USUAL_ERRORS = {16: 0.01, 8: 0.05}

# Spot checks score texts in 32 bits too, to measure the rounding error: this many at first, and then one in so many.
_FIRST_SPOT_CHECKS = 32
_TEXTS_A_SPOT_CHECK = 200
_FIRST_QUICK_TEXTS = 256  # The quick model is tried on this many, and then each time on as many again as it has had.
_MOST_RESCORED = 0.5  # The quick model is about twice as fast, so it loses time if a larger share is scored again.
_SAFETY_FACTOR = 3  # Gaps within this many times the largest rounding error are scored again in 32 bits.


@dataclass(frozen=True)
class Scores:
    """What a model makes of some texts. Each array has an item for each text.

    Attributes:
        predictions: The index of one of the data's classes, or UNANSWERED.
        harm: A score from 0 to 1, which is at least the matcher's `cut` where a text is flagged. It is NaN if unknown.
        truncated: Whether the text is longer than the model reads.
        categories: The score of each of the model's own harmful labels, by name. It is NaN where the model refused.
        held: Whether a guard has stopped the text without calling it harmful.
    """

    predictions: NDArray[np.int32]
    harm: NDArray[np.float64]
    truncated: NDArray[np.bool_] | None = None
    categories: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)
    held: NDArray[np.bool_] | None = None


@dataclass
class Rounding:
    """What has been seen so far of a quick model's rounding.

    Attributes:
        largest_error: The most that a text's scores have differed from the exact ones, summed over the classes.
        rescored_texts: How many texts were scored in both precisions.
        quick_texts: How many texts the quick model has scored.
    """

    largest_error: float = 0.0
    rescored_texts: int = 0
    quick_texts: int = 0

    @property
    def close_call(self) -> float:
        """Rounding could reverse a smaller gap than this between the two best classes."""
        return _SAFETY_FACTOR * self.largest_error

    @property
    def saves_time(self) -> bool:
        """The quick model stops saving time once so many calls are close that the exact one alone would be faster."""
        if self.quick_texts < _FIRST_QUICK_TEXTS:
            return True
        return self.close_call < 1 and self.rescored_texts <= _MOST_RESCORED * self.quick_texts


class RoughModel(NamedTuple):
    """A model in fewer bits whose error was measured beforehand, so that no score depends on earlier texts."""

    outputs: Callable[[list[str]], Outputs]
    error: float  # The log-odds of its scores differ from the exact model's by at most this.


def _joined(parts: list[Outputs]) -> Outputs:
    """Joins the parts' outputs. Only a model that answers for every text, under the same names, is run in parts."""
    if len(parts) == 1:
        return parts[0]
    truncated = [part.truncated for part in parts if part.truncated is not None]
    scores = np.concatenate([part.scores for part in parts])
    return parts[0]._replace(scores=scores, truncated=np.concatenate(truncated) if truncated else None)


@dataclass(frozen=True)
class ModelAdapter:
    """A model of any kind, ready to score texts.

    Attributes:
        model: Gives the model's own outputs for some texts.
        matcher: Reads those outputs as the data's classes.
        restorer: The model's own. The caller applies it, so that equal restored texts are scored once.
        quick_model: The same model in fewer bits. `score` uses it, and settles its close calls with `model`.
        save: Writes the model into a folder, and returns what to load it by: a path within that folder, or a URL.
        rounding: What has been seen of the quick model's errors.
        rough_model: Another model in fewer bits. `score` doesn't use it, since the caller must settle its close calls.
    """

    model: Callable[[list[str]], Outputs]
    matcher: LabelMatcher
    restorer: Restorer | None = None
    quick_model: Callable[[list[str]], Outputs] | None = None
    save: Callable[[Path], str] | None = None
    rounding: Rounding = field(default_factory=Rounding)
    rough_model: RoughModel | None = None

    def score(self, texts: list[str]) -> Scores:
        outputs = self._outputs(texts)
        predictions = np.full(len(texts), UNANSWERED, np.int32)
        harm = np.full(len(texts), np.nan)
        categories = {}
        if len(outputs.scores):
            answered = slice(None) if outputs.answered is None else outputs.answered
            predictions[answered], harm[answered] = self.matcher.decide(outputs)
            for name, scores in (outputs.categories or self.matcher.categories(outputs)).items():
                categories[name] = np.full(len(texts), np.nan)
                categories[name][answered] = scores
        return Scores(predictions, harm, outputs.truncated, categories)

    def _outputs(self, texts: list[str]) -> Outputs:
        """Uses the quick model for as long as that saves time, and after that the exact one."""
        parts = []
        done = 0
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
        """Scores again in 32 bits every text whose prediction rounding could have changed, and a few others."""
        rounding = self.rounding
        scores = self.matcher.class_scores(outputs)
        ranked = np.sort(scores, axis=1)
        gaps = ranked[:, -1] - ranked[:, -2]
        due = gaps < rounding.close_call
        spot_checks = max(_FIRST_SPOT_CHECKS - rounding.rescored_texts, len(texts) // _TEXTS_A_SPOT_CHECK)
        due[np.linspace(0, len(texts) - 1, spot_checks, dtype=int)] = True
        is_settled = np.zeros(len(texts), bool)
        while due.any():
            exact = self.model([texts[place] for place in np.flatnonzero(due)])
            errors = np.abs(self.matcher.class_scores(exact) - scores[due]).sum(axis=1)
            rounding.rescored_texts += len(exact.scores)
            rounding.largest_error = max(rounding.largest_error, errors.max())
            outputs.scores[due] = exact.scores
            is_settled[due] = True
            # A larger error makes more of the calls close.
            due = ~is_settled & (gaps < rounding.close_call)


class ModelKind(Protocol):
    name: str
    priority: int  # Of the kinds that accept a model, the highest gets it. Any callable is accepted at 0.

    def accepts(self, model: Any) -> bool: ...

    def adapt(self, model: Any, matcher: LabelMatcher, options: ModelOptions) -> ModelAdapter: ...


def adapt_model(model: Any, matcher: LabelMatcher, options: ModelOptions) -> ModelAdapter:
    """Finds the model's kind, and has that load it."""
    kinds: dict[str, ModelKind] = registered("camo_datasets.models.kinds", "KINDS")
    accepting = [kind for kind in kinds.values() if kind.accepts(model)]
    if not accepting:
        kinds_of_model = "a Hub id, a folder, a blocklist file, a URL, a pipeline or a callable"
        raise CamoError(f"A model is {kinds_of_model}, not {type(model).__name__}.")
    best = max(accepting, key=lambda kind: kind.priority)
    return best.adapt(model, matcher, options)
