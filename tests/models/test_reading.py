"""A model's answer has one meaning, whatever else is in its batch or came before."""

import numpy as np
import pytest

from camo_datasets.models.adapter import adapt_model
from camo_datasets.models.labels import HARMLESS_OR_HARMFUL
from camo_datasets.models.matching import HarmMatcher, LabelRules
from camo_datasets.models.options import ModelOptions


def adapted(model, *positive, **options):
    settings = ModelOptions(**options)
    rules = LabelRules(positive, settings.label_map, settings.threshold)
    return adapt_model(model, HarmMatcher(HARMLESS_OR_HARMFUL, rules), settings)


@pytest.mark.parametrize(
    ("answer", "positive", "expected"),
    [
        (0.7, [], {"harmful": 0.7}),
        ("toxic", ["toxic"], {"toxic": 1}),
        ({"Hate": 0.3, "ok": 0.6, "spam": 0.1}, ["hate", "spam"], {"Hate": 0.3, "spam": 0.1}),
        ({"insult": 0.9, "threat": 0.2, "sport": 0.8}, ["insult", "threat"], {"insult": 0.9, "threat": 0.2}),
        ({"ok": 3.0, "toxic": 3.0}, ["toxic"], {"toxic": 0.5}),
    ],
)
def test_each_label_that_means_harm_is_a_category(answer, positive, expected):
    adapter = adapted(lambda texts: [None if text == "?" else answer for text in texts], *positive)
    categories = adapter.score(["?", "text"]).categories
    assert {name: scores[1] for name, scores in categories.items()} == pytest.approx(expected)
    assert all(np.isnan(scores[0]) for scores in categories.values())
