"""Every way to read a token's characters as letters."""

from typing import NamedTuple

from camo_datasets.restore.characters import UNUSUAL_EDGES, edges
from camo_datasets.restore.glyphs import Arc, Glyphs
from camo_datasets.restore.weights import Steps, Weights, repeated
from camo_datasets.restore.word_index import ANY

_WIDEST_DRAWING = 4


class Literal(NamedTuple):
    """A reading of `token[start:end]` as letters, whether or not they are a word."""

    cost: float
    letters: str
    steps: Steps
    start: int
    end: int


class Lattice:
    def __init__(self, token: str, glyphs: Glyphs, weights: Weights) -> None:
        self.token, self._glyphs, self._weights = token, glyphs, weights
        self.lead, self.trail = edges(token)
        size = len(token)
        self._far_fetched: dict[int, list[Arc]] = {}
        self.arcs: list[tuple[Arc, ...]] = [()] * (size + 1)
        # For each place, the least that reading the rest can cost, and the arc to take for that. None ends the word.
        self.floor = floor = [0.0] * (size + 1)
        self._best: list[Arc | None] = [None] * (size + 1)
        for at in range(size - 1, -1, -1):
            self.arcs[at] = arcs = self._arcs_at(at)
            least, best = self.edge(token[at : at + _WIDEST_DRAWING])[0] if at >= self.trail else float("inf"), None
            for arc in arcs:
                if arc.cost + floor[at + arc.width] < least:
                    least, best = arc.cost + floor[at + arc.width], arc
            floor[at], self._best[at] = least, best

    def _arcs_at(self, at: int) -> tuple[Arc, ...]:
        token, glyphs = self.token, self._glyphs
        char = token[at]
        arcs = glyphs.of_character[char]
        if not self.lead <= at < self.trail:  # Punctuation beside a word may be a letter, but is never just dropped.
            arcs = tuple([arc for arc in arcs if arc.letters])
        for glyph, arc in glyphs.longer.get(token[at : at + 2], ()):
            if token.startswith(glyph, at):
                arcs = (arc, *arcs)
        if at and token[at - 1].lower() == char.lower():
            if char == "*":
                return (glyphs.arc(1, ANY, "longer_mask"), *arcs)
            repeats = 1 + (token[at + 1 : at + 2].lower() == char.lower())  # Longer runs have been cut to three.
            is_run = repeats > 1 or token[at - 2 : at - 1].lower() == char.lower()
            return (*arcs, glyphs.arc(repeats, "", "stretched" if is_run else "doubled"))
        return arcs

    def edge(self, punctuation: str) -> tuple[float, Steps]:
        """The cost of leaving this outside the word. Some marks are rare there, and more often stand for a letter."""
        if not punctuation:
            return 0.0, ()
        steps = (
            "edge_punctuation",
            *["edge_symbol" for mark in punctuation[:_WIDEST_DRAWING] if mark in UNUSUAL_EDGES],
        )
        return self._weights.cost(steps), steps

    def _follow(self, at: int) -> tuple[str, Steps, int]:
        """The cheapest reading from a place on: its letters, its steps and its end."""
        letters, steps = list[str](), list[str]()
        while arc := self._best[at]:
            letters.append(arc.letters)
            steps += arc.steps
            at += arc.width
        return "".join(letters), (*steps, *self.edge(self.token[at:])[1]), at

    def literal(self, *, after_lead: bool = False) -> Literal:
        """The cheapest reading as letters. `after_lead` reads no letter into the opening punctuation, such as a "#"."""
        starts = range(min(self.lead + 1, len(self.token)))[-1 if after_lead else 0 :]
        start = min(starts, key=lambda at: self.floor[at] + self.edge(self.token[:at])[0]) if self.lead else 0
        (cost, lead_steps), (letters, steps, end) = self.edge(self.token[:start]), self._follow(start)
        return Literal(self.floor[start] + cost, letters, lead_steps + steps, start, end)

    def inner_literal(self) -> Literal | None:
        """The cheapest reading that takes none of the punctuation around the token for a letter, if it has any."""
        if not 0 < self.trail - self.lead < len(self.token):
            return None
        inner = Lattice(self.token[self.lead : self.trail], self._glyphs, self._weights).literal()
        before, lead_steps = self.edge(self.token[: self.lead])
        after, trail_steps = self.edge(self.token[self.trail :])
        steps = lead_steps + inner.steps + trail_steps
        return Literal(
            before + inner.cost + after, inner.letters, steps, self.lead + inner.start, self.lead + inner.end
        )

    def near_literals(self, best: Literal, margin: float) -> list[Literal]:
        """The readings that differ from the cheapest in one choice, and cost at most `margin` more."""
        found, at, head, head_steps = [], best.start, "", self.edge(self.token[: best.start])[1]
        while at < len(self.token):
            taken = self._best[at]
            for arc in self.arcs[at]:
                extra = arc.cost + self.floor[at + arc.width] - self.floor[at]
                if arc is not taken and extra < margin and arc.letters != ANY and arc.steps != ("stray_character",):
                    tail, steps, end = self._follow(at + arc.width)
                    letters, steps = head + arc.letters + tail, head_steps + arc.steps + steps
                    found.append(Literal(best.cost + extra, letters, steps, best.start, end))
            if taken is None:
                break
            at, head, head_steps = at + taken.width, head + taken.letters, head_steps + taken.steps
        if self.lead:
            found += {self.literal(after_lead=True), self._from_start()} - {best}
        return sorted(found)

    def _from_start(self) -> Literal:
        letters, steps, end = self._follow(0)
        return Literal(self.floor[0], letters, steps, 0, end)

    def far_fetched_arcs(self, at: int) -> list[Arc]:
        """The readings of one character, or of a drawing in several, as an unknown letter."""
        if at not in self._far_fetched:
            arcs = self._far_fetched[at] = [arc for arc in self.arcs[at] if self.is_far_fetched(arc)]
            for width in range(2, min(_WIDEST_DRAWING, len(self.token) - at) + 1):
                drawing = self.token[at : at + width]
                letters = sum(char.islower() for char in drawing)
                if drawing.isascii() and letters < 2 and not drawing[-1].islower():
                    steps = repeated({"unknown_drawing": 1, "wider_drawing": width - 2, "letter_in_drawing": letters})
                    arcs.append(Arc(self._weights.cost(steps), width, ANY, steps))
        return self._far_fetched[at]

    def is_far_fetched(self, arc: Arc) -> bool:
        return arc.letters == ANY and arc.cost >= self._weights.settings["far_fetched_cost"]
