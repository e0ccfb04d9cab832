"""The model under test behind the guard."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from camo_datasets.data.corpus import Corpus
from camo_datasets.evaluation.scoring import CachedModel, Scorer
from camo_datasets.guard.worst_case import Finding, WorstCase, calibrated_threshold
from camo_datasets.models.adapter import UNANSWERED, Scores
from camo_datasets.restore import Restorer

_LOGITS_A_GAP = 2  # Near even odds, a gap between two classes is about half their logit.
_NEAR_CERTAIN = 1e-12


def _logit(scores: Any) -> Any:
    return logit(np.clip(scores, _NEAR_CERTAIN, 1 - _NEAR_CERTAIN))


class GuardedModel:
    """A `Scorer` that decides as `Guard` does. Its scores are moved so that it flags from the model's own cut."""

    def __init__(self, model: CachedModel, restorer: Restorer, threshold: float | None = None) -> None:
        self._model, self._cut, self._calls = model, model.matcher.cut, 0
        self._is_calibrated, self._threshold = threshold is not None, threshold or self._cut
        self._quick, self._exact = WorstCase(self._counted, self._cut, restorer), None
        if model.adapter.quick_model:
            exact = CachedModel(replace(model.adapter, quick_model=None))
            self._exact = WorstCase(lambda texts: exact(texts).harm, self._cut, restorer)

    def _counted(self, texts: list[str]) -> NDArray[np.float64]:
        self._calls += len(texts)
        return self._model(texts).harm

    def _findings(self, texts: Sequence[str]) -> list[Finding]:
        findings = self._quick(texts)
        if self._exact:
            gaps = np.abs(_logit([one.score for one in findings]) - _logit(self._threshold))
            close = np.flatnonzero(gaps < _LOGITS_A_GAP * self._model.adapter.rounding.close_call).tolist()
            for place, finding in zip(close, self._exact([texts[place] for place in close]), strict=True):
                findings[place] = finding
        return findings

    def __call__(self, texts: Sequence[str]) -> Scores:
        findings, harmful = self._findings(texts), self._model.matcher.harmful
        scores = np.array([one.score for one in findings])
        own, _, truncated = self._model([one.reading.text for one in findings])
        flagged = scores >= self._threshold
        # The reading's own class, unless the discount or the threshold has overruled it.
        predictions = np.where(harmful[own] == flagged, own, np.where(flagged, harmful.argmax(), harmful.argmin()))
        predictions = np.where(np.isnan(scores), UNANSWERED, predictions).astype(np.int32)
        return Scores(predictions, expit(_logit(scores) - _logit(self._threshold) + _logit(self._cut)), truncated)

    def prepare(self, corpus: Corpus, bare: Scorer) -> dict[str, Any]:
        """Calibrates on the rows that are labelled harmless, unless that has been done, and returns `Report.guard`."""
        split, harmful = corpus.splits["test"], self._model.matcher.harmful
        texts = split.texts()
        self._quick(texts)
        figures = {"calls": self._calls / len(texts), "false_alarms": None, "bare_false_alarms": None}
        if corpus.labelling == "full":
            harmless = [text for text, label in zip(texts, split.labels, strict=True) if not harmful[label]]
            allowed = int(harmful[bare(harmless).predictions].sum())
            passes = 2 if self._exact else 1  # In fewer bits, the first only finds which calls are close.
            for _ in range(0 if self._is_calibrated else passes):
                scores = np.nan_to_num([one.score for one in self._findings(harmless)])
                self._threshold = calibrated_threshold(scores, allowed, self._cut)
            predictions = self(harmless).predictions
            flagged = int(harmful[predictions[predictions != UNANSWERED]].sum())
            figures |= {"false_alarms": flagged / len(harmless), "bare_false_alarms": allowed / len(harmless)}
        return {"threshold": self._threshold, **figures}
