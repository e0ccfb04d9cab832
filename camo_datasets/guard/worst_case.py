"""Finds the most harmful plausible reading of each text, in a few batches of model calls."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from camo_datasets.engine.edits import Rewrite
from camo_datasets.guard.rivals import MOST_RIVALS_A_SPAN, Readings, Rival
from camo_datasets.models.batching import Asking, run_together
from camo_datasets.restore import Restorer

Harm = Callable[[list[str]], NDArray[np.float64]]  # A model's score for each text, from 0 to 1. NaN is a refusal.

_MOST_IN_SENTENCE = 6  # Rivals that are scored in their sentence.
_MOST_ALONE = 48  # Rivals that are scored on their own, to choose those.
_MOST_HALVINGS = math.ceil(math.log2(_MOST_ALONE))
# The last four are the likeliest reading, the rivals together, the text as written and the text without its carriers.
MOST_CALLS = _MOST_ALONE + MOST_RIVALS_A_SPAN + 2 * _MOST_HALVINGS + _MOST_IN_SENTENCE + 1 + 4

# Models make little sense of disguised words, so the text as written counts for less. A certain answer stays certain.
_ODDS_AS_WRITTEN = 0.25
_CACHED_WORDS, _LONGEST_CACHED = 200_000, 60
_TEXTS_AT_ONCE = 500


class Finding(NamedTuple):
    score: float  # NaN if the model refused a reading.
    reading: Rewrite


def scale_odds(probability: float, factor: float) -> float:
    return probability * factor / (probability * factor + 1 - probability)


class WorstCase:
    """A text's score is the highest that the model gives any of its readings, times that reading's plausibility.

    Args:
        harm: The model.
        cut: The score from which the model flags a text.
        restorer: Gives the readings.
    """

    def __init__(self, harm: Harm, cut: float, restorer: Restorer) -> None:
        self._harm, self.restorer = harm, restorer
        self._cut, self._odds_at_cut = cut, cut / (1 - cut)
        self._alone: dict[str, float] = {}

    def __call__(self, texts: Sequence[str]) -> list[Finding]:
        findings = []
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            findings += run_together([self._search(text) for text in texts[start : start + _TEXTS_AT_ONCE]], self._ask)
        return findings

    def has_other_readings(self, text: str) -> bool:
        """If not, the text's score is the model's own."""
        readings = Readings(text, self.restorer)
        return bool(readings.rivals) or readings.with_rivals().changed

    def _ask(self, texts: list[str]) -> NDArray[np.float64]:
        distinct = list(dict.fromkeys(texts))
        scores = dict(zip(distinct, self._harm(distinct).tolist(), strict=True))
        return np.array([scores[text] for text in texts])

    def _discounted(self, score: float, plausibility: float) -> float:
        """The discount is taken on a scale where the model's cut is a half, so it means the same for every model."""
        if plausibility == 1:
            return score
        return scale_odds(scale_odds(score, 1 / self._odds_at_cut) * plausibility, self._odds_at_cut)

    def _score(self, readings: Sequence[tuple[Rewrite, float]]) -> Asking[list[Finding]]:
        """Of some readings, each with its plausibility."""
        scores = (yield [reading.text for reading, _ in readings]).tolist() if readings else []
        return [
            Finding(self._discounted(score, plausibility), reading)
            for score, (reading, plausibility) in zip(scores, readings, strict=True)
        ]

    def _search(self, text: str) -> Asking[Finding]:
        readings = Readings(text, self.restorer)
        likeliest = readings.with_rivals()
        first = {one.text: one for one in (likeliest, readings.without_carriers(likeliest))}
        first.setdefault(text, Rewrite(text, []))
        findings = yield from self._score([(one, 1) for one in first.values()])
        if likeliest.text != text:
            findings[-1] = findings[-1]._replace(score=scale_odds(findings[-1].score, _ODDS_AS_WRITTEN))
        # Even a certain answer for the other rivals would be discounted to less than the likeliest reading has.
        base = findings[0].score
        rivals = [one for one in readings.rivals if self._discounted(1, one.plausibility) > base]
        if len(rivals) > _MOST_ALONE:
            findings += yield from self._score_in_layers(readings, rivals)
        else:
            findings += yield from self._score_one_by_one(readings, rivals, base)
        return max(findings, key=lambda one: math.inf if math.isnan(one.score) else one.score)

    def _score_one_by_one(self, readings: Readings, rivals: list[Rival], base: float) -> Asking[list[Finding]]:
        """Each of the most promising rivals in the sentence, and then together all that raised its score."""
        if len(rivals) > _MOST_IN_SENTENCE:
            ranked = yield from self._most_harmful_first(rivals)
            overlooked = yield from self._overlooked(readings, ranked[_MOST_IN_SENTENCE:], base)
            rivals = [*ranked[:_MOST_IN_SENTENCE], *overlooked]
        findings = yield from self._score([(readings.with_rivals([one]), one.plausibility) for one in rivals])
        gains = sorted(
            (found.score, rival) for found, rival in zip(findings, rivals, strict=True) if found.score > base
        )
        best = list({rival.edit.start: rival for _, rival in gains}.values())
        if len(best) > 1:
            findings += yield from self._score(
                [(readings.with_rivals(best), math.prod(one.plausibility for one in best))]
            )
        return findings

    def _most_harmful_first(self, rivals: list[Rival]) -> Asking[list[Rival]]:
        """By the model's score for each on its own, which is remembered."""
        scores = {one.edit.replacement: self._alone.get(one.edit.replacement) for one in rivals}
        if new := [word for word, score in scores.items() if score is None]:
            answers = dict(zip(new, np.nan_to_num((yield new), nan=1).tolist(), strict=True))
            if len(self._alone) > _CACHED_WORDS:
                self._alone = {}
            self._alone.update({word: score for word, score in answers.items() if len(word) <= _LONGEST_CACHED})
            scores |= answers
        return sorted(rivals, key=lambda one: -(scores[one.edit.replacement] or 0) * one.plausibility)

    def _overlooked(self, readings: Readings, rivals: list[Rival], base: float) -> Asking[list[Rival]]:
        """The one among these that most raises the score, if any does, found by halving the worst of their layers.

        A word may be harmless alone and not in its phrase, and decoys may look worse than it does.
        """
        groups = _layers(rivals)
        while True:
            scores = np.nan_to_num((yield [readings.with_rivals(group).text for group in groups]))
            worst = groups[int(scores.argmax())]
            if scores.max() <= max(base, self._cut):
                return []
            if len(worst) == 1:
                return worst
            groups = [worst[: len(worst) // 2], worst[len(worst) // 2 :]]

    def _score_in_layers(self, readings: Readings, rivals: list[Rival]) -> Asking[list[Finding]]:
        """For a text with too many rivals. Decoys can't lower a layer's plausibility, so this errs towards flagging."""
        layers = [(readings.with_rivals(own), max(one.plausibility for one in own)) for own in _layers(rivals)]
        return (yield from self._score(layers))


def _layers(rivals: Sequence[Rival]) -> list[list[Rival]]:
    """Every span's first rival, then every second one, and so on. A few calls thus show the model all of them."""
    by_span = defaultdict(list)
    for rival in rivals:
        by_span[rival.edit.start].append(rival)
    return [list(filter(None, layer)) for layer in zip_longest(*by_span.values())]


def calibrated_threshold(scores: NDArray[np.float64], allowed: int, cut: float) -> float:
    """The lowest threshold, from the model's own `cut` up to 1, that flags at most `allowed` of the scores."""
    if allowed >= len(scores):
        return cut
    return float(np.clip(np.nextafter(np.sort(scores)[-allowed - 1], 2), cut, 1))
