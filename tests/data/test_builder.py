import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import datasets
import pandas as pd
import pytest
from datasets import get_dataset_config_names, get_dataset_split_names, load_dataset

from camo_datasets import CamoError, Camouflager
from camo_datasets.data import builder
from camo_datasets.data.configs import PERCENTS, row_ranks, selected
from camo_datasets.engine import Edit, apply_edits


def test_the_headline_call_works_from_any_folder_without_torch(tmp_path):
    (tmp_path / "camo").mkdir()
    (tmp_path / "train.csv").write_text("stray,file\n1,2\n")
    script = """
import sys
from datasets import load_dataset
import camo_datasets
print(load_dataset("camo", "demo-l3-v2-p50").num_rows, {"torch", "evaluate", "transformers"} & set(sys.modules))
"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed == "{'train': 1028, 'validation': 128, 'test': 128} set()\n"


def test_rows_are_the_engines_with_the_position_as_key():
    rows = load_dataset("camo", "demo-l3-v2-p100", split="train", seed=3).to_list()
    assert list(rows[0]) == ["id", "text", "label", "original_text", "camouflaged", "edits"]
    expected = Camouflager("l3-v2", seed=3).batch([row["original_text"] for row in rows])
    for row, result in zip(rows, expected, strict=True):
        assert row["text"] == result.text == apply_edits(row["original_text"], [Edit(**edit) for edit in row["edits"]])
        assert row["camouflaged"] == (row["text"] != row["original_text"])


def test_shares_are_nested_and_a_row_keeps_its_text():
    full = load_dataset("camo", "demo-l2-v2-p100", split="test").to_list()
    plain = load_dataset("camo", "demo-original", split="test").to_list()
    for percent in PERCENTS:
        chosen = selected(row_ranks(128, 0), 128, percent)
        assert chosen.sum() == round(1.28 * percent)
        expected = [full[row] if chosen[row] else plain[row] for row in range(128)]
        assert load_dataset("camo", f"demo-l2-v2-p{percent}", split="test").to_list() == expected


def test_slices_streaming_and_processes_give_the_same_rows(tmp_path):
    rows = load_dataset("camo", "demo-mixed-p75", split="train").to_list()
    assert load_dataset("camo", "demo-mixed-p75", split="train[10:20]").to_list() == rows[10:20]
    assert list(load_dataset("camo", "demo-mixed-p75", split="train", streaming=True)) == rows
    assert load_dataset("camo", "demo-mixed-p75", split="train", num_proc=2, cache_dir=str(tmp_path)).to_list() == rows


def test_configs_and_splits_are_listed():
    names = get_dataset_config_names("camo")
    assert {"offenseval-l3-v2-p50", "constraint-original", "custom-wild-p10", "demo-augly-p100"} <= set(names)
    assert get_dataset_split_names("camo", "demo-original") == ["train", "validation", "test"]


def test_own_data_and_a_cache_that_is_never_stale(tmp_path, monkeypatch):
    file = tmp_path / "comments.csv"

    def load(**options):
        columns = {"text_column": "cuerpo", "label_column": "juicio", "lang": "es"}
        return load_dataset("camo", "custom-l2-v1-p100", data_files={"test": str(file)}, **columns | options)["test"]

    file.write_text("cuerpo,juicio,otro\nmenudo imbécil,malo,x\nbuenos días,bueno,y\n")
    first = load()
    assert first.features["label"].names == ["bueno", "malo"]
    assert load().cache_files == first.cache_files
    assert load(seed=1)["text"] != first["text"]
    assert load(keep_columns=["otro"])["otro"] == ["x", "y"]
    assert load(positive="bueno").features["label"].names == ["malo", "bueno"]
    monkeypatch.setattr(builder, "_code_digest", lambda: b"new code")
    assert load().cache_files != first.cache_files
    file.write_text(file.read_text().replace("menudo", "grande"))
    assert load()["original_text"][0] == "grande imbécil"


def test_every_word_of_a_long_series_is_in_the_cache_key():
    def changed(word):
        keywords = pd.Series([*["zzz"] * 50, word, *["zzz"] * 50])
        return sum(load_dataset("camo", "demo-l3-v2-p100", split="test", keywords=keywords)["camouflaged"])

    assert changed("qqq") == 0 < changed("you")


def test_a_change_under_data_dir_is_seen(tmp_path):
    for text in ("first version", "other version"):
        for name in ("Constraint_Train", "Constraint_Val", "english_test_with_labels"):
            (tmp_path / f"{name}.csv").write_text(f"id,tweet,label\n1,{text},fake\n2,true story,real\n")
        test = load_dataset("camo", "constraint-original", data_dir=str(tmp_path), split="test")
        assert (test["text"][0], test["label"]) == (text, [1, 0])


def test_few_changed_rows_are_reported(tmp_path, caplog):
    (tmp_path / "rows.csv").write_text("text,label\nты идиот,1\nпривет,0\n", "utf-8")
    load_dataset("camo", "custom-l3-v2-p100", data_files={"test": str(tmp_path / "rows.csv")})
    assert "only 0 of the 2 selected rows changed" in caplog.text


@pytest.mark.parametrize(
    ("config", "options", "message"),
    [
        ("ofenseval-l3-v2-p50", {}, "Did you mean 'offenseval-l3-v2-p50'"),
        ("demo-l3v2-p100", {}, "Did you mean 'demo-l3-v2-p100'"),
        (None, {"seed": 1}, "Name a config"),
        ("demo-original", {"sead": 1}, "Did you mean 'seed'"),
        ("demo-original", {"lang": "xx"}, "lang"),
        ("custom-original", {}, "data_files"),
        ("demo-original", {"data_files": "rows.csv"}, "data_files"),
    ],
)
def test_mistakes_are_named(config, options, message):
    with pytest.raises(CamoError, match=message):
        load_dataset("camo", config, **options)


def test_data_files_may_be_a_list_or_a_pattern(tmp_path):
    for name, rows in {"a.csv": "nice one,ok", "b.csv": "you idiot,toxic"}.items():
        (tmp_path / name).write_text(f"text,label\n{rows}\n")
    for files in (["a.csv", "b.csv"], "*.csv"):
        rows = load_dataset("camo", "custom-original", data_files={"test": files}, data_dir=str(tmp_path))["test"]
        assert rows["text"] == ["nice one", "you idiot"]


def test_a_row_added_after_loading_is_refused_and_never_cached(tmp_path):
    file, before = tmp_path / "rows.csv", "text,label\nnice two,ok\nyou idiot,toxic\n"
    options = {"path": "camo", "name": "custom-original", "data_files": {"test": str(file)}}
    file.write_text(before)
    streamed, unprepared = load_dataset(**options, streaming=True), datasets.load_dataset_builder(**options)
    file.write_text(before.replace("nice", "moron,toxic\nnice"))
    with pytest.raises(CamoError, match="The data changed"):
        list(streamed["test"])
    with pytest.raises(datasets.exceptions.DatasetGenerationError):
        unprepared.download_and_prepare()
    file.write_text(before)
    assert load_dataset(**options)["test"]["text"] == ["nice two", "you idiot"]


@pytest.mark.parametrize("changed", ["engine/language_data/en.toml", "engine/words.py", "wordfreq", "regex", "pyphen"])
def test_the_caches_key_changes_with_whatever_decides_the_rows(changed, tmp_path, monkeypatch):
    shutil.copytree(Path(builder.__file__).parents[1] / "engine", tmp_path / "engine")
    digest = builder._code_digest.__wrapped__
    before = digest(tmp_path)
    (tmp_path / "__pycache__").mkdir()
    (tmp_path / "__pycache__" / "words.pyc").write_text("compiled")
    assert digest(tmp_path) == before
    if (tmp_path / changed).is_file():
        (tmp_path / changed).write_text("# Something else.")
    else:
        monkeypatch.setattr(builder, "version", lambda library: "99" if library == changed else version(library))
    assert digest(tmp_path) != before
