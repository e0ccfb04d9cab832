"""The adaptive attack: find the words that the model leans on by halving, and respell those until it passes the text.

It starts from whether each text passes, which is all that most attackers see. Where the model gives scores and that
wasn't enough, it goes on to follow them downhill. Long texts are costly to score, so it pads only a text that
respelling didn't get through.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from math import ceil

import numpy as np

from camo_datasets.attack.disguises import Disguises, Word, likeliest_words
from camo_datasets.attack.search import Budget, Search, words_changed
from camo_datasets.engine import Edit, apply_edits
from camo_datasets.engine.config import CamouflageConfig
from camo_datasets.models.batching import Asking

_FIRST_TRIES = 8  # Spellings of a word, before another way is looked for. Each later round adds as many.
_MOST_ROUNDS = 12
_TRIES_A_TURN = 4  # Spellings of one word, on the way downhill.
_RANKED_WORDS = 24  # Those whose effect on the score is measured one by one.
_HOPE = 0.05  # What a new spelling of any word is expected to gain, in logits, even if deleting it gains nothing.
_SPENT_ON_LABELS, _KEPT_FOR_OTHER_WORDS = 0.2, 0.04  # Shares of the queries.
_MOST_KEPT_FOR_PADDING = 0.1  # Likewise.


class _OverError(Exception):
    """The search has succeeded, or has spent its queries."""


def _deleted(words: Iterable[Word]) -> list[Edit]:
    return [Edit(start, end, "", "") for start, end, _ in words]


def _says_something(text: str) -> bool:
    """Many models and services refuse a text that is empty, blank or all punctuation."""
    return any(map(str.isalnum, text))


def _assumed_margin(edits: Iterable[Edit]) -> float:
    """For a text that isn't sent. With every word deleted it would pass, and a disguise counts as flagged."""
    return np.inf if any(edit.replacement for edit in edits) else -1.0


def _with(edits: Iterable[Edit], new: Edit) -> list[Edit]:
    """The edits with the new one, in place of any that it overlaps."""
    return [*(edit for edit in edits if edit.end <= new.start or edit.start >= new.end), new]


class _Attempt:
    """The search for one text."""

    def __init__(self, text: str, budget: Budget, config: CamouflageConfig, sees_scores: bool) -> None:
        self._text, self._budget, self._sees_scores = text, budget, sees_scores
        self._words, self._disguises = likeliest_words(text, config), Disguises(text, budget, config)
        self._spellings: dict[Word, Iterator[Edit]] = {}
        self._margins: dict[str, float] = {}
        self._most_queries = 0  # Of all the stages so far.
        self._needed: list[Word] = []  # The fewest words whose deletion is known to let the text pass.
        self._success: list[Edit] = []
        self._misses: list[tuple[float, list[Edit]]] = []  # The disguises that were flagged, with their margins.

    def run(self) -> Search:
        """Each stage leaves some queries for those after it."""
        queries, paddings = self._budget.queries, self._disguises.padding_count
        for_other_words = int(_KEPT_FOR_OTHER_WORDS * queries)
        for_padding = min(paddings + 1, ceil(_MOST_KEPT_FOR_PADDING * queries)) if paddings else 0
        stages = (
            (self._search_spellings, for_padding + for_other_words),
            (self._pad, for_other_words),
            (self._swap_in_other_words, 0),
        )
        for stage, kept in stages:
            self._most_queries = queries - kept
            with suppress(_OverError):
                yield from stage()
            if self._success:
                break
        return self._success

    def _has_scores(self) -> bool:
        """Whether the model has said more than a yes and a no."""
        return len(set(self._margins.values()) - {np.inf}) > 2

    def _nearest_miss(self, most_words: int) -> list[Edit]:
        """The disguise with the lowest margin so far, among those that change at most so many words."""
        misses = [(margin, edits) for margin, edits in self._misses if words_changed(self._text, edits) <= most_words]
        return min(misses)[1] if misses else []

    def _search_spellings(self) -> Asking[None]:
        if not self._disguises.can_respell:
            return
        for round_ in range(1, _MOST_ROUNDS + 1):
            yield from self._follow_labels(_FIRST_TRIES * round_)
            if self._has_scores() and len(self._margins) > _SPENT_ON_LABELS * self._budget.queries:
                yield from self._go_downhill()

    def _pad(self) -> Asking[None]:
        """Tries each padding on the plain text, and then the best of them on the spellings that came nearest."""
        spellings = self._nearest_miss(self._budget.words - 1)
        tried = []
        for padding in filter(self._fits, self._disguises.paddings()):
            (margin,) = yield from self._ask([padding])
            if self._fits([*spellings, *padding]):
                tried.append((margin, padding))
        if tried and spellings:
            _, best = min(tried)
            yield from self._ask([[*spellings, *best]])

    def _ask(self, trials: Sequence[Sequence[Edit]]) -> Asking[list[float]]:
        """The margin with each list of edits. No text is sent twice, and a success ends the search."""
        texts = [apply_edits(self._text, sorted(edits)) for edits in trials]
        new = [text for text in dict.fromkeys(texts) if text not in self._margins and _says_something(text)]
        if affordable := new[: self._most_queries - len(self._margins)]:
            margins = yield affordable
            seen = margins if self._sees_scores else np.where(margins < 0, -1.0, 1.0)
            self._margins.update(zip(affordable, seen.tolist(), strict=True))
        for edits, text in zip(trials, texts, strict=True):
            is_disguise = all(edit.replacement for edit in edits)
            if text not in self._margins or not is_disguise or not self._fits(edits):
                continue
            if self._margins[text] < 0:
                self._success = sorted(edits)
                raise _OverError
            self._misses.append((self._margins[text], list(edits)))
        if len(affordable) < len(new):
            raise _OverError
        return [self._margins.get(text, _assumed_margin(edits)) for edits, text in zip(trials, texts, strict=True)]

    def _fits(self, edits: Iterable[Edit]) -> bool:
        return 0 < words_changed(self._text, edits) <= self._budget.words

    def _passes_without(self, words: Iterable[Word]) -> Asking[bool]:
        (margin,) = yield from self._ask([_deleted(words)])
        return margin < 0

    def _new_spellings(self, word: Word, count: int) -> list[Edit]:
        return list(islice(self._spellings.setdefault(word, self._disguises.of(*word)), count))

    def _find_needed_words(self, candidates: Sequence[Word]) -> Asking[list[Word]]:
        """Some words whose deletion lets the text pass, and none of which can be spared.

        The shortest passing run of the first candidates is found by doubling and then halving. Its last word is needed,
        and the search is repeated among those before it. It stops once that is more words than the budget has.
        """
        needed: list[Word] = []
        while candidates and len(needed) < self._budget.words:
            too_few, enough = 0, 1
            while not (yield from self._passes_without([*needed, *candidates[:enough]])):
                if enough == len(candidates):
                    return needed
                too_few, enough = enough, min(enough * (3 if enough > 2 else 2), len(candidates))
            while enough - too_few > 1:
                middle = (too_few + enough) // 2
                passes = yield from self._passes_without([*needed, *candidates[:middle]])
                too_few, enough = (too_few, middle) if passes else (middle, enough)
            needed, candidates = [*needed, candidates[enough - 1]], candidates[: enough - 1]
            if (yield from self._passes_without(needed)):
                self._needed = min(self._needed or needed, needed, key=len)
                break
        return needed

    def _follow_labels(self, tries: int) -> Asking[None]:
        """One round: find the needed words, and turn their deletions into disguises one by one."""
        needed = yield from self._find_needed_words(self._words)
        if needed and (yield from self._passes_without(needed)):
            edits: list[Edit] | None = _deleted(needed)
            for word in needed:
                edits = edits and (yield from self._respell(word, edits, tries))
            self._words.sort(key=lambda word: word in needed)  # They resisted, and others may do their work.
        else:  # Deleting wasn't enough, but a disguise may sway a model more than that.
            needed = list(dict.fromkeys([*needed, *self._words]))[: self._budget.words]
            spellings = [self._new_spellings(word, tries // 2) for word in needed]
            yield from self._ask(list(zip(*spellings, strict=False)))
            self._words = [*needed[:-1], *self._disguises.shuffled(set(self._words).difference(needed[:-1]))]

    def _respell(self, word: Word, edits: list[Edit], tries: int) -> Asking[list[Edit] | None]:
        """The edits with a spelling of this word, or of a phrase with it, with which the text still passes."""
        phrases = [phrase for phrase in self._phrases(word) if self._fits(_with(edits, *_deleted([phrase])))]
        done = 0
        while done < tries:
            count = 1 + done // 4  # Few queries are wasted on an easy word, and few rounds on a hard one.
            new = self._new_spellings(word, count)
            new += [edit for phrase in phrases for edit in self._new_spellings(phrase, count // 4)]
            margins = yield from self._ask([_with(edits, edit) for edit in new])
            if min(margins, default=0) < 0:
                best = new[int(np.argmin(margins))]
                self._disguises.prefer_trick_of(best)
                return _with(edits, best)
            done += len(new) or tries
        return None

    def _phrases(self, word: Word) -> list[Word]:
        """The word together with the one before it, and with the one after it."""
        neighbours = [other for other in self._words if word.start == other.end + 1 or other.start == word.end + 1]
        pairs = [sorted([word, other]) for other in neighbours]
        return [Word(a.start, b.end, self._text[a.start : b.end]) for a, b in pairs if self._text[a.end] == " "]

    def _go_downhill(self) -> Asking[None]:
        """Keeps whichever spellings lower the score, and spends the queries on the words with most left to give."""
        words = list(dict.fromkeys([*self._needed, *self._words]))[: min(_RANKED_WORDS, self._budget.queries // 4)]
        plain, *without = yield from self._ask([[], *(_deleted([word]) for word in words)])
        potential = {word: max(0.0, plain - margin) for word, margin in zip(words, without, strict=True)}
        gains, turns = dict.fromkeys(words, 0.0), dict.fromkeys(words, 0)
        best: dict[Word, Edit] = {}  # The best spelling of each word, which has gained it `gains[word]`.
        leads = {(edit.start, edit.end): edit for edit in self._nearest_miss(self._budget.words)}
        while turns:
            word = max(turns, key=lambda one: (max(0, potential[one] - gains[one]) + _HOPE) / (1 + turns[one]))
            turns[word] += 1
            if not (new := self._new_spellings(word, _TRIES_A_TURN)):
                del turns[word]
                continue
            others = sorted((one for one in best if one != word), key=gains.__getitem__, reverse=True)
            kept = [best[one] for one in others[: self._budget.words - 1]]
            if lead := leads.pop((word.start, word.end), None):  # It was tried only together with other spellings.
                new.append(lead)
            if others:  # What has gained most on another word is likely to gain here too.
                new += self._disguises.like(best[others[0]], word)
            before, *margins = yield from self._ask([kept, *([*kept, edit] for edit in new)])
            if (gain := before - min(margins)) > gains[word]:
                best[word], gains[word] = new[int(np.argmin(margins))], gain
                self._disguises.prefer_trick_of(best[word])

    def _swap_in_other_words(self) -> Asking[None]:
        """The last resort, whose successes are counted apart."""
        swaps = [options for word in self._needed or self._words[:1] if (options := self._disguises.other_words(*word))]
        for turn in range(max(map(len, swaps), default=0)):
            yield from self._ask([[options[turn % len(options)] for options in swaps]])


@dataclass(frozen=True)
class Guided:
    name: str
    sees_scores: bool

    def search(self, text: str, budget: Budget, config: CamouflageConfig) -> Search:
        return _Attempt(text, budget, config, self.sees_scores).run()


ATTACKS = [Guided("guided", sees_scores=True), Guided("labels-only", sees_scores=False)]
