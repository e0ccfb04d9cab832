"""Every way to read a token's characters as letters."""

import math
import re
from itertools import permutations
from operator import itemgetter

from camo_datasets.restore.characters import edges
from camo_datasets.restore.explanation import Literal
from camo_datasets.restore.glyphs import Arc, Glyphs
from camo_datasets.restore.lexicon import Lexicon
from camo_datasets.restore.settings import SETTINGS
from camo_datasets.restore.shapes import DEAREST_MARK, Shapes
from camo_datasets.restore.steps import Step, Steps, of_kinds
from camo_datasets.restore.word_index import ANY

_WIDEST_DRAWING = 4
_MOST_MARKS_AS_LETTERS = 8  # At each end of a word.
_MOST_ODD_MARKS = 3
_IS_SYMBOL = re.compile(r"[!-/:-@\[-^`{-~•·・°★☆♥♡→←]").match
_SYMBOL_STEPS = of_kinds("known symbol", "stray symbol", "unknown symbol", "mask")
_FINAL_NUMBER = re.compile(r"(?<![0-9])[0-9]{2,4}$|-[0-9]{1,4}$").search
_SWEARING_PAIRS = frozenset(map("".join, permutations("#@$%&*!", 2)))
_BEAM_WIDTH = 4
_BEAM_MARGIN = 3.0

# A literal so far: its cost with the letter model's, its own cost, that model's state, its letters, steps and start.
_Hypothesis = tuple[float, float, int, str, Steps, int]


class Lattice:
    """The arcs of one variant of a token.

    Args:
        token: The variant's characters.
        steps: What it took to make the variant from the token as it was written.
        glyphs: What characters may stand for.
        shapes: It prices the marks around a word.
        lexicon: It has the letters, the letter model and the weights.
    """

    def __init__(self, token: str, steps: Steps, glyphs: Glyphs, shapes: Shapes, lexicon: Lexicon) -> None:
        self.token = token
        self._steps = steps
        self._glyphs = glyphs
        self._lexicon = lexicon
        self.lead, self.trail = lead, trail = edges(token)
        size = len(token)
        # Where the word may start and where it may end, each with the cost of all that is outside it on that side.
        self.starts = {0: lexicon.weights.cost(steps)}
        for at in range(max(1, lead - _MOST_MARKS_AS_LETTERS), min(lead + 1, size)):
            self.starts[at] = self.starts[0] + shapes.lead_costs[token[:at]]
        self.ends = {size: 0.0}
        for at in range(max(1, trail), min(size, trail + _MOST_MARKS_AS_LETTERS)):
            self.ends[at] = shapes.trail_costs[token[at:]]
        # Any other symbols at the ends stay too, unless they are letters.
        while lead < min(trail - 1, self.lead + _MOST_ODD_MARKS) and _IS_SYMBOL(token[lead]):
            self.starts[lead + 1] = self.starts[lead] + DEAREST_MARK
            lead += 1
        while trail > max(lead + 1, self.trail - _MOST_ODD_MARKS) and _IS_SYMBOL(token[trail - 1]):
            self.ends[trail - 1] = self.ends[trail] + DEAREST_MARK
            trail -= 1
        if token[trail - 1].isdigit() and (number := _FINAL_NUMBER(token, 1, trail)):
            # Digits right after the letters are likelier more letters.
            self.ends[number.start()] = shapes.trail_costs[token[number.start() :]] + DEAREST_MARK * number[0].isdigit()
        self.arcs = self._all_arcs(lead, trail)
        self._far_fetched: dict[int, list[Arc]] = {}
        # For each place, the least that reading the rest can cost, and the arc to take for that. None ends the word.
        self.floor = floor = [0.0] * (size + 1)
        self._best: list[Arc | None] = [None] * (size + 1)
        for at in range(size - 1, -1, -1):
            least = self.ends.get(at, math.inf)
            for arc in self.arcs[at]:
                if (cost := arc[0] + floor[at + arc[1]]) < least:
                    least = cost
                    self._best[at] = arc
            floor[at] = least

    def _all_arcs(self, lead: int, trail: int) -> list[tuple[Arc, ...]]:
        token = self.token
        glyphs = self._glyphs
        arcs = list(map(glyphs.of_character.__getitem__, token))
        for at in (*range(lead), *range(trail, len(token))):
            arcs[at] = glyphs.at_an_edge[token[at]]
        for at in range(len(token) - 1):
            pair = token[at : at + 2]
            if pair in glyphs.longer:
                arcs[at] += tuple([arc for glyph, arc in glyphs.longer[pair] if token.startswith(glyph, at)])
            elif pair == "**":
                arcs[at + 1] = (glyphs.arc(1, ANY, Step.LONGER_MASK), *arcs[at + 1][1:])
            if pair in _SWEARING_PAIRS and lead < at < trail - 2:
                arcs[at + 1] += (glyphs.arc(1, ANY, Step.SWEARING_SYMBOL),)
        return [*arcs, ()]

    def literal(self, cost: float, letters: str, steps: Steps, start: int, end: int) -> Literal:
        """A literal for `token[start:end]`. Its cost so far includes that of its start, but not that of its end."""
        token = self.token
        cost += self.ends[end]
        added: Steps = ()
        if not _SYMBOL_STEPS.isdisjoint(steps):
            added += (Step.SYMBOLS_READ,)
        source = token[start:end]
        if steps and self._lexicon.letters.isdisjoint(source.lower()):
            added += (Step.NO_PLAIN_LETTER,)
        cost += self._lexicon.weights.cost(added)
        return Literal(cost, letters, self._steps + steps + added, token[:start], source, token[end:])

    def cheapest(self) -> Literal:
        """The literal whose glyphs are the likeliest, with no regard to what they spell."""
        start = min(self.starts, key=lambda at: self.starts[at] + self.floor[at]) if self.lead else 0
        letters: list[str] = []
        steps: list[Step] = []
        at = start
        while arc := self._best[at]:
            letters.append(arc[2])
            steps += arc[3]
            at += arc[1]
        cost = self.starts[start] + self.floor[start] - self.ends.get(at, 0.0)
        self.ends.setdefault(at, 0.0)
        return self.literal(cost, "".join(letters), tuple(steps), start, at)

    def likeliest(self, most: int) -> list[Literal]:
        """The literals that look most like a word, by a beam search with the letter model.

        None of their letters is unknown, and they may keep a hyphen.
        """
        follow = self._lexicon.letter_model.follow
        floor = self.floor
        beams: dict[int, list[_Hypothesis]] = {at: [(cost, cost, 0, "", (), at)] for at, cost in self.starts.items()}
        finished = []
        for at, arcs in enumerate(self.arcs):
            if not (beam := beams.pop(at, None)):
                continue
            beam.sort(key=itemgetter(0))
            worst = beam[0][0] + _BEAM_MARGIN
            arcs = tuple(
                [arc for arc in arcs if arc[2] != ANY and arc[0] + floor[at + arc[1]] < floor[at] + _BEAM_MARGIN]
            )
            if self.lead < at < self.trail - 1 and self.token[at] == "-":
                arcs += (self._glyphs.arc(1, "-", Step.HYPHEN),)
            for score, cost, state, letters, steps, start in beam[:_BEAM_WIDTH]:
                if score > worst:
                    break
                if letters and at in self.ends:
                    finished.append((score + self.ends[at] + follow(state, " ")[0], cost, letters, steps, start, at))
                for arc_cost, width, own, own_steps in arcs:
                    surprise, following = follow(state, own)
                    longer = (
                        score + arc_cost + surprise,
                        cost + arc_cost,
                        following,
                        letters + own,
                        steps + own_steps,
                        start,
                    )
                    beams.setdefault(at + width, []).append(longer)
        finished.sort(key=itemgetter(0))
        return [self.literal(*reading[1:]) for reading in finished[:most] if reading[0] < finished[0][0] + _BEAM_MARGIN]

    def far_fetched_arcs(self, at: int) -> list[Arc]:
        """The readings of one character, or of a drawing in several, as an unknown letter."""
        if at not in self._far_fetched:
            arcs = self._far_fetched[at] = [arc for arc in self.arcs[at] if _is_far_fetched(arc)]
            for width in range(2, min(_WIDEST_DRAWING, len(self.token) - at) + 1):
                drawing = self.token[at : at + width]
                letters = sum(map(str.isalpha, drawing))
                if drawing.isascii() and letters < 2 and not drawing[-1].islower():
                    steps = (
                        Step.UNKNOWN_DRAWING,
                        *(Step.WIDER_DRAWING,) * (width - 2),
                        *(Step.LETTER_IN_DRAWING,) * letters,
                    )
                    arcs.append(Arc(self._lexicon.weights.cost(steps), width, ANY, steps))
        return self._far_fetched[at]


def _is_far_fetched(arc: Arc) -> bool:
    return arc.letters == ANY and arc.cost >= SETTINGS.far_fetched_cost
