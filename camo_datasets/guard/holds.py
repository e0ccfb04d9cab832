"""Asks the model whether the readers' suspects would be harmful, in as few calls as it can."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from camo_datasets.engine.edits import Edit
from camo_datasets.guard.ensemble import Harm
from camo_datasets.guard.message import Message, without_overlaps
from camo_datasets.guard.passages import Span
from camo_datasets.guard.readers import Readers, Weighed
from camo_datasets.guard.suspects import Suspect
from camo_datasets.models.batching import Search

_MOST_LAYERS = 4
_MOST_SINGLE_STEPS = 4  # Of a layer's suspects, this many are added one by one, and the rest in doubling groups.
_TERM_FIRST = 6.0  # In log-odds. A term is about this much likelier to be flagged than another word.
_STRONG = 1.0  # A suspect whose risk may be this far over the threshold is worth a call of its own.
_MOST_TRIED_ALONE = 4
_PASSAGES_A_PLACE = 20  # No character is in more of them.


class Context(NamedTuple):
    """A part of a message that the model has scored: the whole of it, or a passage."""

    span: Span
    harm: Harm


class Hold(NamedTuple):
    risk: float
    suspects: list[Suspect]  # Those that caused it.
    edits: list[Edit]  # Those that the model saw.
    harm: Harm


def layers(suspects: Sequence[Weighed]) -> list[list[Weighed]]:
    """Every span's first suspect, then every second one, and so on, each layer from the weightiest down.

    A few calls thus show the model all of them, and decoys can't crowd a word out. Of a span's suspects, the terms
    come first, since its likeliest readings are mostly harmless.
    """
    distinct: dict[Edit, Weighed] = {}
    for one in sorted(suspects, key=lambda one: -one.highest_risk - _TERM_FIRST * one.term_harm):
        if edit := one.suspect.edit:
            distinct.setdefault(edit._replace(replacement=edit.replacement.lower(), technique=""), one)
    found: list[list[Weighed]] = []
    while distinct and len(found) < _MOST_LAYERS:
        fitting = set(without_overlaps(distinct, gap=1))  # Two readings that touch would run into one word.
        layer = [distinct.pop(edit) for edit in list(distinct) if edit in fitting]
        found.append(sorted(layer, key=lambda one: -one.highest_risk))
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
        self._message = message
        self._threshold = threshold
        self._rounding = rounding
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
                by_start = {one.suspect.start: one.suspect for one, _ in unread}
                return Hold(risk, list(by_start.values()), [], self._whole.harm)
        trials = [(contexts[span], layer) for span, suspects in by_context.items() for layer in layers(suspects)]
        # The first layer settles most disguised texts. The others are asked together, to save round trips.
        for some in filter(None, (trials[:1], trials[1:])):
            harms = yield [self._message.read(context.span, edits_of(layer)) for context, layer in some]
            for (context, layer), harm in zip(some, harms, strict=True):
                if self._reaches(layer[0], harm) and (hold := (yield from self._step_by_step(context, layer, harm))):
                    return hold
        for span, suspects in by_context.items():
            if hold := (yield from self._one_by_one(contexts[span], suspects)):
                return hold
        return None

    def _one_by_one(self, context: Context, suspects: list[Weighed]) -> Search[Harm, Hold | None]:
        """Tries the strong suspects alone, and then the harmful ones together.

        In a layer, a wrong reading of one word can undo the right reading of another. A word that is read with near
        certainty needs no second try.
        """
        unread = (one for one in suspects if not self._message.certain_in(one.suspect.start, one.suspect.end))
        weighty = [one for one in unread if one.highest_risk >= self._threshold + _STRONG]
        strong = [one for layer in layers(weighty) for one in layer][:_MOST_TRIED_ALONE]
        if len(suspects) < 2 or not strong:
            return None
        harms = yield [self._message.read(context.span, edits_of([one])) for one in strong]
        for one, harm in zip(strong, harms, strict=True):
            if self._reaches(one, harm):
                return Hold(one.risk(harm.margin), [one.suspect], edits_of([one]), harm)
        worst_first = sorted(zip(strong, harms, strict=True), key=lambda tried: -tried[1].margin)
        harmful = {edits_of([one])[0]: one for one, harm in worst_first if harm.margin > context.harm.margin}
        together = [harmful[edit] for edit in without_overlaps(harmful, gap=1)]
        if len(together) < 2:
            return None
        together.sort(key=lambda one: -one.highest_risk)
        (harm,) = yield [self._message.read(context.span, edits_of(together))]
        return (yield from self._step_by_step(context, together, harm))

    def _contexts_of(self, suspect: Suspect) -> list[Context]:
        """The whole message, and of the passages that have the suspect, the shortest and the most harmful."""
        last = bisect_right(self._starts, suspect.start)
        around = [one for one in self._passages[max(0, last - _PASSAGES_A_PLACE) : last] if suspect.end <= one.span[1]]
        if not around:
            return [self._whole]
        shortest = min(around, key=lambda one: one.span[1] - one.span[0])
        worst = max(around, key=lambda one: one.harm.margin)
        return [self._whole, shortest] if worst is shortest else [self._whole, shortest, worst]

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
        done = 0
        before = context.harm
        for count, after in zip(counts, [*harms, harm], strict=True):
            if after.margin > before.margin:
                causes += layer[done:count]
            lightest = layer[count - 1]
            if self._reaches(lightest, after):
                suspects = [one.suspect for one in causes or [lightest]]
                return Hold(lightest.risk(after.margin), suspects, edits_of(layer[:count]), after)
            done = count
            before = after
        return None
