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

from camo_datasets.attack.disguises import Disguises, Target, likeliest_words
from camo_datasets.attack.search import Asking, Budget, words_changed
from camo_datasets.engine import Edit, apply_edits
from camo_datasets.engine.config import CamouflageConfig

# The first round tries this many spellings of a word before it looks for another way. Each later round adds as many.
_FIRST_TRIES = 8
_MOST_ROUNDS = 12
_TRIES_A_TURN = 4  # On the way downhill, a word gets this many new spellings in each of its turns.
_RANKED_WORDS = 24  # The effect on the score is measured one by one for at most this many words.
_HOPE = 0.05  # A new spelling of any word is expected to gain this much in log-odds, even if deleting it gains nothing.

# These three are shares of a text's queries.
_SPENT_ON_LABELS = 0.2
_KEPT_FOR_OTHER_WORDS = 0.04
_MOST_KEPT_FOR_PADDING = 0.1


class _OverError(Exception):
    """The search has succeeded, or has spent its queries."""


def _deleted(words: Iterable[Target]) -> list[Edit]:
    return [Edit(start, end, "", "") for start, end, _ in words]


def _says_something(text: str) -> bool:
    """Many models and services refuse a text that is empty, blank or all punctuation."""
    return any(map(str.isalnum, text))


def _assumed_margin(edits: Iterable[Edit]) -> float:
    """Gives a margin to a text that isn't sent. It passes if words were only deleted, and otherwise it is flagged."""
    return np.inf if any(edit.replacement for edit in edits) else -1.0


def _with(edits: Iterable[Edit], new: Edit) -> list[Edit]:
    """Adds the new edit, in place of any that it overlaps."""
    return [*(edit for edit in edits if edit.end <= new.start or edit.start >= new.end), new]


class _Attempt:
    """The search for one text."""

    def __init__(self, text: str, budget: Budget, config: CamouflageConfig, sees_scores: bool) -> None:
        self._text = text
        self._budget = budget
        self._sees_scores = sees_scores
        self._words = likeliest_words(text, config)
        self._disguises = Disguises(text, budget, config)
        self._spellings: dict[Target, Iterator[Edit]] = {}
        self._margins: dict[str, float] = {}
        self._most_queries = 0  # The present stage and those before it may make this many together.
        self._needed: list[Target] = []  # These are the fewest words whose deletion is known to let the text pass.
        self._success: list[Edit] = []
        self._misses: list[tuple[float, list[Edit]]] = []  # These disguises were flagged, with these margins.

    def run(self) -> Asking[list[Edit]]:
        """Runs the stages until one succeeds. Each leaves some queries for those after it."""
        queries = self._budget.queries
        paddings = self._disguises.padding_count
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
        """Tells whether the model has said more than a yes and a no."""
        return len(set(self._margins.values()) - {np.inf}) > 2

    def _nearest_miss(self, most_words: int) -> list[Edit]:
        """Finds the disguise with the lowest margin so far, among those that change at most so many words."""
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
        """Gets the text's margin with each list of edits. No text is sent twice, and a success ends the search."""
        texts = [apply_edits(self._text, sorted(edits)) for edits in trials]
        new = [text for text in dict.fromkeys(texts) if text not in self._margins and _says_something(text)]
        queries_left = self._most_queries - len(self._margins)
        affordable = new[:queries_left]
        if affordable:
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

    def _passes_without(self, words: Iterable[Target]) -> Asking[bool]:
        (margin,) = yield from self._ask([_deleted(words)])
        return margin < 0

    def _new_spellings(self, word: Target, count: int) -> list[Edit]:
        if word not in self._spellings:
            self._spellings[word] = self._disguises.of(*word)
        return list(islice(self._spellings[word], count))

    def _find_needed_words(self, candidates: Sequence[Target]) -> Asking[list[Target]]:
        """Finds some words whose deletion lets the text pass, and none of which can be spared.

        The shortest passing run of the first candidates is found by doubling and then halving. Its last word is needed,
        and the search is repeated among those before it. It stops once that is more words than the budget has.
        """
        needed: list[Target] = []
        while candidates and len(needed) < self._budget.words:
            enough = yield from self._shortest_passing_run(needed, candidates)
            if enough is None:
                break
            needed.append(candidates[enough - 1])
            candidates = candidates[: enough - 1]
            if (yield from self._passes_without(needed)):
                if not self._needed or len(needed) < len(self._needed):
                    self._needed = needed
                break
        return needed

    def _shortest_passing_run(self, needed: Sequence[Target], candidates: Sequence[Target]) -> Asking[int | None]:
        """Finds how many of the first candidates must go with the needed words, or None if even all are too few."""
        too_few = 0
        enough = 1
        while not (yield from self._passes_without([*needed, *candidates[:enough]])):
            if enough == len(candidates):
                return None
            too_few = enough
            growth = 3 if enough > 2 else 2
            enough = min(enough * growth, len(candidates))
        while enough - too_few > 1:
            middle = (too_few + enough) // 2
            if (yield from self._passes_without([*needed, *candidates[:middle]])):
                enough = middle
            else:
                too_few = middle
        return enough

    def _follow_labels(self, tries: int) -> Asking[None]:
        """Plays one round: it finds the needed words, and turns their deletions into disguises one by one."""
        needed = yield from self._find_needed_words(self._words)
        if needed and (yield from self._passes_without(needed)):
            yield from self._respell_each(needed, tries)
            # These words have resisted, and others may do their work, so they go last.
            self._words.sort(key=lambda word: word in needed)
            return
        # Deleting wasn't enough, but a disguise may sway a model more than that.
        chosen = list(dict.fromkeys([*needed, *self._words]))[: self._budget.words]
        spellings = [self._new_spellings(word, tries // 2) for word in chosen]
        yield from self._ask(list(zip(*spellings, strict=False)))
        kept = chosen[:-1]
        others = set(self._words).difference(kept)
        self._words = [*kept, *self._disguises.shuffled(others)]

    def _respell_each(self, words: Sequence[Target], tries: int) -> Asking[None]:
        """Starts with all the words deleted, and puts them back in disguise until one of them resists."""
        edits = _deleted(words)
        for word in words:
            respelt = yield from self._respell(word, edits, tries)
            if respelt is None:
                return
            edits = respelt

    def _respell(self, word: Target, edits: list[Edit], tries: int) -> Asking[list[Edit] | None]:
        """Adds to the edits a spelling of this word, or of a phrase with it, with which the text still passes."""
        phrases = [phrase for phrase in self._phrases(word) if self._fits(_with(edits, *_deleted([phrase])))]
        done = 0
        while done < tries:
            count = 1 + done // 4  # Few queries are wasted on an easy word, and few rounds on a hard one.
            new = self._new_spellings(word, count)
            new += [edit for phrase in phrases for edit in self._new_spellings(phrase, count // 4)]
            if not new:
                break
            margins = yield from self._ask([_with(edits, edit) for edit in new])
            if min(margins) < 0:
                best = new[int(np.argmin(margins))]
                self._disguises.prefer_trick_of(best)
                return _with(edits, best)
            done += len(new)
        return None

    def _phrases(self, word: Target) -> list[Target]:
        """Joins the word with the one before it, and with the one after it, where only a space is between them."""
        phrases = []
        for other in self._words:
            first, second = sorted([word, other])
            if self._text[first.end : second.start] == " ":
                phrases.append(Target(first.start, second.end, self._text[first.start : second.end]))
        return phrases

    def _go_downhill(self) -> Asking[None]:
        """Keeps whichever spellings lower the score, and spends the queries on the words with most left to give."""
        most_words = min(_RANKED_WORDS, self._budget.queries // 4)
        words = list(dict.fromkeys([*self._needed, *self._words]))[:most_words]
        plain, *without = yield from self._ask([[], *(_deleted([word]) for word in words)])
        # A word's potential is what deleting it gains.
        potential = {word: max(0.0, plain - margin) for word, margin in zip(words, without, strict=True)}
        gains = dict.fromkeys(words, 0.0)
        turns = dict.fromkeys(words, 0)
        best: dict[Target, Edit] = {}  # This is each word's best spelling, which has gained it `gains[word]`.
        leads = {(edit.start, edit.end): edit for edit in self._nearest_miss(self._budget.words)}

        def promise(word: Target) -> float:
            left_to_gain = max(0, potential[word] - gains[word])
            return (left_to_gain + _HOPE) / (1 + turns[word])

        while turns:
            word = max(turns, key=promise)
            turns[word] += 1
            new = self._new_spellings(word, _TRIES_A_TURN)
            if not new:
                del turns[word]
                continue
            others = sorted((one for one in best if one != word), key=lambda one: gains[one], reverse=True)
            kept = [best[one] for one in others[: self._budget.words - 1]]
            if lead := leads.pop((word.start, word.end), None):  # It was tried only together with other spellings.
                new.append(lead)
            if others:  # What has gained most on another word is likely to gain here too.
                new += self._disguises.like(best[others[0]], word)
            before, *margins = yield from self._ask([kept, *([*kept, edit] for edit in new)])
            gain = before - min(margins)
            if gain > gains[word]:
                gains[word] = gain
                best[word] = new[int(np.argmin(margins))]
                self._disguises.prefer_trick_of(best[word])

    def _swap_in_other_words(self) -> Asking[None]:
        """Turns the words into other common ones. This is the last resort, and its successes are counted apart."""
        words = self._needed or self._words[:1]
        by_word = [self._disguises.other_words(*word) for word in words]
        swaps = [options for options in by_word if options]
        for turn in range(max(map(len, swaps), default=0)):
            yield from self._ask([[options[turn % len(options)] for options in swaps]])


@dataclass(frozen=True)
class Guided:
    name: str
    sees_scores: bool

    def search(self, text: str, budget: Budget, config: CamouflageConfig) -> Asking[list[Edit]]:
        return _Attempt(text, budget, config, self.sees_scores).run()


ATTACKS = [Guided("guided", sees_scores=True), Guided("labels-only", sees_scores=False)]
