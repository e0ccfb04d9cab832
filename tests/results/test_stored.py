"""What users stored in each format version still opens. Never regenerate these samples; add new ones."""

import shutil
from contextlib import closing
from pathlib import Path

import pytest
from datasets import load_dataset

from camo_datasets import CamoError, Guard, Restorer, build, read_spellings
from camo_datasets.models.answers import SavedAnswers
from camo_datasets.results import Run
from camo_datasets.scanning import Summary

STORED = Path(__file__).parents[1] / "stored"


def test_a_run_of_version_1():
    plain, restored = Run.load(STORED / "run-v1").reports
    assert (plain.rows, len(plain.predictions), plain.attack.succeeded) == (12, 2 * 12 + 1, 1)
    assert restored.f1["original"] == plain.f1["original"]


def test_a_run_of_version_1_keeps_its_attack():
    plain, restored = Run.load(STORED / "run-v1-attacked").reports
    assert (plain.attack.name, plain.attack.succeeded, restored.attack.succeeded) == ("guided", 9, 8)
    assert plain.predictions["level"].to_pylist().count("guided") == 9


def test_a_sweeps_results_file_of_version_1():
    run = Run.load(STORED / "results-v1.json")
    assert [report.name for report in run.reports] == ["naive", "dynamic-75", "robust"]
    assert run.reports[2].unrestored.rows == 128


def test_a_restorer_of_version_1():
    assert Restorer.load(STORED / "restorer-v1")("z0rbl4x1an").text == "zorblaxian"


def test_a_built_folder_of_version_1_loads_and_takes_another_corpus(tmp_path):
    folder = shutil.copytree(STORED / "folder-v1", tmp_path / "folder")
    build("demo", folder, configs="original")
    assert load_dataset(str(folder), "sample-l1-v1-p100", split="test")["original_text"] == ["you idiot", "thanks"]


def test_a_run_of_version_2():
    bare, guarded = Run.load(STORED / "run-v2").reports
    assert (bare.labelling, bare.f1, bare.evasion.share, guarded.guard.threshold) == ("none", {}, 1, 0.5)
    assert len(guarded.predictions) >= 2 * guarded.rows


def test_a_guard_of_version_1():
    guard = Guard.load(STORED / "guard-v1")
    assert guard.threshold == 0.5  # The model's own, since the stored one could make the guard weaker than it.
    assert [one.flagged for one in guard.batch(["you 1d10t", "you zq9xk7wv", "hello"])] == [True, True, False]


def test_a_scan_of_version_1():
    summary = Summary.load(STORED / "scan-v1")
    assert (summary.messages, summary.words[0].word, summary.rising[0].spellings) == (15, "idiot", ["1d10t"])
    assert read_spellings(STORED / "scan-v1") == [("idiot", "1d10t"), ("ass", "@$$")]


def test_a_scan_of_version_2():
    summary = Summary.load(STORED / "scan-v2")
    assert (summary.messages, summary.floods[0].copies, summary.floods[0].spellings) == (103, 60, {"@$$": "ass"})
    assert [(one.word, one.is_flood) for one in summary.rising] == [("ass", True)]
    assert read_spellings(STORED / "scan-v2") == [("idiot", "1d10t"), ("ass", "@$$")]


def test_saved_answers_of_version_1(tmp_path):
    expected = {"you idiot": {"toxic": 0.9, "ok": 0.1}, "thanks": {"toxic": 0.2, "ok": 0.8}, "?": None}
    with closing(SavedAnswers(Path(shutil.copy(STORED / "answers-v1.sqlite", tmp_path)))) as saved:
        saved.open(lambda texts: [expected[text] for text in texts], "model")
        assert saved.get(list(expected)) == expected


def test_saved_answers_of_version_2_record_the_query(tmp_path):
    expected = {"you idiot": {"toxic": 0.9, "ok": 0.1}, "thanks": {"toxic": 0.2, "ok": 0.8}, "?": None}
    file = Path(shutil.copy(STORED / "answers-v2.sqlite", tmp_path))

    def ask(texts):
        return [expected[text] for text in texts]

    with closing(SavedAnswers(file)) as saved, pytest.raises(CamoError, match="seems to have changed"):
        saved.open(ask, "http://127.0.0.1/score?model=large")
    with closing(SavedAnswers(file)) as saved:
        saved.open(ask, "http://127.0.0.1/score?model=small")
        assert saved.get(list(expected)) == expected
