"""The guard's public face: its decisions, its calibration, and saving it."""

import logging
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Self, Unpack

import numpy as np
from numpy.typing import NDArray

from camo_datasets.engine.edits import Edit
from camo_datasets.errors import CamoError, as_list, check_option, check_text, check_texts, flag, unknown
from camo_datasets.files import PathLike
from camo_datasets.guard.folder import SCORING_OPTIONS, SavedGuard, is_guard_folder
from camo_datasets.guard.worst_case import WorstCase, calibrated_threshold
from camo_datasets.models.adapter import ModelAdapter, adapt_model
from camo_datasets.models.labels import HARMLESS_OR_HARMFUL, Label
from camo_datasets.models.matching import HarmMatcher, LabelRules
from camo_datasets.models.options import ModelKeywords, ModelOptions
from camo_datasets.restore import Restorer, restored
from camo_datasets.restore.restorer import restorer_in

logger = logging.getLogger(__name__)

_FEW_TO_CALIBRATE = 200


class Decision(NamedTuple):
    """What the guard makes of a text. The reading is a guess, so never quote it as what the writer wrote."""

    score: float  # For harm, from 0 to 1.
    flagged: bool
    reading: str  # The one that has that score.
    edits: list[Edit]  # From the text to the reading.


def with_models_terms(restorer: Restorer, adapter: ModelAdapter) -> Restorer:
    """A blocklist's words become the restorer's own terms."""
    return replace(restorer, prefer=list(dict.fromkeys([*restorer.prefer, *adapter.terms])))


class Guard:
    """Scores every plausible reading of a text with your model, and keeps the worst.

    Args:
        model: Anything that `audit` takes, or the folder of a saved guard.
        positive: The model's labels that mean harm. A blocklist, or a model that gives one score, needs none.
        lang: The language of the texts. The default is the restorer's, and otherwise English.
        restorer: One that you have taught your own words. The default is the model's own, or else a new one.
        options: How to load the model and read its answers, as for `audit`: `threshold`, `device`, and so on.

    Attributes:
        threshold: A text is flagged from this score up. It is the model's own until `calibrate` raises it.
    """

    def __init__(
        self,
        model: Any,
        positive: Label | Sequence[Label] | None = None,
        *,
        lang: str | None = None,
        restorer: Restorer | None = None,
        **options: Unpack[ModelKeywords],
    ) -> None:
        if stray := options.keys() - ModelKeywords.__annotations__.keys():
            raise unknown("option", min(stray), ["positive", "lang", "restorer", *ModelKeywords.__annotations__])
        if isinstance(model, Guard):
            raise CamoError("The model is a guard already.")
        given: dict[str, Any] = {"positive": list(map(str, as_list(positive))), "lang": lang, **options}
        given["restorer"] = check_option("restorer", restorer, Restorer | None)
        if is_guard_folder(model):
            self._open(model, None, given)
        else:
            self._wrap(model, **given)

    def _wrap(
        self, model: Any, positive: list[str], lang: str | None, restorer: Restorer | None, **options: Any
    ) -> None:
        settings = ModelOptions(**options)
        scoring = {name: getattr(settings, name) for name in SCORING_OPTIONS}
        self._scoring: dict[str, Any] = {"positive": positive, **scoring}
        rules = LabelRules(positive, self._scoring["label_map"], settings.threshold)
        # In 32 bits throughout, so that a text's score doesn't depend on what else is in its batch.
        self._adapter = replace(adapt_model(model, HarmMatcher(HARMLESS_OR_HARMFUL, rules), settings), quick_model=None)
        self.threshold = self.model_threshold = self._adapter.matcher.cut
        self.restorer = restorer_in(lang, restorer or self._adapter.restorer)

    @property
    def restorer(self) -> Restorer:
        """Gives the readings. After you replace it, calibrate again."""
        return self._worst_case.restorer

    @restorer.setter
    def restorer(self, restorer: Restorer) -> None:
        self._worst_case = WorstCase(
            self.model_scores, self.model_threshold, with_models_terms(restorer, self._adapter)
        )

    def _open(self, folder: PathLike, model: Any, given: dict[str, Any]) -> None:
        saved = SavedGuard.read(folder)
        fixed: dict[str, Any] = saved.scoring | {"restorer": saved.restorer, "lang": saved.restorer.lang}
        if changed := [name for name in fixed if given.get(name) and given[name] != fixed[name]]:
            raise CamoError(f"The guard in {folder} was calibrated with another {flag(changed[0])}. Leave that out.")
        model = saved.model_in(folder) if model is None else model
        if model is None:
            raise CamoError(
                f"The guard in {folder} is for a function. Load it with Guard.load(folder, model=function)."
            )
        self._wrap(model, **given | fixed)
        self.threshold = saved.threshold

    def __call__(self, text: str) -> Decision:
        return self.batch([check_text(text)])[0]

    def batch(self, texts: Iterable[str]) -> list[Decision]:
        """A decision for each text. If the model fails or won't answer, this raises `CamoError`."""
        decisions = self._decide(check_texts(texts))
        if refused := [row for row, one in enumerate(decisions) if math.isnan(one.score)]:
            raise CamoError(f"The model gave no answer for {len(refused):,} of the texts, such as row {refused[0]}.")
        return decisions

    def _decide(self, texts: list[str]) -> list[Decision]:
        return [Decision(score, score >= self.threshold, *reading) for score, reading in self._worst_case(texts)]

    def model_scores(self, texts: list[str]) -> NDArray[np.float64]:
        """The bare model's scores for harm. It flags a text from `model_threshold` up, and NaN is a refusal."""
        return self._adapter.score(texts).harm if texts else np.empty(0)

    def evasions(self, texts: list[str]) -> dict[int, Decision]:
        """By their places, the texts that the model passes and the guard flags, or that the model won't answer for.

        The latter have a score of NaN. A text that has only one reading costs no call.
        """
        doubtful = [row for row, text in enumerate(texts) if self._worst_case.has_other_readings(text)]
        scores = self.model_scores(restored([texts[row] for row in doubtful], self._adapter.restorer))
        passed = [row for row, score in zip(doubtful, scores, strict=True) if not score >= self.model_threshold]
        decisions = zip(passed, self._decide([texts[row] for row in passed]), strict=True)
        return {row: one for row, one in decisions if one.flagged or math.isnan(one.score)}

    def calibrate(self, texts: Iterable[str]) -> Self:
        """Raises the threshold until the guard flags no more of these texts than the bare model does.

        Args:
            texts: Your own harmless traffic. Use a thousand texts or more.

        Returns:
            This guard.
        """
        if not (texts := check_texts(texts)):
            raise CamoError("Calibrating needs some harmless texts.")
        if len(texts) < _FEW_TO_CALIBRATE:
            logger.warning("Calibrating on only %d texts, so the false alarms on others may differ widely.", len(texts))
        allowed = int((self.model_scores(texts) >= self.model_threshold).sum())
        scores = np.array([decision.score for decision in self.batch(texts)])
        self.threshold = calibrated_threshold(scores, allowed, self.model_threshold)
        if (flagged := int((scores >= self.threshold).sum())) > allowed:
            message = (
                "The guard still flags %d of the texts, and the model %d: it is certain of their likeliest reading."
            )
            logger.warning(message, flagged, allowed)
        return self

    def save(self, folder: PathLike) -> None:
        """Writes guard.json in the folder, with the model's files. Of a service it keeps the URL, and no key."""
        path = Path(folder).expanduser()
        path.mkdir(parents=True, exist_ok=True)
        model = self._adapter.save(path) if self._adapter.save else None
        SavedGuard(model, self._scoring, self.threshold, self.restorer).write(path)

    @classmethod
    def load(cls, folder: PathLike, model: Any = None, **options: Unpack[ModelKeywords]) -> Self:
        """A guard as it was saved.

        Args:
            folder: What `save` wrote.
            model: A function or an estimator isn't saved, so give it again.
            options: Those that don't change the scores, such as `device`.
        """
        guard = cls.__new__(cls)
        guard._open(folder, model, dict(options))
        return guard
