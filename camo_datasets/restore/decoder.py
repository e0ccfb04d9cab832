"""Reads a whole text: which style it is in, and how likely each token's explanations are in that style and context."""

import re
from collections.abc import Mapping
from itertools import compress, pairwise
from typing import NamedTuple

from camo_datasets.restore.addresses import address_spans, is_forged
from camo_datasets.restore.context import START, context_gain
from camo_datasets.restore.explanation import Explanation
from camo_datasets.restore.joins import add_joins
from camo_datasets.restore.tokens import Span, Token, TokenReader
from camo_datasets.restore.variants import SPACED

_REACH = 3  # Tokens on each side, in which two neighbouring words are looked for.
# A tag or a comment inside a word may hold a space.
_WITH_MARKUP = r"\w+(?:<!--.{0,80}?-->|<[a-z]+ [^<>]{1,80}>)\S+"
_BEFORE_HASHTAG = r"(?:#[A-Za-z]{4,}|[A-Za-z]{4,}[.!?…]+)(?=#[A-Za-z]{4})"  # People often leave out the space there.
_TOKENS = re.compile(rf"{_WITH_MARKUP}|{_BEFORE_HASHTAG}|\w\w\S*|{SPACED}|\S+").finditer


class Decoding(NamedTuple):
    spans: list[Span]
    styles: list[float]  # The probability of each.
    marks: list[str]  # What was found outside the tokens, such as a hidden message.


class Decoder:
    def __init__(self, reader: TokenReader) -> None:
        self.reader, self.lexicon, self.weights = reader, reader.lexicon, reader.weights
        self._priors = [style["prior"] for style in self.weights.styles.values()]
        self._is_garbling = [name in self.weights.garbling_styles for name in self.weights.styles]

    def _spans(self, text: str, addresses: list[tuple[int, int]], read: Mapping[str, Token]) -> list[Span]:
        spans, done = [], 0
        for start, end in (*addresses, (len(text), len(text))):
            spans += [Span(found.start(), found.end(), read[found[0]]) for found in _TOKENS(text, done, start)]
            done = end
        for span in spans:
            is_capitalised = len(span.token.explanations) > 1 and text[span.start : span.end].istitle()
            if is_capitalised and text[max(0, span.start - 2) : span.start].strip() in ("", ".", "!", "?"):
                span.token = self.reader.opening_a_sentence(span.token)._replace(is_trusted=span.token.is_trusted)
        add_joins(text, spans, self.reader)
        return spans

    def survey(self, text: str, marks: list[str]) -> Decoding:
        """The tokens and the text's style, which is all that its suspicion needs."""
        addresses = address_spans(text, self.lexicon)
        marks = marks + ["forged_address"] * any(is_forged(text[start:end]) for start, end in addresses)
        spans = self._spans(text, addresses, self.reader.read)
        evidence = [span.token.evidence for span in spans]
        evidence += [self.reader.evidence([Explanation(0.0, (mark,), ())]) for mark in marks]
        costs = [sum(column) for column in zip(self._priors, *evidence, strict=True)]
        least = min(costs)
        shares = [10 ** (least - cost) for cost in costs]
        total = sum(shares)
        return Decoding(spans, [share / total for share in shares], marks)

    def decode(self, text: str, marks: list[str], *, is_garbled: bool = False) -> Decoding:
        """Chooses each token's reading from left to right, and again if doubtful tokens stand side by side."""
        spans, shares, marks = self.survey(text, marks)
        if is_garbled or sum(compress(shares, self._is_garbling)) > 1 / 2:
            spans = self._spans(text, address_spans(text, self.lexicon), self.reader.read_garbled)
        least = self.weights.settings["least_style_share"]
        styles = [(place, share) for place, share in enumerate(shares) if share > least]
        doubtful = []
        for place, span in enumerate(spans):
            span.choice = span.token.explanations[0]
            if len(span.token.explanations) > 1:
                doubtful.append(place)
        for place in doubtful:
            self._choose(spans, place, styles)
        for place, following in pairwise(doubtful):
            if following == place + 1 and spans[following].choice is not spans[following].token.explanations[0]:
                self._choose(spans, place, styles)
        return Decoding(spans, shares, marks)

    def _context_gains(self, spans: list[Span], place: int) -> list[float]:
        """For each explanation of a token, how much better its words fit between the neighbours' than anywhere."""
        earlier = [
            word for one in spans[max(0, place - _REACH) : place] if one.choice for word in one.choice.words[-2:]
        ]
        later = [word for one in spans[place + 1 : place + 1 + _REACH] if one.choice for word in one.choice.words[:2]]
        before, lexicon = [START, *earlier][-2:], self.lexicon
        explanations, gains = spans[place].token.explanations, {}
        for one in explanations:
            if one.words not in gains:
                after = later[:2] if one.tokens == 1 else ()
                gains[one.words] = context_gain(before, one.words, after, lexicon.lang, lexicon.preferred_pairs)
        return [gains[one.words] for one in explanations]

    def _probabilities(self, span: Span, styles: list[tuple[int, float]]) -> list[float]:
        """Those of its explanations in each style, averaged by how likely the styles are."""
        explanations, weights = span.token.explanations, self.weights
        costs = [one.cost - weights.context * gain for one, gain in zip(explanations, span.gains, strict=True)]
        least = min(costs)
        shares = [10 ** (least - cost) for cost in costs]
        factors = [weights.style_factors[one.steps] for one in explanations]
        probabilities = [0.0] * len(shares)
        for style, style_share in styles:
            in_style = [share * own[style] for share, own in zip(shares, factors, strict=True)]
            scale = style_share / sum(in_style)
            probabilities = [known + share * scale for known, share in zip(probabilities, in_style, strict=True)]
        return probabilities

    def _choose(self, spans: list[Span], place: int, styles: list[tuple[int, float]]) -> None:
        span = spans[place]
        if span.choice is None:
            return
        span.gains = self._context_gains(spans, place)
        span.probabilities = self._probabilities(span, styles)
        was_joined, span.choice = span.choice.tokens, self._safest(span)
        for covered in spans[place + 1 : place + span.choice.tokens]:
            covered.choice = None
        # Tokens that this one has let go of are read afresh, since each may now be the start of a word.
        freed = [at for at in range(place + span.choice.tokens, place + was_joined) if spans[at].choice is None]
        for at in freed:
            spans[at].choice = spans[at].token.written
        for at in freed:
            self._choose(spans, at, styles)

    def _safest(self, span: Span) -> Explanation:
        """The likeliest reading if it is likelier than the token as written. An insult must be near certain."""
        written, settings = span.token.written, self.weights.settings
        readings = list(zip(span.probabilities, span.token.explanations, strict=True))
        innocent = sum([share for share, one in readings if one.text == written.text])
        insulting = sum([share for share, one in readings if "insult" in one.steps])
        allowed = [
            (share, one)
            for share, one in readings
            if one.text != written.text and ("insult" not in one.steps or self._may_insult(one, insulting, innocent))
        ]
        share, best = max(allowed, key=lambda reading: reading[0], default=(0.0, written))
        return best if share > max(innocent, settings["least_probability"]) else written

    def _may_insult(self, reading: Explanation, insulting: float, innocent: float) -> bool:
        """Less certainty will do if every letter of the insult is there to be seen."""
        settings = self.weights.settings
        is_visible = "visible_insult" in reading.steps
        most = settings["most_innocence_for_a_visible_insult" if is_visible else "most_innocence_for_an_insult"]
        return insulting > settings["least_insult_probability"] and innocent < most
