"""An A* search for the listed words that a lattice can spell."""

from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import count, islice

from camo_datasets.restore.lattice import Lattice, Literal
from camo_datasets.restore.lexicon import Lexicon
from camo_datasets.restore.weights import Steps
from camo_datasets.restore.word_index import LONGEST_WORD, WordSet

# A reading so far: its start and end in the token, its number of letters, the words that fit, its cost and steps.
_Path = tuple[int, int, int, WordSet, float, Steps]


class WordSearch:
    """Finds readings that cost at most `limit`, and at most `margin` more than the best. Its length is limited."""

    def __init__(self, lattice: Lattice, lexicon: Lexicon, limit: float, margin: float) -> None:
        self._lattice, self._lexicon, self._limit, self._margin = lattice, lexicon, limit, margin
        self._index, self._settings = lexicon.index, lexicon.weights.settings
        self._head_start = self._settings["insult_head_start"]
        # The least that a path can come to, its turn, the path, and whether only its far-fetched arcs are left to try.
        self._heap: list[tuple[float, int, _Path, bool]] = []
        self._turns = count(0, -1)  # Of equals, the latest goes first.

    def __iter__(self) -> Iterator[tuple[Literal, str]]:
        lattice, heap = self._lattice, self._heap
        # A set of words is a long integer, which is slow to hash. So they are filed by their likeliest word.
        seen: dict[tuple[int, int, int, bool], list[WordSet]] = {}
        token = lattice.token
        # Long words are rarer, so ruling out the short ones makes the estimates much closer.
        words = self._index.longer_than[max(0, min(len(set(token)), LONGEST_WORD) // 2 - 1)]
        for start in range(min(lattice.lead + 1, len(token))):
            cost, steps = lattice.edge(token[:start])
            self._push(cost + lattice.floor[start], (start, start, 0, words, cost, steps), False)
        for _ in range(int(self._settings["search_steps_per_character"]) * (len(token) + 2)):
            if not heap or heap[0][0] > self._limit:
                return
            estimate, _, path, is_far = heappop(heap)
            _, at, length, words, _, _ = path
            reached = seen.setdefault((at, length, words.bit_length(), is_far), [])
            if words in reached:
                continue
            reached.append(words)
            if at >= lattice.trail and not is_far:
                yield from self._finish(path)
            if at < len(token) and length < LONGEST_WORD:
                self._extend(path, is_far)
                if not is_far and token[at].lower() not in self._lexicon.letters:
                    self._push(estimate + self._settings["far_fetched_delay"], path, True)

    def _push(self, estimate: float, path: _Path, is_far: bool) -> None:
        if estimate < self._limit:
            heappush(self._heap, (estimate, next(self._turns), path, is_far))

    def _finish(self, path: _Path) -> Iterator[tuple[Literal, str]]:
        start, at, length, words, cost, steps = path
        edge_cost, edge_steps = self._lattice.edge(self._lattice.token[at:])
        for word in islice(
            self._index.members(words & self._index.of_length[length]), int(self._settings["most_readings"])
        ):
            if cost + self._lexicon.costs[word] - self._head_start > self._limit:
                return
            yield Literal(cost + edge_cost, "", steps + edge_steps, start, at), word
            self._limit = min(self._limit, cost + edge_cost + self._lexicon.as_meant[word][0] + self._margin)

    def _extend(self, path: _Path, is_far: bool) -> None:
        start, at, length, words, cost, steps = path
        lattice, index, costs = self._lattice, self._index, self._lexicon.costs
        for arc in lattice.far_fetched_arcs(at) if is_far else lattice.arcs[at]:
            if not is_far and lattice.is_far_fetched(arc):
                continue
            fitting, end = words, at + arc.width
            for place, letter in enumerate(arc.letters, length):
                fitting &= index.at[place][letter]
            if fitting:
                likeliest = costs[index.words[fitting.bit_length() - 1]] - self._head_start
                longer = (start, end, length + len(arc.letters), fitting, cost + arc.cost, steps + arc.steps)
                self._push(cost + arc.cost + lattice.floor[end] + likeliest, longer, False)
