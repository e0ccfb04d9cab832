"""Decides many texts together, so that they share the models' batches."""

import math
from collections.abc import Callable, Iterator, Sequence

from camo_datasets.guard.case import Case, Rules
from camo_datasets.guard.decision import Decision
from camo_datasets.guard.ensemble import Harm
from camo_datasets.models.batching import Search, run_together

# Called between short stretches of work. It may wait while more urgent work is done, or raise an error to end the work.
Pause = Callable[[], None]

_TEXTS_AT_ONCE = 500
_CHARACTERS_A_STRETCH = 4_000


def decide(
    rules: Rules, texts: Sequence[str], previous: Sequence[Sequence[str]] = (), pause: Pause | None = None
) -> list[Decision | None]:
    """A decision for each text, or None where a model gave no answer.

    Args:
        rules: What the decisions depend on.
        texts: The texts.
        previous: For each text, its sender's recently stopped messages.
        pause: Called before each text is read, and between small batches of model calls.
    """
    decisions: list[Decision | None] = []
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        rows = range(start, min(len(texts), start + _TEXTS_AT_ONCE))
        cases = [Case(rules, texts[row], previous[row] if previous else ()) for row in rows]
        found = dict(zip(cases, _run(rules, cases, rules.quick, pause), strict=True))
        close_calls = [case for case in cases if case.is_close_call]
        found.update(zip(close_calls, _run(rules, close_calls, False, pause), strict=True))
        decisions += found.values()
    return decisions


def _run(rules: Rules, cases: Sequence[Case], quick: bool, pause: Pause | None) -> list[Decision | None]:
    known: dict[str, Harm] = {}

    def score(texts: list[str]) -> list[Harm]:
        new = [text for text in dict.fromkeys(texts) if text not in known]
        for batch in _stretches(new, _CHARACTERS_A_STRETCH if pause else math.inf):
            if pause:
                pause()
            known.update(zip(batch, rules.models.score(batch, quick=quick), strict=True))
        return [known[text] for text in texts]

    return run_together([_unless_refused(case.decide(quick), pause) for case in cases], score)


def _stretches(texts: list[str], characters: float) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for text in texts:
        batch.append(text)
        size += len(text)
        if size >= characters:
            yield batch
            batch = []
            size = 0
    if batch:
        yield batch


def _unless_refused(search: Search[Harm, Decision], pause: Pause | None) -> Search[Harm, Decision | None]:
    """Ends a search as soon as a model refuses one of its texts."""
    if pause:
        pause()
    try:
        texts = next(search)
        while True:
            harms = (yield texts) if texts else []
            if any(math.isnan(harm.margin) for harm in harms):
                return None
            texts = search.send(harms)
    except StopIteration as finished:
        return finished.value
