from collections import Counter

import numpy as np
import pytest

from camo_datasets import CamoError, audit
from camo_datasets.cli import main
from camo_datasets.models.answers import SavedAnswers
from camo_datasets.report.verdict import verdict
from camo_datasets.results import Run

ROWS = {"text": [f"you {word} number {row}" for row in range(300) for word in ("idiot", "star")], "label": [1, 0] * 300}
OPTIONS = {"levels": ["l1-v1", "l3-v2", "wild"], "attack_rows": 5, "name": "paid"}


class Paid:
    def __init__(self, word="idiot", fails_after=10**9):
        self.word, self.fails_after, self.asked = word, fails_after, Counter()

    def __call__(self, texts):
        if self.asked.total() > self.fails_after:
            raise ConnectionError
        self.asked.update(texts)
        return [{0: 0.2, 1: 0.8} if self.word in text else {0: 0.9, 1: 0.1} for text in texts]


@pytest.fixture(autouse=True)
def no_plots(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("camo_datasets.report.page.draw_plots", lambda _: {})


@pytest.fixture(params=["run", True])
def interrupted(request):
    """The `out` of an audit that failed late, and the texts that it had paid for."""
    model = Paid(fails_after=1_500)
    with pytest.raises(CamoError, match="ConnectionError"):
        audit(model, ROWS, out=request.param, **OPTIONS)
    return request.param, model.asked


def test_an_audit_resumes_and_repeats_only_its_spot_check(interrupted, tmp_path):
    (out, paid), model = interrupted, Paid()
    assert audit(model, ROWS, out=out, **OPTIONS) == audit(Paid(), ROWS, **OPTIONS)
    assert 0 < len(model.asked & paid) <= 8 < 1_500 < len(paid)
    assert not list(tmp_path.rglob("*.sqlite*"))


def test_saved_answers_are_not_served_for_a_changed_model(interrupted):
    out, _ = interrupted
    with pytest.raises(CamoError, match="--saved-answers discard"):
        audit(Paid("star"), ROWS, out=out, **OPTIONS)
    assert audit(Paid("star"), ROWS, out=out, saved_answers="discard", **OPTIONS).f1["original"] == 0


def test_a_change_to_the_functions_file_counts_as_a_changed_model(tmp_path):
    first, second = SavedAnswers(tmp_path / "file"), SavedAnswers(tmp_path / "file")
    first.open(Paid(), "before")
    first.put(["text"], Paid()(["text"]))
    with pytest.raises(CamoError, match="seems to have changed"):
        second.open(Paid(), "after")


def test_answers_come_back_as_they_were_given(tmp_path):
    answers = [None, True, 1, 1.0, "ok", [0.5, 0.5], {0: 0.1, "a": np.float32(0.5)}, [{"label": "a", "score": 1.0}]]
    saved, texts = SavedAnswers(tmp_path / "file"), list("abcdefgh")
    saved.open(Paid(), "")
    saved.put(texts, answers)
    assert repr([saved.get(texts)[text] for text in texts]) == repr(answers).replace("np.float32(0.5)", "0.5")


def test_a_finished_run_of_a_changed_model_is_kept_beside_the_first(tmp_path):
    audit(Paid(), ROWS, out="run", **OPTIONS)
    with pytest.raises(CamoError, match="was written to"):
        audit(Paid("star"), ROWS, out="run", **OPTIONS)
    assert sorted(Run.load(folder).reports[0].f1["original"] for folder in tmp_path.iterdir()) == [0, 1]


@pytest.mark.parametrize(
    ("options", "most_asked"),
    [({"positive": "tocix"}, 16), ({"attack": "gided"}, 0), ({"out": "taken"}, 0), ({"attack_levels": "augly"}, 0)],
)
def test_a_mistake_costs_a_few_answers_at_most(tmp_path, options, most_asked):
    (tmp_path / "taken").write_text("")
    with pytest.raises(CamoError):
        audit(model := Paid(), ROWS, **OPTIONS | options)
    assert model.asked.total() == most_asked


def test_a_model_that_wont_answer_for_odd_text_neither_holds_up_nor_passes_the_gate(tmp_path, capsys):
    (tmp_path / "rows.csv").write_text(
        "text,label\n" + "".join(f"{t},{y}\n" for t, y in zip(*ROWS.values(), strict=True))
    )
    source = f"def judge(texts): return [('idiot' in t) if t in {set(ROWS['text'])} else None for t in texts]"
    (tmp_path / "silent.py").write_text(source)
    assert (
        main("audit silent:judge --data rows.csv --out run --levels l3-v2 --max-evaded 5 --attack-queries 5".split())
        == 1
    )
    (report,) = Run.load("run").reports
    assert (report.evasion.share, report.evasion.unanswered) == (0, 1)
    assert "gave no answer" in verdict([report])
    assert "no answer for 600 camouflaged texts" in capsys.readouterr().out
