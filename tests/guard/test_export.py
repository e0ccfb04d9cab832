"""A guard whose classifier is exported to ONNX."""

import errno
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import transformers as tf
from safetensors.numpy import load_file, save_file

from camo_datasets import CamoError, Camouflager, Guard, Restorer
from camo_datasets.models.onnx import exporting, runtime

ODD_TEXTS = ["", "you </s> <pad> <s> fool", "idiot " * 300, "Привет 😂", "half an emoji \ud83d"]
WITHOUT_TORCH = """
import pickle, sys
sys.modules.update(dict.fromkeys("torch transformers onnx onnxscript safetensors datasets pandas".split()))
from camo_datasets import Guard
"""

# A network of its own, with only a loopback, so that this test can reach no other host even if it fails.
ISOLATED = ["unshare", "--map-root-user", "--net"]
COUNTING_PACKETS = """
import fcntl, os, socket, struct, sys
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))

def packets():
    "Those that were sent in this network, and those that had no route out of it."
    names, counts = (line.split() for line in open("/proc/net/snmp") if line.startswith("Ip:"))
    return sum(int(counts[names.index(name)]) for name in ("OutRequests", "OutNoRoutes"))

class OnlyWithoutTelemetry:
    def find_spec(name, *args):
        assert name != "onnxruntime" or os.environ["ORT_DISABLE_TELEMETRY"] == "1"

sys.meta_path.insert(0, OnlyWithoutTelemetry)
from camo_datasets import Guard
Guard(sys.argv[1], "bad").save(sys.argv[2], export=True)
guard = Guard(sys.argv[2])
guard.batch(["hello", "you 1d10t"])
print(guard.models[0].export is not None, packets())
own = socket.socket(type=socket.SOCK_DGRAM)
own.bind(("127.0.0.1", 0))
own.sendto(b"This one shows that packets are counted.", own.getsockname())
print(packets())
"""


def make_classifier(tokenizer_folder, folder, config_class=tf.BertConfig, width=32, labels=("ok", "bad"), **settings):
    tokenizer = tf.AutoTokenizer.from_pretrained(tokenizer_folder)
    size = {"hidden_size": width, "intermediate_size": width, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = config_class(
        vocab_size=len(tokenizer), max_position_embeddings=64, id2label=dict(enumerate(labels)), **size, **settings
    )
    tf.set_seed(0)
    tf.AutoModelForSequenceClassification.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def contents(folder):
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def without_torch(script, *arguments):
    return subprocess.run([sys.executable, "-c", WITHOUT_TORCH + script, *arguments], capture_output=True, text=True)


def actions(guard, texts):
    return [decision.action for decision in guard.batch(texts)]


@pytest.fixture(scope="module")
def texts(demo):
    plain = list(demo["test"]["text"])[:60]
    return [*plain, *(one.text for one in Camouflager("l2-v2").batch(plain)), *ODD_TEXTS[:-1]]


@pytest.fixture(scope="module")
def in_torch(tiny_models, tmp_path_factory, texts):
    """It is wide enough for 8 bits, and its threshold is in the middle of its scores, so many calls are close."""
    model = make_classifier(tiny_models["encoder"], tmp_path_factory.mktemp("wide"), width=256, initializer_range=0.1)
    Restorer(prefer=["zorblax"]).save(model)
    middle = np.median([harm.score for harm in Guard(model, "bad", max_length=48).bare(texts[:60])])
    return Guard(model, "bad", max_length=48, threshold=float(middle))


@pytest.fixture(scope="module")
def exported(in_torch, tmp_path_factory):
    in_torch.save(folder := tmp_path_factory.mktemp("exported"), export=True)
    return folder


@pytest.fixture
def folder(exported, tmp_path):
    return shutil.copytree(exported, tmp_path / "guard")


@pytest.mark.slow
def test_the_export_scores_and_truncates_as_torch_does(in_torch, exported, texts):
    ours, theirs = (guard.models[0].adapter for guard in (Guard(exported), in_torch))
    found, truth = ours.model(texts + ODD_TEXTS), theirs.model(texts + ODD_TEXTS)
    assert found.scores == pytest.approx(truth.scores, abs=1e-5)
    assert (found.names, found.kind, found.truncated.tolist()) == (truth.names, truth.kind, truth.truncated.tolist())
    assert found.truncated.any() and ours.restorer == theirs.restorer


def test_the_actions_are_torchs_though_8_bits_alone_would_change_some(in_torch, exported, texts):
    guard = Guard(exported)
    rough, exact = (guard.models[0].score(texts, quick=quick) for quick in (True, False))
    assert 0 < np.abs(rough.harm - exact.harm).max() < guard.models[0].rounding / 4
    assert actions(guard, texts) == actions(in_torch, texts)
    # A threshold between a text's two scores is the closest call that there can be.
    for row in range(10):
        guard.thresholds = {"bad": (rough.harm[row] + exact.harm[row]) / 2}
        (harm,) = guard.rules.models.score([texts[row]], quick=True)
        assert harm.flagged == (exact.harm[row] > rough.harm[row])


def test_a_decision_depends_on_no_other_text_and_no_other_thread(exported, texts, monkeypatch):
    alone = [Guard.load(exported)(text) for text in texts[:2]]
    guard = Guard.load(exported)
    alone += [guard(text) for text in texts[2:]]
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    with ThreadPoolExecutor(2) as pool:
        forwards, backwards = pool.map(guard.batch, [texts, texts[::-1]])
    assert forwards == backwards[::-1] == alone


def test_among_several_classes_a_close_race_is_run_again_in_32_bits(exported, monkeypatch):
    manifest = Guard(exported).models[0].export.manifest
    manifest = replace(manifest, head=replace(manifest.head, labels=["ok", "rude", "vile"]), rough_error=0.2)
    classifier = runtime.ExportedClassifier(exported / "onnx", manifest)
    monkeypatch.setattr(classifier._rough, "logits", lambda rows: np.array([[1, 1.1, 1], [3, 0, 0], [np.nan, 0, 0]]))
    monkeypatch.setattr(classifier.exact, "logits", lambda rows: np.array([[1.1, 1, 1]] * len(rows)))
    assert classifier.rough_outputs(["a", "b", "c"]).scores.argmax(axis=1).tolist() == [0, 0, 0]


def test_the_sums_are_right_with_unsigned_weights_which_any_cpu_can_use(exported):
    probe = runtime.Graph(exported / "onnx" / "overflow-probe.onnx", unsigned_weights=True)
    assert probe.logits([[1] * 256]).item() == pytest.approx(256)


def test_8_bits_are_dropped_on_a_machine_where_they_err_more(folder, caplog):
    file = folder / "onnx" / "export.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"rough_error": 1e-9}))
    assert Guard(folder).models[0].adapter.rough_model is None and "runs in 32" in caplog.text


@pytest.mark.slow
def test_without_torch_it_decides_and_can_be_changed_saved_and_pickled(in_torch, folder, tmp_path, texts):
    script = """
guard = Guard(sys.argv[1], allow=["kekw"])
guard.save(sys.argv[1], export=True)
guard.save(sys.argv[2])
copy = pickle.loads(pickle.dumps(Guard.load(sys.argv[2])))
print(*copy.allow, *(one.action for one in copy.batch(sys.argv[3:])))
"""
    before = contents(folder)
    done = without_torch(script, folder, tmp_path / "copy", *texts[:20])
    assert done.stdout.split() == ["kekw", *actions(in_torch, texts[:20])], done.stderr
    for place in (folder, tmp_path / "copy"):
        assert contents(place) | {"guard.json": b""} == before | {"guard.json": b""}


@pytest.mark.slow
def test_nothing_leaves_the_machine(in_torch, tmp_path):
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"]).returncode:
        pytest.skip("needs Linux network namespaces")
    (home := tmp_path / "home").mkdir()
    # camo must switch the telemetry off itself. If it doesn't, the script refuses to import the runtime.
    env = os.environ | {"ORT_DISABLE_TELEMETRY": "", "HOME": str(home), "XDG_CACHE_HOME": str(home)}
    command = [*ISOLATED, sys.executable, "-c", COUNTING_PACKETS, in_torch.models[0].source, tmp_path / "guard"]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.stdout.split() == ["True", "0", "1"], done.stderr
    assert not contents(home)  # The telemetry would keep an id for the machine, and its unsent events.


def test_a_gpu_is_left_to_torch(exported):
    with pytest.raises(CamoError, match="can't be put on the device cuda:99"):
        Guard(exported, device="cuda:99")


def test_an_export_holds_no_local_path(exported):
    assert not any(sys.prefix.encode() in data for data in contents(exported / "onnx").values())


def test_changed_weights_are_never_answered_for_by_the_old_export(folder, caplog):
    loaded = Guard(folder)
    weights = load_file(file := folder / "model" / "model.safetensors")
    save_file(weights | {"classifier.bias": np.float32([-50, 50])}, file, {"format": "pt"})
    assert Guard(folder)("hello").score > 0.999 and "model.safetensors was changed" in caplog.text
    assert "model.safetensors was changed" in without_torch("Guard(sys.argv[1])", folder).stderr
    with pytest.raises(CamoError, match="has changed since"):
        loaded.save(folder.parent / "other")
    assert not contents(folder.parent / "other")
    (folder / "onnx-2").write_text("The user's own.")
    Guard(folder).save(folder, export=True)
    assert {one.name for one in folder.iterdir()} == {"guard.json", "model", "onnx-2", "onnx-3"}
    assert Guard(folder).models[0].export and Guard(folder)("hello").score > 0.999


def test_new_line_endings_or_missing_weights_leave_the_export_usable(folder, exported):
    for file in folder.rglob("*.json"):
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    (folder / "model" / "model.safetensors").unlink()
    assert Guard(folder)("you 1d10t") == Guard(exported)("you 1d10t")


@pytest.mark.parametrize("name", ["32-bits.onnx", "8-bits.onnx", "tokenizer.json", "export.json"])
def test_a_damaged_export_is_named_and_torch_takes_over(folder, in_torch, caplog, name):
    file = folder / "onnx" / name
    file.write_bytes(file.read_bytes()[:200])
    assert Guard(folder)("you 1d10t") == in_torch("you 1d10t") and "damaged" in caplog.text


def test_a_model_that_exports_wrongly_is_saved_without_and_says_why(in_torch, exported, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(
        exporting, "_write_exact_graph", lambda _, file: shutil.copy(exported / "onnx" / file.name, file)
    )
    logits = runtime.Graph.logits
    monkeypatch.setattr(runtime.Graph, "logits", lambda graph, rows: logits(graph, rows) + 0.01)
    in_torch.save(tmp_path, export=True)
    assert "can't be exported to ONNX. Its logits" in caplog.text
    assert {one.name for one in tmp_path.iterdir()} == {"guard.json", "model"}
    assert Guard(tmp_path)("you 1d10t") == in_torch("you 1d10t")
    assert "differ from torch's by 0.01" in without_torch("Guard(sys.argv[1])", tmp_path).stderr.splitlines()[-1]


def test_an_export_on_a_full_disk_changes_nothing(in_torch, tmp_path, monkeypatch):
    def until_full(classifier, file):
        raise OSError(errno.ENOSPC, "No space left on device")

    in_torch.save(tmp_path)
    before = contents(tmp_path)
    monkeypatch.setattr(exporting, "_write_exact_graph", until_full)
    with pytest.raises(CamoError, match="No space left"):
        Guard(tmp_path).save(tmp_path, export=True)
    assert contents(tmp_path) == before


@pytest.mark.slow
def test_a_multi_label_decoder_is_exported_beside_a_blocklist(tiny_models, blocklist, tmp_path, texts):
    model = make_classifier(tiny_models["decoder"], tmp_path / "model", tf.GPTNeoXConfig, labels=("a", "b", "c"))
    guard = Guard([blocklist, model], ["a", "c"], multi_label=True)
    guard.save(tmp_path / "guard", export=True)
    loaded = Guard(tmp_path / "guard")
    assert loaded.models[1].export and not loaded.models[1].adapter.rough_model
    for found, truth in zip(loaded.batch(texts), guard.batch(texts), strict=True):
        assert (found.action, found.categories) == (truth.action, pytest.approx(truth.categories, abs=1e-5))


def test_a_pipelines_own_activation_and_length_are_saved_and_exported(in_torch, tmp_path, texts):
    settings = {"function_to_apply": "sigmoid", "truncation": True, "max_length": 8}
    guard = Guard(tf.pipeline("text-classification", str(in_torch.models[0].source), device="cpu", **settings), "bad")
    truth = guard.models[0].score(texts, quick=False).harm
    for export in (False, True):
        guard.save(tmp_path, export=export)
        (loaded,) = Guard(tmp_path).models
        assert bool(loaded.export) == export
        assert loaded.score(texts, quick=False).harm == pytest.approx(truth, abs=1e-5)
