"""A guard's models as one: a text is as harmful as any of them finds it."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from camo_datasets.errors import CamoError, flag
from camo_datasets.guard.members import Member
from camo_datasets.labels import label_name
from camo_datasets.models.adapter import Scores
from camo_datasets.models.margins import log_odds_margins
from camo_datasets.models.terms import Hit, Terms

BLOCKLIST = "blocklist"  # Its name among the categories.


class Harm(NamedTuple):
    """What the models make of one text."""

    margin: float  # In log-odds from the threshold, so the text is flagged from 0 up. NaN if a model refused it.
    score: float
    categories: dict[str, float]
    is_listed: bool = False  # It has a blocklist's term.

    @property
    def flagged(self) -> bool:
        return self.margin >= 0


class Ensemble:
    """Scores texts with every model.

    Args:
        models: The loaded models and blocklists.
        thresholds: The score from which each of these labels flags a text. Any other has its model's threshold.
        allowed: A blocklist's hit inside one of these phrases doesn't count.
    """

    def __init__(self, models: Sequence[Member | Terms], thresholds: Mapping[str, float], allowed: Terms) -> None:
        self.members = [model for model in models if isinstance(model, Member)]
        self.blocklists = [model for model in models if isinstance(model, Terms)]
        self.calls = 0  # The texts that it has scored.
        self._allowed = allowed
        self._thresholds = {label_name(label): threshold for label, threshold in thresholds.items()}
        harmful = {label_name(label) for member in self.members for label in member.positive}
        if stray := [label for label in thresholds if label_name(label) not in harmful]:
            raise CamoError(f"{flag('thresholds')} names {stray[0]!r}, which {flag('positive')} doesn't.")
        if not all(0 < threshold < 1 for threshold in thresholds.values()):
            raise CamoError(f"Each of {flag('thresholds')} must be between 0 and 1.")

    @property
    def rounding(self) -> float:
        """How far a quick margin may be from the exact one. Its sign is always right."""
        return max((member.rounding for member in self.members), default=0.0)

    def hits(self, text: str) -> list[Hit]:
        """The blocklists' terms in a text."""
        found = [hit for blocklist in self.blocklists for hit in blocklist.find(text)]
        if not found or not self._allowed.lines:
            return found
        reach: dict[int, int] = {}  # For each place in an allowed phrase, where the phrase ends.
        for phrase in self._allowed.find(text):
            reach |= {place: max(phrase.end, reach.get(place, 0)) for place in range(phrase.start, phrase.end)}
        return [hit for hit in found if reach.get(hit.start, -1) < hit.end]

    def score(self, texts: list[str], *, quick: bool) -> list[Harm]:
        """Each text's harm. With `quick`, a model may run in fewer bits where that can't change what it flags."""
        self.calls += len(texts)
        by_member = [self._score_with(member, texts, quick) for member in self.members]
        if self.blocklists:
            by_member.append([self._listed(text) for text in texts])
        return by_member[0] if len(by_member) == 1 else [_worst(harms) for harms in zip(*by_member, strict=True)]

    def _listed(self, text: str) -> Harm:
        is_listed = bool(self.hits(text))
        return Harm(math.inf if is_listed else -math.inf, float(is_listed), {BLOCKLIST: float(is_listed)}, is_listed)

    def _score_with(self, member: Member, texts: list[str], quick: bool) -> list[Harm]:
        scores = member.score(texts, quick=quick)
        margins = self._member_margins(member, scores).tolist()
        categories = {name: column.tolist() for name, column in scores.categories.items()}
        harms = [
            Harm(margin, score, {name: column[row] for name, column in categories.items()})
            for row, (margin, score) in enumerate(zip(margins, scores.harm.tolist(), strict=True))
        ]
        # A quick model's adapter settles the close calls at its own threshold, but not at the labels' thresholds.
        is_settled = not quick or (member.adapter.quick_model is not None and not self._thresholds)
        close = [] if is_settled else [row for row, margin in enumerate(margins) if abs(margin) < member.rounding]
        if close:
            for row, harm in zip(close, self._score_with(member, [texts[row] for row in close], False), strict=True):
                harms[row] = harm
        return harms

    def _member_margins(self, member: Member, scores: Scores) -> NDArray[np.float64]:
        cut = member.adapter.matcher.cut
        if not any(label_name(name) in self._thresholds for name in scores.categories):
            return log_odds_margins(scores.harm, cut)
        by_label = [
            log_odds_margins(column, self._thresholds.get(label_name(name), cut))
            for name, column in scores.categories.items()
        ]
        return np.max(by_label, axis=0)


def _worst(harms: Sequence[Harm]) -> Harm:
    worst = max(harms, key=lambda harm: math.inf if math.isnan(harm.margin) else harm.margin)
    categories: dict[str, float] = {}
    for harm in harms:
        categories |= {name: max(score, categories.get(name, 0.0)) for name, score in harm.categories.items()}
    return worst._replace(categories=categories, is_listed=any(harm.is_listed for harm in harms))
