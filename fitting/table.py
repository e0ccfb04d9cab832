"""Reads the examples with the weights so far, and lays out what the optimiser needs of them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from camo_datasets.engine import apply_edits
from camo_datasets.restore.decoder import Decoder
from camo_datasets.restore.reading import unwrapped
from camo_datasets.restore.rendering import render
from camo_datasets.restore.steps import GARBLING_STYLES, Step, Steps, Style, of_kinds
from camo_datasets.restore.tokens import Span, Token
from camo_datasets.restore.weights import Weights
from fitting.examples import Example

_INSULT_ERROR_WEIGHT = 1.5  # An innocent token that could be read as an insult counts this many times.
_BELIEF_IN_TYPOS = 0.07
_BELIEF_IN_DISGUISES = 0.3
_SURELY_SPACED_OUT = 5  # So many lone letters in a row are words, whatever the edits say.
_PLAINLY_ON_PURPOSE = of_kinds("stretched", "mask", "font", "look-alike", "spaced out", "separator", "padding")
_UNLIKELY_TO_BE_TRUE = of_kinds("mixed tricks", "scrambled", "guess", "unknown symbol", "stray symbol", "known symbol")


@dataclass
class Rivals:
    """Tokens, with a row for each of their explanations."""

    token: list[int] = field(default_factory=list)
    steps: list[Steps] = field(default_factory=list)
    fixed_cost: list[float] = field(default_factory=list)  # What the steps don't account for, such as the words.
    count: int = 0

    def add(self, explanations: Sequence[tuple[Steps, float]]) -> int:
        for steps, fixed_cost in explanations:
            self.token.append(self.count)
            self.steps.append(steps)
            self.fixed_cost.append(fixed_cost)
        self.count += 1
        return self.count - 1


@dataclass
class Table:
    """The examples as columns."""

    # For each text.
    text_styles: list[list[bool]] = field(default_factory=list)
    text_weight: list[float] = field(default_factory=list)
    # The distinct tokens that tell a text's style, and how often each (text, token) occurs.
    evidence: Rivals = field(default_factory=Rivals)
    occurrences: Counter[tuple[int, int]] = field(default_factory=Counter)
    # The doubtful tokens in their places: for each, its text and weight, and for each explanation, the rest.
    choices: Rivals = field(default_factory=Rivals)
    choice_text: list[int] = field(default_factory=list)
    choice_weight: list[float] = field(default_factory=list)
    gain: list[float] = field(default_factory=list)
    truth: list[float] = field(default_factory=list)  # 1 if it is true, 0 if it is false, and between if it may be.
    _places: dict[tuple[tuple[Steps, float], ...], int] = field(default_factory=dict)

    def add(self, example: Example, surveyor: Decoder, decoder: Decoder) -> None:
        """`surveyor` reads the text for its style, and `decoder` for its tokens' rivals."""
        weights = decoder.weights
        text = len(self.text_weight)
        self.text_styles.append([style in example.styles for style in Style])
        self.text_weight.append(example.weight)
        bare, _, layers = unwrapped(example.text, decoder)
        spans, _, layers = surveyor.survey(bare, layers)
        tokens = [_rows(span.token, weights) for span in spans if not span.token.is_trusted]
        tokens += [(((Step.COMMON_WORD,), 0.0),)] * (len(spans) - len(tokens)) + [(((Step.LAYER,), 0.0),)] * layers
        for rows in tokens:
            if rows not in self._places:
                self._places[rows] = self.evidence.add(rows)
            self.occurrences[text, self._places[rows]] += 1
        if layers or example.edits is None:
            return
        spans = decoder.decode(bare, 0, is_garbled=GARBLING_STYLES.issuperset(example.styles)).spans
        for place, span in enumerate(spans):
            if span.gains and (verdicts := _verdicts(example, spans, place, decoder)):
                self.choices.add(_rows(span.token, weights))
                self.choice_text.append(text)
                self.choice_weight.append(_token_weight(example, span.token))
                self.gain += span.gains
                rivals = zip(verdicts, span.token.explanations, strict=True)
                is_unchecked = example.is_real and any(verdicts)
                for is_true, one in rivals:
                    belief = _benefit_of_doubt(one.steps) if is_unchecked else 0.0
                    self.truth.append(1.0 if is_true else belief)


def _rows(token: Token, weights: Weights) -> tuple[tuple[Steps, float], ...]:
    return tuple([(one.steps, round(one.cost - weights.cost(one.steps), 2)) for one in token.explanations])


def _truth(example: Example, start: int, end: int) -> str | None:
    """What a span really says, or None if that can't be told apart from its neighbours."""
    touching = [edit for edit in example.edits or () if edit.start < end and edit.end > start]
    if any(edit.start < start or edit.end > end for edit in touching):
        return None
    moved = [edit._replace(start=edit.start - start, end=edit.end - start) for edit in touching]
    return apply_edits(example.text[start:end], moved)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def _verdicts(example: Example, spans: list[Span], place: int, decoder: Decoder) -> list[bool]:
    """Which of a token's explanations are true. It is empty if that can't be told."""
    span = spans[place]
    verdicts = []
    truths = {}
    for one in span.token.explanations:
        end = spans[place + one.tokens - 1].end
        if end not in truths:
            truths[end] = _truth(example, span.start, end)
        truth = truths[end]
        reading = render(one, decoder.lexicon)
        if truth is None or truth == example.text[span.start : end]:
            verdicts.append(reading == truth)
        else:
            verdicts.append(_words(reading) == _words(truth))
    return verdicts if any(verdicts) or truths[span.end] is not None else []


def _benefit_of_doubt(steps: Steps) -> float:
    """How far to believe a reading of real text that was taken for undisguised. Some such texts say "sh*t"."""
    if Step.EDGE_PADDING in steps or steps.count(Step.SPACED_LETTER) >= _SURELY_SPACED_OUT:
        return 1.0
    if Step.DISGUISED not in steps or not _UNLIKELY_TO_BE_TRUE.isdisjoint(steps):
        return 0.0
    # People stretch a harmless word for emphasis, or shorten it to save time, and mean it as it is written.
    if Step.HARMLESS_STRETCH in steps or (Step.HARMLESS_SLIP in steps and Step.SHORT_MISSPELT in steps):
        return 0.0
    if not _PLAINLY_ON_PURPOSE.isdisjoint(steps):
        return _BELIEF_IN_DISGUISES
    return 0.0 if Step.INSULT in steps or Step.RUN_TOGETHER in steps else _BELIEF_IN_TYPOS


def _token_weight(example: Example, token: Token) -> float:
    may_insult = any(Step.INSULT in one.steps for one in token.explanations[:3])
    return example.weight * (_INSULT_ERROR_WEIGHT if may_insult and not example.edits else 1.0)
