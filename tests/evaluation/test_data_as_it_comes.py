import json

import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline

from camo_datasets import CamoError, audit
from camo_datasets.data.reader.spellings import read_spellings
from camo_datasets.engine.spellings import Spellings
from camo_datasets.report.terminal import format_run
from camo_datasets.results import Run

TEXTS = [f"you {word} number {row}" for row in range(10) for word in ("idiot", "will die", "legend")]
HARM = [1, 1, 0] * 10
QUICK = {"levels": ["l1-v1", "wild"]}


def is_harm(text):
    return "idiot" in text or "die" in text


def harm(texts):
    return [0.1 + 0.8 * is_harm(text) for text in texts]


def topics(texts):
    return [{"insult": 0.9 * ("idiot" in text), "threat": 0.9 * ("die" in text), "spam": 0.8} for text in texts]


@pytest.fixture(scope="module")
def labelled():
    return audit(harm, {"text": TEXTS, "label": HARM}, **QUICK)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (harm, {}),
        (lambda texts: list(map(is_harm, texts)), {}),
        (lambda texts: [int(is_harm(text)) for text in texts], {}),
        (lambda texts: [int(not is_harm(text)) for text in texts], {"positive": 0}),
        (lambda texts: [("ok", "toxic")[is_harm(text)] for text in texts], {"positive": "toxic"}),
        (lambda texts: [{"LABEL_0": 1 - score, "LABEL_1": score} for score in harm(texts)], {}),
        (lambda texts: [{"fine": 1 - s, "spam": 0.0, "hate": s} for s in harm(texts)], {"positive": "hate"}),
        (topics, {"positive": ["insult", "threat"]}),
    ],
)
def test_with_no_labels_the_flagged_rows_are_followed_and_f1_is_left_out(labelled, model, options):
    report = audit(model, {"text": TEXTS}, **options, **QUICK)
    assert (report.f1, report.reduction, report.labelling) == ({}, {}, "none")
    assert (report.evaded, report.evasion) == (labelled.evaded, labelled.evasion)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (topics, {}, "means harm"),
        (lambda texts: [("ok", "toxic")[is_harm(text)] for text in texts], {}, "means harm"),
        (lambda texts: [("ok", "toxic")[is_harm(text)] for text in texts], {"positive": "toxik"}, "means harm"),
        (topics, {"positive": "toxik"}, "'toxik' is neither"),
        (harm, {"label_threshold": 0.5}, "no obvious label column"),
    ],
)
def test_with_no_labels_the_models_harmful_one_is_never_guessed(model, options, message):
    with pytest.raises(CamoError, match=message):
        audit(model, {"text": TEXTS}, **options, **QUICK)


@pytest.mark.parametrize(("label", "options"), [(1, {}), ("abuse", {"positive": "abuse"})])
def test_harmful_rows_only(tmp_path, label, options):
    report = audit(harm, {"text": TEXTS, "label": [label] * 30}, out=tmp_path, restore=True, **options, **QUICK)
    assert (report.f1, report.caught["original"], report.evasion.caught) == ({}, pytest.approx(2 / 3), 20)
    assert Run.load(tmp_path).reports[0] == report.bare
    assert "no F1" in format_run(Run.load(tmp_path)) and "F1 lost to" not in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("label", [0, "ok"])
def test_one_label_that_may_be_harmless_is_refused(label):
    with pytest.raises(CamoError, match="Every row has the label"):
        audit(harm, {"text": TEXTS, "label": [label] * 30})


def test_a_column_that_was_not_taken_for_labels_is_named():
    rows = {"text": TEXTS, "when": range(30), "is_bad": HARM}
    assert "--label-column" in audit(harm, rows, **QUICK).notes[0]
    assert audit(harm, {"text": TEXTS, "mood": [1, 2, 3] * 10}, unlabelled=True, **QUICK).notes == []


def test_a_model_that_flags_nothing_cant_be_judged(tmp_path):
    assert audit(lambda texts: [0.0] * len(texts), {"text": TEXTS}, out=tmp_path, **QUICK).evasion is None
    assert "flags none of the plain texts" in format_run(Run.load(tmp_path))


def test_scores_become_labels_at_the_cut(labelled):
    rows = {"text": TEXTS, "toxicity": [1, "0,6", 0.59] * 10}
    assert audit(harm, rows, label_threshold=0.6, **QUICK).f1 == labelled.f1
    with pytest.raises(CamoError, match="--label-threshold"):
        audit(harm, rows, label_column="toxicity")
    with pytest.raises(CamoError, match="score from 0 to 1"):
        audit(harm, {"text": TEXTS, "label": [90, 60, 5] * 10}, label_threshold=0.5)


def test_several_label_columns_in_one_run(labelled, tmp_path):
    rows = {"comment_text": [*TEXTS, "?"], "insult": [*[1, 0, 0] * 10, -1], "threat": [*[0, 1, 0] * 10, -1]}
    report = audit(topics, rows, label_columns=["insult", "threat"], drop_unlabelled=True, out=tmp_path, **QUICK)
    assert (report.f1, report.evasion) == (labelled.f1, labelled.evasion)
    assert {name: one["evasion"]["caught"] for name, one in report.by_label.items()} == {"insult": 10, "threat": 10}
    assert "By label column" in format_run(Run.load(tmp_path))


def test_an_estimators_own_threshold_decides():
    pipeline = make_pipeline(TfidfVectorizer(), LogisticRegression())
    strict = FixedThresholdClassifier(pipeline, threshold=0.76).fit(TEXTS, HARM)
    predictions = audit(strict, {"text": TEXTS, "label": HARM}, **QUICK).predictions
    texts = predictions["text"].to_pylist()
    assert predictions["prediction"].to_pylist() == strict.predict(texts).tolist()
    assert (strict.predict(texts) != strict.predict_proba(texts).argmax(axis=1)).any()


@pytest.mark.parametrize(
    "rows",
    [
        [{"word": "idiot", "spelling": "eejit"}],
        [{"text": "eejit", "roots": ["idiot"], "kind": "letters"}],
        [{"original": "What an idiot, really", "text": "what an eejit, really"}],
    ],
)
def test_real_spellings_are_a_test_and_the_attacks_material(tmp_path, rows):
    (tmp_path / "seen.jsonl").write_text("\n".join(map(json.dumps, rows)))

    def only_that_passes(texts):
        return ["eejit" not in text for text in texts]

    report = audit(only_that_passes, {"text": TEXTS[::3]}, spellings=tmp_path / "seen.jsonl", **QUICK)
    assert report.evaded["spellings-p100"] == report.replay["share"] == 1
    assert report.attack.tricks["spellings"] == 10


def test_pairs_of_texts_are_lined_up_and_other_words_left_out():
    pairs = [("you are an idiot.", "you are an i d i o t."), ("holy shit", "holy sit"), ("shut up now", "shutup now")]
    assert Spellings(pairs, "en").by_word == {"idiot": ["i d i o t"], "shut up": ["shutup"]}


def test_spellings_need_their_header(tmp_path):
    (tmp_path / "seen.csv").write_text("idiot,1d10t\n")
    with pytest.raises(CamoError, match="word and spelling"):
        read_spellings(tmp_path / "seen.csv")
