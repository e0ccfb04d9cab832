"""What users stored in each format version still opens. Never regenerate these samples; add new ones."""

import shutil
from pathlib import Path

from datasets import load_dataset

from benchmarks import results
from camo_datasets import Restorer, build
from camo_datasets.results import Run

STORED = Path(__file__).parents[1] / "stored"


def test_a_run_of_version_1():
    plain, restored = Run.load(STORED / "run-v1").reports
    assert (plain.rows, len(plain.predictions), plain.attack["succeeded"]) == (12, 2 * 12 + 1, 1)
    assert restored.f1["original"] == plain.f1["original"]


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


def test_the_results_page_is_what_the_results_files_give():
    page = (results.DOCS / "results.md").read_text("utf-8")
    assert results.redraw(page) == page
    assert "| naive | 0." in page
