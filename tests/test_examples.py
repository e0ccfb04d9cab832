"""The README's snippets and the examples run, with tiny local models in place of the Hub's."""

import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

from camo_datasets import Camouflager, Restorer, scan, trainers
from camo_datasets.cli import main
from camo_datasets.scanning import Summary

ROOT = Path(__file__).parent.parent
README = (ROOT / "README.md").read_text("utf-8")

# Ray reports its use and probes cloud metadata addresses, so it gets a network of its own with only a loopback.
ISOLATED = ["unshare", "--map-root-user", "--net"]
RAY_SCRIPT = """
import fcntl, json, pathlib, runpy, socket, struct, sys
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
import ray
ray.init(num_cpus=3, include_dashboard=False, object_store_memory=10**8)
example = runpy.run_path(sys.argv[1])
rows = example["rewrite"](json.load(sys.stdin))
example["scan"]([row["camouflaged"] for row in rows] * 2).save(pathlib.Path("."))
json.dump(rows, open("rows.json", "w"))
"""


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def readme(sweep_run, demo, tmp_path):
    """The README, with its model and its user's file at hand."""
    model = shutil.copytree(sweep_run / "naive" / "model", tmp_path / "toxic-model")
    (model / "config.json").write_text((model / "config.json").read_text().replace("abusive", "toxic"))
    comments = demo["test"].to_pandas()
    comments.assign(label=comments.label.map({0: "ok", 1: "toxic"})).to_csv("comments.csv", index=False)
    corpus = "offenseval" if os.environ.get("CAMO_DATA_DIR") else "demo"  # Nothing is downloaded.
    return README.replace("unitary/toxic-bert", str(model)).replace("offenseval", corpus)


def test_the_readmes_python_runs(readme):
    names = {}
    for snippet in re.findall(r"```python\n(.*?)```", readme, re.DOTALL):
        exec(snippet, namespace := {})  # Each stands alone.
        names |= namespace
        for call, shown in re.findall(r"^(\S.*\.text) +# ('.*')$", snippet, re.MULTILINE):
            assert repr(eval(call, namespace)) == shown
    assert names["dataset"].num_rows["test"] == (860 if "offenseval" in readme else 128)
    assert names["report"].rows == 128


@pytest.mark.slow
def test_the_readmes_commands_run(readme, tiny_models):
    lines = re.findall(r"^camo .*", "".join(re.findall(r"```sh\n(.*?)```", readme, re.DOTALL)), re.MULTILINE)
    commands = [shlex.split(line, comments=True)[1:] for line in lines]
    assert {"audit", "sweep"} <= {command[0] for command in commands}
    small = {
        "sweep": [
            f"--model={tiny_models['encoder']}",
            "--train-limit=64",
            "--limit=20",
            "--epochs=1",
            "--levels=l1-v1",
        ],
        "audit": ["--limit=20", "--attack-rows=2"],
        "guard": ["--words=50"],
    }
    for command in commands:
        if command[0] == "serve":  # It would run until it was stopped.
            assert Path(command[1], "guard.json").exists()
        else:
            assert main(command + small.get(command[0], [])) == 0


def example(name, model):
    return runpy.run_path(str(ROOT / "examples" / f"{name}.py"))["main"](str(model))


@pytest.mark.slow
def test_the_stock_trainer_sees_new_camouflage_in_each_epoch(tiny_models):
    trainer = example("stock_trainer", tiny_models["encoder"])
    last_epoch = trainer.train_dataset[:20]["input_ids"]
    trainer.train_dataset.format["format_kwargs"]["transform"].set_epoch(0)
    assert trainer.state.global_step == 66
    assert trainer.train_dataset[:20]["input_ids"] != last_epoch


@pytest.mark.slow
def test_the_camo_trainer_example(tiny_models, capsys, monkeypatch):
    monkeypatch.setattr(trainers, "CamoConfig", partial(trainers.CamoConfig, max_steps=5))
    example("camo_trainer", tiny_models["encoder"])
    assert re.search(r"F1 0\.\d+ on plain text.*'label'", capsys.readouterr().out, re.DOTALL)


def test_the_token_labels_example(tiny_models, capsys):
    example("token_labels", tiny_models["encoder"])
    camouflaged, places = capsys.readouterr().out.splitlines()
    assert camouflaged.count("B-CAMO") == 3
    assert "('new', 'B-LOC')" in places
    assert "I-LOC'), ('is', 'O')" in places


@pytest.mark.slow
def test_ray_gives_the_rows_of_a_local_run(demo):
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"]).returncode:
        pytest.skip("needs Linux network namespaces")
    texts = list(demo["test"]["text"])
    command = [*ISOLATED, sys.executable, "-c", RAY_SCRIPT, str(ROOT / "examples" / "ray_data.py")]
    local_only = os.environ | {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    done = subprocess.run(command, input=json.dumps(texts), env=local_only, capture_output=True, text=True, timeout=240)
    assert done.returncode == 0, done.stderr
    rows = json.loads(Path("rows.json").read_text())
    hidden = [result.text for result in Camouflager("l3-v2").batch(texts)]
    assert [row["camouflaged"] for row in rows] == hidden
    assert [row["restored"] for row in rows] == [result.text for result in Restorer().batch(hidden)]
    spread, local = Summary.load("."), scan(hidden * 2, out="local")
    assert spread.words and replace(spread, settings=local.settings) == local
