import csv
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import datasets
import pandas as pd
import pytest
from filelock import FileLock
from huggingface_hub import DatasetCard
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from camo_datasets import CamoError, Camouflager, build
from camo_datasets.cli import main
from camo_datasets.data import corpus
from camo_datasets.data.export import writing
from camo_datasets.data.export.cards import Card, code
from camo_datasets.engine.levels import PAPER_LEVELS
from camo_datasets.version import VERSION

COLUMNS = ["id", "text", "label", "original_text", "camouflaged", "edits"]

# Loads, lets the test rebuild, and loads again with the same cache.
STOCK_READER = """
import json, sys
import datasets

for line in sys.stdin:
    loaded = [datasets.load_dataset(path, line.strip())["test"].to_list() for path in sys.argv[1:]]
    print(json.dumps(loaded), flush=True)
assert "camo_datasets" not in sys.modules
"""
KILLED_BUILD = """
import os, signal, sys
from camo_datasets import build
from camo_datasets.data.export.writing import Written

Written.extend = lambda *args: os.kill(os.getpid(), signal.SIGKILL)
build("demo", sys.argv[1], configs="l1-v1-p50", seed=1)
"""


def rows(path, config, **options):
    return {name: split.to_list() for name, split in datasets.load_dataset(str(path), config, **options).items()}


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def card(folder):
    return (folder / "README.md").read_text("utf-8")


def write_csv(path, word="wonderful", labels=("ok", "bad")):
    with path.open("w", newline="", encoding="utf-8") as file:
        records = ([f"{word} message number {n}", labels[n % 2], f"user{n}@example.com"] for n in range(40))
        csv.writer(file).writerows([["text", "label", "email"], *records])
    return path


@pytest.fixture
def out(tmp_path):
    return tmp_path / "camo"


def test_the_default_configs_have_the_builders_rows_and_a_card(out):
    names = build("demo", out)
    assert len(names) == 1 + 16 * 5 and not [name for name in names if "pyleetspeak" in name]
    assert datasets.get_dataset_config_names(str(out)) == names
    for name in ("demo-augly-p75", "demo-l3-v2-p100"):
        ours, theirs = (datasets.load_dataset(path, name) for path in (str(out), "camo"))
        assert [(one.features, one[:]) for one in ours.values()] == [(one.features, one[:]) for one in theirs.values()]
    changed = [row for split in ours.values() for row in split.to_list() if row["camouflaged"]]
    for text in ("Content warning", "model-labelled", "Apache-2.0", f"camo {VERSION}, seed 0", "up to 20 keywords"):
        assert text in card(out)
    assert f"| `demo-l3-v2-p100` | 100% | {len(changed):,} |" in card(out) and changed[0]["text"] in card(out)


def test_each_level_is_drawn_once_for_all_its_shares(out, monkeypatch):
    drawn = []
    camouflage = Camouflager.__call__

    def counted(self, text, key):
        drawn.append(text)
        return camouflage(self, text, key)

    monkeypatch.setattr(Camouflager, "__call__", counted)
    assert len(build("demo", out, configs="paper")) == 31
    assert len(drawn) == len(PAPER_LEVELS) * 1284


def test_file_boundaries_change_no_row(out, tmp_path, monkeypatch):
    build("demo", tmp_path / "one", configs="l2-v2-p50")
    monkeypatch.setattr(corpus, "BATCH_ROWS", 100)
    monkeypatch.setattr(writing, "_BATCHES_A_FILE", 2)
    assert main(["build", "demo", "--out", str(out), "--configs", "demo-l2-v2-p50"]) == 0
    assert len(list(out.glob("data/*/train-*"))) > 1
    assert rows(out, "demo-l2-v2-p50") == rows("camo", "demo-l2-v2-p50")
    assert DatasetCard(card(out)).text == DatasetCard(card(tmp_path / "one")).text


def test_stock_datasets_never_serves_a_rebuild_stale(out, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    command = [sys.executable, "-c", STOCK_READER, "camo", str(out)]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as reader:
        for word, seed in (("wonderful", 0), ("miserable", 0), ("miserable", 1)):
            data = {"test": str(write_csv(tmp_path / "data.csv", word))}
            build(data, out, configs="l1-v1-p100", seed=seed)
            print("custom-l1-v1-p100", file=reader.stdin, flush=True)
            expected = rows("camo", "custom-l1-v1-p100", data_files=data, seed=seed)["test"]
            assert json.loads(reader.stdout.readline()) == [expected, expected]
    assert reader.returncode == 0 and len(list(out.rglob("*.parquet"))) == 1


def test_corpora_share_a_folder_and_export_only_the_named_columns(out, tmp_path, caplog):
    first, second = write_csv(tmp_path / "first.csv"), write_csv(tmp_path / "second.csv", "miserable")
    build("demo", out, configs="original")
    build(first, out, configs="original", keywords=["blocked"], protect="codename")
    assert datasets.load_dataset(str(out), "custom-original")["train"].column_names == COLUMNS
    for private in (str(tmp_path), "first.csv", "blocked", "codename", "example.com"):
        assert private not in card(out) + (out / "camo.json").read_text()
    build(second, out, configs="original", name="forum", keep_columns=["email"])
    assert datasets.get_dataset_config_names(str(out)) == ["demo-original", "custom-original", "forum-original"]
    assert list(rows(out, "forum-original")["test"][0]) == [*COLUMNS, "email"]
    assert "wonderful" in rows(out, "custom-original")["test"][0]["text"] and not caplog.messages
    build(second, out, configs="original")
    assert "made from other data before: custom-original" in caplog.text


def test_kept_configs_keep_their_own_description(out, caplog):
    build("demo", out, configs=["l1-v1-p10", "l1-v1-p25"])
    build("demo", out, configs="l1-v1-p50")
    assert card(out).count("\n## ") == 1 and not caplog.messages
    build("demo", out, configs="l1-v1-p25", seed=5)
    _, old, new = card(out).split("\n## ")
    assert "seed 0" in old and "l1-v1-p10`" in old and "l1-v1-p25`" not in old
    assert "seed 5" in new and "l1-v1-p25`" in new and "l1-v1-p10`" not in new
    assert "other data or settings" in caplog.text
    shutil.rmtree(out / "data" / "demo-l1-v1-p10")
    build("demo", out, configs="l1-v1-p50", seed=5)
    assert "l1-v1-p10" not in card(out) and "seed 0" not in card(out)


def test_the_owners_files_and_words_are_kept(out):
    header = "# Ask legal.\nlicense: other\nlanguage: no\n"
    out.mkdir()
    (out / "README.md").write_text(f"---\n{header}---\nAbove.")
    build("demo", out, configs=["original", "l1-v1-p10"])
    folder = out / "data" / "demo-l1-v1-p10"
    theirs = [out / "train.csv", folder / "notes.txt", folder / f"train-00009-{'0' * 16}.parquet"]
    for file in theirs:
        file.write_text("mine")
    edited = card(out).replace("\n## `demo`\n", "\nInside.\n\n## `demo`\n") + "\nBelow.\n"
    edited = edited.replace("- config_name: demo-original\n", "- config_name: demo-original\n  default: true\n")
    (out / "README.md").write_text(edited, "utf-8", newline="\r\n")
    for seed in (1, 2):
        build("demo", out, configs=["original", "l1-v1-p10"], seed=seed)
    assert [card(out).count(text) for text in (header, "Above.", "Inside.", "Below.", "Content warning")] == [1] * 5
    assert all(file.read_text() == "mine" for file in theirs)
    assert rows(out, None) == rows("camo", "demo-original")


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("camo.json", '{"mine": 1}', "isn't camo's"),
        ("camo.json", '{"format_version": 2}', "newer camo"),
        ("README.md", "---\nconfigs:\n- config_name: demo-original\n  data_files: a.csv\n---\n", "didn't make"),
        ("README.md", "Mine.\n<!-- End of camo's part. -->\n", "lost a marker"),
    ],
)
def test_what_camo_did_not_write_is_not_overwritten(tmp_path, name, contents, message):
    (tmp_path / name).write_text(contents)
    with pytest.raises(CamoError, match=message):
        build("demo", tmp_path)
    assert snapshot(tmp_path) == {tmp_path / name: contents.encode()}


@pytest.mark.parametrize(("owner", "step"), [(writing.Written, "note"), (shutil, "move"), (Path, "replace")])
@pytest.mark.parametrize("after", [0, 1])
def test_an_interrupted_build_leaves_the_earlier_rows(out, monkeypatch, owner, step, after):
    build("demo", out, configs="l1-v1-p50")
    before, real, calls = card(out), getattr(owner, step), iter(range(after))

    def interrupt(*args):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return real(*args)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(owner, step, interrupt)
        build("demo", out, configs="l1-v1-p50", seed=1)
    assert card(out) == before and rows(out, "demo-l1-v1-p50") == rows("camo", "demo-l1-v1-p50")
    build("demo", out, configs="l1-v1-p50", seed=2)
    assert len(list(out.rglob("*.parquet"))) == 3


def test_a_killed_build_or_worker_leaves_the_folder_whole(out, monkeypatch):
    build("demo", out, configs="l1-v1-p50")
    before = snapshot(out)
    done = subprocess.run([sys.executable, "-c", KILLED_BUILD, out], timeout=120)
    assert done.returncode == -signal.SIGKILL and before.items() < snapshot(out).items()
    monkeypatch.setattr(writing, "delayed", lambda write: lambda part: (os._exit, (1,), {}))
    with pytest.raises(CamoError, match="worker process died"):
        build("demo", out, configs="l1-v1-p50", num_proc=2)
    assert snapshot(out) == before


def test_two_builds_do_not_share_a_folder(out):
    build("demo", out, configs="original")
    with FileLock(out / ".camo" / "lock"), pytest.raises(CamoError, match="Another camo"):
        build("demo", out, configs="original")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"configs": ["l3-v2-p55"]}, "Did you mean 'l3-v2-p"),
        ({"configs": ["offenseval-original"]}, "Unknown config"),
        ({"configs": []}, "names no config"),
        ({"name": "../up"}, "lower-case letters"),
        ({"name": "offenseval"}, "another corpus"),
        ({"num_proc": 0}, "above 0"),
        ({"sead": 1}, "Did you mean 'seed'"),
        ({"config": "original"}, "Did you mean 'configs'"),
        ({"data": "data.csv", "positive": "badd"}, "names none of the data's labels"),
        ({"data": {"my-test": "data.csv"}}, "split called 'my-test'"),
        ({"out": "data.csv"}, "is a file"),
    ],
)
def test_mistakes_are_named_before_anything_is_written(out, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(write_csv(tmp_path / "data.csv").parent)
    with pytest.raises(CamoError, match=message):
        build(**{"data": "demo", "out": out} | options)
    assert not out.exists()


def test_users_text_stays_text_on_the_card(out, tmp_path):
    odd = "\n```\n<script>\n---\n<!-- End of camo's part. -->\n| [link](x) \x1b[0m {{ 7*7 }}"
    data = write_csv(tmp_path / "data.csv", odd, labels=("`<b>ok", "a: b\n---\n# bad"))
    build(data, out, configs="l1-v1-p100")
    first = card(out)
    page = MarkdownIt().render(DatasetCard(first).text)
    assert "&lt;script&gt;" in page and "&lt;b&gt;ok" in page and "7*7" in page
    assert not [tag for tag in ("<script", "<b>", "<a ", "<hr", "\x1b") if tag in page]
    build(data, out, configs="l1-v1-p100")
    assert card(out) == first and len(rows(out, "custom-l1-v1-p100")["test"]) == 4


@given(st.text("`<>a *\\\n[]()#-", min_size=1))
def test_any_text_makes_one_code_span(text):
    (line,) = MarkdownIt().parseInline(code(text))
    assert [(token.type, token.content.strip()) for token in line.children] == [("code_inline", " ".join(text.split()))]


@pytest.mark.parametrize("header", ["", "# A note.\n", "{a: 1, b: 0}\n", "  a: 1\n  b: 0\n", "b:\n- 0\n\na: 1\n"])
def test_metadata_is_set_in_any_style_of_header(header):
    before, odd = Card(header), "x\n---\nc: 2"
    after = Card.parse(before.with_metadata({"b": [odd]}).render("Ours."), "the test")
    assert after.metadata == before.metadata | {"b": [odd]}


def test_a_row_added_during_a_build_stops_it(out, tmp_path, monkeypatch):
    file, write = write_csv(tmp_path / "data.csv"), writing.Writer.write

    def add_a_row_first(*args):
        file.write_text(file.read_text().replace("email\n", "email\nnew row,bad,\n"))
        return write(*args)

    monkeypatch.setattr(writing.Writer, "write", add_a_row_first)
    with pytest.raises(CamoError, match="The data changed"):
        build(file, out, configs="original")
    assert not list(out.rglob("*.parquet"))


def test_configs_outlive_a_damaged_manifest(out):
    build("demo", out, configs=["original", "l1-v1-p10"])
    (out / "camo.json").write_text("{")
    with pytest.raises(CamoError, match="Move it away"):
        build("demo", out, configs="wild-p10")
    (out / "camo.json").unlink()
    for _ in range(2):
        build("demo", out, configs=["original", "wild-p10"])
    assert sorted(datasets.get_dataset_config_names(str(out))) == ["demo-l1-v1-p10", "demo-original", "demo-wild-p10"]
    assert rows(out, "demo-l1-v1-p10") == rows("camo", "demo-l1-v1-p10")
    assert "is lost: `demo-l1-v1-p10`." in card(out)


def test_several_processes_give_the_same_rows(out, tmp_path):
    file = tmp_path / "rows.csv.gz"
    pd.DataFrame({"text": [f"wonderful message {n}" for n in range(1_200)], "label": [0, 1] * 600}).to_csv(file)
    build({"test": file}, out, configs="augly-p50", num_proc=2)
    assert rows(out, "custom-augly-p50") == rows("camo", "custom-augly-p50", data_files={"test": str(file)})
