"""Scores a model that camo has trained, by the same path as an audit."""

from dataclasses import replace

from camo_datasets.evaluation.attacking import AttackPlan
from camo_datasets.evaluation.evaluate import evaluate_both_ways
from camo_datasets.evaluation.suite import Suite
from camo_datasets.models.adapter import adapt_model
from camo_datasets.models.classifier import Classifier
from camo_datasets.models.matching import LabelMatcher, LabelRules
from camo_datasets.models.options import ModelOptions
from camo_datasets.results import Report


def score_trained(
    classifier: Classifier, suite: Suite, name: str, plan: AttackPlan | None, *, progress: bool
) -> Report:
    """Scores a classifier whose labels are the data's. Under torchrun, every process must call this."""
    matcher = LabelMatcher(suite.classes, LabelRules(trained_on_data=True))
    adapter = adapt_model(replace(classifier, distributed=True), matcher, ModelOptions(progress=progress))
    return evaluate_both_ways(adapter, suite, name, plan)
