"""Fits the restorer's weights, and writes them to its weights.json: CAMO_DATA_DIR=... python -m fitting

It starts from the rough values in initial.json. Each round reads the examples with the weights so far, and then finds
the weights under which their true styles and readings are likeliest. It takes a few minutes, and is repeatable.
"""

import argparse
import json
import math
import re
from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import torch
from joblib import Parallel, delayed

from camo_datasets.engine import apply_edits
from camo_datasets.restore.decoder import Decoder
from camo_datasets.restore.glyphs import Glyphs
from camo_datasets.restore.lexicon import Lexicon
from camo_datasets.restore.reading import unwrapped
from camo_datasets.restore.rendering import render
from camo_datasets.restore.tokens import Span, Token, TokenReader
from camo_datasets.restore.weights import WEIGHTS_FILE, Steps, Weights, load_weights
from fitting.examples import Example, all_examples

# Keep a step near its first value, and what a style adds to it small, unless the examples insist.
_PULL_TO_INITIAL, _PULL_TO_ZERO = 10.0, 2.0
# The search drops a reading that is far costlier than the token as written, so the fit never sees it. Unchecked, that
# makes "as written" cheaper in every round. So no step may fall below this share of its first value.
_LEAST_SHARE, _PULL_ABOVE_LEAST = 0.75, 2_000.0
_INSULT_ERROR_WEIGHT = 3.0  # An innocent token that could be read as an insult counts this many times.
_ITERATIONS = 200
_SHARDS = 2
_LN10 = math.log(10)


@dataclass
class _Table:
    """The examples as columns: a row for each text, for each of its tokens, and for each of their explanations."""

    text_styles: list[list[bool]] = field(default_factory=list)
    text_weight: list[float] = field(default_factory=list)
    token_text: list[int] = field(default_factory=list)
    token_copies: list[float] = field(default_factory=list)  # How often it counts as evidence of the style.
    token_weight: list[float] = field(default_factory=list)  # How much its reading counts.
    token: list[int] = field(default_factory=list)
    steps: list[Steps] = field(default_factory=list)
    fixed_cost: list[float] = field(default_factory=list)
    gain: list[float] = field(default_factory=list)
    is_true: list[bool] = field(default_factory=list)

    def add_token(self, copies: float, weight: float, explanations: list[tuple[Steps, float, float, bool]]) -> None:
        for steps, fixed_cost, gain, is_true in explanations:
            self.token.append(len(self.token_text))
            self.steps.append(steps)
            self.fixed_cost.append(fixed_cost)
            self.gain.append(gain)
            self.is_true.append(is_true)
        self.token_text.append(len(self.text_weight) - 1)
        self.token_copies.append(copies)
        self.token_weight.append(weight)


def _truth(example: Example, start: int, end: int) -> str | None:
    """What a span really says, or None if that can't be told apart from its neighbours."""
    touching = [edit for edit in example.edits or () if edit.start < end and edit.end > start]
    if example.edits is None or any(edit.start < start or edit.end > end for edit in touching):
        return None
    return apply_edits(
        example.text[start:end], [edit._replace(start=edit.start - start, end=edit.end - start) for edit in touching]
    )


def _true_explanations(example: Example, spans: list[Span], place: int, decoder: Decoder) -> list[bool]:
    span, verdicts = spans[place], []
    for one in span.token.explanations:
        end = spans[place + one.tokens - 1].end
        truth, reading = _truth(example, span.start, end), render(one, decoder.lexicon)
        if truth is None or truth == example.text[span.start : end]:
            verdicts.append(reading == truth)
        else:
            verdicts.append(re.findall(r"\w+", reading.casefold()) == re.findall(r"\w+", truth.casefold()))
    return verdicts


def _token_weight(example: Example, token: Token) -> float:
    insults = [one for one in token.explanations if "insult" in one.steps]
    if example.edits or not insults:
        return example.weight
    # Ordinary texts have stretched insults too, and those are no lesson in leaving a word alone.
    return 0.0 if any("stretched" in one.steps for one in insults) else example.weight * _INSULT_ERROR_WEIGHT


def _read(examples: list[Example], weights: Weights) -> _Table:
    lexicon, table = Lexicon("en", (), (), weights), _Table()
    decoder = Decoder(TokenReader(lexicon, Glyphs(lexicon, weights, True, ()), weights))
    for example in examples:
        bare, _, marks = unwrapped(example.text, decoder)
        example = example._replace(edits=None) if marks else example
        spans, _, marks = decoder.decode(bare, marks, is_garbled=set(example.styles) <= set(weights.garbling_styles))
        table.text_styles.append([style in example.styles for style in weights.styles])
        table.text_weight.append(example.weight)
        for mark, copies in Counter([*marks, *("word" for span in spans if span.token.is_trusted)]).items():
            table.add_token(copies, 0, [((mark,), 0, 0, True)])
        for place, span in enumerate(spans):
            token = span.token
            if token.is_trusted and not span.gains:
                continue
            verdicts = _true_explanations(example, spans, place, decoder) if span.gains else [False]
            weight = any(verdicts) * _token_weight(example, token)
            rows = zip(
                token.explanations,
                span.gains or [0.0] * len(token.explanations),
                verdicts if any(verdicts) else [True] * len(token.explanations),
                strict=True,
            )
            table.add_token(
                not token.is_trusted,
                weight,
                [(one.steps, one.cost - weights.cost(one.steps), gain, is_true) for one, gain, is_true in rows],
            )
    return table


class _Likelihood:
    """The negative log-likelihood of a table's true styles and readings."""

    def __init__(self, table: _Table, names: list[str]) -> None:
        self.columns = {name: torch.tensor(column) for name, column in vars(table).items() if name != "steps"}
        distinct = {steps: place for place, steps in enumerate(dict.fromkeys(table.steps))}
        self.counts = torch.tensor([[counted[name] for name in names] for counted in map(Counter, distinct)]).float()
        self.row = torch.tensor([distinct[steps] for steps in table.steps])

    def _by_token(self, log_shares: torch.Tensor, mask: torch.Tensor | None = None) -> torch.Tensor:
        """Log-sum-exp over each token's explanations."""
        token, shape = self.columns["token"], (len(self.columns["token_text"]), log_shares.shape[1])
        log_shares = log_shares if mask is None else log_shares.masked_fill(~mask[:, None], -1e4)
        peak = torch.full(shape, -1e9).scatter_reduce(
            0, token[:, None].expand_as(log_shares), log_shares.detach(), "amax"
        )
        return torch.zeros(shape).index_add(0, token, (log_shares - peak[token]).clamp(min=-60).exp()).log() + peak

    def __call__(
        self, steps: torch.Tensor, extras: torch.Tensor, priors: torch.Tensor, context: torch.Tensor
    ) -> torch.Tensor:
        data = self.columns
        costs = ((self.counts @ steps)[:, None] + self.counts.sign() @ extras)[self.row] + data["fixed_cost"][:, None]
        evidence = self._by_token(-_LN10 * costs) * data["token_copies"][:, None]
        by_text = torch.zeros(data["text_styles"].shape).index_add(0, data["token_text"], evidence)
        styles = (by_text - _LN10 * priors).log_softmax(1)
        in_context = -_LN10 * (costs - context * data["gain"][:, None])
        readings = self._by_token(in_context, data["is_true"]) - self._by_token(in_context)
        reading_loss = -((readings + styles[data["token_text"]]).logsumexp(1) * data["token_weight"]).sum()
        return reading_loss - (styles.masked_fill(~data["text_styles"], -1e4).logsumexp(1) * data["text_weight"]).sum()


def _refit(tables: list[_Table], weights: Weights, initial: Weights) -> Weights:
    names = list(initial.steps)
    first = torch.tensor([float(initial.steps[name]) for name in names])
    steps = torch.tensor([float(weights.steps[name]) for name in names], requires_grad=True)
    extras = torch.tensor(
        [[style.get(name, 0.0) for style in weights.styles.values()] for name in names], requires_grad=True
    )
    priors = torch.tensor([float(style["prior"]) for style in weights.styles.values()], requires_grad=True)
    context = torch.tensor(weights.context, requires_grad=True)
    likelihoods = [_Likelihood(table, names) for table in tables]
    optimizer = torch.optim.LBFGS(
        [steps, extras, priors, context], max_iter=_ITERATIONS, history_size=40, line_search_fn="strong_wolfe"
    )

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        total = sum(likelihood(steps, extras, priors, context) for likelihood in likelihoods)
        total = total + _PULL_TO_INITIAL * (steps - first).square().sum() + _PULL_TO_ZERO * extras.square().sum()
        total = total + _PULL_ABOVE_LEAST * ((_LEAST_SHARE * first - steps).relu() * (first > 0)).square().sum()
        total.backward()
        return total

    optimizer.step(loss)
    print(f"Loss {loss().item():,.0f}", flush=True)
    styles = {
        style: {"prior": round(prior, 2)}
        | {name: round(cost, 2) for name, cost in zip(names, own, strict=True) if abs(cost) >= 0.05}
        for style, prior, own in zip(weights.styles, priors.tolist(), extras.T.tolist(), strict=True)
    }
    fitted = {name: round(cost, 2) for name, cost in zip(names, steps.tolist(), strict=True)}
    return replace(weights, steps=fitted, styles=styles, context=round(context.item(), 2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--resume", action="store_true", help="start from the present weights")
    options = parser.parse_args()
    initial = replace(load_weights(), **json.loads(Path(__file__).with_name("initial.json").read_bytes()))
    weights = replace(load_weights(), steps={**initial.steps, **load_weights().steps}) if options.resume else initial
    examples = all_examples()
    for _ in range(options.rounds):
        tables = Parallel(_SHARDS)(delayed(_read)(examples[shard::_SHARDS], weights) for shard in range(_SHARDS))
        weights = _refit(tables, weights, initial)
        WEIGHTS_FILE.write_text(json.dumps(asdict(weights), indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main()
