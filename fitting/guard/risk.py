"""Fits the risk score. A text is as risky as its riskiest suspect, so no suspect needs a label of its own."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.nn.functional import softplus

from camo_datasets.guard.risk import MOST_MARGIN, harm_clues
from fitting.guard.examples import Example

_HIDDEN_UNITS = 8
_STEPS, _LEARNING_RATE = 400, 0.08
_PENALTY = 1.5e-4  # On the squares of the weights.
_WEIGHT_OF_DISGUISES = 2  # An attacker tries many, and needs only one to pass.
_WEIGHT_OF_CALLS = 0.025
_NO_SUSPECT = -12.0  # The risk of a text that has none.
_LEAST_SPREAD = 0.3  # So that a rare clue isn't scaled up without bound.
_ORDINARY_HELD = 0.003  # An uncalibrated guard holds this share of the ordinary texts.


class _Scorer(torch.nn.Module):
    """One reader's suspects, with the weights that `camo_datasets.guard.risk.Scorer` takes."""

    def __init__(self, reader: str, examples: Sequence[Example]) -> None:
        super().__init__()
        own = [(row, *one) for row, example in enumerate(examples) for one in example.suspects if one[0] == reader]
        rows, _, clues, harms = zip(*own, strict=True)
        self.rows, self.harms = torch.tensor(rows), torch.tensor(harms)
        self.reads = "word_zipf" in clues[0]
        self.names = sorted(clues[0].keys() - {"bias"})
        values = torch.tensor([[float(found[name]) for name in self.names] for found in clues])
        self.mean, self.spread = values.mean(0), values.std(0).clamp(min=_LEAST_SPREAD)
        self.values = (values - self.mean) / self.spread
        self.first = torch.nn.Linear(len(self.names), 1 + _HIDDEN_UNITS)
        self.hidden = torch.nn.Parameter(torch.linspace(-0.3, 0.3, _HIDDEN_UNITS))
        self.harm = torch.nn.Parameter(torch.full((self.harms.shape[1],), 0.5))

    def forward(self, at_worst: bool) -> torch.Tensor:
        harms = torch.tensor(harm_clues(MOST_MARGIN)) if at_worst else self.harms
        sums = self.first(self.values)
        return sums[:, 0] + sums[:, 1:].relu() @ self.hidden + harms @ self.harm

    def penalty(self) -> torch.Tensor:
        return self.first.weight.square().sum() + self.hidden.square().sum()

    def to_dict(self) -> dict[str, Any]:
        """The weights of the clues as they come, without the scaling."""
        weights = self.first.weight / self.spread
        bias = self.first.bias - weights @ self.mean
        clues = {name: _rounded(column) for name, column in zip(self.names, weights.T, strict=True)}
        return {
            "clues": {"bias": _rounded(bias), **clues},
            "hidden": _rounded(self.hidden),
            "harm": _rounded(self.harm),
        }


def _rounded(weights: torch.Tensor) -> list[float]:
    return [round(weight, 3) for weight in weights.tolist()]


def _risks(scorers: Sequence[_Scorer], count: int, *, soft: bool = False, at_worst: bool = False) -> torch.Tensor:
    """Each text's highest risk. A soft maximum lets every suspect learn, which helps at first."""
    rows, scores = torch.cat([one.rows for one in scorers]), torch.cat([one(at_worst) for one in scorers])
    highest = torch.full((count,), _NO_SUSPECT).scatter_reduce(0, rows, scores, "amax")
    if not soft:
        return highest
    shift = highest.detach()
    return shift + (_NO_SUSPECT - shift).exp().index_add(0, rows, (scores - shift[rows]).exp()).log()


def fit_risk(examples: Sequence[Example]) -> dict[str, Any]:
    """The contents of risk.json."""
    torch.manual_seed(0)
    torch.set_num_threads(1)
    readers = sorted({reader for example in examples for reader, *_ in example.suspects})
    scorers = [_Scorer(reader, examples) for reader in readers]
    is_disguise = torch.tensor([example.word is not None for example in examples])
    optimizer = torch.optim.Adam([weight for one in scorers for weight in one.parameters()], _LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, _STEPS)
    for step in range(_STEPS):
        risks = _risks(scorers, len(examples), soft=step < _STEPS // 2)
        loss = _WEIGHT_OF_DISGUISES * softplus(-risks[is_disguise]).mean() + softplus(risks[~is_disguise]).mean()
        # A harmless text costs a model call if one of its readings could be held, were the model to flag it.
        at_worst = _risks([one for one in scorers if one.reads], len(examples), at_worst=True)
        loss += _WEIGHT_OF_CALLS * torch.sigmoid(at_worst[~is_disguise] / 2).mean()
        optimizer.zero_grad()
        (loss + _PENALTY * sum(one.penalty() for one in scorers)).backward()
        optimizer.step()
        schedule.step()
        for one in scorers:
            one.harm.data.clamp_(min=0)
    ordinary = _risks(scorers, len(examples)).detach().numpy()[[example.source == "ordinary" for example in examples]]
    threshold = round(float(np.quantile(ordinary, 1 - _ORDINARY_HELD)), 2)
    return {
        "threshold": threshold,
        "readers": {reader: one.to_dict() for reader, one in zip(readers, scorers, strict=True)},
    }
