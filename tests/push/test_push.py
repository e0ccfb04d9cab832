import json
import shutil
import socket
import subprocess
import sys
import time
from copy import deepcopy
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import datasets
import pytest
from hub_stand_in import READ_TOKEN, WRITE_TOKEN, Hub, loopback_only
from huggingface_hub import DatasetCard, HfApi, ModelCard, constants
from huggingface_hub.utils import _http, disable_progress_bars
from markdown_it import MarkdownIt

from camo_datasets import CamoError, audit, build
from camo_datasets.cli import main
from camo_datasets.push import push_dataset, push_metric, push_model
from camo_datasets.restore.restorer import Restorer
from camo_datasets.results import Run

pytestmark = pytest.mark.filterwarnings("ignore:Use 'content=:DeprecationWarning")  # The client's own uploads.

REPO = "someone/camo"
TEXTS = ["you absolute m0r0n", "what a lovely day"]

READ_BACK = """
import json, socket, sys
from hub_stand_in import loopback_only

socket.getaddrinfo = loopback_only(socket.getaddrinfo)
import datasets

sys.modules["camo_datasets"] = None  # As for a colleague who lacks it.
datasets.config.USE_PARQUET_EXPORT = False
import evaluate, transformers

metric = evaluate.load("someone/my-metric")
model = transformers.AutoModelForSequenceClassification.from_pretrained("someone/robust")
found = {
    "configs": datasets.get_dataset_config_names("someone/camo"),
    "rows": {name: rows.to_list() for name, rows in datasets.load_dataset("someone/camo", "demo-l3-v2-p50").items()},
    "labels": datasets.load_dataset("someone/camo", "demo-original", split="test").features["label"].names,
    "streamed": list(datasets.load_dataset("someone/camo", "demo-l3-v2-p50", split="test", streaming=True)),
    "weights": {name: values.tolist() for name, values in model.state_dict().items()},
    "tokens": transformers.AutoTokenizer.from_pretrained("someone/robust")(sys.argv[1:])["input_ids"],
    "metric": metric.compute(predictions=[0, 0, 0, 1], references=[0, 0, 1, 1], original_predictions=[0, 0, 1, 1]),
}
del sys.modules["camo_datasets"]
from camo_datasets.trainers import load_classifier

classifier = load_classifier("someone/robust")
print(json.dumps(found | {"answers": classifier(sys.argv[1:]), "words": classifier.restorer.vocabulary}))
"""


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    """Points the client at a stand-in, in this process and in any that it starts."""
    with Hub() as server, disable_progress_bars():
        settings = {"HF_ENDPOINT": server.url, "HF_TOKEN": WRITE_TOKEN, "HF_HOME": str(tmp_path / "home")}
        settings |= {"HF_HUB_DISABLE_XET": "1", "HF_UPDATE_DOWNLOAD_COUNTS": "0", "HF_HUB_OFFLINE": "0"}
        settings |= {"PYTHONPATH": str(Path(__file__).parent), "NO_PROXY": "*", "no_proxy": "*"}
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        # The client has read its settings at import, and has made the address for downloads from them.
        downloads = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, server.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", downloads)
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr(socket, "getaddrinfo", loopback_only(socket.getaddrinfo))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_TOKEN_PATH", str(tmp_path / "no-token"))
        monkeypatch.setattr(_http, "time", SimpleNamespace(**vars(time) | {"sleep": lambda seconds: None}))
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    build("demo", folder, configs=["original", "l3-v2-p50"])
    return folder


@pytest.fixture
def saved(sweep_run, tmp_path):
    """The robust model outside its run."""
    return shutil.copytree(sweep_run / "robust" / "model", tmp_path / "saved")


def card_of(hub, kind):
    return hub.repos[kind, REPO].files["README.md"].decode()


def config_names(hub):
    return [config["config_name"] for config in DatasetCard(card_of(hub, "dataset")).data["configs"]]


def test_stock_libraries_read_back_each_kind(hub, built, sweep_run, tmp_path):
    from camo_datasets.trainers import load_classifier

    assert main(["push", "dataset", str(built), REPO]) == 0
    assert main(["push", "model", str(sweep_run / "robust"), "someone/robust"]) == 0
    assert main(["push", "metric", "someone/my-metric"]) == 0
    assert [(repo.private, len(repo.commits)) for repo in hub.repos.values()] == [(True, 2)] * 3

    done = subprocess.run([sys.executable, "-c", READ_BACK, *TEXTS], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    rows = {name: split.to_list() for name, split in datasets.load_dataset("camo", "demo-l3-v2-p50").items()}
    local = load_classifier(sweep_run / "robust" / "model")
    assert json.loads(done.stdout) == {
        "configs": ["demo-original", "demo-l3-v2-p50"],
        "rows": rows,
        "labels": ["harmless", "abusive"],
        "streamed": rows["test"],
        "weights": {name: values.tolist() for name, values in local.model.state_dict().items()},
        "tokens": local.tokenizer(TEXTS)["input_ids"],
        "metric": pytest.approx({"f1_macro": 11 / 15, "original_f1_macro": 1, "performance_reduction": 4 / 15}),
        "answers": [answer | {"score": pytest.approx(answer["score"])} for answer in local(TEXTS)],
        "words": list(map(list, local.restorer.vocabulary)),
    }


def test_a_dataset_push_keeps_other_configs_and_the_owners_card(hub, built, tmp_path):
    header = "license: mit # Ask legal.\nlanguage: no\n"
    theirs = f"---\n{header}configs:\n- config_name: theirs\n  data_files: theirs.parquet\n---\n# Ours\n\nHello."
    repo = hub.add("dataset", REPO, {"README.md": theirs.encode(), "theirs.parquet": b"PAR1"})
    push_dataset(built, REPO)
    repo.commit(repo.files | {"README.md": repo.files["README.md"] + b"\nAdded on the Hub.\n"})
    before = set(repo.files)

    other = tmp_path / "other"
    build("demo", other, configs=["l3-v2-p50", "l1-v1-p10"], seed=7)
    with (other / "README.md").open("a") as card:
        card.write("\nAdded in the folder.\n")
    (other / "notes.txt").write_text("private")
    done = push_dataset(other, REPO)

    assert hub.requests.count("commit") == 2
    assert sorted(config_names(hub)) == ["demo-l1-v1-p10", "demo-l3-v2-p50", "demo-original", "theirs"]
    for text in (header, "# Ours\n\nHello.", "Added on the Hub.", "Added in the folder.", "seed 0", "seed 7"):
        assert card_of(hub, "dataset").count(text) == 1
    assert set(done.deleted) == before - set(repo.files) == {path for path in before if "l3-v2-p50" in path}
    assert "notes.txt" not in repo.files

    push_dataset(other, REPO)
    assert hub.requests.count("commit") == 2


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"train.csv": b""}, "would hide them"),
        ({"a.csv": b"", "README.md": b"---\nconfigs: [{config_name: a, data_files: a.csv}]\n---\n"}, "another format"),
        ({"a.parquet": b"", "README.md": b"---\nconfigs: [{config_name: demo-original}]\n---\n"}, "didn't make"),
        ({"README.md": b"---\n[\n---\n"}, "can't be read"),
        ({"camo.json": b'{"format_version": 2}'}, "newer camo"),
    ],
)
def test_a_repository_that_would_be_harmed_is_refused(hub, built, files, message):
    repo = hub.add("dataset", REPO, files)
    with pytest.raises(CamoError, match=message):
        push_dataset(built, REPO)
    assert len(repo.commits) == 1


def test_only_files_as_they_were_built_are_pushed(built, tmp_path):
    with pytest.raises(CamoError, match="camo build"):
        push_dataset(tmp_path, REPO)
    copy = shutil.copytree(built, tmp_path / "copy")
    next(copy.glob("data/*/*.parquet")).write_bytes(b"something else")
    with pytest.raises(CamoError, match="has changed since"):
        push_dataset(copy, REPO)


def test_nothing_is_public_unless_asked(hub, built, saved):
    for kind, push, folder in (
        ("dataset", push_dataset, [built]),
        ("model", push_model, [saved]),
        ("space", push_metric, []),
    ):
        repo = hub.add(kind, REPO, private=False)
        hub.requests.clear()
        with pytest.raises(CamoError, match="--public"):
            push(*folder, REPO)
        assert set(hub.requests) - {None} == {"info"}
        assert push(*folder, REPO, public=True).private is False
        assert len(repo.commits) == 2
    assert push_metric("someone/new", public=True).private is hub.repos["space", "someone/new"].private is False
    hub.add("space", "someone/old")
    assert push_metric("someone/old", public=True).private is hub.repos["space", "someone/old"].private is True


def test_a_dry_run_lists_what_a_push_sends_and_asks_nothing(hub, built, saved, capsys):
    for kind, folder, note in (
        ("dataset", built, "1,284 rows, in the columns id, text"),
        ("model", saved, "single words"),
    ):
        hub.requests.clear()
        assert main(["push", kind, str(folder), REPO, "--dry-run"]) == 0
        listing = capsys.readouterr().out
        assert note in listing and not hub.requests
        assert main(["push", kind, str(folder), REPO]) == 0
        sent = {f"{len(file):,}  {path}" for path, file in hub.repos[kind, REPO].files.items() if file}
        assert sent == {line.strip() for line in listing.splitlines() if line.startswith(" ")}
        capsys.readouterr()


@pytest.mark.parametrize("name", ["camo", "a/b/c", "some one/camo", "someone/", "someone/a--b", "../camo", ""])
def test_a_bad_name_is_refused_before_any_request(hub, built, name):
    with pytest.raises(CamoError, match="owner/name"):
        push_dataset(built, name)
    assert not hub.requests


def test_a_metric_needs_a_name_that_can_be_imported():
    with pytest.raises(CamoError, match="can't import"):
        push_metric("someone/camo.v2")


@pytest.mark.parametrize("exists", [True, False])
@pytest.mark.parametrize(
    ("token", "faults", "message"),
    [
        ("", {}, "no Hub token"),
        ("hf_expired", {}, "refused the token"),
        (READ_TOKEN, {}, "no permission"),
        *((WRITE_TOKEN, {route: 429}, "limiting the rate") for route in ("info", "put", "commit")),
        *((WRITE_TOKEN, {route: "cut"}, "connection .* lost") for route in ("info", "put", "commit")),
        (WRITE_TOKEN, {"commit": 500}, "the Hub failed"),
    ],
)
def test_a_fault_is_explained_and_changes_nothing(hub, built, monkeypatch, exists, token, faults, message):
    if exists:
        hub.add("dataset", REPO, {"README.md": b"Mine."})
    before, hub.faults = deepcopy(hub.repos), faults
    monkeypatch.setenv("HF_TOKEN", token)
    with pytest.raises(CamoError, match=message) as error:
        push_dataset(built, REPO)
    assert hub.repos == before and "hf_" not in str(error.value)

    hub.faults = {}
    push_dataset(built, REPO, token=WRITE_TOKEN)
    assert config_names(hub) == ["demo-original", "demo-l3-v2-p50"]


def test_a_commit_whose_answer_was_lost_is_not_repeated(hub, built):
    hub.faults = {"commit": "cut the answer"}
    with pytest.raises(CamoError, match="none of this push or all"):
        push_dataset(built, REPO)
    push_dataset(built, REPO)
    assert len(hub.repos["dataset", REPO].commits) == 2


def test_changes_made_during_a_push_are_not_overwritten(hub, built):
    hub.faults = {"create": lambda: hub.add("dataset", REPO, private=False)}
    with pytest.raises(CamoError, match="created just now"):
        push_dataset(built, REPO)
    repo = hub.repos["dataset", REPO]
    hub.faults = {"batch": lambda: repo.commit({"README.md": b"Theirs."})}
    with pytest.raises(CamoError, match="Someone else changed"):
        push_dataset(built, REPO, public=True)
    assert repo.files == {"README.md": b"Theirs."}


def test_a_robust_models_card_has_both_sets_of_scores(hub, sweep_run, tmp_path):
    push_model(sweep_run / "robust" / "model", REPO)
    report, files, card = Run.load(sweep_run).reports[1], hub.repos["model", REPO].files, card_of(hub, "model")
    index = {
        (r.dataset_config, r.metric_type, r.metric_config): r.metric_value for r in ModelCard(card).data.eval_results
    }
    for way, scores in (("with", report), ("without", report.unrestored)):
        assert f"| {way} the restorer | {scores.f1['original']:.4f} | {scores.reduction['l1-v1']:z.1%} |" in card
        assert index["l3-v2-p100", "f1", f"{way}_restorer"] == round(scores.f1["l3-v2-p100"], 4)
        assert index["average", "performance_reduction", f"{way}_restorer"] == round(scores.reduction["average"], 4)
    plots = [path for path in files if path.endswith(".png")]
    assert len(plots) == 2 and all(f"]({path})" in card and files[path].startswith(b"\x89PNG") for path in plots)
    (tmp_path / "results.json").write_bytes(files["camo_scores/results.json"])
    assert Run.load(tmp_path).reports == [report]


def test_a_model_push_has_no_text_prediction_path_or_token(hub, sweep_run, demo, tmp_path):
    run = shutil.copytree(sweep_run, tmp_path / "run")
    model = run / "robust" / "model"
    for name in ("training_args.bin", "train.csv", "README.md", ".env", "optimizer.pt"):
        (model / name).write_text("SECRET")
    leaks = {"_name_or_path": "SECRET/base", "vocab_file": "C:\\SECRET\\v.txt", "token": WRITE_TOKEN}
    leaks |= {"nested": {"sources": ["/home/SECRET/a"], "note": f"Bearer {WRITE_TOKEN}"}}
    for file in (model / "config.json", model / "tokenizer_config.json"):
        file.write_text(json.dumps(json.loads(file.read_text()) | leaks))
    results = Run.load(run)
    results.settings["data"] = "SECRET.csv"
    results.settings["camouflage"] |= {"keywords": ["SECRET"], "protect": ["SECRET"]}
    results.save(run, predictions_of=[])

    done = push_model(run / "robust", REPO)
    files = hub.repos["model", REPO].files
    assert {path for path in files if "/" not in path} == {
        *(".gitattributes", "README.md", "config.json", "model.safetensors", "restorer.json"),
        *("tokenizer.json", "tokenizer_config.json"),
    }
    sent = b"".join(files.values())
    texts = [text for split in demo.values() for text in split["text"] if " " in text]
    assert not [text for text in ("SECRET", WRITE_TOKEN, str(tmp_path.parent), *texts) if text.encode() in sent]
    assert "_name_or_path, vocab_file, token" in done.notes[0]
    assert all(
        word.isalpha() and count >= 3 for word, count in json.loads(files["restorer.json"])["vocabulary"].items()
    )


def test_nothing_of_an_earlier_model_survives(hub, sweep_run, saved):
    old = dict.fromkeys(["pytorch_model.bin", "model-00001-of-00002.safetensors", "vocab.txt", "onnx/model.onnx"], b"x")
    repo = hub.add("model", REPO, old | {"LICENSE": b"x", "README.md": b"---\nlicense: mit\n---\nMine."})
    push_model(sweep_run / "robust", REPO)
    assert "restorer.json" in repo.files and not old.keys() & repo.files.keys()

    (saved / "restorer.json").unlink()
    push_model(saved, REPO)
    assert set(repo.files) == {".gitattributes", "LICENSE", "README.md", *(file.name for file in saved.iterdir())}
    card = ModelCard(card_of(hub, "model"))
    assert "no scores" in card.text and "Mine." in card.text and "restorer" not in card.text
    assert (card.data.license, card.data.eval_results) == ("mit", None)


def test_a_saved_model_takes_only_scores_that_can_be_its_own(hub, sweep_run, saved, tmp_path):
    naive, robust = Run.load(sweep_run).reports
    push_model(saved, REPO, report=robust)
    assert f"| with the restorer | {robust.f1['original']:.4f} |" in card_of(hub, "model")
    report = audit(saved, "demo", levels=["l1-v1"], out=tmp_path / "audit")
    push_model(saved, REPO, report=tmp_path / "audit")
    assert f"| this model | {report.f1['original']:.4f} |" in card_of(hub, "model")
    for folder, scores, message in (
        (saved, naive, "with no restorer"),
        (sweep_run / "naive", robust, "with a restorer"),
        (sweep_run / "naive", tmp_path / "audit", "another model"),
        (saved, sweep_run, "2 reports"),
        (sweep_run, None, "Choose one of .*naive"),
    ):
        with pytest.raises(CamoError, match=message):
            push_model(folder, REPO, report=scores)


def test_a_models_labels_and_notes_stay_text(hub, sweep_run, saved):
    odd = "`<img src=x>\n---\nlicense: mit\n\n# [a](b) {{ 7*7 }}"
    config = json.loads((saved / "config.json").read_text()) | {"id2label": {"0": odd, "1": "/r/all/"}}
    (saved / "config.json").write_text(json.dumps(config))
    push_model(saved, REPO, report=replace(Run.load(sweep_run).reports[1], name=odd, notes=[odd]))
    card = ModelCard(card_of(hub, "model"))
    page = MarkdownIt().render(card.text)
    assert page.count("&lt;img src=x&gt; --- license: mit # [a](b) {{ 7*7 }}") == 2 and card.data.license is None
    assert json.loads(hub.repos["model", REPO].files["config.json"]) == config


def test_sharded_weights_and_the_models_own_code_are_pushed(hub, saved):
    from transformers import AutoModelForSequenceClassification

    model = AutoModelForSequenceClassification.from_pretrained(saved)
    model.config.auto_map = {"AutoModelForSequenceClassification": "modeling.Model"}
    model.save_pretrained(saved, max_shard_size="50KB")
    (saved / "model.safetensors").unlink(missing_ok=True)
    (saved / "modeling.py").write_text("from .layers import Model\n")
    (saved / "layers.py").write_text("Model = None\n")
    needed = {file.name for file in saved.iterdir()}
    for stray in ("train.py", "other.safetensors"):
        (saved / stray).touch()
    assert set(push_model(saved, REPO).files) == {"README.md", *needed}
    min(saved.glob("model-*.safetensors")).unlink()
    with pytest.raises(CamoError, match="lacks its weights"):
        push_model(saved, REPO)


def test_an_audit_with_the_restorer_gives_both_sets_of_scores(hub, saved, tmp_path):
    report = audit(saved, "demo", levels=["l3-v2"], restore=True, name="/home/me/model", out=tmp_path / "audit")
    push_model(saved, REPO, report=tmp_path / "audit")
    for way, scores in (("with", report), ("without", report.unrestored)):
        row = f"| {way} the restorer | {scores.f1['original']:.4f} | {scores.reduction['l3-v2']:z.1%} |"
        assert row in card_of(hub, "model")
    assert b"/home/me" not in b"".join(hub.repos["model", REPO].files.values())


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (
            (403, "Private repository storage limit reached", {}),
            "push to someone/camo. It says: Private repository storage",
        ),
        ((429, "Too many commits", {"Retry-After": "3600"}), "Too many commits. Retry after 3600 seconds"),
        ((429, "Slow down", {"RateLimit": '"api";r=0;t=55'}), "Retry after 55 seconds"),
        ((400, "Bad card", {}), "Bad card"),
    ],
)
def test_the_hubs_own_reason_is_passed_on(hub, built, fault, message):
    hub.faults = {"commit": fault}
    with pytest.raises(CamoError, match=message):
        push_dataset(built, REPO)


def test_a_refusal_over_xet_is_not_a_lost_connection(built, monkeypatch):
    # As hf_xet 1.8 raises it. Its own connections would pass by the guard on hosts, so it isn't run here.
    error = ConnectionError("Network error: Request error: HTTP status client error (403 Forbidden), domain: http://x")
    monkeypatch.setattr(HfApi, "create_commit", Mock(side_effect=error))
    with pytest.raises(CamoError, match="no permission"):
        push_dataset(built, REPO)


def test_a_large_push_goes_in_small_commits_and_switches_in_one(hub, tmp_path):
    for seed in (0, 1):
        names = build("demo", tmp_path / "all", seed=seed)
        push_dataset(tmp_path / "all", REPO)
    assert config_names(hub) == names
    states = list(hub.repos["dataset", REPO].commits.values())
    assert max(len({path for path, _ in old.items() ^ new.items()}) for old, new in pairwise(states)) < 100
    assert len(states[-1]) == 3 + 3 * len(names)
    for files in (files for files in states if "README.md" in files):
        configs = DatasetCard(files["README.md"].decode()).data["configs"]
        assert {path for config in configs for split in config["data_files"] for path in split["path"]} <= files.keys()

    commits = iter([None, 500])
    hub.faults = {"preupload": lambda: hub.faults.update(commit=next(commits, 500))}
    with pytest.raises(CamoError, match="Hub failed"):
        push_dataset(tmp_path / "all", "someone/new")
    assert ("dataset", "someone/new") not in hub.repos


def test_configs_with_no_record_are_not_passed_over(built, tmp_path):
    folder = shutil.copytree(built, tmp_path / "copy")
    (folder / "camo.json").unlink()
    build("demo", folder, configs="original")
    with pytest.raises(CamoError, match=r"no record of .'demo-l3-v2-p50'"):
        push_dataset(folder, REPO)


def test_private_words_stay_private_and_the_scores_are_of_what_is_published(hub, saved, tmp_path):
    texts = [f"{word} zorblaxian" for word in ("pathetic", "stupid", "idiot", "lovely", "thanks", "great")]
    rows = {"text": texts * 3, "label": ["abusive", "abusive", "abusive", "harmless", "harmless", "harmless"] * 3}
    replace(Restorer().learn(texts), sightings=(("Quux", "q", 2),)).save(saved)
    report = audit(saved, rows, positive="abusive", threshold=0.4, levels=["l3-v2"])
    done = push_model(saved, REPO, report=replace(report, f1=dict.fromkeys(report.f1, 0.123)))
    files = hub.repos["model", REPO].files
    assert not [word for word in (b"zorblaxian", b"Quux") if word in b"".join(files.values())]
    assert "leaves out 2" in done.notes[0] and "scored again" in done.notes[1]
    for path in (path for path in files if "/" not in path):
        (tmp_path / path).write_bytes(files[path])
    published = json.loads(files["camo_scores/results.json"])["reports"][0]
    assert published["f1"] == audit(tmp_path, rows, positive="abusive", threshold=0.4, levels=["l3-v2"]).f1

    with pytest.raises(CamoError, match="--private-words"):
        push_model(saved, REPO, report=replace(report, predictions=None))
    assert b"zorblaxian" in push_model(saved, REPO, report=report, private_words=True).files["restorer.json"]


def test_weights_that_changed_after_their_run_are_scored_again(hub, sweep_run, tmp_path):
    run = shutil.copytree(sweep_run, tmp_path / "run")
    shutil.copy(run / "robust" / "model" / "model.safetensors", run / "naive" / "model")
    published = json.loads(push_model(run / "naive", REPO).files["camo_scores/results.json"])
    naive, robust = Run.load(run).reports
    assert published["reports"][0]["f1"] == robust.unrestored.f1 != naive.f1


def test_broken_weights_are_not_published(saved):
    (saved / "model.safetensors").write_bytes(b"version https://git-lfs.github.com/spec/v1")
    with pytest.raises(CamoError, match="git-lfs pointer"):
        push_model(saved, REPO, dry_run=True)
