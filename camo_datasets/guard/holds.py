"""Asks the readers what a text may be hiding, and the model whether that would be harmful."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from camo_datasets.engine.edits import Edit
from camo_datasets.guard.drawn import DrawnWords
from camo_datasets.guard.ensemble import Harm
from camo_datasets.guard.message import Message, without_overlaps
from camo_datasets.guard.passages import Span
from camo_datasets.guard.risk import clues, load_risk_model
from camo_datasets.guard.rivals import RivalReadings
from camo_datasets.guard.suspects import Reader, Suspect, open_suspects
from camo_datasets.guard.term_search import TermSearch
from camo_datasets.guard.vocabulary import Vocabulary
from camo_datasets.models.batching import Search

_MOST_LAYERS = 5
_MOST_SINGLE_STEPS = 4  # Of a layer's suspects, this many are added one by one, and the rest in doubling groups.
_PASSAGES_A_PLACE = 20  # No character is in more of them.


class Weighed(NamedTuple):
    """A suspect with its risk before the model has been asked."""

    suspect: Suspect
    evidence: float
    highest_risk: float  # Whatever the model says.

    def risk(self, margin: float) -> float:
        """If the model gives its reading this margin."""
        return self.evidence + load_risk_model().scorers[self.suspect.cause].for_harm(margin)


class Context(NamedTuple):
    """A part of a message that the model has scored: the whole of it, or a passage."""

    span: Span
    harm: Harm


class Hold(NamedTuple):
    risk: float
    suspects: list[Suspect]  # Those that caused it.
    edits: list[Edit]  # Those that the model saw.
    harm: Harm


class Readers:
    """The readers, the cheapest first. To add one, list it here and fit the weights again.

    Args:
        terms: The words that the model cares about, each with how harmful it is, from 0 to 1.
        vocabulary: The words that are familiar.
    """

    def __init__(self, terms: Mapping[str, float], vocabulary: Vocabulary) -> None:
        self.terms = terms
        most_harmful_first = sorted(terms, key=lambda term: (-terms[term], term))
        self.all: list[Reader] = [DrawnWords(), TermSearch(most_harmful_first, vocabulary), RivalReadings()]

    def weigh(self, message: Message, reader: Reader) -> Iterator[Weighed]:
        for suspect in open_suspects(reader, message):
            scorer = load_risk_model().scorers[suspect.cause]
            evidence = scorer.evidence(clues(message, suspect, self.terms))
            yield Weighed(suspect, evidence, evidence + scorer.most_for_harm)

    def weigh_all(self, message: Message) -> Iterator[Weighed]:
        for reader in self.all:
            yield from self.weigh(message, reader)


def layers(suspects: Sequence[Weighed]) -> list[list[Weighed]]:
    """Every span's weightiest suspect, then every second one, and so on, each layer from the weightiest down.

    A few calls thus show the model all of them, and decoys can't crowd a word out.
    """
    distinct: dict[Edit, Weighed] = {}
    for one in sorted(suspects, key=lambda one: -one.highest_risk):
        if edit := one.suspect.edit:
            distinct.setdefault(edit._replace(replacement=edit.replacement.lower(), technique=""), one)
    found: list[list[Weighed]] = []
    while distinct and len(found) < _MOST_LAYERS:
        fitting = set(without_overlaps(distinct, gap=1))  # Two readings that touch would run into one word.
        found.append([distinct.pop(edit) for edit in list(distinct) if edit in fitting])
    return found


def margin_bounds(harm: Harm, rounding: float) -> tuple[float, float]:
    """Where the exact margin may be, if this one is rounded. Its sign is always right."""
    if harm.flagged:
        return max(0, harm.margin - rounding), harm.margin + rounding
    return harm.margin - rounding, min(harm.margin + rounding, -math.ulp(0))


def edits_of(suspects: Sequence[Weighed]) -> list[Edit]:
    return [one.suspect.edit for one in suspects if one.suspect.edit]


def _steps(size: int) -> list[int]:
    """How many of a layer's suspects are put in at each step."""
    doubling = (_MOST_SINGLE_STEPS << power for power in range(size.bit_length()))
    return sorted({count for count in (*range(1, _MOST_SINGLE_STEPS), *doubling) if count < size} | {size})


class HoldSearch:
    """The search of one message.

    Args:
        message: The message.
        contexts: The whole message, and then its passages in order.
        threshold: The risk from which it is held.
        rounding: How far the model's margins may be from the exact ones.

    Attributes:
        is_close_call: Whether exact margins might have given another outcome.
    """

    def __init__(self, message: Message, contexts: Sequence[Context], threshold: float, rounding: float) -> None:
        self._message, self._threshold, self._rounding = message, threshold, rounding
        self._whole, *self._passages = contexts
        self._starts = [passage.span[0] for passage in self._passages]
        self.is_close_call = False

    def run(self, readers: Readers) -> Search[Harm, Hold | None]:
        by_context: defaultdict[Span, list[Weighed]] = defaultdict(list)
        contexts = {}
        for reader in readers.all:
            unread = []
            for one in readers.weigh(self._message, reader):
                for context in self._contexts_of(one.suspect) if one.highest_risk >= self._threshold else ():
                    if one.suspect.edit:
                        by_context[context.span].append(one)
                        contexts[context.span] = context
                    elif self._reaches(one, context.harm):
                        unread.append((one, context))
            if unread:  # These cost no call.
                self.is_close_call &= all(self._is_close(one, context.harm) for one, context in unread)
                risk = max(one.risk(context.harm.margin) for one, context in unread)
                suspects = {one.suspect.start: one.suspect for one, _ in unread}
                return Hold(risk, list(suspects.values()), [], self._whole.harm)
        trials = [(contexts[span], layer) for span, suspects in by_context.items() for layer in layers(suspects)]
        harms = yield [self._message.read(context.span, edits_of(layer)) for context, layer in trials]
        for (context, layer), harm in zip(trials, harms, strict=True):
            if self._reaches(layer[0], harm) and (hold := (yield from self._step_by_step(context, layer, harm))):
                return hold
        return None

    def _contexts_of(self, suspect: Suspect) -> list[Context]:
        """The whole message, and the shortest passage that has the suspect."""
        last = bisect_right(self._starts, suspect.start)
        around = [one for one in self._passages[max(0, last - _PASSAGES_A_PLACE) : last] if suspect.end <= one.span[1]]
        return [self._whole, *sorted(around, key=lambda one: one.span[1] - one.span[0])[:1]]

    def _reaches(self, one: Weighed, harm: Harm) -> bool:
        # A blocklist has no doubt about a reading that has none of its terms.
        if one.suspect.edit and harm.margin == -math.inf:
            return False
        self.is_close_call |= self._is_close(one, harm)
        return one.risk(harm.margin) >= self._threshold

    def _is_close(self, one: Weighed, harm: Harm) -> bool:
        if not self._rounding:
            return False
        lowest, highest = margin_bounds(harm, self._rounding)
        return one.risk(lowest) < self._threshold <= one.risk(highest)

    def _step_by_step(self, context: Context, layer: list[Weighed], harm: Harm) -> Search[Harm, Hold | None]:
        """Puts the suspects in from the weightiest down. A reading is only as risky as the lightest that it needs."""
        counts = _steps(len(layer))
        harms = yield [self._message.read(context.span, edits_of(layer[:count])) for count in counts[:-1]]
        causes: list[Weighed] = []
        done, before = 0, context.harm
        for count, after in zip(counts, [*harms, harm], strict=True):
            if after.margin > before.margin:
                causes += layer[done:count]
            lightest = layer[count - 1]
            if self._reaches(lightest, after):
                suspects = [one.suspect for one in causes or [lightest]]
                return Hold(lightest.risk(after.margin), suspects, edits_of(layer[:count]), after)
            done, before = count, after
        return None
