"""Every explanation of one token that is worth keeping, with no regard to its neighbours."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import regex

from camo_datasets.engine.memo import Memo
from camo_datasets.restore.characters import CLOSERS, EMOJI, OPENERS, PLAIN_APOSTROPHES, unescape_letters
from camo_datasets.restore.disguises import DisguiseSearch
from camo_datasets.restore.explanation import Explanation
from camo_datasets.restore.glyphs import Glyphs
from camo_datasets.restore.innocent import as_written
from camo_datasets.restore.lexicon import Lexicon, fold, normalize
from camo_datasets.restore.rendering import render
from camo_datasets.restore.variants import variants
from camo_datasets.restore.weights import Weights

_CACHED_CHARACTERS = 3_000_000
_LONGEST_COMMON_WORD = 30
_MOST_PARTS_WITH_RIVALS = 16
_TAUGHT_LEAD = 10.0  # More than any style or context can make up.
_SENTENCE_ENDS = ".,?"
_MAY_BE_LETTERS = frozenset("<_*~")  # Of the marks that may stand beside a word.
_PARTS = regex.compile(rf"(?V1)(\.{{2,}}|(?<=\w)(?:[-/,.…_—:;()]|{EMOJI}+|['’](?=s\b)|(?<=\b\w)['’]|(?<=\bqu)['’]))")


class Token(NamedTuple):
    explanations: list[Explanation]  # The likeliest first.
    written: Explanation  # The likeliest of those by which it means itself.
    letters: str  # What it would add to a word that spaces have cut up.
    evidence: list[float]  # Its cost in each style of text.
    is_trusted: bool = False  # A common word, which says little about the text's style.


@dataclass(slots=True)
class Span:
    """A token in its place. The lists have an item for each of its explanations."""

    start: int
    end: int
    token: Token
    gains: Sequence[float] = ()  # From the context.
    probabilities: Sequence[float] = (1.0,)
    choice: Explanation | None = None  # None if it is part of the word before it.


class TokenReader:
    """A `thorough` one also looks for the unlikely readings, which only matter to someone who lists them all."""

    def __init__(
        self,
        lexicon: Lexicon,
        glyphs: Glyphs,
        weights: Weights,
        *,
        spellings: Mapping[str, str] | None = None,
        thorough: bool = False,
    ) -> None:
        self._spellings = spellings or {}
        self.lexicon, self.weights, self._glyphs, self._is_thorough = lexicon, weights, glyphs, thorough
        self._margin = weights.settings["thorough_margin" if thorough else "quick_margin"]
        self.read = Memo(self._read, _CACHED_CHARACTERS)
        self.read_garbled = Memo(self._read_garbled, _CACHED_CHARACTERS // 8)
        self.word_evidence = self.evidence([Explanation(0.0, ("word",), ())])

    def evidence(self, explanations: list[Explanation]) -> list[float]:
        least, factors = explanations[0].cost, self.weights.style_factors
        totals = factors[explanations[0].steps]
        for one in explanations[1:]:
            if one.cost - least < self.weights.settings["evidence_margin"]:
                share = 10 ** (least - one.cost)
                totals = [total + share * factor for total, factor in zip(totals, factors[one.steps], strict=True)]
        return [-math.log10(total) for total in totals]

    def token(
        self, explanations: Iterable[Explanation], written: Explanation, letters: str, margin: float = math.inf
    ) -> Token:
        kept = sorted(explanations, key=lambda one: one.cost)
        limit = kept[0].cost + margin + self.weights.settings["style_allowance"]
        most = self.weights.settings[
            "most_readings" if margin > self.weights.settings["quick_margin"] else "most_quick_readings"
        ]
        kept = [one for one in kept[: int(most)] if one.cost < limit]
        kept += [] if written in kept else [written]
        return Token(kept, written, letters, self.evidence(kept))

    def opening_a_sentence(self, token: Token) -> Token:
        """There, a capital letter is no sign of a name."""
        refund = self.weights.steps["capitalised"]
        explanations = [
            one._replace(cost=one.cost - refund, steps=tuple(step for step in one.steps if step != "capitalised"))
            if "capitalised" in one.steps
            else one
            for one in token.explanations
        ]
        return self.token(explanations, token.written, token.letters)

    def _taught(self, token: str) -> Token | None:
        """The user has said what this spelling stands for, so no rival counts but the token as it is written."""
        start = len(token) - len(token.lstrip(OPENERS))
        ends = dict.fromkeys((len(token), len(token.rstrip(_SENTENCE_ENDS)), len(token.rstrip(CLOSERS))))
        for first, end in product((0, start), ends):
            if word := self._spellings.get(token[first:end].lower()):
                written = as_written(token, self.lexicon)[0]
                cost = written.cost - _TAUGHT_LEAD
                taught = Explanation(
                    cost, ("known_glyph",), tuple(word.split()), token[:first], token[first:end], token[end:]
                )
                return self.token([taught], written, fold(word))
        return None

    def _read(self, token: str) -> Token:
        if self._spellings and (taught := self._taught(token)):
            return taught
        core = token.lstrip(OPENERS).rstrip(CLOSERS)
        word = normalize(core[:_LONGEST_COMMON_WORD])
        is_plain = core.isascii() or core.lower().translate(PLAIN_APOSTROPHES) == word
        is_short_tag = token[0] in "@#" and len(core) < 4  # As in "@ss".
        may_hide_letters = len(core) < len(token) and (is_short_tag or not _MAY_BE_LETTERS.isdisjoint(token))
        if is_plain and not may_hide_letters and self.lexicon.is_trusted(word, strictly=self._is_thorough):
            written = Explanation(self.lexicon.costs[word] + self.weights.steps["word"], ("word",), (word,), text=token)
            return Token([written], written, fold(word), self.word_evidence, is_trusted=True)
        return self._search(token, self._margin)

    def _read_garbled(self, token: str) -> Token:
        """In a text that is garbled throughout, unlikely readings count, and a common word may stand for another."""
        if self._spellings and (taught := self._taught(token)):
            return taught
        usual, wider = self.read[token], self._search(token, max(self._margin, self.weights.settings["garbled_margin"]))
        return wider._replace(evidence=usual.evidence, is_trusted=usual.is_trusted)

    def _search(self, token: str, margin: float) -> Token:
        innocent = as_written(token, self.lexicon)
        search = DisguiseSearch(
            self.lexicon, self._glyphs, self.weights, innocent[0].cost, margin, thorough=self._is_thorough
        )
        for variant, steps in variants(token):
            if variant and (self._is_thorough or not search.is_settled):
                search.run(variant, steps)
        others = [] if search.is_settled else [*self._in_parts(token), *self._unescaped(token)]
        return self.token([*innocent, *search.found.values(), *others], innocent[0], search.letters, margin)

    def _unescaped(self, token: str) -> list[Explanation]:
        """With its escaped letters decoded, a token may be just what it says, such as a name that no list has."""
        if (plain := unescape_letters(token)) == token:
            return []
        own = as_written(plain, self.lexicon)[0]
        return [own._replace(cost=own.cost + self.weights.steps["escape"], steps=("escape", *own.steps))]

    def _in_parts(self, token: str) -> list[Explanation]:
        """Several words with punctuation between them, as in "m0r0n,1d10t".

        Each is in its likeliest reading. A thorough reader adds the readings that differ from that in one part.
        """
        parts = _PARTS.split(token)
        has_second_word = any(map(str.isalnum, parts[-1] + parts[min(2, len(parts) - 1)]))
        if len(parts) < 3 or not all(parts[:-1:2]) or not has_second_word:
            return []
        options = {place: self.read[part].explanations for place, part in enumerate(parts) if part and place % 2 == 0}
        likeliest = {place: explanations[0] for place, explanations in options.items()}
        choices = [likeliest]
        if self._is_thorough and len(options) <= _MOST_PARTS_WITH_RIVALS:
            choices += [likeliest | {place: rival} for place, own in options.items() for rival in own[1:]]
        return [whole for choice in choices if (whole := self._from_parts(parts, choice)).text != token]

    def _from_parts(self, parts: list[str], readings: dict[int, Explanation]) -> Explanation:
        joints = ("disguised_part",) * (len(parts) // 2)
        spelt = [
            render(readings[place], self.lexicon) if place in readings else part for place, part in enumerate(parts)
        ]
        return Explanation(
            self.weights.cost(joints) + sum([one.cost for one in readings.values()]),
            (*joints, *(step for one in readings.values() for step in one.steps)),
            tuple(word for one in readings.values() for word in one.words),
            text="".join(spelt),
        )
