"""Data that comes compressed, in several files, or in splits."""

import bz2
import gzip
import json
import lzma
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from camo_datasets import CamoError
from camo_datasets.data.loading import load_corpus
from camo_datasets.data.options import DataOptions

TRAIN = pd.DataFrame({"text": [f"training row {row}" for row in range(40)], "label": ["ok", "toxic"] * 20})
TEST = pd.DataFrame({"text": ["null", "größer", "two\nlines", "last"], "label": ["ok", "toxic"] * 2})
WRITERS = {
    "csv": lambda frame: frame.to_csv(index=False).encode(),
    "jsonl": lambda frame: frame.to_json(orient="records", lines=True).encode(),
    "json": lambda frame: frame.to_json(orient="records").encode(),
    "parquet": lambda frame: frame.to_parquet(index=False),
}
COMPRESSORS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents(name, frame):
    _, kind, *compression = name.split(".")
    return COMPRESSORS[compression[0]](WRITERS[kind](frame)) if compression else WRITERS[kind](frame)


def folder(files):
    for name, frame in files.items():
        Path("rows", name).parent.mkdir(parents=True, exist_ok=True)
        Path("rows", name).write_bytes(contents(name, frame))
    return "rows"


def zipped(files):
    with zipfile.ZipFile("rows.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, frame in files.items():
            archive.writestr(f"export/{name}", contents(name, frame))
            archive.writestr(f"__MACOSX/export/._{name}", b"\0\5")
    return "rows.zip"


def is_the_test(data, **options):
    split = load_corpus(data, DataOptions(**options), use="test").splits["test"]
    return (split.texts(), split.labels.tolist()) == (list(TEST.text), [0, 1, 0, 1])


@pytest.mark.parametrize("kind", WRITERS)
def test_a_compressed_file_reads_as_a_plain_one(kind):
    assert is_the_test(zipped({f"comments.{kind}": TEST}))
    for compression in COMPRESSORS:
        assert is_the_test(folder({f"comments.{kind}.{compression}": TEST}) + f"/comments.{kind}.{compression}")


@pytest.mark.parametrize("name", ["a.csv.gz", "a.jsonl.xz", "a.csv.bz2", "a.zip", "a.parquet"])
def test_a_file_that_is_cut_short_is_refused(name):
    whole = Path(zipped({"a.csv": TRAIN})).read_bytes() if name == "a.zip" else contents(name, TRAIN)
    Path(name).write_bytes(whole[:-9])
    with pytest.raises(CamoError, match="can't be read"):
        load_corpus(name)


@pytest.mark.parametrize("pack", [folder, zipped])
@pytest.mark.parametrize(
    "files",
    [
        {"train.csv": TRAIN, "test.jsonl.gz": TEST},
        {"train.csv": TRAIN, "Test.csv": TEST, "test_labels.csv": TRAIN},
        {"train/a.csv": TRAIN, "test/a.csv": TEST[:1], "test/b.csv": TEST[1:]},
        {"data/train-00000-of-00001.parquet": TRAIN, "data/test-00000-of-00001.parquet": TEST},
        {"part-00000-c000.csv": TEST[:2], "part-00001-c000.csv": TEST[2:]},
    ],
)
def test_the_test_split_is_found_by_its_name(pack, files):
    assert is_the_test(pack(files))


@pytest.mark.parametrize("pack", [folder, zipped])
@pytest.mark.parametrize("first", ["train.csv", "fit.csv"])
@pytest.mark.parametrize("second", ["test_set.csv", "eval.csv", "holdout/rows.jsonl"])
def test_a_training_file_is_never_taken_for_the_test(pack, first, second):
    with pytest.raises(CamoError, match=f"(?=.*{first})(?=.*{second})"):
        load_corpus(pack({first: TRAIN, second: TEST}), use="test")


def test_a_lone_training_split_is_scored_and_named():
    assert "only the split 'train'" in load_corpus(folder({"train.csv": TEST}), use="test").notes[0]


def test_a_list_or_a_pattern_is_one_table_and_each_file_has_its_own_columns():
    folder({"a.csv": TEST[:1], "b.jsonl.gz": TEST[1:3][["label", "text"]], "c.csv": TEST[3:].add_prefix(" ")})
    names = ["rows/a.csv", "rows/b.jsonl.gz", "rows/c.csv"]
    for data in (
        names,
        "rows/*",
        Path("rows/[abc].*"),
        {"test": names},
        {"test": "rows/*"},
        ["rows/a*.csv", *names[1:]],
    ):
        assert is_the_test(data)
    (rows,) = load_corpus(names, use="test").splits["test"].batches()
    assert rows.ids == ("0", "1", "2", "3")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("rows/*.csv", "include training rows"),
        (["rows/test.csv", "rows/t?st.csv"], "named twice"),
        (["rows/test.csv", "rows/lost.csv"], "no file rows.lost.csv"),
        ("rows/*.jsonl", "no file"),
    ],
)
def test_a_wrong_list_of_files_is_refused(data, message):
    folder({"train.csv": TRAIN, "test.csv": TEST})
    with pytest.raises(CamoError, match=message):
        load_corpus(data, use="test")


def test_two_files_for_one_split_are_refused():
    with pytest.raises(CamoError, match="more than one file"):
        load_corpus(folder({"test.csv": TEST, "test.jsonl": TEST}))
    with pytest.raises(CamoError, match="more than one is for validation"):
        load_corpus({"train": TRAIN, "dev": TEST, "val": TEST})


@pytest.mark.parametrize("orient", ["records", "list", "dict"])
def test_json_may_hold_its_splits(orient):
    splits = {"train": TRAIN.to_dict(orient), "test": TEST.to_dict(orient)}
    Path("splits.json").write_text(json.dumps(splits | {"version": "2"}))
    for data in ("splits.json", splits):
        assert is_the_test(data)
        assert [len(split) for split in load_corpus(data).splits.values()] == [40, 4]


def test_an_empty_test_split_in_json_does_not_give_the_training_rows():
    Path("splits.json").write_text(json.dumps({"train": TRAIN.to_dict("records"), "test": []}))
    with pytest.raises(CamoError, match="is empty"):
        load_corpus("splits.json", use="test")


@pytest.mark.parametrize("options", [{"sheet": "a"}, {"header_row": 2}, {"text_column": "x"}, {"split": "train"}])
def test_an_option_that_a_built_in_corpus_would_ignore_is_refused(options):
    with pytest.raises(CamoError, match=f"{next(iter(options))}="):
        load_corpus("demo", DataOptions(**options))


@pytest.mark.parametrize("use", ["test", "train", "build"])
def test_training_and_test_files_are_never_pooled(use):
    with pytest.raises(CamoError, match="would be pooled"):
        load_corpus(folder({"olid_train.csv": TRAIN, "olid_test.csv": TEST}) + "/*.csv", use=use)


def test_a_test_split_that_is_not_found_does_not_give_the_training_rows():
    with pytest.raises(CamoError, match="no test split"):
        load_corpus({"train": TRAIN.to_dict("list"), "eval": TEST.to_dict("list")}, use="test")
    Path(folder({"train.csv": TRAIN}), "test.dat").touch()
    with pytest.raises(CamoError, match=r"has test\.dat"):
        load_corpus("rows", use="test")
