import os
import socket
import string
from pathlib import Path

import datasets
import pytest
from filelock import FileLock
from hub_stand_in import loopback_only
from hypothesis import settings

from camo_datasets.data.loading import load_corpus

# Before torch is imported. The tests run in two processes, whose threads would spend their time waiting on each other.
os.environ["OMP_NUM_THREADS"] = "1"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)  # Before tests are left out by their marks.
def pytest_collection_modifyitems(items):
    for item in items:
        if "sweep_run" in item.fixturenames:  # The first of them waits for the training.
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """No test reads or fills the user's caches."""
    cache = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("HF_DATASETS_CACHE", "HF_MODULES_CACHE", "HF_METRICS_CACHE"):
            patch.setenv(name, str(cache / name))
        patch.setattr(datasets.config, "HF_DATASETS_CACHE", cache / "HF_DATASETS_CACHE")
        datasets.disable_progress_bars()
        yield


@pytest.fixture
def only_loopback(monkeypatch):
    """The test fails if anything looks up a host other than 127.0.0.1."""
    monkeypatch.setattr(socket, "getaddrinfo", loopback_only(socket.getaddrinfo))


@pytest.fixture(scope="session")
def data_dir():
    """The folder with the real corpora."""
    if not os.environ.get("CAMO_DATA_DIR"):
        pytest.skip("CAMO_DATA_DIR is not set")
    return Path(os.environ["CAMO_DATA_DIR"])


@pytest.fixture(scope="session")
def demo():
    """The demo corpus's splits as datasets with a text and a label."""
    corpus = load_corpus("demo")
    features = datasets.Features(
        text=datasets.Value("string"), label=datasets.ClassLabel(names=list(corpus.classes.names))
    )
    return {
        name: datasets.Dataset.from_dict({"text": split.texts(), "label": split.labels}, features)
        for name, split in corpus.splits.items()
    }


@pytest.fixture(scope="session")
def tiny_models(tmp_path_factory, demo):
    """Folders with an untrained "encoder", "decoder" and "encoder-decoder"."""
    import transformers as tf
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

    words = sorted({word for text in demo["train"]["text"] for word in text.lower().split() if word.isalpha()})
    pieces = ["<pad>", "</s>", "<unk>", "<s>", *words, *string.punctuation]
    pieces += [prefix + character for character in string.ascii_lowercase + string.digits for prefix in ("", "##")]
    vocabulary = {piece: index for index, piece in enumerate(dict.fromkeys(pieces))}
    size = {"vocab_size": len(vocabulary), "eos_token_id": 1}
    layers = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    t5 = {"d_model": 32, "d_ff": 32, "d_kv": 8, "num_layers": 1, "num_heads": 2, "decoder_start_token_id": 0}
    kinds = {
        "encoder": (tf.BertConfig(**size, **layers, max_position_embeddings=128, initializer_range=0.1), "<s> $A </s>"),
        "decoder": (tf.GPTNeoXConfig(**size, **layers, max_position_embeddings=128), "$A"),
        "encoder-decoder": (tf.T5Config(**size, **t5), "$A </s>"),
    }
    folders = {}
    for kind, (config, template) in kinds.items():
        backend = Tokenizer(models.WordPiece(vocabulary, unk_token="<unk>"))
        backend.normalizer, backend.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.BertPreTokenizer()
        backend.post_processor = processors.TemplateProcessing(template, special_tokens=[("</s>", 1), ("<s>", 3)])
        padding = {} if kind == "decoder" else {"pad_token": "<pad>"}
        tokenizer = tf.TokenizersBackend(tokenizer_object=backend, eos_token="</s>", unk_token="<unk>", **padding)
        folders[kind] = tmp_path_factory.mktemp("models") / kind
        tokenizer.save_pretrained(folders[kind])
        tf.set_seed(0)
        tf.AutoModel.from_config(config).save_pretrained(folders[kind])
    return folders


@pytest.fixture(scope="session")
def sweep_run(tmp_path_factory, tiny_models):
    """The folder of a finished sweep of the tiny encoder on the demo corpus, with naive and robust. Don't change it."""
    from camo_datasets.trainers import sweep

    shared = tmp_path_factory.getbasetemp()
    shared = shared.parent if "PYTEST_XDIST_WORKER" in os.environ else shared
    out, recipe = shared / "sweep", {"epochs": 3, "learning_rate": 3e-3, "progress": False}
    with FileLock(shared / "sweep.lock"):  # The first process to need it makes it.
        if not out.exists():
            sweep("demo", out=out, model=str(tiny_models["encoder"]), regimes=["naive", "robust"], **recipe)
    return out
