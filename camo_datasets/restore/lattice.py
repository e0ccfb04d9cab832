"""Every way to read a token's characters, and the search for the likeliest words among them."""

from collections.abc import Iterator
from heapq import heappop, heappush
from typing import NamedTuple

from camo_datasets.restore.glyphs import ANY, Glyphs
from camo_datasets.restore.lexicon import Lexicon
from camo_datasets.restore.plain import edges, pieces

Words = tuple[tuple[int, int, str], ...]  # The start, end and letters of each word; no letters if it stands as written.
Arc = tuple[int, str, float]  # Where a glyph ends, what it reads as, and the cost.

_REPEATED_ONCE = 1.7
_REPEATED_MORE = 0.4
_UNKNOWN_DRAWING = 4.6  # Two or three symbols that may draw any letter.
_MASKED_HARMLESS = 2.0  # People put asterisks in rude words.
_STEPS_PER_CHARACTER = 20


class Path(NamedTuple):
    cost: float
    words: Words


class Lattice:
    def __init__(self, token: str, glyphs: Glyphs, lexicon: Lexicon) -> None:
        self.token, self.lexicon = token, lexicon
        self.lead, self.trail = edges(token)
        size = len(token)
        self.arcs: list[list[Arc]] = [[]] * (size + 1)
        # For each position, the cheapest reading of the rest as one word: its cost, letters, end and first arc.
        self.floor = floor = [0.0] * (size + 1)
        self._rest: list[tuple[str, int, Arc | None]] = [("", size, None)] * (size + 1)
        lowered = token.lower() if token.isascii() else token
        symbols = 0
        for at in range(size - 1, -1, -1):
            char, after = token[at], at + 1
            arcs = [(after, letters, cost) for letters, cost in glyphs.readings(char)]
            for glyph, letter, cost in glyphs.runs.get(token[at : at + 2], ()):
                if token.startswith(glyph, at):
                    arcs.append((at + len(glyph), letter, cost))
            if at and lowered[at - 1] == lowered[at]:
                if char == "*":
                    arcs.append((after, ANY, _REPEATED_MORE))
                elif char.isalnum():
                    triple = lowered[at] in (lowered[at - 2 : at - 1], lowered[after : after + 1])
                    arcs.append((after, "", _REPEATED_MORE if triple else _REPEATED_ONCE))
            symbols = symbols + 1 if char.isascii() and not char.isalpha() else 0
            if symbols > 1:
                arcs += [(at + width, ANY, _UNKNOWN_DRAWING + width / 4) for width in range(2, min(symbols, 3) + 1)]
            self.arcs[at] = arcs
            least, best = (0.5 if at >= self.trail else 999.0), None
            for arc in arcs:
                if arc[2] + floor[arc[0]] <= least:
                    least, best = arc[2] + floor[arc[0]], arc
            floor[at] = least
            if best:
                letters, end, _ = self._rest[best[0]]
                self._rest[at] = (best[1] + letters, end, best)
            else:
                self._rest[at] = ("", at, None)

    def literals(self) -> Iterator[tuple[float, int, int, str]]:
        """The cheapest readings with no regard to words, then those one choice away: cost, start, end and letters."""
        starts = sorted((self.floor[at] + 0.5 * bool(at), at) for at in range(min(self.lead + 1, len(self.token))))
        for cost, start in starts:
            yield cost, start, self._rest[start][1], self._rest[start][0]
        cost, start = starts[0]
        at, head = start, ""
        while at < len(self.token):
            best = self._rest[at][2]
            for arc in self.arcs[at]:
                if arc is not best and arc[1] != ANY and arc[2] < 3:
                    tail, end, _ = self._rest[arc[0]]
                    yield cost - self.floor[at] + arc[2] + self.floor[arc[0]], start, end, head + arc[1] + tail
            if best is None:
                return
            at, head = best[0], head + best[1]

    def search(self, limit: float, joint: float | None) -> Path | None:
        """The cheapest reading below `limit` as listed words and punctuation, by A* through the words' prefixes.

        `joint` is the cost of starting a word straight after another, where that is allowed.
        """
        token, arcs, floor, lexicon = self.token, self.arcs, self.floor, self.lexicon
        size, prefixes, known = len(token), lexicon.prefixes, lexicon.words
        kept = {start: (end, is_word, cost) for start, end, is_word, cost in pieces(token, lexicon)}
        harmless = _MASKED_HARMLESS if "*" in token[self.lead :] else 0.0
        # Estimate, position (negative, so that ties go to the furthest), prefix, cost, the word's start, earlier words.
        heap: list[tuple[float, int, str, float, int, Words]] = [(0.0, 0, "", 0.0, 0, ())]
        done = set()

        def move_on(at: int, cost: float, words: Words, after_word: bool) -> None:
            nonlocal limit
            if after_word and at < size:
                if joint is not None:
                    move_on(at, cost + joint, words, False)
                if at not in kept or kept[at][1]:
                    return
                at, cost = kept[at][0], cost + kept[at][2]
            estimate = cost + floor[at] + (2.0 if at < self.trail else 0.0)
            if estimate < limit:
                heappush(heap, (estimate, -at, "", cost, at, words))
                if at == size:
                    limit = estimate

        for _ in range(_STEPS_PER_CHARACTER * size):
            if not heap:
                break
            _, at, prefix, cost, start, words = heappop(heap)
            at = -at
            if at == size and not prefix:
                return Path(cost, words)
            if (at, prefix) in done:
                continue
            done.add((at, prefix))
            if prefix in known:
                if joint is not None or at == size or not token[at].isalpha():
                    total = cost + known[prefix] + (0.0 if prefix in lexicon.abuse else harmless)
                    move_on(at, total + _shortness(prefix, token[start:at]), (*words, (start, at, prefix)), True)
            elif not prefix and at in kept:
                end, is_word, step = kept[at]
                move_on(end, cost + step, (*words, (at, end, "")) if is_word else words, is_word)
            for end, letters, step in arcs[at]:
                step += cost
                estimate = step + floor[end]
                if letters != ANY:
                    longer = prefix + letters
                    best = prefixes.get(longer) if longer else 2.0
                    if best and estimate + best < limit:
                        heappush(heap, (estimate + best, -end, longer, step, start, words))
                    continue
                # Looking one plain letter ahead spares most of the guesses.
                ahead = arcs[end][0][1] if len(arcs[end]) == 1 else ""
                for letter in lexicon.next_letters.get(prefix, ""):
                    longer = prefix + letter
                    if estimate + prefixes[longer] >= limit:
                        break
                    best = prefixes.get(longer + ahead)
                    if best and estimate + best < limit and letter != "'":
                        heappush(heap, (estimate + best, -end, longer, step, start, words))
        finished = [Path(cost, words) for _, at, prefix, cost, _, words in heap if -at == size and not prefix]
        return min(finished, default=None)


def _shortness(word: str, source: str) -> float:
    """Almost any scrap can be read as a word of one or two letters."""
    return 0.0 if len(word) > 2 or word == source.lower() else 4.5 - 1.5 * len(word)
