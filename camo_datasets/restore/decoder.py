"""Reads a whole text: which style it is in, and how likely each token's explanations are in that style and context."""

import re
from itertools import compress, pairwise
from typing import NamedTuple

from camo_datasets.restore.addresses import address_spans, is_forged
from camo_datasets.restore.context import START, context_gain
from camo_datasets.restore.explanation import Explanation
from camo_datasets.restore.joins import add_joins
from camo_datasets.restore.settings import SETTINGS
from camo_datasets.restore.steps import GARBLING_STYLES, Step, Style
from camo_datasets.restore.tokens import Span, TokenReader
from camo_datasets.restore.variants import SPACED

_REACH = 3  # Tokens on each side, in which two neighbouring words are looked for.
_IS_GARBLING = [style in GARBLING_STYLES for style in Style]
_PLAIN_WORD = r"[A-Za-z]{2,}+(?!\S)"  # Most tokens are plain words, so this is tried first.
# A tag or a comment inside a word may hold a space.
_WITH_MARKUP = r"\w++(?:<!--.{0,80}?-->|<[a-z]+ [^<>]{1,80}>)\S+"
_BEFORE_HASHTAG = r"(?:#[A-Za-z]{4,}+|[A-Za-z]{4,}+[.!?…]++)(?=#[A-Za-z]{4})"  # People often leave out the space there.
TOKEN = rf"{_PLAIN_WORD}|{_WITH_MARKUP}|{_BEFORE_HASHTAG}|\w\w\S*|{SPACED}|\S+"
# In these languages a word such as "l'" is written against the next, and the word lists have the two apart.
_ELISIONS = {"fr": r"[cdjlmnst]|qu", "it": r"[cdlmnstv]|un|(?:a|da|de|ne|su|que)ll"}

_Shares = list[tuple[int, float]]  # The likely styles, each by its place in `Style`, with its probability.


class Decoding(NamedTuple):
    spans: list[Span]
    styles: list[float]  # The probability of each style.
    layers: int  # How many tricks were found outside the tokens, such as a hidden message.


class Decoder:
    """Weighs a text's tokens together, and chooses their readings."""

    def __init__(self, reader: TokenReader) -> None:
        self.reader = reader
        self.lexicon = reader.lexicon
        self.weights = reader.weights
        self._priors = [self.weights.priors[style] for style in Style]
        self._layer_evidence = reader.evidence_of(Step.LAYER)
        elision = _ELISIONS.get(self.lexicon.lang)
        self._tokens = re.compile(rf"(?i:{elision})['’](?=\w[^'’])|{TOKEN}" if elision else TOKEN).finditer

    def _spans(self, text: str, addresses: list[tuple[int, int]], *, is_garbled: bool = False) -> list[Span]:
        places: list[re.Match[str]] = []
        done = 0
        for start, end in (*addresses, (len(text), len(text))):
            places += self._tokens(text, done, start)
            done = end
        read = self.reader.read
        tokens = [read[found[0]] for found in places]
        if is_garbled:
            most = SETTINGS.most_garbled_tokens
            tokens[:most] = [self.reader.read_garbled[found[0]] for found in places[:most]]
        spans = []
        for found, token in zip(places, tokens, strict=True):
            start, end = found.span()
            if not token.is_trusted and found[0].istitle() and _opens_a_sentence(text, start):
                token = self.reader.opening_a_sentence(token)
            spans.append(Span(start, end, token, token.explanations[0]))
        add_joins(text, spans, self.reader)
        return spans

    def survey(self, text: str, layers: int) -> Decoding:
        """The tokens and the text's style, which is all that its suspicion needs."""
        addresses = address_spans(text, self.lexicon)
        layers += any(is_forged(text[start:end]) for start, end in addresses)
        spans = self._spans(text, addresses)
        evidence = [span.token.evidence for span in spans if not span.token.is_trusted]
        trusted = len(spans) - len(evidence)
        evidence.append([trusted * cost for cost in self.reader.word_evidence])
        evidence += [self._layer_evidence] * layers
        costs = list(map(sum, zip(self._priors, *evidence, strict=True)))
        least = min(costs)
        shares = [10 ** (least - cost) for cost in costs]
        total = sum(shares)
        return Decoding(spans, [share / total for share in shares], layers)

    def decode(self, text: str, layers: int, *, is_garbled: bool = False) -> Decoding:
        """Chooses each token's reading from left to right, and again if doubtful tokens stand side by side."""
        spans, shares, layers = self.survey(text, layers)
        if is_garbled or sum(compress(shares, _IS_GARBLING)) > SETTINGS.least_garbled_probability:
            spans = self._spans(text, address_spans(text, self.lexicon), is_garbled=True)
        styles = [(place, share) for place, share in enumerate(shares) if share > SETTINGS.least_style_share]
        doubtful = [place for place, span in enumerate(spans) if span.token.is_doubtful]
        guesses = [spans[place].choice for place in doubtful]
        for place in doubtful:
            self._choose(spans, place, styles)
        for (place, following), guess in zip(pairwise(doubtful), guesses[1:], strict=True):
            if following == place + 1 and spans[following].choice is not guess and spans[place].gains:
                self._choose(spans, place, styles)
        return Decoding(spans, shares, layers)

    def _context_gains(self, spans: list[Span], place: int) -> list[float]:
        """For each explanation of a token, how much better its words fit between the neighbours' than anywhere."""
        earlier = [
            word for one in spans[max(0, place - _REACH) : place] if one.choice for word in one.choice.words[-2:]
        ]
        before = [START, *earlier][-2:]
        gains = {}
        for one in spans[place].token.explanations:
            if one.words not in gains:
                following = spans[place + one.tokens : place + one.tokens + 2]
                after = [word for span in following for word in (span.choice or span.token.written).words[:2]][:2]
                gain = context_gain(before, one.words, after, self.lexicon.lang, self.lexicon.preferred_pairs)
                gains[one.words] = gain
        return [gains[one.words] for one in spans[place].token.explanations]

    def _probabilities(self, span: Span, styles: _Shares) -> list[float]:
        """The probability of each of a token's explanations, averaged over the text's likely styles."""
        costs = [one.cost for one in span.token.explanations]
        if span.gains:
            costs = [cost - self.weights.context * gain for cost, gain in zip(costs, span.gains, strict=True)]
        least = min(costs)
        shares = [10 ** (least - cost) for cost in costs]
        probabilities = [0.0] * len(shares)
        for style, style_share in styles:
            in_style = [share * own[style] for share, own in zip(shares, span.token.factors, strict=True)]
            scale = style_share / sum(in_style)
            probabilities = [known + share * scale for known, share in zip(probabilities, in_style, strict=True)]
        total = sum(probabilities)
        return [probability / total for probability in probabilities]

    def _needs_context(self, span: Span) -> bool:
        """For the likeliest reading alone, the neighbours matter only if they could change it."""
        written = span.token.written.text
        shares = zip(span.probabilities, span.token.explanations, strict=True)
        innocent = sum([share for share, one in shares if one.text == written])
        return 1 - max(innocent, *span.probabilities) > 10**-SETTINGS.decisive_lead

    def _choose(self, spans: list[Span], place: int, styles: _Shares) -> None:
        """Sets a token's probabilities and its choice. A choice that joins tokens takes over the later ones."""
        span = spans[place]
        if span.choice is None:
            return
        is_quick = self.reader.effort.is_quick and not span.gains
        if is_quick:
            span.probabilities = self._probabilities(span, styles)
        if not is_quick or self._needs_context(span):
            span.gains = self._context_gains(spans, place)
            span.probabilities = self._probabilities(span, styles)
        was_joined = span.choice.tokens
        span.choice = _safest(span)
        for covered in spans[place + 1 : place + span.choice.tokens]:
            covered.choice = None
        # Tokens that this one has let go of are read afresh, since each may now be the start of a word.
        freed = [at for at in range(place + span.choice.tokens, place + was_joined) if spans[at].choice is None]
        for at in freed:
            spans[at].choice = spans[at].token.written
        for at in freed:
            self._choose(spans, at, styles)


def _opens_a_sentence(text: str, start: int) -> bool:
    return text[max(0, start - 2) : start].strip() in ("", ".", "!", "?")


def _safest(span: Span) -> Explanation:
    """The likeliest reading, if it is likelier than the token as written. An insult needs more than that."""
    written = span.token.written
    innocent = insulting = 0.0
    disguises = []
    for share, one in zip(span.probabilities, span.token.explanations, strict=True):
        if one.text == written.text:
            innocent += share
        else:
            disguises.append((share, one))
            insulting += share * (Step.INSULT in one.steps)
    best = written
    most = max(innocent, SETTINGS.least_probability)
    for share, one in disguises:
        if share > most and (Step.INSULT not in one.steps or _may_insult(one, insulting, innocent)):
            best = one
            most = share
    return best


def _may_insult(explanation: Explanation, insulting: float, innocent: float) -> bool:
    """Less certainty will do if every letter of the insult is there to be seen."""
    is_visible = Step.VISIBLE_INSULT in explanation.steps
    most = SETTINGS.most_innocence_for_a_visible_insult if is_visible else SETTINGS.most_innocence_for_an_insult
    return insulting > SETTINGS.least_insult_probability and innocent < most
