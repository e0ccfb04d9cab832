"""Every way to read a token's characters, and the search for the likeliest words among them."""

from collections.abc import Iterator
from heapq import heappop, heappush
from typing import NamedTuple

from camo_datasets.restore.glyphs import ANY, Glyphs
from camo_datasets.restore.lexicon import Lexicon
from camo_datasets.restore.plain import edges, pieces

Words = tuple[tuple[int, int, str], ...]  # The start, end and letters of each word; no letters if it stays as written.
Literal = tuple[float, int, int, str]  # A reading with no regard to words: its cost, start, end and letters.

_REPEATED_ONCE = 1.7
_REPEATED_MORE = 0.5
_CAPITAL_AS_L = 0.8  # After a small letter, as in "kiII".
_FAR_FETCHED = 3.5  # Readings that cost more wait until the likelier ones have failed.
_FAR_DELAY = 3.0  # About what they cost beyond a likely reading.
_UNKNOWN_DRAWING = 5.0  # Two or three symbols that may draw any letter.
_MASKED_HARMLESS = 2.0  # People put asterisks in rude words.
_GUESSED_INSULT = 2.5  # Few of its letters show, and a false insult is the worst mistake.
_EDGE = 0.5
_NEXT_WORD = 3.0  # The estimate for a word not yet begun.
_STEPS_PER_CHARACTER = 6
_FAR_STEP = 3  # Trying the far-fetched readings counts as this many steps.


class Path(NamedTuple):
    cost: float
    words: Words


class Lattice:
    def __init__(self, token: str, glyphs: Glyphs, lexicon: Lexicon) -> None:
        self.token, self._lexicon = token, lexicon
        self._lead, self._trail = edges(token)
        self._harmless = _MASKED_HARMLESS if "*" in token[self._lead :] else 0.0
        size, lowered = len(token), token.lower() if token.isascii() else token
        # For each position: its glyphs as (width, letters, cost), and the cheapest reading from there to the end.
        self._arcs: list[tuple[tuple[int, str, float], ...]] = [()] * (size + 1)
        self._floor = floor = [0.0] * (size + 1)
        self._rest = rest = [("", size, 0, "")] * (size + 1)  # Letters, end, and the first glyph's width and letters.
        for at in range(size - 1, -1, -1):
            char = token[at]
            arcs = glyphs.readings(char)
            for glyph, letter, cost in glyphs.runs.get(token[at : at + 2], ()):
                if token.startswith(glyph, at):
                    arcs = ((len(glyph), letter, cost), *arcs)
            if char == "I" and token[:at] != token[:at].upper():
                arcs = (*arcs, (1, "l", _CAPITAL_AS_L))
            if at and lowered[at - 1] == lowered[at]:
                if char == "*":
                    arcs = ((1, ANY, _REPEATED_MORE), *arcs)
                elif char.isalnum():
                    triple = lowered[at] in (lowered[at - 2 : at - 1], lowered[at + 1 : at + 2])
                    arcs = (*arcs, (1, "", _REPEATED_MORE if triple else _REPEATED_ONCE))
            self._arcs[at] = arcs
            least, step, first = _EDGE if at >= self._trail else 999.0, 0, ""
            for width, letters, cost in arcs:
                if cost + floor[at + width] < least:
                    least, step, first = cost + floor[at + width], width, letters
            floor[at] = least
            rest[at] = (first + rest[at + step][0], rest[at + step][1], step, first) if step else ("", at, 0, "")

    def literals(self) -> list[Literal]:
        """The cheapest reading, then those that differ from it in one choice."""
        floor, rest = self._floor, self._rest
        starts = range(min(self._lead + 1, len(self.token)))
        found = sorted((floor[at] + (_EDGE if at else 0.0), at, rest[at][1], rest[at][0]) for at in starts)
        least, start, _, _ = found[0]
        at, head = start, ""
        while True:
            _, _, step, first = rest[at]
            for width, letters, cost in self._arcs[at]:
                if cost < _FAR_FETCHED and (width != step or letters != first):
                    tail, end, _, _ = rest[at + width]
                    found.append((least - floor[at] + cost + floor[at + width], start, end, head + letters + tail))
            if not step:
                return found
            at, head = at + step, head + first

    def word_cost(self, word: str, start: int, end: int) -> float:
        """The cost of a listed word in this place. Almost any scrap can be read as a word of one or two letters."""
        cost = self._lexicon.words[word]
        if word not in self._lexicon.abuse:
            cost += self._harmless
        elif not self._harmless and 4 * sum(letter not in self._rest[start][0] for letter in word) > len(word):
            cost += _GUESSED_INSULT
        return cost if len(word) > 2 or word == self.token[start:end].lower() else cost + 4.5 - 1.5 * len(word)

    def search(self, limit: float, joint: float | None) -> Path | None:
        """The cheapest reading below `limit` as words and punctuation, by A* through the listed words' prefixes.

        `joint` is the cost of starting a word straight after another, where that is allowed.
        """
        token, arcs, floor, lexicon = self.token, self._arcs, self._floor, self._lexicon
        size, prefixes, known = len(token), lexicon.prefixes, lexicon.words
        kept = {start: (end, is_word, cost) for start, end, is_word, cost in pieces(token, lexicon)}
        # Estimate, position, prefix, whether its far-fetched readings are due, cost, the word's start, earlier words.
        heap: list[tuple[float, int, str, bool, float, int, Words]] = [(0.0, 0, "", False, 0.0, 0, ())]
        done, found = set(), None

        def move_on(at: int, cost: float, words: Words, after_word: bool) -> None:
            nonlocal limit, found
            if after_word and at < size:
                if joint is not None:
                    heappush(heap, (cost + joint + floor[at] + _NEXT_WORD, at, "", False, cost + joint, at, words))
                if at not in kept or kept[at][1]:
                    return
                at, cost = kept[at][0], cost + kept[at][2]
            words_left = at < self._trail and not token[at : self._trail].isdigit()
            estimate = cost + floor[at] + _NEXT_WORD if words_left else cost
            if estimate < limit and at == size:
                limit, found = cost, Path(cost, words)
            elif estimate < limit:
                heappush(heap, (estimate, at, "", False, cost, at, words))

        steps = _STEPS_PER_CHARACTER * (size + 4)
        while heap and steps > 0 and heap[0][0] < limit:
            estimate, at, prefix, far, cost, start, words = heappop(heap)
            if (at, prefix, far) in done:
                continue
            done.add((at, prefix, far))
            steps -= _FAR_STEP if far else 1
            if not far and prefix in known and (joint is not None or not token[at : at + 1].isalpha()):
                move_on(at, cost + self.word_cost(prefix, start, at), (*words, (start, at, prefix)), True)
            elif not far and not prefix and at in kept:
                end, is_word, step = kept[at]
                move_on(end, cost + step, (*words, (at, end, "")) if is_word else words, is_word)
            waiting, likeliest = False, prefixes.get(prefix, 0.0)
            for width, letters, step in self._far_fetched(at) if far else arcs[at]:
                if step >= _FAR_FETCHED and not far:
                    waiting = True
                    continue
                end, step = at + width, step + cost
                least = step + floor[end]
                if least + likeliest >= limit:
                    continue
                if letters != ANY:
                    best = prefixes.get(prefix + letters) if prefix or letters else _NEXT_WORD
                    if best and least + best < limit:
                        heappush(heap, (least + best, end, prefix + letters, False, step, start, words))
                    continue
                # Taking the next glyphs at their likeliest spares most of the guesses.
                ahead = self._rest[end][0][: 3 if far else 1].partition(ANY)[0]
                for letter in lexicon.next_letters.get(prefix, ""):
                    best = prefixes.get(prefix + letter + ahead)
                    if best and least + best < limit and letter != "'":
                        heappush(heap, (least + best, end, prefix + letter, False, step, start, words))
            if waiting and estimate + _FAR_DELAY < limit:
                heappush(heap, (estimate + _FAR_DELAY, at, prefix, True, cost, start, words))
        return found

    def _far_fetched(self, at: int) -> Iterator[tuple[int, str, float]]:
        yield from (arc for arc in self._arcs[at] if arc[2] >= _FAR_FETCHED)
        for width in (2, 3):
            drawing = self.token[at : at + width]
            if len(drawing) == width and drawing.isascii() and drawing.lower() == drawing.upper():
                yield width, ANY, _UNKNOWN_DRAWING + width / 4
