"""Finds the weights under which a table's true styles and readings are likeliest."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse

from camo_datasets.restore.steps import KINDS, Step, Style, of_kinds
from camo_datasets.restore.weights import Weights
from fitting.table import Rivals, Table

_LN10 = math.log(10)
_TINY = 1e-30
# The tricks, which are listed from LEET up to DISGUISED, and the readings that no list confirms.
_TRICKS = list(Step)[list(Step).index(Step.LEET) : list(Step).index(Step.DISGUISED)]
_IS_RISKY = np.array([step in _TRICKS or step.kind in ("rare meant", "unlisted meant") for step in Step])
# These steps price one character each. The search adds up many of them, and needs them near their true probabilities.
_PER_CHARACTER = of_kinds("known symbol", "stray symbol", "stray character", "unknown symbol", "guess", "look-alike")
_PER_CHARACTER |= of_kinds("separator", "mask", "leet", "known glyph", "accent", "font", "odd character")
_STEP_PLACES = {step: place for place, step in enumerate(Step)}


@dataclass(frozen=True)
class FitSettings:
    """The fit's chosen settings.

    Args:
        rounds: How often the examples are read again with the weights so far.
        iterations: Of the optimiser, in each round.
        pull_to_rough_cost: Keeps a step near its rough cost, unless the examples insist.
        pull_per_character: The same for the steps that price one character each.
        pull_to_zero: Keeps what a style adds small.
        least_share: The search drops a reading that is far costlier than the best, so the fit never sees it. Unchecked,
            that makes the favoured steps cheaper in every round. So no step falls below this share of its rough cost.
        pull_above_least: How firmly that holds.
        confident: The risks are fitted to the readings that have at least this probability.
        trust_in_rare_steps: For its risk, each step is credited with this many right readings beforehand.
    """

    rounds: int = 2
    iterations: int = 120
    pull_to_rough_cost: float = 15.0
    pull_per_character: float = 200.0
    pull_to_zero: float = 1.5
    least_share: float = 0.5
    pull_above_least: float = 1_000.0
    confident: float = 0.8
    trust_in_rare_steps: float = 5.0


class _Product(torch.autograd.Function):
    """A constant sparse matrix times a tensor. SciPy does that far more quickly than torch."""

    @staticmethod
    def forward(context, matrix, tensor):
        context.matrix = matrix
        return torch.from_numpy(matrix @ tensor.detach().numpy())

    @staticmethod
    def backward(context, gradient):
        return None, torch.from_numpy(context.matrix.T @ gradient.numpy())


def _matrix(rows, columns, shape, values=None):
    return sparse.csr_matrix((np.ones(len(rows), np.float32) if values is None else values, (rows, columns)), shape)


class _Rivals:
    """Gives the share of each explanation, in each style, before they are scaled to add up to one."""

    def __init__(self, rivals: Rivals) -> None:
        size = len(rivals.steps)
        rows = [row for row, steps in enumerate(rivals.steps) for _ in steps]
        self.counts = _matrix(rows, [_STEP_PLACES[step] for steps in rivals.steps for step in steps], (size, len(Step)))
        kinds = _matrix(range(len(Step)), [KINDS.index(step.kind) for step in Step], (len(Step), len(KINDS)))
        has_kind = (self.counts @ kinds).toarray() > 0
        packed = np.packbits(has_kind, axis=1)
        _, firsts, which = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True)
        self._kind_sets = torch.tensor(has_kind[firsts]).float()
        self._kind_set_of = _matrix(range(size), which, (size, len(firsts)))
        self._fixed_cost = torch.tensor(rivals.fixed_cost)
        self.token = torch.tensor(rivals.token)
        self._tokens = rivals.count
        self.by_token = _matrix(rivals.token, range(size), (rivals.count, size))

    def shares(self, steps: torch.Tensor, extras: torch.Tensor, gains: torch.Tensor | float = 0.0) -> torch.Tensor:
        costs = _Product.apply(self.counts, steps) + self._fixed_cost - gains
        least = torch.full((self._tokens,), math.inf).scatter_reduce(0, self.token, costs.detach(), "amin")
        factors = _Product.apply(self._kind_set_of, torch.exp((-_LN10 * self._kind_sets @ extras).clamp(-25, 25)))
        return torch.exp((-_LN10 * (costs - least[self.token])).clamp(min=-30))[:, None] * factors


class _Model:
    """The restorer's arithmetic for a whole table at once."""

    def __init__(self, table: Table, weights: Weights) -> None:
        self._evidence = _Rivals(table.evidence)
        self.choices = _Rivals(table.choices)
        texts, tokens = zip(*table.occurrences, strict=True)
        counts = np.array(list(table.occurrences.values()), np.float32)
        self._occurrences = _matrix(texts, tokens, (len(table.text_weight), table.evidence.count), counts)
        self._text_styles = torch.tensor(table.text_styles)
        self._text_weight = torch.tensor(table.text_weight)
        self._choice_text = torch.tensor(table.choice_text)
        self._gain = torch.tensor(table.gain)
        self.choice_weight = torch.tensor(table.choice_weight)
        self.truth = np.array(table.truth, np.float32)
        self._true_by_token = self.choices.by_token.multiply(self.truth).tocsr().astype(np.float32)
        self._has_truth = torch.tensor(self._true_by_token.sum(axis=1).A1 > 0)

        self.steps = torch.tensor([float(weights.steps[step]) for step in Step], requires_grad=True)
        extras = [[weights.styles[style].get(kind, 0.0) for style in Style] for kind in KINDS]
        self._extras = torch.tensor(extras, requires_grad=True)
        self.priors = torch.tensor([float(weights.priors[style]) for style in Style], requires_grad=True)
        self.context = torch.tensor(weights.context, requires_grad=True)
        self.parameters = [self.steps, self._extras, self.priors, self.context]
        # The steps' own costs are those of the first style, and a step of no kind is the same in all.
        self._is_free = torch.tensor(
            [[style is not Style.ONE_WORD and kind != "none" for style in Style] for kind in KINDS]
        )

    @property
    def extras(self) -> torch.Tensor:
        return self._extras * self._is_free

    def _log_styles(self) -> torch.Tensor:
        totals = _Product.apply(self._evidence.by_token, self._evidence.shares(self.steps, self.extras))
        return (_Product.apply(self._occurrences, totals.log()) - _LN10 * self.priors).log_softmax(1)

    def loss(self) -> torch.Tensor:
        """The negative log-likelihood of the true styles and readings."""
        styles = self._log_styles()
        style_loss = -(styles.masked_fill(~self._text_styles, -1e4).logsumexp(1) * self._text_weight).sum()
        shares = self.choices.shares(self.steps, self.extras, self.context * self._gain)
        truth = _Product.apply(self._true_by_token, shares) / _Product.apply(self.choices.by_token, shares)
        likelihoods = (truth * styles.exp()[self._choice_text]).sum(1)
        return style_loss - ((likelihoods + _TINY).log() * self.choice_weight * self._has_truth).sum()

    @torch.no_grad()
    def probabilities(self) -> torch.Tensor:
        """The probability of each explanation of each doubtful token."""
        shares = self.choices.shares(self.steps, self.extras, self.context * self._gain)
        scales = self._log_styles().exp()[self._choice_text] / _Product.apply(self.choices.by_token, shares)
        return (shares * scales[self.choices.token]).sum(1)


def _minimise(loss: Callable[[], torch.Tensor], parameters: list[torch.Tensor], iterations: int) -> float:
    optimizer = torch.optim.LBFGS(parameters, max_iter=iterations, history_size=50, line_search_fn="strong_wolfe")

    def step() -> torch.Tensor:
        optimizer.zero_grad()
        total = loss()
        total.backward()
        return total

    optimizer.step(step)
    return loss().item()


def _risks(model: _Model, settings: FitSettings) -> list[float]:
    """For each step, how often a confident reading that takes it is wrong, beyond what its probability says."""
    probabilities = model.probabilities()
    is_disguise = model.choices.counts[:, _STEP_PLACES[Step.DISGUISED]].toarray().ravel() > 0
    is_known = (model.truth == 0) | (model.truth == 1)
    rows = np.flatnonzero((probabilities.numpy() >= settings.confident) & is_disguise & is_known)
    has_step = torch.tensor((model.choices.counts[rows].toarray() > 0) & _IS_RISKY).float()
    stated = probabilities[rows].clamp(max=0.9999)
    is_true = torch.tensor(model.truth[rows] == 1)
    weight = model.choice_weight[model.choices.token[rows]]
    logits = torch.full((len(Step),), -5.0, requires_grad=True)

    def loss() -> torch.Tensor:
        right = stated * (has_step @ torch.nn.functional.logsigmoid(-logits)).exp()
        prior = settings.trust_in_rare_steps * torch.nn.functional.logsigmoid(-logits).sum()
        return -(torch.where(is_true, right, 1 - right).log() * weight).sum() - prior

    _minimise(loss, [logits], settings.iterations)
    return (logits.sigmoid() * has_step.any(0)).tolist()


def refit(table: Table, weights: Weights, settings: FitSettings) -> Weights:
    """The weights that fit the table best. The optimiser starts from the given ones."""
    model = _Model(table, weights)
    rough = torch.tensor([float(step.rough_cost) for step in Step])

    is_per_character = torch.tensor([step in _PER_CHARACTER for step in Step])
    pulls = torch.where(is_per_character, settings.pull_per_character, settings.pull_to_rough_cost)

    def loss() -> torch.Tensor:
        shortfalls = (settings.least_share * rough - model.steps).relu() * (rough > 0)
        return (
            model.loss()
            + (pulls * (model.steps - rough).square()).sum()
            + settings.pull_to_zero * model.extras.square().sum()
            + settings.pull_above_least * shortfalls.square().sum()
        )

    print(f"Loss {_minimise(loss, model.parameters, settings.iterations):,.0f}", flush=True)
    styles = {
        style: {kind: round(cost, 2) for kind, cost in zip(KINDS, own, strict=True) if round(cost, 2)}
        for style, own in zip(Style, model.extras.T.tolist(), strict=True)
    }
    return Weights(
        steps={step: round(cost, 2) for step, cost in zip(Step, model.steps.tolist(), strict=True)},
        priors={style: round(cost, 2) for style, cost in zip(Style, model.priors.tolist(), strict=True)},
        styles=styles,
        context=round(model.context.item(), 2),
        risks={step: round(risk, 4) for step, risk in zip(Step, _risks(model, settings), strict=True) if risk > 5e-5},
    )
