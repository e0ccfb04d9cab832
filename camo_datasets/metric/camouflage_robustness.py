"""F1-macro and performance reduction under word camouflage, for the `evaluate` library."""

from collections.abc import Sequence
from typing import Any

import datasets
import evaluate
import numpy as np

from camo_datasets.metric.scoring import f1_macro, is_collapsed, reduction

_INPUTS = """
Args:
    predictions: The predicted labels on the camouflaged texts, as whole numbers or names.
    references: The true labels.
    original_predictions: Optional. The predicted labels on the same rows before camouflage.
Returns:
    f1_macro, and with original_predictions also original_f1_macro and performance_reduction, all as fractions.
    The reduction is None if the model gives one answer on the original texts.
"""


def _labels(name: str, values: Any) -> Any:
    labels = np.asarray(values)
    if labels.dtype.kind == "U":
        return labels
    if labels.dtype.kind not in "biuf" or labels.ndim != 1 or not np.all(labels == np.round(labels.astype(float))):
        raise ValueError(
            f"{name} must be class labels, with none missing. Apply a threshold or argmax to scores first."
        )
    return labels.astype(np.int64)


class CamouflageRobustness(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        # Numbers are taken as floats, because `evaluate` would silently cut a score of 0.9 to the label 0.
        kinds = (datasets.Value("float64"), datasets.Value("string"))
        return evaluate.MetricInfo(
            description=__doc__,
            citation="Huertas-García et al. 2024, Camouflage is all you need. arXiv:2402.09874",
            inputs_description=_INPUTS,
            features=[datasets.Features({"predictions": kind, "references": kind}) for kind in kinds],
        )

    def _compute(
        self, predictions: Sequence[Any], references: Sequence[Any], original_predictions: Sequence[Any] | None = None
    ) -> dict[str, float | None]:
        truth = _labels("references", references)
        f1 = f1_macro(truth, _labels("predictions", predictions))
        if original_predictions is None:
            return {"f1_macro": f1}
        # `evaluate` has turned names such as "1" into numbers in the other two inputs.
        original = np.asarray(original_predictions)
        original = _labels("original_predictions", original.astype(float) if truth.dtype.kind == "i" else original)
        if original.dtype.kind != truth.dtype.kind:
            raise ValueError("original_predictions and references must both be names, or both be numbers.")
        original_f1 = f1_macro(truth, original)
        lost = None if is_collapsed(truth, original) or not original_f1 else float(reduction(original_f1, [f1]))
        return {"f1_macro": f1, "original_f1_macro": original_f1, "performance_reduction": lost}
