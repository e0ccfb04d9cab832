"""Finds where in the original text a decision's reasons are."""

import math
from collections.abc import Iterable, Iterator, Sequence

from camo_datasets.engine.edits import Edit, Rewrite, map_spans, reverse_edits
from camo_datasets.guard.decision import Reason
from camo_datasets.guard.ensemble import Ensemble
from camo_datasets.guard.holds import layers
from camo_datasets.guard.message import Message
from camo_datasets.guard.readers import Readers


def moved_back(text: str, edits: Sequence[Edit], reasons: Sequence[Reason]) -> list[Reason]:
    """Reasons that are in the edited text, at their places in `text`."""
    spans = map_spans([(one.start, one.end) for one in reasons], reverse_edits(text, edits))
    return [one._replace(start=start, end=end) for one, (start, end) in zip(reasons, spans, strict=True)]


def listed_terms(text: str, reading: Rewrite, models: Ensemble) -> list[Reason]:
    """The blocklists' terms in a reading of the text."""
    found = [Reason("term", hit.start, hit.end, hit.term) for hit in models.hits(reading.text)]
    return moved_back(text, reading.edits, found)


def suspected_terms(message: Message, readers: Readers, threshold: float, models: Ensemble) -> Iterator[Reason]:
    """The blocklists' terms that the readers suspect enough to hold a text for, without what is glued to them."""
    weighty = (one for one in readers.weigh_all(message) if one.risk(math.inf) >= threshold)
    listed = [one for one in weighty if one.suspect.word and models.hits(one.suspect.word)]
    found = []
    for suspect, *_ in next(iter(layers(listed)), []):
        word = suspect.word or ""
        hit = models.hits(word)[0]
        is_read_so = all(word in edit.replacement for edit in message.certain_in(suspect.start, suspect.end))
        if hit.end - hit.start == len(word) and is_read_so:
            found.append(Reason("term", suspect.start, suspect.end, hit.term))
    spans = message.in_original((one.start, one.end) for one in found)
    for reason, (start, end) in zip(found, spans, strict=True):
        yield reason._replace(start=start, end=end)


def distinct(reasons: Iterable[Reason]) -> list[Reason]:
    """The reasons in the text's order. Of one term's overlapping spans, the first that was given is kept."""
    kept: list[Reason] = []
    taken: set[tuple[str | None, int]] = set()
    for reason in reasons:
        places = {(reason.term, place) for place in range(reason.start, reason.end)}
        if taken.isdisjoint(places):
            taken |= places
            kept.append(reason)
    return sorted(kept, key=lambda reason: reason.start)
