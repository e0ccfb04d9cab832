"""An A* search for the common words that a lattice can spell."""

from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import count, islice

from camo_datasets.restore.explanation import Literal
from camo_datasets.restore.lattice import Lattice
from camo_datasets.restore.scoring import Scorer
from camo_datasets.restore.settings import SETTINGS
from camo_datasets.restore.steps import Steps
from camo_datasets.restore.word_index import ANY, LONGEST_WORD, WordSet

# A reading so far: its start and end in the token, its number of letters, the words that fit, its cost and its steps.
_Path = tuple[int, int, int, WordSet, float, Steps]


def fitting_words(lattice: Lattice, scorer: Scorer) -> Iterator[Literal]:
    """Readings that are words, roughly the cheapest first. It stops at the scorer's ceiling, or out of steps."""
    token, floor, lexicon = lattice.token, lattice.floor, scorer.lexicon
    sets, least_costs = lexicon.index.common, lexicon.least_costs
    turns = count(0, -1)  # Of equals, the latest goes first.
    # The least that a path can come to, its turn, the path, and whether only its far-fetched arcs are left to try.
    heap: list[tuple[float, int, _Path, bool]] = []
    for start, cost in lattice.starts.items():
        heappush(heap, (cost + floor[start], next(turns), (start, start, 0, sets.everything, cost, ()), False))
    # A set of words is a long integer, which is slow to hash. So sets are filed by their likeliest word.
    seen: dict[tuple[int, int, int, bool], list[WordSet]] = {}
    for _ in range(scorer.effort.search_steps * (len(token) + 2)):
        if not heap or heap[0][0] > scorer.ceiling:
            return
        estimate, _, path, is_far = heappop(heap)
        start, at, length, words, cost, steps = path
        reached = seen.setdefault((at, length, words.bit_length(), is_far), [])
        if words in reached:
            continue
        reached.append(words)
        if at in lattice.ends and not is_far:
            for word in islice(
                sets.members(words & lexicon.index.common_of_length[length]), scorer.effort.most_readings
            ):
                if cost + least_costs[word] > scorer.ceiling:
                    break
                yield lattice.literal(cost, word, steps, start, at)
        if at == len(token) or length > LONGEST_WORD - 2:
            continue
        for arc_cost, width, letters, own_steps in lattice.far_fetched_arcs(at) if is_far else lattice.arcs[at]:
            if letters == ANY and arc_cost >= SETTINGS.far_fetched_cost and not is_far:
                continue
            fitting = words
            for place, letter in enumerate(letters, length):
                fitting &= sets.at[place][letter]
            if fitting:
                least = cost + arc_cost + floor[at + width] + least_costs[sets.words[fitting.bit_length() - 1]]
                if least < scorer.ceiling:
                    longer = (start, at + width, length + len(letters), fitting, cost + arc_cost, steps + own_steps)
                    heappush(heap, (least, next(turns), longer, False))
        if not is_far and token[at].lower() not in lexicon.letters:
            heappush(heap, (estimate + SETTINGS.far_fetched_delay, next(turns), path, True))
