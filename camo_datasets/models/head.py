"""From a classifier's logits to its scores, whichever library has run it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from camo_datasets.models.outputs import HARM, Outputs


@dataclass(frozen=True)
class Head:
    """What a classifier's logits mean.

    Attributes:
        labels: One for each logit.
        activation: What turns the logits into scores.
        multi_label: The scores are independent of each other.
    """

    labels: Sequence[str]
    activation: Literal["softmax", "sigmoid", "none"]
    multi_label: bool

    def outputs(self, logits: NDArray[np.float64], truncated: NDArray[np.bool_]) -> Outputs:
        names = (HARM,) if list(self.labels) == ["LABEL_0"] else tuple(self.labels)
        kind: Literal["independent", "exclusive"] = "independent" if self.multi_label else "exclusive"
        return Outputs(names, self._scores(logits), kind, truncated=truncated)

    def _scores(self, logits: NDArray[np.float64]) -> NDArray[np.float64]:
        if self.activation == "none":
            return logits
        if self.activation == "sigmoid":
            return np.exp(-np.logaddexp(0, -logits))
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def log_odds_errors(self, rough: NDArray[np.float64], exact: NDArray[np.float64]) -> NDArray[np.float64]:
        """Gives, for each row, the most by which the log-odds of a label, or of several together, can differ."""
        errors = rough - exact
        return np.ptp(errors, axis=1) if self.activation == "softmax" else np.abs(errors).max(axis=1)
