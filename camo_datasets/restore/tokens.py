"""Every explanation of one token that is worth keeping, with no regard to its neighbours."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from operator import attrgetter

import regex

from camo_datasets.engine.memo import Memo
from camo_datasets.restore.characters import (
    CLOSERS,
    EDGE_PADDING,
    EMOJI,
    OPENERS,
    PLAIN_APOSTROPHES,
    edges,
    unescape_letters,
)
from camo_datasets.restore.explanation import Explanation
from camo_datasets.restore.glyphs import Glyphs
from camo_datasets.restore.innocent import TAG_MARKS, InnocentReader, has_odd_case
from camo_datasets.restore.lexicon import SHORT_WORD, Lexicon
from camo_datasets.restore.rendering import render
from camo_datasets.restore.scoring import Scorer
from camo_datasets.restore.search import Search
from camo_datasets.restore.settings import SETTINGS, Effort
from camo_datasets.restore.shapes import Shapes
from camo_datasets.restore.steps import Step, Steps
from camo_datasets.restore.word_lists import fold

_CACHED_CHARACTERS = 3_000_000
_MOST_PARTS = 12
_MOST_PARTS_WITH_RIVALS = 3
_TAUGHT_LEAD = 10.0  # More than any style or context can make up.
_SENTENCE_ENDS = ".,?"
_MAY_BE_LETTERS = frozenset("<_*~+")  # These marks may stand beside a word, but are often letters.
_PARTS = regex.compile(
    rf"(?V1)(?<=[^.])(\.{{2,}}|[!?]{{2,}}{EMOJI}*|(?<=\w)(?:[-/,.…_—:;()]|[!?]?{EMOJI}+|[!?\"](?=[A-Z])|['’](?=s\b)))"
).split
_AROUND_A_NUMBER = regex.compile(
    r"(?P<before>[A-Za-z][a-z]{1,30})?(?P<number>\$?[0-9]{2,8})(?P<after>[A-Za-z][a-z]{3,30}[.,]?)?"
).fullmatch
_ODD_TOKEN_STEPS = frozenset([Step.ODD_PROSE, Step.CODE, Step.IDENTIFIER, Step.HANDLE, Step.ODD_CHARACTER])
# Of the steps of several words in one token, these count once.
_ONCE_A_TOKEN = (Step.DISGUISED, Step.SYMBOLS_READ)
# What becomes of the steps that take a capital for a sign of a name, at the start of a sentence.
_AT_AN_OPENING: dict[Step, Steps] = {Step.NAME: (Step.OPENING_CAPITAL,), Step.CAPITALISED: (), Step.ACCENTED_NAME: ()}
_by_cost = attrgetter("cost")


@dataclass(slots=True)
class Token:
    """A token's explanations, the likeliest first."""

    explanations: list[Explanation]
    written: Explanation  # The likeliest of those by which it means itself.
    letters: str  # What it would add to a word that spaces have cut up.
    factors: list[list[float]]  # For each explanation, how much likelier each style makes it.
    evidence: list[float]  # The token's cost in each style.
    is_doubtful: bool = False  # It has a reading other than itself.
    is_trusted: bool = False  # It is a common word, and is evidence of nothing more than that.


@dataclass(slots=True)
class Span:
    """A token in its place. The lists have an item for each of its explanations."""

    start: int
    end: int
    token: Token
    choice: Explanation | None  # None if it is part of the word before it.
    gains: Sequence[float] = ()  # From the context.
    probabilities: Sequence[float] = (1.0,)


class TokenReader:
    """Reads tokens, and remembers them.

    Args:
        lexicon: The words and the weights.
        glyphs: What characters may stand for.
        shapes: What honest tokens look like.
        effort: How hard to look for readings.
        spellings: The word for each spelling that the user has taught.
    """

    def __init__(
        self, lexicon: Lexicon, glyphs: Glyphs, shapes: Shapes, effort: Effort, spellings: Mapping[str, str]
    ) -> None:
        self.lexicon = lexicon
        self.weights = lexicon.weights
        self.effort = effort
        self._shapes = shapes
        self._spellings = spellings
        self._innocent = InnocentReader(lexicon, shapes)
        self._search = Search(glyphs, shapes)
        self.read = Memo(self._read, _CACHED_CHARACTERS)
        self.read_garbled = Memo(self._read_garbled, _CACHED_CHARACTERS // 8)
        self._word_factors = [self.weights.style_factors((Step.COMMON_WORD,))]
        self.word_evidence = self.evidence_of(Step.COMMON_WORD)

    def evidence_of(self, step: Step) -> list[float]:
        """What a step that has no rival costs in each style."""
        return [-math.log10(factor) for factor in self.weights.style_factors((step,))]

    def marks_cost(self, token: str) -> float:
        """The cost of the punctuation around a word."""
        lead, trail = edges(token)
        return self._shapes.lead_costs[token[:lead]] + self._shapes.trail_costs[token[trail:]]

    def token(self, explanations: list[Explanation], written: Explanation, letters: str) -> Token:
        """A token with these explanations, which it sorts."""
        explanations.sort(key=_by_cost)
        factors = [self.weights.style_factors(one.steps) for one in explanations]
        least = explanations[0].cost
        totals = factors[0]
        is_doubtful = explanations[0].text != written.text
        for one, own in zip(explanations[1:], factors[1:], strict=True):
            share = 10 ** (least - one.cost)
            totals = [total + share * factor for total, factor in zip(totals, own, strict=True)]
            is_doubtful |= one.text != written.text
        return Token(explanations, written, letters, factors, [-math.log10(total) for total in totals], is_doubtful)

    def opening_a_sentence(self, token: Token) -> Token:
        """The token at the start of a sentence, where a capital letter is no sign of a name."""
        explanations = []
        for one in token.explanations:
            if not _AT_AN_OPENING.keys().isdisjoint(one.steps):
                steps = tuple([new for step in one.steps for new in _AT_AN_OPENING.get(step, (step,))])
                one = one._replace(cost=one.cost - self.weights.cost(one.steps) + self.weights.cost(steps), steps=steps)
            explanations.append(one)
        return self.token(explanations, token.written, token.letters)

    def _read(self, token: str) -> Token:
        return self._taught(token) or self._trusted(token) or self._searched(token, self.effort)

    def _read_garbled(self, token: str) -> Token:
        """In a text that is garbled throughout, unlikely readings count, and a common word may stand for another."""
        return self._taught(token) or self._searched(token, SETTINGS.garbled)

    def _taught(self, token: str) -> Token | None:
        """The user has said what this spelling stands for, so no rival counts but the token as it is written."""
        if not self._spellings:
            return None
        start = len(token) - len(token.lstrip(OPENERS))
        ends = dict.fromkeys((len(token), len(token.rstrip(_SENTENCE_ENDS)), len(token.rstrip(CLOSERS))))
        for first, end in product((0, start), ends):
            if word := self._spellings.get(token[first:end].lower()):
                written = self._innocent.explain(token)[0]
                steps = (Step.DISGUISED, Step.TAUGHT)
                taught = Explanation(
                    written.cost - _TAUGHT_LEAD,
                    steps,
                    tuple(word.split()),
                    token[:first],
                    token[first:end],
                    token[end:],
                )
                return self.token([taught, written], written, fold(word))
        return None

    def _trusted(self, token: str) -> Token | None:
        """A common word with ordinary marks around it is not searched at all."""
        cost = 0.0
        core = token
        if not token.isalpha():
            lead, trail = edges(token)
            core = token[lead:trail]
            is_short_tag = token.startswith(TAG_MARKS) and len(core) <= SHORT_WORD  # As in "@ss".
            if is_short_tag or not _MAY_BE_LETTERS.isdisjoint(token):
                return None
            cost = self.marks_cost(token)
        word = core.lower() if core.isascii() else core.lower().translate(PLAIN_APOSTROPHES).replace("ß", "ss")
        if not self.lexicon.is_trusted(word, self.effort.rarest_trusted) or has_odd_case(core):
            return None
        if "ß" in core and self.lexicon.lang != "de":
            return None
        cost += self.lexicon.costs[word] + self.weights.steps[Step.COMMON_WORD]
        written = Explanation(cost, (Step.COMMON_WORD,), (word,), text=token)
        return Token([written], written, fold(word), self._word_factors, self.word_evidence, is_trusted=True)

    def _searched(self, token: str, effort: Effort) -> Token:
        """The token's innocent explanations, and the disguises that can compete with them."""
        innocent = self._innocent.explain(token)
        dearest_innocent = innocent[0].cost + _allowance(token, innocent[0].steps)
        scorer = Scorer(self.lexicon, effort, dearest_innocent)
        literal = self._search.run(token, scorer)
        disguises = list(scorer.found.values())
        if not token.isalnum():
            if not (literal and scorer.is_out_of_room(literal)):
                disguises += self._in_parts(token, effort)
            disguises += self._cleaned(token)
        disguises += self._around_a_number(token)
        disguises.sort(key=_by_cost)
        limit = min(dearest_innocent, disguises[0].cost if disguises else math.inf)
        limit += effort.margin + effort.slack
        kept = [one for one in disguises[: effort.most_readings] if one.cost < limit]
        kept += [one for one in innocent[1:] if one.cost < min(limit, innocent[0].cost) + SETTINGS.innocent_margin]
        return self.token([innocent[0], *kept], innocent[0], literal.letters if literal else "")

    def _cleaned(self, token: str) -> list[Explanation]:
        """Without its escapes, or the invisible characters beside it, a token may be just what it says."""
        if (plain := unescape_letters(token)) != token:
            steps: Steps = (Step.DISGUISED, Step.ESCAPE)
        elif (
            not token.isprintable()
            and (plain := EDGE_PADDING.sub("", token)) not in (token, "")
            and plain[-1:].isascii()
        ):
            steps = (Step.EDGE_PADDING,)
        else:
            return []
        own = self._innocent.explain(plain)[0]
        return [own._replace(cost=own.cost + self.weights.cost(steps), steps=steps + own.steps)]

    def _around_a_number(self, token: str) -> list[Explanation]:
        """Words that are run together with a number, as in "about30miles"."""
        found = _AROUND_A_NUMBER(token)
        if not found or not (found["before"] or found["after"]):
            return []
        parts = [self.read[part].explanations[0] for part in found.groups() if part]
        steps: list[Step] = [step for one in parts for step in one.steps if step is not Step.DISGUISED]
        steps += [Step.DISGUISED, Step.RUN_TOGETHER, Step.NUMBER_JOINED]
        cost = sum([one.cost - self.weights.cost(one.steps) for one in parts]) + self.weights.cost(steps)
        words = tuple(word for one in parts for word in one.words)
        return [Explanation(cost, tuple(steps), words, text=" ".join([render(one, self.lexicon) for one in parts]))]

    def _in_parts(self, token: str, effort: Effort) -> list[Explanation]:
        """Several words with punctuation between them, as in "m0r0n,1d10t".

        Each word takes its likeliest explanation, or each its likeliest disguise, or one takes a rival.
        """
        parts = _PARTS(token, _MOST_PARTS)
        if parts[-1] == "" and len(parts) > 1:
            parts[-3:] = ["".join(parts[-3:])]
        words = parts[::2]
        if not 1 < len(words) <= _MOST_PARTS or not all(words) or sum(map(len, words)) <= 2 * len(words):
            return []
        options = [self.read[word] for word in words]
        if not any(option.is_doubtful for option in options):
            return []
        likeliest = [option.explanations[0] for option in options]
        choices = [likeliest, [_likeliest_disguise(option) for option in options]]
        most = 2 if effort.is_quick else effort.most_readings
        if len(options) <= _MOST_PARTS_WITH_RIVALS:
            for place, option in enumerate(options):
                for rival in option.explanations[1:most]:
                    choices.append([*likeliest[:place], rival, *likeliest[place + 1 :]])
        wholes = sorted((self._from_parts(choice, parts[1::2]) for choice in choices), key=_by_cost, reverse=True)
        return list({whole.text: whole for whole in wholes if whole.text != token}.values())

    def _from_parts(self, parts: list[Explanation], joints: list[str]) -> Explanation:
        steps = [step for one in parts for step in one.steps]
        cost = sum([one.cost for one in parts]) - self.weights.cost(steps)
        shared = [step for step in _ONCE_A_TOKEN if step in steps]
        steps = [step for step in steps if step not in shared] + shared + [Step.IN_PARTS] * len(joints)
        cost += self.weights.cost(steps) + sum(map(self._shapes.joint_cost, joints))
        spelt = [render(one, self.lexicon) + joint for one, joint in zip(parts, [*joints, ""], strict=True)]
        words = tuple(word for one in parts for word in one.words)
        return Explanation(cost, tuple(steps), words, text="".join(spelt))


def _allowance(token: str, steps: Steps) -> float:
    """How much dearer a style may make the token as written, given the steps of its likeliest innocent explanation."""
    if not _ODD_TOKEN_STEPS.isdisjoint(steps) and not token.isalpha():
        return SETTINGS.odd_token_allowance
    return SETTINGS.style_allowance


def _likeliest_disguise(token: Token) -> Explanation:
    """The token's cheapest disguise, or the token as written if no style could make that the likeliest."""
    limit = token.explanations[0].cost + SETTINGS.style_allowance
    disguises: Iterable[Explanation] = (one for one in token.explanations if one.text != token.written.text)
    return next((one for one in disguises if one.cost < limit), token.written)
