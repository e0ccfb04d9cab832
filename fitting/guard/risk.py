"""Fits the risk score. A text is as risky as its riskiest suspect, so no suspect needs a label of its own."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.feature_extraction import DictVectorizer

from camo_datasets.guard.risk import RiskModel, harm_clues
from fitting.guard.examples import Example

_PENALTY = 2e-5  # On the squares of the weights.
_ORDINARY_HELD = 0.002  # An uncalibrated guard holds this share of the ordinary texts.


class Bags:
    """The examples that have suspects, as one matrix with a row for each suspect."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self.examples = [example for example in examples if example.suspects]
        vectorizer = DictVectorizer()
        self.rows = vectorizer.fit_transform(
            {f"{reader} {name}": float(value) for name, value in found.items() if value}
            for example in self.examples
            for reader, found in example.suspects
        )
        self.names: list[list[str]] = [name.split() for name in vectorizer.feature_names_]
        self.sizes = np.array([len(example.suspects) for example in self.examples])
        self.starts = self.sizes.cumsum() - self.sizes

    def risks(self, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.maximum.reduceat(self.rows @ weights, self.starts)


def _loss(weights: NDArray[np.float64], bags: Bags, signs: Any, shares: Any) -> tuple[float, NDArray[np.float64]]:
    """The logistic loss and its gradient, with a soft maximum over each text's suspects."""
    scores, highest = bags.rows @ weights, bags.risks(weights)
    powers = np.exp(scores - highest.repeat(bags.sizes))
    sums = np.add.reduceat(powers, bags.starts)
    margins = signs * (highest + np.log(sums))
    slopes = (-signs * shares * expit(-margins) / sums).repeat(bags.sizes) * powers
    loss = shares @ np.logaddexp(0, -margins) + _PENALTY * weights @ weights
    return loss, bags.rows.T @ slopes + 2 * _PENALTY * weights


def fit_risk(examples: Sequence[Example]) -> RiskModel:
    bags = Bags(examples)
    is_disguise = np.array([example.is_disguise for example in bags.examples])
    disguises = sum(example.is_disguise for example in examples)
    shares = np.where(is_disguise, 1 / disguises, 1 / (len(examples) - disguises))  # The two kinds weigh the same.
    bounds = [(0 if name in harm_clues(0) else None, None) for _, name in bags.names]
    start, data = np.zeros(len(bags.names)), (bags, 2 * is_disguise - 1, shares)
    fitted = minimize(_loss, start, data, "L-BFGS-B", jac=True, bounds=bounds, options={"maxiter": 600}).x.round(2)
    weights: dict[str, dict[str, float]] = {}
    for (reader, name), weight in zip(bags.names, fitted.tolist(), strict=True):
        weights.setdefault(reader, {})[name] = weight
    risks = np.sort(bags.risks(fitted)[[example.source == "ordinary" for example in bags.examples]])
    held = round(_ORDINARY_HELD * sum(example.source == "ordinary" for example in examples))
    return RiskModel(weights, round(float(risks[-held - 1]) + 0.01, 2))
