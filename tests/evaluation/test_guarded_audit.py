from pathlib import Path

import numpy as np
import pytest
from toy_models import words

from camo_datasets import Guard, audit
from camo_datasets.cli import main
from camo_datasets.metric.scoring import f1_macro
from camo_datasets.report.verdict import verdict
from camo_datasets.report.wording import threshold
from camo_datasets.results import Run

SMALL = {"levels": ["l1-v2", "typos"], "attack_queries": 30, "attack_rows": 8}


def posts(copies=1):
    names = [f"{name} at {hour}" for name in "he she it that this".split() for hour in range(copies)]
    harmful = [f"{name} is such an {word}" for name in names for word in ("idiot", "ugly moron")]
    harmless = [f"{name} is a lovely {word}" for name in names for word in ("person", "friend")]
    return {"text": [*harmful, *harmless, "so uhly"], "label": [1] * len(harmful) + [0] * (len(harmless) + 1)}


def actions(report):
    table = report.predictions.to_pydict()
    return [
        "block" if flagged else "hold" if held else "allow"
        for flagged, held in zip(table["prediction"], table["held"], strict=True)
    ]


def test_an_audit_reports_holds_apart_and_always_gives_their_cost(tmp_path):
    report = audit(words, posts(), guard=True, out=tmp_path, **SMALL)
    bare, guarded = Run.load(tmp_path).reports
    assert (bare.name, guarded.name, report.bare.name) == ("words", "words + guard", "words")
    assert (guarded.guard, guarded.attack) == (report.guard, report.attack)
    assert bare.evasion.share == 1 > 0.5 >= guarded.evasion.share and guarded.evasion.caught == bare.evasion.caught
    assert (guarded.guard.cost.rows, guarded.guard.cost.held, guarded.guard.cost.blocked) == (11, 1 / 11, 0)
    assert "newly holds 9.1% and blocks 0.0% of the 11 harmless rows" in verdict([bare, guarded])
    assert "not calibrated" in guarded.notes[-1] and 1 <= guarded.guard.calls < 2
    # The slips are held: they cost F1, and haven't got through.
    slipped = [action == "block" for action in actions(guarded)[42:63]]
    assert guarded.f1["typos-p100"] == f1_macro(np.array(posts()["label"]), np.array(slipped, int)) < 1
    assert guarded.held["typos-p100"] > 0.2 > guarded.evaded["typos-p100"]
    assert guarded.guard.watched_rate == 0


@pytest.mark.slow
@pytest.mark.parametrize(("limit", "reported", "calibrated"), [(None, 401, 200), (50, 50, 500)])
def test_the_guard_is_calibrated_on_other_rows_and_saved_with_the_run(tmp_path, limit, reported, calibrated):
    report = audit(words, posts(30), guard=True, out=tmp_path, limit=limit, levels=["typos"], attack=None)
    assert (report.rows, report.bare.rows, report.guard.calibration_rows) == (reported, reported, calibrated)
    saved = Guard.load(tmp_path / "guard", model=words)
    assert saved.calibration.hold == 0.02
    assert f"calibrated on only {calibrated} rows" in report.notes[-1]
    assert [one.action for one in saved.batch(report.predictions["text"].to_pylist())] == actions(report)


def test_an_audit_in_fewer_bits_decides_as_its_saved_guard_does_in_32(sweep_run, tmp_path):
    report = audit(sweep_run / "naive" / "model", "demo", guard=True, levels=["l2-v1"], attack=None, out=tmp_path)
    saved = Guard.load(tmp_path / "guard")
    assert report.guard.calibration_rows > 200
    assert [one.action for one in saved.batch(report.predictions["text"].to_pylist())] == actions(report)


def test_an_audit_of_a_given_guard_decides_as_that_guard_does(tmp_path):
    (tmp_path / "terms.txt").write_text("idiot\nmoron\n")
    guard = Guard(tmp_path / "terms.txt", allow=["ugly moron"])
    guard.save(tmp_path / "guard")
    for model in (guard, tmp_path / "guard"):
        report = audit(model, posts(), **SMALL)
        assert report.bare.evasion.share == 1 and report.guard.lowered_rate in (None, 1)
        assert [one.action for one in guard.batch(report.predictions["text"].to_pylist())] == actions(report)


def test_the_bare_model_with_a_lower_threshold_stands_beside_the_guard():
    def graded(texts):
        return [score + 0.05 * ("uhly" in text) for text, score in zip(texts, words(texts), strict=True)]

    figures = audit(graded, posts(), guard=True, **SMALL).guard
    assert figures.lowered_threshold == pytest.approx(graded(["uhly"])[0]) and figures.lowered_rate == 1


def test_the_command_gates_on_evasion_and_on_holds_even_with_no_labels(tmp_path, capsys):
    (tmp_path / "terms.txt").write_text("idiot\nmoron\nugly\n")
    (tmp_path / "log.csv").write_text("text\n" + "\n".join(posts()["text"]))
    command = [
        "audit",
        str(tmp_path / "terms.txt"),
        f"--data={tmp_path / 'log.csv'}",
        "--levels=l1-v2",
        "--attack=none",
    ]
    assert main([*command, f"--out={tmp_path / 'bare'}", "--max-evaded=50"]) == 1
    assert main([*command, f"--out={tmp_path / 'run'}", "--guard", "--max-evaded=50", "--max-held=10"]) == 0
    assert "Behind the guard" in capsys.readouterr().out
    assert main([*command, f"--out={tmp_path / 'run'}", "--max-held=9"]) == 1
    assert "newly holds or blocks is 9.09%" in capsys.readouterr().err


def test_a_run_of_format_2_keeps_its_guards_figures():
    guarded = Run.load(Path(__file__).parents[1] / "stored" / "run-v2").reports[-1]
    assert guarded.guard.calls >= 1 and guarded.guard.cost is None and guarded.held == {}


def test_a_threshold_just_under_1_is_not_shown_as_1():
    assert [threshold(one) for one in (0.99996, 0.5, 0.12345, 1.0)] == ["0.99996", "0.5", "0.123", "1"]
