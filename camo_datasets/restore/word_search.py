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

# A literal so far: its start and end in the token, its number of letters, the words that fit, the cost of the
# likeliest of those words, its own cost and its steps.
_Path = tuple[int, int, int, WordSet, float, float, Steps]
# The least that a path can come to, its turn, the path, and whether only its far-fetched arcs are left to try.
_Entry = tuple[float, int, _Path, bool]


def fitting_words(lattice: Lattice, scorer: Scorer) -> Iterator[Literal]:
    """The literals that are words, roughly the cheapest first. It stops at the scorer's ceiling, or out of steps."""
    token = lattice.token
    floor = lattice.floor
    lexicon = scorer.lexicon
    sets = lexicon.index.common
    word_costs = lexicon.costs_in_common_sets
    far_fetched_cost = SETTINGS.far_fetched_cost
    turns = count(0, -1)  # Of equals, the latest goes first.
    heap: list[_Entry] = []
    for start, cost in lattice.starts.items():
        path: _Path = (start, start, 0, sets.everything, word_costs[-1], cost, ())
        heappush(heap, (cost + floor[start], next(turns), path, False))
    # A set of words is a long integer, which is slow to hash. So sets are filed by their likeliest word's cost.
    seen: dict[tuple[int, int, float, bool], list[WordSet]] = {}
    usual_steps = scorer.effort.search_steps * (len(token) + 2)
    # In a token of the keyboard's characters, a longer search mostly finds words in code.
    most_steps = usual_steps if token.isascii() else SETTINGS.most_search_steps * (len(token) + 2)
    has_found = False
    for step in range(most_steps):
        if not heap or heap[0][0] > scorer.ceiling or (has_found and step >= usual_steps):
            return
        estimate, _, path, is_far = heappop(heap)
        start, at, length, words, word_cost, cost, steps = path
        reached = seen.setdefault((at, length, word_cost, is_far), [])
        if words in reached:
            continue
        reached.append(words)
        if at in lattice.ends and not is_far:
            whole_words = sets.members(words & lexicon.index.common_of_length[length])
            for word in islice(whole_words, scorer.effort.most_readings):
                if cost + lexicon.least_costs[word] > scorer.ceiling:
                    break
                has_found = True
                yield lattice.literal(cost, word, steps, start, at)
        if at == len(token) or length > LONGEST_WORD - 2:
            continue
        ceiling = scorer.ceiling
        for arc_cost, width, letters, own_steps in lattice.far_fetched_arcs(at) if is_far else lattice.arcs[at]:
            glyphs_cost = cost + arc_cost + floor[at + width]
            # Narrowing the set is the slow part, and can only make its likeliest word dearer.
            if glyphs_cost + word_cost >= ceiling or (arc_cost >= far_fetched_cost and letters == ANY and not is_far):
                continue
            fitting = words
            longer = length
            for letter in letters:
                fitting &= sets.at[longer][letter]
                longer += 1
            if fitting and glyphs_cost + (own_cost := word_costs[fitting.bit_length() - 1]) < ceiling:
                extended = (start, at + width, longer, fitting, own_cost, cost + arc_cost, steps + own_steps)
                heappush(heap, (glyphs_cost + own_cost, next(turns), extended, False))
        estimate += SETTINGS.far_fetched_delay
        if estimate <= ceiling and not is_far and token[at].lower() not in lexicon.letters:
            heappush(heap, (estimate, next(turns), path, True))
