import json
import shutil
from dataclasses import replace

import pytest
from hub_stand_in import WRITE_TOKEN
from huggingface_hub import ModelCard
from markdown_it import MarkdownIt
from pushed import REPO, card_of

from camo_datasets import CamoError, audit
from camo_datasets.push import push_model
from camo_datasets.restore.restorer import Restorer
from camo_datasets.results import Run

pytestmark = pytest.mark.filterwarnings("ignore:Use 'content=:DeprecationWarning")  # The client's own uploads.


def test_a_robust_models_card_has_both_sets_of_scores(hub, sweep_run, tmp_path):
    push_model(sweep_run / "robust" / "model", REPO)
    report, files, card = Run.load(sweep_run).reports[1], hub.repos["model", REPO].files, card_of(hub, "model")
    index = {
        (r.dataset_config, r.metric_type, r.metric_config): r.metric_value for r in ModelCard(card).data.eval_results
    }
    for way, scores in (("with", report), ("without", report.bare)):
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
    report = audit(saved, "demo", levels=["l1-v1"], attack_rows=2, out=tmp_path / "audit")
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
    options = {"levels": ["l3-v2"], "attack_rows": 2, "restore": True, "name": "/home/me/model"}
    report = audit(saved, "demo", **options, out=tmp_path / "audit")
    push_model(saved, REPO, report=tmp_path / "audit")
    for way, scores in (("with", report), ("without", report.bare)):
        row = f"| {way} the restorer | {scores.f1['original']:.4f} | {scores.reduction['l3-v2']:z.1%} |"
        assert row in card_of(hub, "model")
    assert b"/home/me" not in b"".join(hub.repos["model", REPO].files.values())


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
    assert published["reports"][0]["f1"] == robust.bare.f1 != naive.f1


def test_broken_weights_are_not_published(saved):
    (saved / "model.safetensors").write_bytes(b"version https://git-lfs.github.com/spec/v1")
    with pytest.raises(CamoError, match="git-lfs pointer"):
        push_model(saved, REPO, dry_run=True)
