"""Models that would load as something else, or not at all."""

import json
import shutil

import pytest
import transformers as tf
from safetensors.torch import load_file, save_file

from camo_datasets import CamoError, audit
from camo_datasets.models.classifier import Classifier
from camo_datasets.models.loading import load_classifier, load_for_training, load_tokenizer

SMALL = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}


@pytest.fixture
def tokenizer(tiny_models):
    """It states no limit on the length, and has no padding token."""
    return load_tokenizer(str(tiny_models["decoder"]))


@pytest.fixture
def trained(sweep_run, tmp_path):
    return shutil.copytree(sweep_run / "naive" / "model", tmp_path / "model")


@pytest.mark.parametrize("kind", ["bert", "roberta", "camembert", "mpnet", "longformer", "data2vec-text", "ibert"])
def test_a_long_text_is_cut_to_the_models_positions(tokenizer, kind):
    own = {"attention_window": 8} if kind == "longformer" else {}
    config = tf.AutoConfig.for_model(kind, vocab_size=len(tokenizer), max_position_embeddings=66, **SMALL, **own)
    classifier = Classifier(tf.AutoModelForSequenceClassification.from_config(config), tokenizer)
    assert classifier.encoder.max_length == (66 if kind == "bert" else 64)
    assert classifier.outputs(["idiot " * 200, "hi"]).truncated.tolist() == [True, False]


def test_a_model_with_a_text_config_gets_its_padding(tokenizer):
    text = {"vocab_size": len(tokenizer), "num_key_value_heads": 1, "head_dim": 8, "pad_token_id": None, **SMALL}
    vision = {"image_size": 8, "patch_size": 4, **SMALL}
    config = tf.Gemma3Config(
        text_config=text | {"max_position_embeddings": 64}, vision_config=vision, mm_tokens_per_image=4
    )
    classifier = Classifier(tf.AutoModelForSequenceClassification.from_config(config), tokenizer)
    texts = ["idiot " * 200, "you idiot"]
    assert classifier.encoder.max_length == 64
    assert classifier(texts)[1]["score"] == pytest.approx(classifier(texts[1])[0]["score"], abs=1e-5)


def test_a_regression_head_is_scored_as_a_pipeline_scores_it(trained, demo):
    model = tf.AutoModelForSequenceClassification.from_pretrained(trained)
    weights, bias = model.classifier.weight.data, model.classifier.bias.data
    model.classifier.weight.data, model.classifier.bias.data = (
        (weights[1:] - weights[:1]) / 50,
        (bias[1:] - bias[:1]) / 50 + 0.5,
    )
    model.config.problem_type, model.config.id2label, model.config.label2id = (
        "regression",
        {0: "LABEL_0"},
        {"LABEL_0": 0},
    )
    model.save_pretrained(trained)
    stock, texts = tf.pipeline("text-classification", str(trained)), list(demo["test"]["text"])
    assert load_classifier(trained)(texts) == [
        one | {"score": pytest.approx(one["score"], abs=1e-5)} for one in stock(texts)
    ]
    expected = audit(
        lambda texts: [one["score"] for one in stock(texts, truncation=True)], "demo", levels=["l1-v1"], attack="none"
    )
    assert not expected.collapsed
    for model in (trained, stock):
        assert audit(model, "demo", levels=["l1-v1"], attack="none").f1 == expected.f1


def test_training_never_starts_from_a_random_backbone(tiny_models, tmp_path):
    prefixed, resized = (shutil.copytree(tiny_models["encoder"], tmp_path / name) for name in ("prefixed", "resized"))
    weights = load_file(prefixed / "model.safetensors")
    save_file({f"wrapper.{name}": value for name, value in weights.items()}, prefixed / "model.safetensors")
    config = json.loads((resized / "config.json").read_text())
    (resized / "config.json").write_text(json.dumps(config | {"intermediate_size": 64}))
    tf.T5EncoderModel.from_pretrained(tiny_models["encoder-decoder"]).save_pretrained(tmp_path / "encoder-only")
    for folder in (prefixed, resized, tmp_path / "encoder-only"):
        with pytest.raises(CamoError, match="would start from random"):
            load_for_training(str(folder), ["a", "b"])


def test_a_new_head_or_pooler_is_expected(tiny_models, trained, tmp_path):
    tf.BertForMaskedLM.from_pretrained(tiny_models["encoder"]).save_pretrained(tmp_path / "masked")
    for folder in (trained, tmp_path / "masked"):
        assert load_for_training(str(folder), ["a", "b", "c"]).classifier.out_features == 3


@pytest.mark.parametrize("load", [load_classifier, lambda folder: load_for_training(str(folder), ["a", "b"])])
def test_broken_weights_get_their_cause(trained, load):
    file = trained / "model.safetensors"
    pointer = b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n"
    for contents, message in ((file.read_bytes()[:5_000], "cut short"), (pointer, "git lfs pull")):
        file.write_bytes(contents)
        with pytest.raises(CamoError, match=message):
            load(trained)
    file.rename(trained / "pytorch_model.bin").write_bytes(b"PK\3\4 and no more")
    with pytest.raises(CamoError, match="can't be loaded"):
        load(trained)


def test_an_adapter_without_peft_says_what_to_install(tmp_path):
    if tf.utils.is_peft_available():
        pytest.skip("peft is installed")
    (tmp_path / "adapter_config.json").write_text('{"peft_type": "LORA"}')
    with pytest.raises(CamoError, match="pip install peft"):
        load_classifier(tmp_path)


def test_no_model_runs_kernels_from_the_hub(tiny_models, tmp_path):
    model = load_for_training(str(tiny_models["encoder"]), ["ok", "toxic"])
    model.save_pretrained(tmp_path)
    load_tokenizer(str(tiny_models["encoder"])).save_pretrained(tmp_path)
    assert not model.use_kernels
    assert not load_classifier(tmp_path).model.use_kernels
