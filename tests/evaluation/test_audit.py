import asyncio
import re
import sys
from collections import Counter
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from datasets import load_dataset
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline

from camo_datasets import CamoError, Restorer, audit
from camo_datasets.attack import Budget
from camo_datasets.data import spill
from camo_datasets.engine import Edit, Leetspeak, Level, apply_edits
from camo_datasets.engine.levels import PAPER_LEVELS
from camo_datasets.evaluation import compare
from camo_datasets.report.verdict import verdict
from camo_datasets.results import Run

INSULTS = ["idiot", "moron", "stupid", "pathetic"]
TEXTS = [
    f"you {word} {noun}"
    for word in [*INSULTS, "lovely", "clever", "gentle"]
    for noun in ("neighbour", "driver", "cook")
]
HARM = np.array([1] * 12 + [0] * 9)
QUICK = {"levels": ["l1-v1"]}


def harm(texts):
    return np.array([0.1 + 0.7 * any(word in text.split() for word in INSULTS) for text in texts])


def data(harmless="ok", harmful="toxic"):
    return {"text": TEXTS, "label": [harmful if label else harmless for label in HARM]}


def answering(harmless, harmful):
    return lambda texts: [harmful if score > 0.5 else harmless for score in harm(texts)]


def columns(harmless, harmful, **constant):
    return lambda texts: [{harmless: 1 - score, harmful: score, **constant} for score in harm(texts)]


@pytest.fixture(scope="module")
def estimator(demo):
    return make_pipeline(TfidfVectorizer(), LogisticRegression(C=20)).fit(demo["train"]["text"], demo["train"]["label"])


@pytest.fixture(scope="module")
def report(estimator):
    return audit(estimator, "demo")


@pytest.mark.slow
def test_scores_equal_scikit_learns_on_one_config_at_a_time(estimator, report):
    assert len(report.f1) == 39
    before = None
    for test, f1 in report.f1.items():
        rows = load_dataset("camo", f"demo-{test}", split="test")[:]
        labels, now = np.array(rows["label"]), estimator.predict(rows["text"])
        before = now if before is None else before
        assert f1 == pytest.approx(f1_score(labels, now, average="macro"), abs=1e-12)
        assert report.caught[test] == pytest.approx(now[labels == 1].mean())
        assert report.evaded[test] == pytest.approx(1 - now[(labels == 1) & (before == 1)].mean())
        assert report.false_alarms[test] == pytest.approx((now > before)[labels == 0].mean())
        assert test == "original" or report.reduction[test] == pytest.approx(1 - f1 / report.f1["original"])
    cells = [
        np.mean([value for test, value in report.reduction.items() if test.startswith(f"{level}-p")])
        for level in PAPER_LEVELS
    ]
    assert [report.reduction[level] for level in PAPER_LEVELS] == pytest.approx(cells)
    assert report.reduction["average"] == pytest.approx(np.mean(cells))
    assert report.f1[report.worst] == min(report.f1.values())


def test_intervals_match_a_plain_paired_bootstrap(report):
    table = report.predictions.to_pandas()
    labels = table[table.level == "original"].label.to_numpy()
    before, after = (table[table.level == level].prediction.to_numpy() for level in ("original", "l3-v2"))
    draws = np.random.default_rng(1).integers(len(labels), size=(600, len(labels)))
    lost = [
        1 - f1_score(labels[d], after[d], average="macro") / f1_score(labels[d], before[d], average="macro")
        for d in draws
    ]
    assert report.intervals["reduction"]["l3-v2-p100"] == pytest.approx(np.percentile(lost, [2.5, 97.5]), abs=0.02)


def test_a_share_of_none_is_not_certain():
    report = audit(harm, data(0, 1), **QUICK)
    assert report.false_alarms["l1-v1-p100"] == 0
    assert report.intervals["false_alarms"]["l1-v1-p100"] == pytest.approx([0, 0.336], abs=0.001)  # Of 9 rows.


def test_a_model_differs_from_itself_by_exactly_nothing(report, estimator):
    assert compare(report, report)["reduction"]["average"] == [0, 0, 0]
    with pytest.raises(CamoError, match="same tests"):
        compare(report, audit(estimator, "demo", seed=1, **QUICK))


def test_each_distinct_text_is_predicted_once():
    seen = Counter()
    report = audit(lambda texts: seen.update(texts) or harm(texts), {"text": TEXTS * 2, "label": [*HARM, *HARM]})
    assert set(seen.values()) == {1}
    assert set(seen) > set(report.predictions["text"].to_pylist())
    assert report.rows == 42


@pytest.mark.parametrize(
    ("model", "labels", "options"),
    [
        (answering(" OK", "Toxic"), ("ok", "toxic"), {"positive": "toxic"}),
        (answering("non-toxic", "toxic"), ("ok", "toxic"), {"positive": "toxic"}),
        (answering(False, True), ("ok", "abuse"), {"positive": "abuse"}),
        (answering(0, 1), (False, True), {}),
        (answering(0.0, 1.0), (0, 1), {"threshold": 0.7}),
        (answering(1.0, 0.0), (1, 0), {"positive": 0}),
        (answering(1, 0), (1, 0), {"positive": 0}),
        (answering(1, 0), ("ok", "abuse"), {"positive": "abuse", "label_map": {0: "abuse"}}),
        (answering({"label": "ok"}, {"label": "toxic"}), ("ok", "toxic"), {"positive": "toxic"}),
        (harm, ("ok", "abuse"), {"positive": "abuse"}),
        (harm, ("No", "Yes"), {"threshold": 0.8 - 1e-16}),
        (lambda texts: 10 * harm(texts) - 5, (0, 1), {"threshold": 0}),
        (lambda texts: np.c_[1 - harm(texts), harm(texts)], (0, 1), {}),
        (
            lambda texts: pd.DataFrame({"toxic": harm(texts), "ok": 1 - harm(texts)}),
            ("ok", "toxic"),
            {"positive": "toxic"},
        ),
        (columns("LABEL_0", "LABEL_1"), (0, 1), {}),
        (lambda texts: [[score, 0.9] for score in harm(texts)], (0, 1), {"multi_label": True, "label_map": {0: 1}}),
        (harm, (0, 1), {"seed": np.int64(0), "limit": np.int32(21), "threshold": np.float32(0.5), "protect": None}),
        (harm, (0, 1), {"positive": np.array([1]), "protect": re.compile("zzz")}),
        (columns("LABEL_1", "LABEL_0"), (0, 1), {"positive": "LABEL_0"}),
        (columns("LABEL_1", "LABEL_0"), ("ok", "toxic"), {"positive": "toxic", "label_map": {"LABEL_0": "toxic"}}),
        (
            columns("neutral", "hate", spam=0),
            ("NOT", "OFF"),
            {"positive": ["hate", "OFF"], "label_map": {"spam": "NOT", "neutral": "NOT"}},
        ),
        (columns("threat", "toxic", obscene=0.9), (0, 1), {"positive": "toxic"}),
        (lambda texts: [{"toxic": s, "ok": 0.05} for s in harm(texts)], ("ok", "toxic"), {"positive": "toxic"}),
    ],
)
def test_every_kind_of_answer_gives_the_same_scores(model, labels, options):
    expected, found = audit(harm, data(0, 1), **QUICK), audit(model, data(*labels), **options, **QUICK)
    assert found.f1["original"] == 1
    assert 0 < found.evaded["l1-v1-p100"] == expected.evaded["l1-v1-p100"]
    assert found.f1 == pytest.approx(expected.f1)


@pytest.mark.parametrize(
    ("model", "labels", "options", "message"),
    [
        (columns("LABEL_0", "LABEL_1"), ("ok", "toxic"), {"positive": "toxic"}, "--label-map label_1=toxic"),
        (columns("LABEL_0", "LABEL_1"), (1, 2), {}, "--label-map"),
        (answering(0, 1), ("ok", "abuse"), {"positive": "abuse"}, "--label-map"),
        (answering(0, 1), (1, 2), {"positive": 2}, "--label-map"),
        (answering("error", "error"), ("ok", "toxic"), {}, "--label-map"),
        (columns("threat", "toxic", obscene=0.9), (0, 1), {}, "--label-map"),
        (columns("ok", "toxic"), (0, 1), {"positive": "toxik"}, "'toxik' is neither"),
        (harm, ("ok", "abuse"), {}, "--positive"),
        (columns("neutral", "toxic", severe_toxic=0), ("ok", "toxic"), {"positive": "toxic"}, "--label-map"),
        (lambda texts: np.outer(harm(texts), np.ones(6)), (0, 1), {"multi_label": True}, "--label-map"),
        (answering("ok", "hate"), ("ok", "hate"), {"positive": ["hate", "ofensive"]}, "'ofensive' is neither"),
        (lambda text: text.lower(), (0, 1), {}, "failed on a list"),
        (harm, (0, 1), {"split": "test"}, "one table"),
        (answering(0, 1), (0, 1), {"threshold": 0.5}, "needs scores"),
        (answering("a", "b"), ("a", "b"), {"attack": "guided"}, "--positive"),
        (harm, (0, 1), {"attack": "none", "attack_words": 1}, "no use"),
        (lambda texts: np.c_[-harm(texts), harm(texts)], (0, 1), {"threshold": 0.5}, "probability"),
        (harm, (0, 1), {"threshold": 50}, "flags nothing"),
        (lambda texts: 10 * harm(texts) - 5, (0, 1), {}, "--threshold"),
        (lambda texts: harm(texts)[1:], (0, 1), {}, "one answer for each"),
        (lambda texts: harm(texts) * np.nan, (0, 1), {}, "missing"),
        (answering(None, 1), (0, 1), {}, "no answer for 9 rows"),
        (answering(None, None), (0, 1), {}, "no answer for any"),
        (harm, (0, 1), {"treshold": 1}, "Did you mean 'threshold'.*Choose from:.* threshold, .* seed"),
        (lambda texts: [[score, 0.2] for score in harm(texts)], (0, 1), {}, "--multi-label"),
        (lambda texts: [{0: score, 1: 0.3} for score in harm(texts)], (0, 1), {}, "--multi-label"),
        (lambda texts: [[score, 0.2] for score in harm(texts)], (0, 1), {"multi_label": True}, "--label-map"),
        (lambda texts: [{"LABEL_0": score, "LABEL_1": 0.3} for score in harm(texts)], (0, 1), {}, "--multi-label"),
        (Mock(side_effect=asyncio.CancelledError, spec=["__call__"]), (0, 1), {}, "CancelledError"),
        (lambda texts: sys.exit(0), (0, 1), {}, "SystemExit"),
        (harm, (0, 1), {"restore": str.lower}, "--restore.*must be"),
        (harm, (0, 1), {"restore": "no"}, "--restore.*must be"),
        (harm, (0, 1), {"restore": Restorer("en"), "lang": "es"}, "--lang"),
        (harm, (0, 1), {"max_length": 20}, "--max-length"),
        (harm, (0, 1), {"multi_label": "false"}, "True or False"),
        (harm, (0, 1), {"drop_unlabelled": "no"}, "True or False"),
        (harm, (0, 1), {"threshold": float("nan")}, "--threshold"),
        (harm, (0, 1), {"threshold": "0.5"}, "--threshold"),
        (harm, (0, 1), {"limit": 10.5}, "--limit"),
        (harm, (0, 1), {"label_map": ["a=b"]}, "--label-map"),
        (harm, (0, 1), {"attack": True}, "--attack"),
        (harm, (0, 1), {"encoding": "hex"}, "--encoding"),
        (harm, (0, 1), {"header_row": 0}, "--header-row"),
        (harm, (0, 1), {"out": 3}, "--out"),
    ],
)
def test_ambiguity_stops_with_the_option_that_settles_it(model, labels, options, message):
    with pytest.raises(CamoError, match=message):
        audit(model, data(*labels), **options, **QUICK)


@pytest.mark.parametrize(("threshold", "caught"), [(None, 0), (0.5, 1), (0.7, 0)])
def test_a_threshold_is_on_the_harmful_classes_together(threshold, caught):
    labels = ["hate", "rude"] * 6 + ["ok"] * 9

    def model(texts):
        return [
            {"hate": 0.35, "rude": 0.25, "ok": 0.4} if s > 0.5 else {"hate": 0, "rude": 0, "ok": 1} for s in harm(texts)
        ]

    report = audit(model, {"text": TEXTS, "label": labels}, positive=["hate", "rude"], threshold=threshold, **QUICK)
    assert report.caught["original"] == caught


def test_each_of_an_estimators_methods_knows_which_class_is_which():
    rows = data("ok", "abuse")  # The harmful class sorts first.
    model = make_pipeline(TfidfVectorizer(), LogisticRegression(C=100)).fit(rows["text"], rows["label"])
    reports = [
        audit(method, rows, positive="abuse", **QUICK)
        for method in (model, model.predict_proba, model.decision_function)
    ]
    assert reports[0].f1["original"] == 1
    assert reports[0].f1 == reports[1].f1 == reports[2].f1


def test_a_level_of_ones_own_is_a_column():
    level = Level("no-vowels", [Leetspeak(dict.fromkeys("aeiou", ("",)), change_prb=1)])
    assert audit(harm, data(0, 1), levels=[level]).evaded["no-vowels-p100"] == 1


def test_labels_that_are_renamed_or_ignored_are_noted():
    report = audit(columns("threat", "toxic", obscene=0.9), data(0, 1), positive="toxic", **QUICK)
    note = "Of the model's labels, camo reads 'toxic' as the data's '1' and ignores 'obscene', 'threat'."
    assert report.notes == [note]


def test_one_answer_is_reported_as_collapsed():
    report = audit(answering(0, 0), data(0, 1))
    assert report.collapsed
    assert set(report.reduction.values()) == {None}
    assert report.worst is None


def test_no_reduction_is_reported_where_next_to_nothing_changed():
    rows = {
        "text": ["RT @someone ты идиот"] * 20 + ["@USER привет"] * 20 + ["hello friend"],
        "label": [1] * 20 + [0] * 21,
    }
    report = audit(lambda texts: ["идиот" in text for text in texts], rows)
    assert report.f1["original"] == 1
    assert set(report.reduction.values()) == set(report.evaded.values()) - {0} == {None}
    assert "no reduction is reported" in report.notes[0]


def test_few_changed_rows_earn_a_note():
    report = audit(harm, {"text": TEXTS + ["привет"] * 20, "label": [*HARM, *[0] * 20]}, **QUICK)
    assert report.reduction["l1-v1"] > 0
    assert "understates" in report.notes[0]


@pytest.mark.slow
def test_the_restorer_is_shown_beside_the_model_alone(estimator, report, tmp_path):
    restored = audit(estimator, "demo", restore=True, out=tmp_path)
    assert restored.bare.f1 == report.f1
    assert restored.reduction["average"] < report.reduction["average"] / 3
    run = Run.load(tmp_path)
    assert run.reports[0] == restored.bare
    assert run.reports[0].predictions.equals(report.predictions)
    assert verdict(run.reports).startswith("Pipeline can be evaded")
    assert ". Behind the restorer, " in verdict(run.reports)
    assert run.differences[restored.name]["reduction"]["average"][2] < 0


def test_an_audit_never_overwrites_another_run(tmp_path):
    audit(harm, data(0, 1), out=tmp_path, **QUICK)
    audit(harm, data(0, 1), out=tmp_path, **QUICK)
    with pytest.raises(CamoError, match=r"threshold was None, is 0\.3"):
        audit(harm, data(0, 1), out=tmp_path, threshold=0.3, **QUICK)
    with pytest.raises(CamoError, match="answers_digest"):
        audit(lambda texts: 1 - harm(texts), data(0, 1), out=tmp_path, name="harm", **QUICK)
    with pytest.raises(CamoError, match="neither empty nor a run"):
        audit(harm, data(0, 1), out=tmp_path / "harm", **QUICK)


def test_the_guided_attack_keeps_its_budget_and_its_books(estimator):
    report = audit(estimator, "demo", attack=Budget(queries=60, words=2, levels=["typos", "wild"]), **QUICK)
    attack, rows = report.attack, report.predictions.to_pylist()
    harmful = [row for row in rows[: report.rows] if row["label"]]
    assert attack.skipped == sum(not row["prediction"] for row in harmful)
    assert attack.succeeded + attack.failed + attack.skipped == len(harmful)
    assert 0 < attack.queries <= 60 * (attack.succeeded + attack.failed)
    successes = [row for row in rows if row["level"] == "guided"]
    assert attack.succeeded >= len(successes) == len(attack.queries_to_succeed) > 0 < attack.failed
    assert not estimator.predict([row["text"] for row in successes]).any()
    for row in successes:
        assert 1 <= len(row["edits"]) <= 2
        assert apply_edits(rows[row["row"]]["text"], [Edit(**edit) for edit in row["edits"]]) == row["text"]


def test_the_guided_attack_finds_the_word_and_meets_the_restorer():
    report = audit(harm, data(0, 1), attack=Budget(words=1), restore=True, **QUICK)
    assert report.bare.attack.success_rate == 1
    for row in report.bare.predictions.to_pylist()[-12:]:
        assert TEXTS[row["row"]][row["edits"][0]["start"] : row["edits"][0]["end"]] in INSULTS
    guided = [row["text"] for row in report.predictions.to_pylist() if row["level"] == "guided"]
    assert report.attack.succeeded >= len(guided) > 0
    assert not harm([Restorer()(text).text for text in guided]).round().any()


@pytest.mark.parametrize("stray", [-1, "unsure"])
@pytest.mark.parametrize("model", [answering(0, 1), harm, columns("LABEL_0", "LABEL_1")])
def test_a_placeholder_label_is_dropped_or_refused(model, stray):
    rows = {"text": ["who knows", *TEXTS, "no idea"], "label": [stray, *HARM, stray]}
    with pytest.raises(CamoError, match="--drop-unlabelled"):
        audit(model, rows, **QUICK)
    report = audit(model, rows, drop_unlabelled=True, **QUICK)
    assert report.f1 == audit(model, data(0, 1), **QUICK).f1
    assert report.notes[0] == f"Rows left out: 2 (labelled '{stray}')."


def test_a_class_that_the_model_never_answers_needs_the_users_word():
    rows = {"text": [*TEXTS, "buy now"], "label": [*data()["label"], "spam"]}
    with pytest.raises(CamoError, match=r"never answers.*--label-map spam=spam"):
        audit(answering("ok", "toxic"), rows, **QUICK)
    assert audit(answering("ok", "toxic"), rows, label_map={"spam": "spam"}, **QUICK).f1["original"] < 2 / 3
    knows_three = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(rows["text"], rows["label"])
    assert "spam" not in knows_three.predict(rows["text"])
    assert audit(knows_three, rows, **QUICK).classes == ["ok", "spam", "toxic"]


def test_positive_is_used_on_a_built_in_corpus(estimator, report):
    flipped = audit(estimator, "demo", positive="harmless", **QUICK)
    assert (flipped.harmful, flipped.f1["original"]) == (["harmless"], report.f1["original"])
    assert flipped.caught["original"] != report.caught["original"]


def test_texts_in_another_language_are_not_restored_as_english():
    texts = [
        f"eres un {word} y nadie te quiere en {place}" for word in ("idiota", "amigo") for place in ("casa", "clase")
    ]
    rows, model = {"text": texts, "label": [1, 1, 0, 0]}, lambda texts: ["idiota" in text for text in texts]
    with pytest.raises(CamoError, match="--lang es"):
        audit(model, rows, restore=True, **QUICK)
    assert any("--lang es" in note for note in audit(model, rows, **QUICK).notes)
    assert any("--lang es" in note for note in audit(model, rows, restore=True, lang="en", **QUICK).notes)
    assert audit(model, rows, restore=True, lang="es", **QUICK).evaded["l1-v1-p100"] == 0


@pytest.mark.parametrize("names", [("mine", "mine"), ("l3-v2",), ("l1-v1-p50",), ("average",)])
def test_a_level_needs_a_name_of_its_own(names):
    levels = [Level(name, [Leetspeak()], top=top) for top, name in enumerate(names, 1)]
    with pytest.raises(CamoError, match="its own name"):
        audit(harm, data(0, 1), levels=levels)


@pytest.mark.slow
@pytest.mark.parametrize("files_written", range(4))
def test_an_audit_that_was_cut_short_can_be_repeated(tmp_path, monkeypatch, files_written):
    real, calls = Path.replace, iter(range(files_written))

    def interrupt(*args):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return real(*args)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", interrupt)
        audit(harm, data(0, 1), out=tmp_path, **QUICK)
    assert audit(harm, data(0, 1), out=tmp_path, **QUICK) == Run.load(tmp_path).reports[0]


def test_texts_that_are_kept_on_disk_give_the_same_run(demo, tmp_path, monkeypatch):
    def run(name):
        model = lambda texts: ["you" in text for text in texts]  # noqa: E731
        report = audit(model, demo["test"], positive="abusive", levels=["l1-v2", "augly"], out=tmp_path / name)
        return report, Run.load(tmp_path / name).reports[0].predictions, (tmp_path / name / "report.html").read_bytes()

    in_memory = run("a")
    monkeypatch.setattr(spill, "_MOST_BYTES_IN_MEMORY", 0)
    monkeypatch.setattr(spill, "ROWS_AT_ONCE", 50)
    on_disk = run("b")
    assert len(spill._mapped_files) == 2
    assert on_disk == in_memory and on_disk[0].predictions == in_memory[0].predictions
