import csv
import io
import math
from dataclasses import replace
from pathlib import Path

import pytest

from camo_datasets.engine.levels import PAPER_LEVELS
from camo_datasets.results import Run

STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture
def sweep():
    return Run.load(STORED / "results-v1.json")


def test_a_runs_frame_has_the_papers_table(sweep):
    frame = sweep.to_pandas()
    assert list(frame.index) == ["naive", "dynamic-75", "robust", "robust, no restorer"]
    for report, (_, row) in zip([*sweep.reports, sweep.reports[2].bare], frame.iterrows(), strict=True):
        assert row["f1"] == report.f1["original"]
        assert row["got_through"] == report.evasion.share
        assert math.isnan(row["by_attack"])
        for column in (*PAPER_LEVELS, "average"):
            assert row[f"reduction_{column}"] == report.reduction[column]


def test_a_guarded_reports_frame_has_the_bare_model_and_the_cost():
    bare, guarded = Run.load(STORED / "run-v3").reports
    frame = replace(guarded, bare=bare).to_pandas()
    assert list(frame.index) == [guarded.name, bare.name]
    assert frame.loc[guarded.name, "newly_held"] == guarded.guard.cost.held
    assert frame.loc[bare.name, "by_attack"] == bare.attack.search_rate


def test_rows_without_labels_give_the_share_that_passes_at_each_level():
    report = Run.load(STORED / "run-v2").reports[0]
    level = next(iter(report.changed))
    assert report.to_pandas().loc[report.name, f"evaded_{level}"] == report.evaded[f"{level}-p100"]
    assert "F1" not in report.to_latex()


def test_a_withheld_figure_is_never_a_zero(sweep):
    report = sweep.reports[0]
    report.reduction = dict.fromkeys(report.reduction)
    assert report.to_pandas().filter(like="reduction").isna().all(axis=None)
    assert " & -- & -- & " in report.to_latex()


@pytest.mark.parametrize("name", ["=1+1", "+cmd|x", "-2", "@SUM(A1)", "\t=1", 'a,"b"\n=1', "a;=1+1"])
def test_a_name_is_no_formula_in_a_spreadsheet(sweep, tmp_path, name):
    text = replace(sweep.reports[0], name=name).to_csv(tmp_path / "table.csv")
    assert (tmp_path / "table.csv").read_text("utf-8") == text
    for delimiter in ",;":
        _, row = csv.reader(io.StringIO(text), delimiter=delimiter)
        assert not any(cell.startswith(("=", "+", "@", "\t", "-2")) for cell in row)


def test_names_are_escaped_in_latex(sweep):
    report = sweep.reports[0]
    report.name = "[a_b] 5% & $x^2$ #{\\input}~<|>\n\nz"
    report.changed["my_level"] = 1.0
    report.reduction["my_level"] = -0.02
    text = report.to_latex()
    name = r"{[a\_b] 5\% \& \$x\textasciicircum 2\$ \#\{\textbackslash input\}\textasciitilde "
    assert name + r"\textless{}\textbar{}\textgreater{} z} & " + f"{report.f1['original']:.4f}" in text
    assert r"{my\_level}" in text and "$-$2.0" in text
    assert "%" not in text.replace(r"\%", "")


def test_printing_takes_a_few_lines(sweep):
    robust = sweep.reports[2]
    assert str(robust) == repr(robust)
    assert f"plain F1: {robust.f1['original']:.4f}; bare: {robust.bare.f1['original']:.4f}" in str(robust)
    assert len(str(robust).splitlines()) <= 6
    sweep.reports *= 11
    assert len(str(sweep).splitlines()) == 8 and "27 more" in str(sweep)


def test_a_results_file_keeps_its_key_for_the_bare_model(sweep):
    robust = sweep.reports[2]
    assert robust.to_dict()["unrestored"] == robust.bare.to_dict()
    assert "bare" not in robust.to_dict()


def test_an_unfinished_run_has_an_empty_table():
    assert Run("sweep", {}, {}).to_pandas().empty
