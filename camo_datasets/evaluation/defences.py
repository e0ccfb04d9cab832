"""The ways in which an audit runs a model: as it is, behind the restorer, and behind the guard."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from camo_datasets.errors import CamoError, flag
from camo_datasets.evaluation.guarding import GuardedModel
from camo_datasets.evaluation.scoring import CachedModel, Scorer
from camo_datasets.guard import Guard, is_guard_folder
from camo_datasets.guard.guard import with_models_terms
from camo_datasets.guard.worst_case import scale_odds
from camo_datasets.models.options import ModelKeywords, ModelOptions
from camo_datasets.restore import Restorer
from camo_datasets.results.report import WITH_GUARD, WITH_RESTORER


@dataclass(frozen=True)
class GivenGuard:
    """A guard that is audited with its own settings. Its scores are moved, so that its model flags from 0.5 up."""

    guard: Guard

    @classmethod
    def of(cls, model: Any, options: ModelOptions) -> "GivenGuard | None":
        """The guard that the model is, or was saved as."""
        given = {name: value for name in ModelKeywords.__annotations__ if (value := getattr(options, name))}
        if not isinstance(model, Guard):
            return cls(Guard.load(model, **given)) if is_guard_folder(model) else None
        if given:
            raise CamoError(f"The guard has its own settings, so {flag(min(given))} doesn't apply.")
        return cls(model)

    def _moved(self, score: float) -> float:
        return scale_odds(score, (1 - self.guard.model_threshold) / self.guard.model_threshold)

    @property
    def threshold(self) -> float:
        return self._moved(self.guard.threshold)

    def bare_model(self, texts: list[str]) -> list[float | None]:
        return [None if np.isnan(score) else self._moved(score) for score in self.guard.model_scores(texts).tolist()]


def ways_to_run(
    model: CachedModel, lang: str, *, restore: bool | Restorer | None, guard: bool | GivenGuard
) -> tuple[dict[str, Scorer], Restorer | None]:
    """Each way by the ending of its name, which is empty for the first, and the restorer that the last one uses."""
    restorer = restore if isinstance(restore, Restorer) else model.adapter.restorer
    ways = {"": model.behind(None if restore else restorer)}
    if restore:
        restorer = restorer or Restorer(lang)
        ways[WITH_RESTORER] = model.behind(restorer)
    if isinstance(guard, GivenGuard):
        restorer = guard.guard.restorer
        ways[WITH_GUARD] = GuardedModel(model, restorer, guard.threshold)
    elif guard:
        restorer = with_models_terms(restorer or Restorer(lang), model.adapter)
        ways[WITH_GUARD] = GuardedModel(model, restorer)
    return ways, restorer
