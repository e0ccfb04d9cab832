"""What users ask of a text: its likeliest reading, its doubtful spans, and how suspect it is."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from heapq import nlargest
from itertools import compress
from typing import NamedTuple

from camo_datasets.engine.edits import Edit, Rewrite, compose
from camo_datasets.restore.context import in_dictionary
from camo_datasets.restore.decoder import Decoder
from camo_datasets.restore.rendering import as_edit, render
from camo_datasets.restore.settings import SETTINGS
from camo_datasets.restore.steps import HONEST_STYLES, Step, Steps, Style
from camo_datasets.restore.tokens import Span
from camo_datasets.restore.unwrapping import unwrap

_MOST_DOUBTS_A_SPAN = 16
_COMPOUND = re.compile(r"\W*+([A-Za-z]{3,}+)-([A-Za-z]{3,}+)\W*").fullmatch
_IS_PURPOSEFUL = [style not in HONEST_STYLES for style in Style]


class Reading(NamedTuple):
    text: str
    probability: float


class Doubt(NamedTuple):
    """`text[start:end]`, and what it may stand for, the likeliest first. It may well stand for itself."""

    start: int
    end: int
    readings: list[Reading]


class Analysis(NamedTuple):
    """A text's doubtful spans, each on its own."""

    unwrapped: Rewrite  # The text without the tricks that cover all of it, such as reversal.
    doubts: list[Doubt]  # In the unwrapped text.


class CostedReading(NamedTuple):
    """One explanation of a token. Its cost is a negative log10 probability, and the sum of its terms."""

    text: str
    cost: float
    terms: dict[str, float]  # "words" for the rarity of the words and marks, and then each step of restore/steps.py.


class _Unwrapped(NamedTuple):
    text: str
    edits: list[Edit]  # From the original text to this one.
    layers: int


def unwrapped(text: str, decoder: Decoder) -> _Unwrapped:
    """The text without its layers, with their edits as one list."""
    bare, layers = unwrap(text, decoder.lexicon)
    edits: list[Edit] = []
    for layer in layers:
        edits = compose(text, edits, layer)
    return _Unwrapped(bare, edits, len(layers))


def _is_in_another_script(spans: list[Span]) -> bool:
    """Whether most of the tokens, and more than one, are words of a language such as Russian or Greek."""
    words = sum([Step.OTHER_SCRIPT_WORD in span.token.written.steps for span in spans if not span.token.is_trusted])
    return words > 1 and 2 * words > len(spans)


def _only_closes_a_compound(written: str, reading: str, steps: Steps, decoder: Decoder) -> bool:
    """Whether it only takes the hyphen out of a harmless word such as "lack-luster", which people spell both ways."""
    compound = _COMPOUND(written)
    if not compound or reading != written.replace("-", "", 1) or Step.INSULT in steps or Step.WATCHED in steps:
        return False
    return all(in_dictionary(half.lower(), decoder.lexicon.lang) for half in compound.groups())


def find_edits(text: str, decoder: Decoder) -> list[Edit]:
    bare, outer, layers = unwrapped(text, decoder)
    spans = decoder.decode(bare, layers).spans
    is_foreign = _is_in_another_script(spans)
    edits = []
    for place, span in enumerate(spans):
        if span.choice and span.choice.text != span.token.written.text:
            if is_foreign and (Step.OTHER_SCRIPT_WORD in span.token.written.steps or span.end - span.start == 1):
                continue
            written = bare[span.start : spans[place + span.choice.tokens - 1].end]
            reading = render(span.choice, decoder.lexicon)
            if reading != written and not _only_closes_a_compound(written, reading, span.choice.steps, decoder):
                edits.append(as_edit(span.start, written, reading, span.choice.steps))
    return compose(text, outer, edits) if outer else edits


def find_suspicion(text: str, decoder: Decoder) -> float:
    bare, _, layers = unwrapped(text, decoder)
    purposeful = sum(compress(decoder.survey(bare, layers).styles, _IS_PURPOSEFUL))
    honest = SETTINGS.honest_prior * max(0.0, 1 - purposeful)
    return purposeful / (purposeful + honest) if bare.strip() else 0.0


def explain(token: str, decoder: Decoder) -> list[CostedReading]:
    costed = []
    for one in decoder.reader.read[token].explanations:
        steps = {step.name.lower(): uses * decoder.weights.steps[step] for step, uses in Counter(one.steps).items()}
        terms = {"words": one.cost - sum(steps.values())} | steps
        costed.append(CostedReading(render(one, decoder.lexicon), one.cost, terms))
    return costed


def _likeliest(shares: Mapping[str, float], most: int) -> list[Reading]:
    return [Reading(text, shares[text]) for text in nlargest(most, shares, key=shares.__getitem__)]


def _joint_readings(text: str, spans: list[Span], decoder: Decoder) -> list[Reading]:
    """The readings of some tokens together. Unless spaces may have cut a word up, there is only one token."""
    onwards = {len(spans): [Reading("", 1.0)]}  # The readings from each token to the end.
    for place in reversed(range(len(spans))):
        shares: defaultdict[str, float] = defaultdict(float)
        for probability, one in zip(spans[place].probabilities, spans[place].token.explanations, strict=False):
            following = place + one.tokens
            if probability >= SETTINGS.least_listed_probability and following <= len(spans):
                gap = text[spans[following - 1].end : spans[following].start] if following < len(spans) else ""
                head = render(one, decoder.lexicon) + gap
                if Step.DISGUISED in one.steps:
                    probability *= decoder.weights.reliability(one.steps)
                for tail in onwards[following]:
                    shares[head + tail.text] += probability * tail.probability
        onwards[place] = _likeliest(shares, decoder.reader.effort.most_readings)
    return onwards[0]


def analyse(text: str, decoder: Decoder) -> Analysis:
    bare, outer, layers = unwrapped(text, decoder)
    spans = decoder.decode(bare, layers).spans
    least = SETTINGS.least_listed_probability
    doubts = []
    first = 0
    while first < len(spans):
        if not spans[first].token.is_doubtful:
            first += 1
            continue
        stop = first + 1
        place = first
        while place < stop:  # Joins may overlap, as in "a t raitor", and then all their tokens are one span.
            explanations = zip(spans[place].probabilities, spans[place].token.explanations, strict=False)
            stop = max(stop, *(place + one.tokens for share, one in explanations if share >= least))
            place += 1
        start = spans[first].start
        end = spans[stop - 1].end
        readings = _joint_readings(bare, spans[first:stop], decoder)
        if any(one.text != bare[start:end] for one in readings):
            doubts.append(Doubt(start, end, readings))
        first = stop
    return Analysis(Rewrite(bare, outer), doubts)


def find_doubts(text: str, decoder: Decoder) -> list[Doubt]:
    (_, outer), doubts = analyse(text, decoder)
    return _in_original(text, outer, doubts) if outer else doubts


def _in_original(text: str, outer: list[Edit], doubts: list[Doubt]) -> list[Doubt]:
    """Moves doubts from the unwrapped text to the original, in which a layer's edit is a span that has one reading."""
    # Lone surrogates, which no real text has, mark each doubt, so that composing the edits shows where it goes.
    stand_ins = [Edit(doubt.start, doubt.end, f"\udfff{place}\udffe", "") for place, doubt in enumerate(doubts)]
    moved = []
    for start, end, replacement, _ in compose(text, outer, stand_ins):
        pieces = re.split("\udfff([0-9]+)\udffe", replacement)
        inner = [doubts[int(place)].readings for place in pieces[1::2]]
        likeliest = [readings[0].text for readings in inner]
        certainty = math.prod(readings[0].probability for readings in inner)
        options = {_fill(pieces, likeliest): certainty}
        for place, readings in enumerate(inner[:_MOST_DOUBTS_A_SPAN]):  # The readings that differ from it in one word.
            for rival in readings[1:]:
                options[_fill(pieces, [*likeliest[:place], rival.text, *likeliest[place + 1 :]])] = (
                    certainty * rival.probability / readings[0].probability
                )
        moved.append(Doubt(start, end, _likeliest(options, len(options))))
    return moved


def _fill(pieces: list[str], words: list[str]) -> str:
    """Puts the words in place of every second piece."""
    return "".join(piece + word for piece, word in zip(pieces[::2], [*words, ""], strict=True))
