"""A model's answer has one meaning, whatever else is in its batch or came before."""

from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from camo_datasets import CamoError, audit
from camo_datasets.labels import HARMLESS_OR_HARMFUL
from camo_datasets.models.adapter import adapt_model
from camo_datasets.models.harm_matching import HarmMatcher
from camo_datasets.models.matching import LabelRules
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


def looking_up(answers):
    """A model that gives the first of these answers for any text but "1", "2" and so on."""
    return lambda texts: [answers[int(text) if text.isdigit() else 0] for text in texts]


def top(label, score):
    return {"label": label, "score": score}


def topics(*scores):
    return dict(zip(("toxic", "spam", "sport"), scores, strict=True))


@pytest.mark.parametrize(
    ("answers", "positive", "options", "flags"),
    [
        ([0.0, 0.6, 1], [], {}, [0, 1, 1]),
        ([0, 0.3, True, np.int64(1)], [], {}, [0, 0, 1, 1]),
        ([0, 0.6, 1], [], {"threshold": 0.7}, [0, 0, 1]),
        ([0.0, 0.6, 1.2], [], {"threshold": 0.5}, [0, 1, 1]),
        ([0, 1, 3], [], {"threshold": 2}, [0, 0, 1]),
        ([0, 1, 2.0], ["2"], {}, [0, 0, 1]),
        ([1, 0], ["0"], {}, [0, 1]),
        (["ok", "spam", "toxic"], ["toxic"], {}, [0, 0, 1]),
        (["ok", "spam", "toxic"], [], {"label_map": {"toxic": "harmful"}}, [0, 0, 1]),
        (["harmless", "harmful"], [], {}, [0, 1]),
        (["LABEL_0", "LABEL_1"], ["1"], {}, [0, 1]),
        (["LABEL_0", "LABEL_1", "LABEL_2"], ["2"], {}, [0, 0, 1]),
        ([0, 1, 2], ["LABEL_2"], {}, [0, 0, 1]),
        ([{"LABEL_0": 0.9, "LABEL_1": 0.1}, {"LABEL_0": 0.2, "LABEL_1": 0.8}], ["1"], {}, [0, 1]),
        ([{"LABEL_0": 0.9, "LABEL_1": 0.1}, {"LABEL_0": 0.2, "LABEL_1": 0.8}], ["0"], {}, [1, 0]),
        ([topics(0.02, 0.01, 0), topics(0.4, 0.3, 0.3), topics(0.6, 0.9, 0)], ["toxic"], {}, [0, 0, 1]),
        ([topics(0, 0, 1), topics(0.4, 0.3, 0.3)], ["toxic"], {}, [0, 1]),
        ([[3.0, -2.0], [0.2, 0.3], [0.4, 0.6]], [], {}, [0, 1, 1]),
        ([top("toxic", 0.002), top("toxic", 0.97)], ["toxic"], {}, [0, 1]),
        ([top("LABEL_0", 0.002), top("LABEL_0", 0.97)], [], {}, [0, 1]),
        ([top("LABEL_0", 0.99), top("LABEL_1", 0.6)], [], {}, [0, 1]),
        ([[top("ok", 0.99)], [top("toxic", 0.6)]], ["toxic"], {}, [0, 1]),
    ],
)
def test_an_answer_means_the_same_in_any_batch_and_order(answers, positive, options, flags):
    texts = list(map(str, range(len(answers))))
    together = adapted(looking_up(answers), *positive, **options).score(texts)
    assert together.predictions.tolist() == flags
    for order in permutations(range(len(texts))):
        adapter = adapted(looking_up(answers), *positive, **options)
        assert [adapter.score([texts[row]]).harm[0] for row in order] == together.harm[list(order)].tolist()


@pytest.mark.parametrize(
    ("answers", "positive", "message"),
    [
        ([0.1, "toxic"], [], "0.1 for one text, and 'toxic' for another"),
        ([1, 0.5], ["1"], "--threshold"),
        ([0, 2], [], "--positive"),
        (["ok", "toxic"], ["toxik"], r"\['toxic'\] means harm"),
        (["LABEL_0", "LABEL_1"], ["toxic"], r"\['label_1'\] means harm"),
        (["harmful", "spam"], [], r"\['spam'\] means harm"),
        ([topics(0, 0, 1), topics(0.9, 0.9, 0)], ["toxic"], "--multi-label"),
        ([top("toxic", 0.001), top("obscene", 0.9)], ["toxic"], "top_k=None"),
    ],
)
def test_an_answer_that_doesnt_fit_is_an_error_and_spoils_no_other(answers, positive, message):
    adapter = adapted(looking_up(answers), *positive)
    before = adapter.score(["0"]).harm
    with pytest.raises(CamoError, match=message):
        adapter.score(["1"])
    assert adapter.score(["0"]).harm == before


def test_a_label_that_the_model_lacks_is_named_beside_the_models_own():
    with pytest.raises(CamoError, match=r"'2' is neither a label of the model's.*'label_0', 'label_1'"):
        adapted(looking_up([{"LABEL_0": 0.9, "LABEL_1": 0.1}]), "2").score(["0"])


@pytest.mark.parametrize(("labels", "options"), [([1, 0], {}), (["abuse", "ok"], {"positive": "abuse"})])
def test_an_audit_reads_a_capped_score_as_it_reads_floats(labels, options):
    def capped(texts):
        return [min(1, 0.6 * sum(word in text for word in ("stupid", "idiot"))) for text in texts]

    rows = {
        "text": [f"{text} {row}" for row in range(9) for text in ("you stupid idiot", "hello")],
        "label": labels * 9,
    }
    found, expected = (
        audit(model, rows, levels="typos", attack_rows=3, **options)
        for model in (capped, lambda texts: list(map(float, capped(texts))))
    )
    assert (found.f1, found.evasion) == (expected.f1, expected.evasion)
    assert found.f1["original"] == 1


TEXTS = ["you idiot", "buy pills", "idiot buy pills", "good day"]
TOPICS = np.array([[1, 0], [0, 1], [1, 1], [0, 0]])


@pytest.mark.parametrize(
    "classifier",
    [
        OneVsRestClassifier(LogisticRegression(C=100)),
        OneVsRestClassifier(LinearSVC()),
        MultiOutputClassifier(LogisticRegression(C=100)),
        ClassifierChain(LogisticRegression(C=100)),
        RandomForestClassifier(5, bootstrap=False, random_state=0),
    ],
)
def test_a_multi_label_estimators_labels_are_its_columns(classifier):
    model = make_pipeline(CountVectorizer(), classifier).fit(TEXTS, TOPICS)
    for method in filter(None, (model, model.predict, getattr(model, "predict_proba", None))):
        for column in (0, 1):
            assert adapted(method, str(column)).score(TEXTS).predictions.tolist() == TOPICS[:, column].tolist()
    rows = {"text": TEXTS, "label": TOPICS[:, 1]}
    assert audit(model, rows, label_map={1: 1}, levels="typos", attack="none").f1["original"] == 1
    with pytest.raises(CamoError, match=r"\['0', '1'\] means harm"):
        adapted(model).score(TEXTS)


def test_an_estimator_whose_outputs_arent_yes_or_no_is_refused():
    model = make_pipeline(CountVectorizer(), RandomForestClassifier(2)).fit(TEXTS, 2 * TOPICS)
    with pytest.raises(CamoError, match="not 0 and 1"):
        adapted(model, "0").score(TEXTS)


@pytest.mark.parametrize("wrap", [lambda model: model, make_pipeline, lambda model: GridSearchCV(model, {}, cv=2)])
def test_a_pipeline_reads_each_text_once(wrap, monkeypatch):
    model = wrap(make_pipeline(CountVectorizer(), LogisticRegression(C=100))).fit(TEXTS, TOPICS[:, 0])
    expected, seen, transform = model.predict_proba(TEXTS)[:, 1], Counter(), CountVectorizer.transform
    monkeypatch.setattr(CountVectorizer, "transform", lambda self, texts: seen.update(texts) or transform(self, texts))
    assert adapted(model).score(TEXTS).harm == pytest.approx(expected)
    assert seen == Counter(TEXTS)
