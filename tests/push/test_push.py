"""What every kind of push shares: reading it back, privacy, dry runs and the Hub's faults."""

import json
import subprocess
import sys
from copy import deepcopy
from itertools import pairwise
from unittest.mock import Mock

import datasets
import pytest
from hub_stand_in import READ_TOKEN, WRITE_TOKEN
from huggingface_hub import DatasetCard, HfApi
from pushed import REPO, config_names

from camo_datasets import CamoError, build
from camo_datasets.cli import main
from camo_datasets.push import push_dataset, push_metric, push_model

pytestmark = pytest.mark.filterwarnings("ignore:Use 'content=:DeprecationWarning")  # The client's own uploads.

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


@pytest.mark.slow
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
