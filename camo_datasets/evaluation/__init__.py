"""The one path to a score. A sweep and an audit both hand it a function from texts to scores."""

from camo_datasets.evaluation.attacking import add_attack
from camo_datasets.evaluation.evaluate import evaluate
from camo_datasets.evaluation.figures import compare
from camo_datasets.evaluation.matching import Judge, Matching
from camo_datasets.evaluation.subject import Subject, classifier_subject, make_subject
from camo_datasets.evaluation.suite import DEFAULT_LEVELS, Suite, draw_suite, stored_suite

__all__ = [
    "DEFAULT_LEVELS",
    "Judge",
    "Matching",
    "Subject",
    "Suite",
    "add_attack",
    "classifier_subject",
    "compare",
    "draw_suite",
    "evaluate",
    "make_subject",
    "stored_suite",
]
