"""`camo guard`."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from camo_datasets import Guard
from camo_datasets.cli import main
from camo_datasets.cli.traffic import read_traffic
from camo_datasets.data.options import DataOptions

MODEL = """
import os
from os import system

def score(texts):
    return [{"toxic": 0.7 if "idiot" in text else 0.1, "threat": 0.4 if "kill" in text else 0.02} for text in texts]

def spam(texts):
    return [{"spam": 0.1, "ham": 0.9} for text in texts]

nameless = lambda texts: score(texts)
"""
TRAFFIC = [
    *(f"lovely weather on day {day}" for day in range(40)),
    *(f"what a mupet on day {day}" for day in range(5)),
    *(f"you idiot number {number}" for number in range(5)),
]
FULL = "own_model:score terms.txt --positive toxic threat --calibrate week.jsonl --allow slang.txt --out made"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("own_model.py").write_text(MODEL)
    Path("terms.txt").write_text("muppet\njerk\n")
    Path("slang.txt").write_text("jerk chicken\n")
    Path("spellings.csv").write_text("word,spelling\nmuppet,zq9xk7wv\n")
    Path("week.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in TRAFFIC))
    yield
    sys.modules.pop("own_model", None)


@pytest.fixture
def camo_guard(capsys):
    def run(arguments, code=0):
        found = main(["guard", *arguments.split(), "--words=50"])
        out, err = capsys.readouterr()
        assert found == code, err
        return err if code else out

    return run


def stored():
    return json.loads(Path("made/guard.json").read_text())


def loaded():
    return Guard.load("made", sys.modules["own_model"].score)


@pytest.mark.slow
def test_one_command_makes_a_guard_and_says_what_it_would_stop(camo_guard):
    out = camo_guard(f"{FULL} --spellings spellings.csv --thresholds threat=0.3 --hold 0.2 --lang en ru")
    guard = loaded()
    texts = ["you 1d10t", "I will kill", "you zq9xk7wv", "jerk chicken", "you jerk"]
    assert [one.flagged for one in guard.batch(texts)] == [True, True, True, False, True]
    assert ([one.lang for one in guard.restorers], guard.calibration.hold) == (["en", "ru"], 0.2)
    actions = [one.action for one in guard.batch(TRAFFIC)]
    for action in ("block", "hold"):
        assert re.search(rf"{action} +{actions.count(action)} +{actions.count(action) / len(TRAFFIC):.2%}", out)
    assert re.search(r"5 +mupet +muppet", out)


def test_the_lookalike_words_are_listed_once_and_python_still_logs_them(capsys, caplog):
    assert main(["guard", *FULL.split(), "--words=50"]) == 0
    out, err = capsys.readouterr()
    assert (out + err).count("mupet") == 1
    loaded().calibrate(TRAFFIC, words=50)
    assert "mupet (muppet)" in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "changed"),
    [
        ("", set()),
        ("--spellings spellings.csv", {"restorers"}),
        ("--allow terms.txt", {"allow"}),
        ("--thresholds toxic=0.8", {"thresholds"}),
        ("--threshold 0.8", {"models"}),
        ("--positive toxic", {"models", "thresholds"}),
        ("--lang en es", {"restorers"}),
        ("--reset allow calibration", {"allow", "calibration"}),
        ("--calibrate week.jsonl", set()),
        ("slang.txt", {"models"}),
    ],
)
def test_a_saved_guard_changes_only_where_it_is_told_to(camo_guard, change, changed):
    camo_guard(f"{FULL} --hold 0.2 --thresholds threat=0.3 --threshold 0.6")
    before = stored()
    camo_guard(f"made {change}")
    after = stored()
    assert {part for part in before if before[part] != after[part]} == changed
    assert after["models"][0]["scoring"]["threshold"] == (0.8 if "--threshold " in change else 0.6)
    assert set(before["allow"]) <= set(after["allow"]) or "--reset" in change


@pytest.mark.slow
def test_a_saved_guard_can_be_copied_with_other_models(camo_guard):
    camo_guard(FULL)
    before = stored()
    camo_guard("made slang.txt --reset models allow --out other")
    other = Guard.load("other")
    assert [one.action for one in other.batch(["jerk chicken", "you idiot"])] == ["block", "allow"]
    assert other.calibration == loaded().calibration and stored() == before


def test_an_added_model_brings_its_own_labels(camo_guard):
    camo_guard("own_model:score --positive toxic --out made")
    camo_guard("made own_model:spam --positive spam")
    assert [model["scoring"]["positive"] for model in stored()["models"]] == [["toxic"], ["spam"]]


def test_a_classifier_is_exported_and_can_then_be_changed_without_torch(camo_guard, sweep_run, monkeypatch):
    said = camo_guard(f"{sweep_run / 'naive' / 'model'} --positive abusive --out made")
    assert f"a classifier in {Path('made', 'model')}" in said
    for module in ("models.classifier", "models.loading", "models.onnx.exporting"):
        monkeypatch.setitem(sys.modules, f"camo_datasets.{module}", None)
    camo_guard("made terms.txt --threshold 0.8 --calibrate week.jsonl")
    classifier, _ = Guard.load("made").models
    assert (classifier.export.folder.name, classifier.positive, classifier.options.threshold) == (
        "onnx",
        ["abusive"],
        0.8,
    )


def test_a_function_with_no_name_of_its_own_is_found_again(camo_guard):
    camo_guard("./own_model.py:nameless --positive toxic --out made")
    assert "own_model:nameless" in camo_guard("made --allow slang.txt")


@pytest.mark.parametrize(
    "place", ["os:system", "own_model:system", "own_model:os", "own_model:os.system", "made.theirs:score", None]
)
def test_a_guard_can_name_only_the_users_own_function(camo_guard, place):
    camo_guard("own_model:score --positive toxic --out made")
    Path("os.py").touch()
    Path("made/theirs.py").write_text("open('imported', 'w')")
    contents = stored()
    contents["models"][0]["place"] = place
    Path("made/guard.json").write_text(json.dumps(contents))
    assert "--model MODULE:NAME" in camo_guard("made", code=2)
    assert not Path("imported").exists()
    assert "own_model:score" in camo_guard("made --model own_model:score")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("terms.txt", "--out FOLDER"),
        ("terms.txt --out slang.txt", "is a file"),
        ("terms.txt --out made --hold 0.1", "--calibrate FILE"),
        ("terms.txt --out made --calibrate week.jsonl --hold 2", "from 0 to 1"),
        ("terms.txt --out made --reset allow", "only for changing"),
        ("own_model:score --out made --positive toxik", "toxik"),
        ("own_model:score --out made --positive toxic --thresholds threat=0.3", "threat"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_saved(camo_guard, arguments, message):
    assert message in camo_guard(arguments, code=2)
    assert not os.path.lexists("made")


@pytest.mark.slow
def test_blocklists_and_functions_need_nothing_heavy():
    heavy = "torch transformers datasets pandas pyarrow onnxruntime sklearn filelock huggingface_hub rich jinja2"
    script = f"import sys; from camo_datasets.cli import main; main(); print(sys.modules.keys() & {heavy.split()})"
    command = [sys.executable, "-c", script, "guard", *FULL.split(), "--spellings=spellings.csv", "--words=50"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout.endswith("set()\n") and stored()["calibration"]["hold"] == 0.02, done.stdout + done.stderr


def test_traffic_is_read_as_it_comes(capsys):
    Path("week.txt").write_text("\n".join(TRAFFIC))
    Path("week.csv").write_text("Export\nid,text\n" + "".join(f"{row},{text}\n" for row, text in enumerate(TRAFFIC)))
    with Path("week.jsonl").open("a") as file:
        file.write('{"text": "cut \\ud83d"}\n{"text": "cut of')
    assert read_traffic("week.txt", DataOptions()) == read_traffic("week.csv", DataOptions(header_row=2)) == TRAFFIC
    assert read_traffic("week.jsonl", DataOptions()) == [*TRAFFIC, "cut \ufffd"]
    assert "The first: week.jsonl" in capsys.readouterr().err
    sample = read_traffic("week.txt", DataOptions(), most=20)
    assert len(set(sample)) == 20 and set(TRAFFIC[:20]) != set(sample) < set(TRAFFIC)
