import json
import os
import shutil
import socket
import subprocess
import sys
from functools import partial
from unittest.mock import Mock

import pytest
import torch
from filelock import FileLock
from safetensors import SafetensorError
from transformers import Trainer, TrainingArguments

from camo_datasets import CamoError, audit
from camo_datasets.results import Run
from camo_datasets.trainers import CamoTrainer, sweep
from camo_datasets.trainers.recipes import make_recipe

QUICK = {"regimes": ["dynamic-75"], "epochs": 2, "learning_rate": 4e-3, "levels": ["l1-v1"], "progress": False}


class Killed(BaseException):
    pass


@pytest.fixture(scope="module", autouse=True)
def deterministic():
    """Without this, two runs on a GPU differ slightly."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.use_deterministic_algorithms(True)
        yield
        torch.use_deterministic_algorithms(False)


@pytest.fixture(scope="module")
def run_sweep(tiny_models):
    return lambda out, **options: sweep("demo", out=out, model=str(tiny_models["encoder"]), **QUICK | options)[0]


@pytest.fixture(scope="module")
def undisturbed(run_sweep, tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    run_sweep(folder)
    return folder


def weights(folder):
    return (folder / "dynamic-75" / "model" / "model.safetensors").read_bytes()


def assert_same_model(folder, other):
    assert weights(folder) == weights(other)
    assert Run.load(folder).reports[0].f1 == Run.load(other).reports[0].f1


def test_a_run_stores_its_scores_settings_and_predictions_but_no_local_path(sweep_run, tiny_models):
    text = (sweep_run / "results.json").read_text()
    stored = json.loads(text)
    assert stored["format_version"] == 3
    assert {"torch", "transformers", "camo"} <= stored["versions"].keys()
    assert stored["settings"]["camouflage"]["seed"] == stored["reports"][0]["details"]["seed"] == 0
    assert str(tiny_models["encoder"].parent) not in text
    naive, robust = Run.load(sweep_run).reports
    assert len(naive.predictions) == 9 * 128
    flips = [one.evaded["l3-v2-p100"] + one.false_alarms["l3-v2-p100"] for one in (robust, robust.bare, naive)]
    assert flips[0] < min(flips[1:]) / 2
    assert not list(sweep_run.glob("*/checkpoints"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("owner", "method", "call"),
    [
        (Trainer, "training_step", 5),
        (Trainer, "training_step", 58),
        (Trainer, "_save_rng_state", 3),
        (CamoTrainer, "score", 1),
    ],
)
def test_a_killed_sweep_resumes_to_the_same_model(run_sweep, undisturbed, tmp_path, monkeypatch, owner, method, call):
    calls, real = [], getattr(owner, method)

    def die_at_call(*args, **kwargs):
        calls.append(None)
        if len(calls) == call:
            raise Killed
        return real(*args, **kwargs)

    monkeypatch.setattr(owner, method, die_at_call)
    with pytest.raises(Killed):
        run_sweep(tmp_path)
    run_sweep(tmp_path)
    assert_same_model(tmp_path, undisturbed)
    if call == 58:
        assert len(calls) == 58 + 66 - 51  # From the checkpoint at step 51 of 66.


@pytest.mark.slow
def test_a_run_grows_by_regimes_and_seeds_and_refuses_other_settings(run_sweep, undisturbed, tmp_path):
    folder = shutil.copytree(undisturbed, tmp_path / "run")
    for other in ({"epochs": 1}, {"seed": 1}, {"limit": 50}):
        with pytest.raises(CamoError, match="other settings"):
            run_sweep(folder, **other)
    with FileLock(folder / ".lock"), pytest.raises(CamoError, match="Another camo"):
        run_sweep(folder)
    first, second = run_sweep(folder, seeds=[0, 1]).reports
    assert first == Run.load(undisturbed).reports[0]
    assert (second.name, second.tests_digest) == ("dynamic-75-seed1", first.tests_digest)
    assert (folder / "dynamic-75-seed1" / "model" / "model.safetensors").read_bytes() != weights(folder)


def test_the_paper_recipe_is_table_2():
    recipe = make_recipe("paper", 11_886, 1, None, None, 32)
    table = {"learning_rate": 5e-5, "warmup_steps": 250, "max_steps": 20_000, "gradient_accumulation_steps": 3}
    assert recipe.arguments.items() >= (table | {"eval_steps": 200, "weight_decay": 0.01, "max_grad_norm": 1}).items()
    assert (recipe.patience * 200, recipe.dropout) == (1_600, 0.1)


@pytest.mark.slow
def test_the_paper_recipe_runs(run_sweep, tmp_path):
    details = run_sweep(tmp_path, recipe="paper", epochs=1).reports[0].details
    assert details["steps"] == details["best_step"] == 11


@pytest.mark.slow
def test_two_processes_write_once_and_score_as_one_does(tiny_models, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
    ]
    options = ["--regimes=robust", "--epochs=2", "--learning-rate=8e-3", "--levels=l3-v2", f"--out={tmp_path}"]
    options += ["--attack-rows=2", "--attack-queries=12"]
    command = [*launch, "-m", "camo_datasets", "sweep", "demo", f"--model={tiny_models['encoder']}", *options]
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    done = subprocess.run(command, env=os.environ | {"GLOO_SOCKET_IFNAME": loopback}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("camo report") == 1
    assert Run.load(tmp_path).reports[0].attack.rows == 2
    (report,) = Run.load(tmp_path).reports
    assert not report.collapsed
    assert report.details["steps"] == 2 * 17
    assert audit(tmp_path / "robust" / "model", "demo", levels=["l3-v2"], attack="none").f1 == report.f1


def test_a_newer_results_format_is_refused(tmp_path):
    (tmp_path / "results.json").write_text('{"format_version": 99}')
    with pytest.raises(CamoError, match="needs a newer camo"):
        Run.load(tmp_path)


@pytest.mark.slow
def test_four_gpus_in_one_process_do_not_change_the_recipe(run_sweep, undisturbed, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(TrainingArguments, "n_gpu", property(lambda self: 4))
    assert run_sweep(tmp_path).reports[0].details["steps"] == 66
    assert_same_model(tmp_path, undisturbed)
    assert "one of 4 GPUs" in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "error"),
    [
        ("torch.save", RuntimeError("file write failed")),
        ("transformers.modeling_utils.safe_save_file", SafetensorError("full")),
    ],
)
def test_a_failed_checkpoint_write_gets_a_message(run_sweep, tmp_path, monkeypatch, target, error):
    monkeypatch.setattr(target, Mock(side_effect=error))
    with pytest.raises(CamoError, match="can't be written"):
        run_sweep(tmp_path)


@pytest.mark.parametrize("options", [{"seeds": []}, {"seeds": ["1"]}, {"epochs": "2"}, {"batch_size": 0}, {"epoch": 1}])
def test_a_wrong_option_is_named(run_sweep, tmp_path, options):
    with pytest.raises(CamoError, match=next(iter(options))):
        run_sweep(tmp_path, **options)


@pytest.mark.slow
def test_a_sweep_attacks_as_an_audit_does_and_can_add_the_attack_later(run_sweep, tmp_path, monkeypatch):
    naive = partial(run_sweep, regimes=["naive"], epochs=3, learning_rate=3e-3)
    budget = {"attack_rows": 6, "attack_queries": 30}
    (at_once,) = naive(tmp_path / "at-once", attack="guided", **budget).reports
    audited = audit(tmp_path / "at-once" / "naive" / "model", "demo", levels=QUICK["levels"], **budget)
    assert at_once.attack.rows == 6 and at_once.attack == audited.attack and at_once.evasion == audited.evasion

    folder = tmp_path / "later"
    (before,) = naive(folder).reports
    assert before.attack is None
    monkeypatch.setattr(CamoTrainer, "train", Mock(side_effect=Killed))
    naive(folder, attack="guided", **budget)
    (later,) = Run.load(folder).reports
    assert later.attack == at_once.attack and later.details == before.details
    assert later.predictions["attacked"].to_pylist() == at_once.predictions["attacked"].to_pylist()
    for repeated in (budget, {}):
        assert naive(folder, **repeated).reports == [later]
    with pytest.raises(CamoError, match="another attack"):
        naive(folder, attack_rows=7)
