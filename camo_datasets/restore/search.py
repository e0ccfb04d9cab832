"""Asks the sources for one token's disguised readings, in the order that finds most of them soonest."""

from collections.abc import Iterable

import regex

from camo_datasets.restore.characters import EMOJI, edges, shorten_runs
from camo_datasets.restore.explanation import Literal
from camo_datasets.restore.glyphs import Glyphs
from camo_datasets.restore.innocent import TAG_MARKS
from camo_datasets.restore.lattice import Lattice
from camo_datasets.restore.scoring import Candidate, Scorer
from camo_datasets.restore.settings import SETTINGS
from camo_datasets.restore.shapes import Shapes
from camo_datasets.restore.sources import HYPHENATED, LETTER_BY_LETTER, MENDING_SOURCES, REORDERED, Source
from camo_datasets.restore.steps import Step
from camo_datasets.restore.variants import variants
from camo_datasets.restore.word_index import ANY
from camo_datasets.restore.word_search import fitting_words

_VARIANT_MARGIN = 3.0  # A variant whose glyphs cost this much more than another's, beyond the margin, is left unread.
_PLAIN_SOURCES = (REORDERED, *MENDING_SOURCES)
_IS_ONLY_PUNCTUATION = regex.compile(rf"(?V1)[-.,:;?!'\"“”‘’…—–&%=\s{EMOJI}]+").fullmatch
_IS_FLAG_LETTERS = regex.compile(r"(?:\p{Regional_Indicator}\P{Regional_Indicator}?){3}").search
_MOST_LITERALS = 3  # Of a token's glyphs, only this many readings go to the sources.
# A token can have both glyphs and a slip only if it has few of the first, and enough letters.
_MOST_GLYPHS_WITH_A_SLIP = 4
_FEWEST_LETTERS_WITH_BOTH = 3
_IS_CASELESS_SCRIPT = regex.compile(r"[\p{Lo}\p{Lm}\p{M}\p{Cf}\P{L}]+").fullmatch
_USUAL_JOINTS = regex.compile(r"[-/,—]|[.…!?]{2,}|…").split
_LETTERS = regex.compile(r"\p{Lo}").findall


class Search:
    """Finds the ways in which a token may be a disguise."""

    def __init__(self, glyphs: Glyphs, shapes: Shapes) -> None:
        self._glyphs = glyphs
        self._shapes = shapes

    def run(self, token: str, scorer: Scorer) -> Literal | None:
        """Gives the scorer all that it finds. Returns the token's cheapest literal, if it has letters at all."""
        if plain := self._plain_literal(token, scorer):
            self._read_plain(token, plain, scorer)
            return plain
        if self._is_illegible(token):
            return None
        lattices = []
        for variant, steps in variants(token, self._glyphs):
            if not variant:
                continue
            lattice = Lattice(variant, steps, self._glyphs, self._shapes, scorer.lexicon)
            cheapest = lattice.cheapest()
            _add_if_word(cheapest, cheapest.cost, scorer)
            if scorer.is_done:
                return cheapest
            lattices.append((lattice, cheapest))
        if not lattices:
            return None
        lattices.sort(key=lambda pair: pair[1].cost)
        least = lattices[0][1]
        if _is_phrase(token, scorer):
            return least
        for lattice, cheapest in lattices:
            is_near = cheapest.cost < least.cost + scorer.effort.margin + _VARIANT_MARGIN
            if cheapest.letters and is_near and scorer.room(cheapest) > SETTINGS.least_word_cost:
                _read_lattice(lattice, cheapest, scorer)
            if scorer.is_done:
                break
        return least

    def _read_plain(self, token: str, plain: Literal, scorer: Scorer) -> None:
        """The marks around plain letters may still be more letters, as in "naz!" and "@ss"."""
        _ask(_PLAIN_SOURCES, plain, scorer)
        if len(token) <= SETTINGS.longest_searched and self._may_be_letters(plain.lead + plain.trail):
            for variant, steps in variants(token, self._glyphs):
                lattice = Lattice(variant, steps, self._glyphs, self._shapes, scorer.lexicon)
                cheapest = lattice.cheapest()
                if cheapest.steps and cheapest.letters:
                    _ask([REORDERED], cheapest, scorer)
                for literal in fitting_words(lattice, scorer):
                    scorer.add_word(literal, cheapest.cost)

    def _plain_literal(self, token: str, scorer: Scorer) -> Literal | None:
        """A token that has only plain letters between its marks needs no lattice."""
        lead, trail = edges(token)
        core = token[lead:trail]
        if not core or not scorer.lexicon.letters.issuperset(core.lower()):
            return None
        cost = self._shapes.lead_costs[token[:lead]] + self._shapes.trail_costs[token[trail:]]
        return Literal(cost, shorten_runs(core.lower()), (), token[:lead], core, token[trail:])

    def _may_be_letters(self, marks: str) -> bool:
        """Whether any of the marks around a word has a likelier reading than that of an unknown letter."""
        arcs = [arc for mark in marks for arc in self._glyphs.at_an_edge[mark]]
        return any(arc.letters != "'" and arc.cost < SETTINGS.far_fetched_cost for arc in arcs)

    def _is_illegible(self, token: str) -> bool:
        """Whether it is only punctuation, or in a script such as Arabic with few letters that look like ours."""
        if _IS_ONLY_PUNCTUATION(token):
            return not _IS_FLAG_LETTERS(token)
        if token.isascii() or not _IS_CASELESS_SCRIPT(token):
            return False
        letters = _LETTERS(token)
        unlike = [char for char in letters if self._glyphs.of_character[char][0].steps[0].kind == "guess"]
        return 2 * len(unlike) > len(letters)


def _is_phrase(token: str, scorer: Scorer) -> bool:
    """Whether it is common words with the usual marks between them, as in "anti-gun" and "well...maybe"."""
    lead, trail = edges(token)
    words = _USUAL_JOINTS(token[lead:trail].lower().removesuffix("'s").removesuffix("’s"))
    is_plain = not token[lead:trail].isalpha()
    return is_plain and all(len(word) > 1 and scorer.lexicon.is_trusted(word) for word in words)


def _add_if_word(literal: Literal, least_cost: float, scorer: Scorer) -> None:
    lexicon = scorer.lexicon
    if literal.letters in lexicon.by_spelling:
        scorer.add_word(literal, least_cost)
    if literal.steps and (contraction := lexicon.contractions.get(literal.letters)):
        scorer.add(literal, Candidate((contraction,), (Step.MISSING_APOSTROPHE,)))


def _read_lattice(lattice: Lattice, cheapest: Literal, scorer: Scorer) -> None:
    if not scorer.is_settled:
        _ask([REORDERED], cheapest, scorer)
    if scorer.is_done:
        return
    if len(lattice.token) <= SETTINGS.longest_searched:
        for literal in fitting_words(lattice, scorer):
            scorer.add_word(literal, cheapest.cost)
            if scorer.is_done:
                return
    if not scorer.is_out_of_room(cheapest):
        _read_beyond_listed_words(lattice, cheapest, scorer)


def _read_beyond_listed_words(lattice: Lattice, cheapest: Literal, scorer: Scorer) -> None:
    """Gives the sources the letters that look most like a word, which may be unlisted or misspelt."""
    literals = lattice.likeliest(_MOST_LITERALS) if len(lattice.token) <= SETTINGS.longest_searched else []
    if cheapest not in literals and (ANY in cheapest.letters or not literals):
        literals.append(cheapest)
    for literal in [one for one in literals if "-" in one.letters]:
        literals.remove(literal)
        _ask([HYPHENATED], literal, scorer)
    for literal in literals or [cheapest]:
        _add_if_word(literal, cheapest.cost, scorer)
        if literal != cheapest:
            _ask([REORDERED], literal, scorer)
        _ask([LETTER_BY_LETTER], literal, scorer)
    for literal in literals[: scorer.effort.most_mended]:
        _ask(MENDING_SOURCES, literal, scorer)


def _ask(sources: Iterable[Source], literal: Literal, scorer: Scorer) -> None:
    is_tag = scorer.effort.is_quick and literal.lead.endswith(TAG_MARKS)
    is_legible = len(literal.steps) <= _MOST_GLYPHS_WITH_A_SLIP and len(literal.letters) >= _FEWEST_LETTERS_WITH_BOTH
    may_guess = (is_legible or not literal.steps) and not is_tag
    for find, least_cost, longest, is_guessing in sources:
        if (may_guess or not is_guessing) and len(literal.letters) <= longest and scorer.room(literal) > least_cost:
            for candidate in find(literal, scorer):
                scorer.add(literal, candidate)
