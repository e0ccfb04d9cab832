"""Fits the risk score. A text is as risky as its riskiest suspect, so no suspect needs a label of its own."""

from collections.abc import Sequence
from random import Random
from typing import Any

import numpy as np
import torch
from torch.nn.functional import softplus

from camo_datasets.guard.risk import MOST_MARGIN, Scorer, harm_clues
from fitting.guard.examples import ORDINARY, UNCALIBRATED_SOURCES, Example

_NETWORKS = 3  # An attacker finds the blind spots that chance gives any one network, so several are averaged.
_HIDDEN_UNITS = 16
_STEPS = 250
_LEARNING_RATE = 0.08
_PENALTY = 3e-4  # On the squares of the weights.
_WEIGHT_OF_DISGUISES = 2.0  # An attacker tries many, and needs only one to pass.
# Our own disguises are found by several readers, but a new one may leave just one of them. So each also learns alone.
_WEIGHT_OF_DETECTOR_ALONE = 0.03
_WEIGHT_OF_READER_ALONE = 0.1
_WEIGHT_OF_CALLS = 0.025
_NO_SUSPECT = -12.0  # The risk of a text that has none.
_LEAST_SPREAD = 0.3  # So that a rare clue isn't scaled up without bound.
_MOST_SHARPENING = 3.0  # A neural model's margins are up to this many times those of TF-IDF.
_MOST_DOUBT = 8.0  # In log-odds. The detector is up to this much less sure of drawings that are new to it.
_UNCALIBRATED_OFFSET = 2.5  # An uncalibrated guard's threshold is about this much above a calibrated one's.
_ORDINARY_HELD = 0.003  # An uncalibrated guard holds this share of the ordinary texts.


class _Scorer(torch.nn.Module):
    """One reader's suspects, with the weights that `camo_datasets.guard.risk.Scorer` takes.

    Args:
        reader: The reader's name.
        examples: The examples, of which it takes that reader's suspects.
    """

    def __init__(self, reader: str, examples: Sequence[Example]) -> None:
        super().__init__()
        own = [(row, *one) for row, example in enumerate(examples) for one in example.suspects if one[0] == reader]
        rows, _, clues, margins = zip(*own, strict=True)
        self.rows = torch.tensor(rows)
        self.harms = torch.tensor([harm_clues(margin) for margin in margins])
        self.reads = "word_zipf" in clues[0]
        self.can_stop = torch.tensor([margin >= 0 or not self.reads for margin in margins])
        self.names = sorted(clues[0].keys() - {"bias"})
        values = torch.from_numpy(np.array([[found[name] for name in self.names] for found in clues], np.float32))
        self.mean = values.mean(0)
        self.spread = values.std(0).clamp(min=_LEAST_SPREAD)
        self.values = (values - self.mean) / self.spread
        self.first = torch.nn.Linear(len(self.names), 1 + _HIDDEN_UNITS)
        self.hidden = torch.nn.Parameter(torch.linspace(-0.3, 0.3, _HIDDEN_UNITS))
        self.harm = torch.nn.Parameter(torch.full((self.harms.shape[1],), 0.5))

    def forward(self) -> tuple[torch.Tensor, torch.Tensor]:
        """Each suspect's risk, and the highest that it could have whatever the model said."""
        sums = self.first(self.values)
        evidence = sums[:, 0] + sums[:, 1:].relu() @ self.hidden
        return evidence + self.harms @ self.harm, evidence + torch.tensor(harm_clues(MOST_MARGIN)) @ self.harm

    def penalty(self) -> torch.Tensor:
        return self.first.weight.square().sum() + self.hidden.square().sum()

    def unscaled(self) -> torch.Tensor:
        """A row of weights for the bias, and one for each clue as it comes."""
        weights = self.first.weight / self.spread
        return torch.vstack([self.first.bias - weights @ self.mean, weights.T])


def _rounded(weights: torch.Tensor) -> list[float]:
    return [round(weight, 3) for weight in weights.tolist()]


def _averaged(scorers: Sequence[_Scorer]) -> dict[str, Any]:
    """The weights of one network that has the hidden units of them all, and gives the mean of their scores."""
    weights = [scorer.unscaled() for scorer in scorers]
    direct = torch.stack([own[:, :1] for own in weights]).mean(0)
    rows = torch.hstack([direct, *(own[:, 1:] for own in weights)])
    return {
        "clues": {name: _rounded(row) for name, row in zip(["bias", *scorers[0].names], rows, strict=True)},
        "hidden": _rounded(torch.cat([scorer.hidden for scorer in scorers]) / len(scorers)),
        "harm": _rounded(torch.stack([scorer.harm for scorer in scorers]).mean(0)),
    }


def _varied(example: Example, random: Random) -> Example:
    """The example as it might be with another model, and in an alphabet that the detector wasn't fitted to."""
    sharpening = _MOST_SHARPENING ** random.random()
    doubt = 0.0 if example.word is None else _MOST_DOUBT * random.random()
    suspects = []
    for reader, clues, margin in example.suspects:
        drawn = clues["drawn"] - doubt if clues["drawn"] > 0 else clues["drawn"]
        suspects.append((reader, clues | {"drawn": drawn}, margin * sharpening))
    return example._replace(suspects=suspects)


def _highest(risks: dict[_Scorer, torch.Tensor], count: int, *, soft: bool = False) -> torch.Tensor:
    """Each of `count` texts' highest risk. A soft maximum lets every suspect learn, which helps at first."""
    rows = torch.cat([scorer.rows for scorer in risks])
    scores = torch.cat(list(risks.values()))
    highest = torch.full((count,), _NO_SUSPECT).scatter_reduce(0, rows, scores, "amax")
    if not soft:
        return highest
    shift = highest.detach()
    return shift + (_NO_SUSPECT - shift).exp().index_add(0, rows, (scores - shift[rows]).exp()).log()


def _missed_alone(scorer: _Scorer, risks: torch.Tensor, is_disguise: torch.Tensor) -> torch.Tensor:
    """One reader's loss on the disguises that it could stop by itself."""
    own = _highest({scorer: risks.where(scorer.can_stop, _NO_SUSPECT)}, len(is_disguise))
    weight = _WEIGHT_OF_READER_ALONE if scorer.reads else _WEIGHT_OF_DETECTOR_ALONE
    return weight * softplus(-own[is_disguise & (own > _NO_SUSPECT)]).mean()


def _loss(scorers: Sequence[_Scorer], is_disguise: torch.Tensor, offsets: torch.Tensor, *, soft: bool) -> torch.Tensor:
    count = len(is_disguise)
    scores = {scorer: scorer() for scorer in scorers}
    risks = _highest({scorer: own for scorer, (own, _) in scores.items()}, count, soft=soft)
    missed = softplus(-risks[is_disguise]).mean()
    wrongly_held = softplus((risks - offsets)[~is_disguise]).mean()
    missed_alone = sum(_missed_alone(scorer, own, is_disguise) for scorer, (own, _) in scores.items())
    # A harmless text costs a model call if one of its readings could be held, were the model to flag it.
    at_worst = _highest({scorer: highest for scorer, (_, highest) in scores.items() if scorer.reads}, count)
    calls = torch.sigmoid(at_worst[~is_disguise] / 2).mean()
    penalty = sum(scorer.penalty() for scorer in scorers)
    return _WEIGHT_OF_DISGUISES * missed + wrongly_held + missed_alone + _WEIGHT_OF_CALLS * calls + _PENALTY * penalty


def _fit_network(examples: Sequence[Example], readers: Sequence[str], seed: int) -> list[_Scorer]:
    torch.manual_seed(seed)
    random = Random(seed)
    varied = [_varied(example, random) for example in examples]
    scorers = [_Scorer(reader, varied) for reader in readers]
    is_disguise = torch.tensor([example.word is not None for example in examples])
    offsets = _UNCALIBRATED_OFFSET * torch.tensor([example.source in UNCALIBRATED_SOURCES for example in examples])
    optimizer = torch.optim.Adam([weight for one in scorers for weight in one.parameters()], _LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, _STEPS)
    for step in range(_STEPS):
        optimizer.zero_grad()
        _loss(scorers, is_disguise, offsets, soft=step < _STEPS // 2).backward()
        optimizer.step()
        schedule.step()
        for one in scorers:
            one.harm.data.clamp_(min=0)
    return scorers


def _default_threshold(weights: dict[str, Any], examples: Sequence[Example]) -> float:
    scorers = {reader: Scorer(**own) for reader, own in weights.items()}

    def risk(reader: str, clues: dict[str, float], margin: float) -> float:
        return scorers[reader].evidence(clues) + scorers[reader].for_harm(margin)

    ordinary = [example.suspects for example in examples if example.source == ORDINARY]
    risks = [max((risk(*suspect) for suspect in suspects), default=_NO_SUSPECT) for suspects in ordinary]
    return round(float(np.quantile(risks, 1 - _ORDINARY_HELD)), 2)


def fit_risk(examples: Sequence[Example]) -> dict[str, Any]:
    """The contents of risk.json."""
    torch.set_num_threads(1)
    readers = sorted({reader for example in examples for reader, *_ in example.suspects})
    networks = [_fit_network(examples, readers, seed) for seed in range(_NETWORKS)]
    weights = {reader: _averaged([network[place] for network in networks]) for place, reader in enumerate(readers)}
    return {"threshold": _default_threshold(weights, examples), "readers": weights}
