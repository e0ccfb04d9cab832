from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModelForSequenceClassification

from camo_datasets import audit
from camo_datasets.labels import Classes
from camo_datasets.models import classifier
from camo_datasets.models.adapter import ModelAdapter
from camo_datasets.models.classifier import Classifier
from camo_datasets.models.eight_bits import has_8_bits
from camo_datasets.models.loading import load_for_training, load_tokenizer
from camo_datasets.models.matching import LabelMatcher, LabelRules
from camo_datasets.models.outputs import Outputs
from camo_datasets.trainers import CamoConfig, CamoTrainer


@pytest.fixture
def make_model(tiny_models):
    """A decoder with an offset that 16 bits can't carry, in one part. Pythia has such offsets in its keys."""

    @torch.no_grad()
    def make(fragile):
        torch.manual_seed(0)
        model = load_for_training(str(tiny_models["decoder"]), ["harmless", "abusive"])
        (layer,) = model.base_model.layers
        if fragile == "attention":
            layer.attention.query_key_value.weight *= 10
            layer.attention.query_key_value.bias.view(2, 3, 16)[:, 1, 4:] = 1_000
        elif fragile == "everything":
            layer.post_attention_layernorm.bias += 1_000
            layer.mlp.dense_h_to_4h.weight -= layer.mlp.dense_h_to_4h.weight.mean(dim=1, keepdim=True)
        return model

    return make


@pytest.mark.parametrize(
    ("fragile", "precision"), [("nothing", "bf16"), ("attention", "bf16, attention in fp32"), ("everything", "fp32")]
)
def test_training_keeps_in_32_bits_what_16_would_spoil(make_model, demo, tmp_path, fragile, precision):
    gradients, logits = [], []
    for options in ({"mixed_precision": False}, {"bf16": True}):
        config = CamoConfig(str(tmp_path), regime="naive", disable_tqdm=True, **options)
        trainer = CamoTrainer(make_model(fragile), config, train_dataset=demo["validation"])
        trainer.model = trainer.accelerator.prepare_model(trainer.model)
        trainer.current_gradient_accumulation_steps = 1
        trainer.training_step(trainer.model, next(iter(trainer.get_train_dataloader())))
        gradients.append(torch.cat([weight.grad.flatten() for weight in trainer.model.parameters()]))
        logits.append(torch.tensor(trainer.predict(demo["test"]).predictions))
    assert trainer.precision == precision
    for exact, mixed in (gradients, logits):
        assert exact.dist(mixed) < 0.02 * exact.norm()


@pytest.mark.parametrize("fragile", ["nothing", "attention", "everything"])
def test_quick_scores_are_close_to_the_exact_ones(make_model, tiny_models, demo, monkeypatch, fragile):
    monkeypatch.setattr(classifier, "fast_dtype", lambda device: torch.bfloat16)
    scorer = Classifier(make_model(fragile), load_tokenizer(str(tiny_models["decoder"])))
    quick, exact = (scorer.outputs(list(demo["test"]["text"]), fast=fast).scores for fast in (True, False))
    assert quick == pytest.approx(exact, abs=0.002)
    assert not any(module._forward_hooks or module._forward_pre_hooks for module in scorer.model.modules())


@pytest.mark.slow
def test_a_fragile_model_can_be_compiled_or_evaluated_wholly_in_16_bits(make_model, demo, tmp_path):
    config = CamoConfig(str(tmp_path), bf16=True, bf16_full_eval=True, gradient_checkpointing=True, disable_tqdm=True)
    trainer = CamoTrainer(make_model("attention"), config, train_dataset=demo["validation"])
    trainer.current_gradient_accumulation_steps = 1
    model, batch = trainer.accelerator.prepare_model(trainer.model), next(iter(trainer.get_train_dataloader()))
    plain, compiled = (
        trainer.training_step(one, dict(batch)) for one in (model, torch.compile(model, backend="eager"))
    )
    torch.testing.assert_close(plain, compiled)
    assert len(trainer.predict(demo["test"]).predictions) == 128


def test_a_head_that_returns_a_tuple_is_tried_too(make_model, demo, tmp_path):
    model = make_model("attention")
    model.register_forward_hook(lambda module, inputs, outputs: (outputs.loss, outputs.logits))
    trainer = CamoTrainer(model, CamoConfig(str(tmp_path), bf16=True), train_dataset=demo["validation"])
    assert trainer.precision == "bf16, attention in fp32"


def test_a_copy_of_a_config_in_32_bits_stays_so(tmp_path, monkeypatch):
    monkeypatch.setattr("camo_datasets.trainers.config.fast_dtype", lambda device: torch.bfloat16)
    assert CamoConfig(str(tmp_path)).bf16
    assert not replace(CamoConfig(str(tmp_path), mixed_precision=False), seed=1).bf16


@pytest.fixture
def wide_classifier(tiny_models, monkeypatch):
    """On a CPU with no 16 bits, and wide enough to gain from 8."""
    monkeypatch.setattr(classifier, "fast_dtype", lambda device: None)
    if not has_8_bits(torch.device("cpu")):
        pytest.skip("This CPU has no 8-bit arithmetic")
    config = AutoConfig.from_pretrained(tiny_models["encoder"], hidden_size=256, intermediate_size=256)
    config.initializer_range, config.id2label = 0.06, {0: "harmless", 1: "abusive"}
    torch.manual_seed(0)
    return Classifier(
        AutoModelForSequenceClassification.from_config(config), load_tokenizer(str(tiny_models["encoder"]))
    )


def test_a_pass_in_8_bits_gives_the_predictions_of_32(wide_classifier, demo):
    texts = list(demo["train"]["text"])
    exact = wide_classifier.outputs(texts).scores
    with torch.no_grad():  # Half of the texts to each class, so that there are close calls.
        wide_classifier.model.classifier.bias[0] += np.median(np.log(exact[:, 1] / exact[:, 0]))
    quick, exact = (wide_classifier.outputs(texts, fast=fast).scores for fast in (True, False))
    assert wide_classifier.quick_bits == 8 and quick == pytest.approx(exact, abs=0.03)
    assert (quick.argmax(1) != exact.argmax(1)).any()
    report = audit(wide_classifier, demo["train"], levels="l1-v1", attack="none")
    assert report.predictions["prediction"].to_pylist()[: len(texts)] == exact.argmax(1).tolist()


def test_a_model_that_8_bits_would_spoil_stays_in_32(wide_classifier):
    (layer,) = wide_classifier.model.base_model.encoder.layer
    with torch.no_grad():  # One feature dwarfs the rest, and is ignored.
        layer.intermediate.dense.bias[0], layer.output.dense.weight[:, 0] = 1e4, 0
    assert wide_classifier.quick_bits is None


@pytest.mark.parametrize("error", [AttributeError, RuntimeError])
@pytest.mark.parametrize("operation", ["qlinear_prepack", "qlinear_pointwise"])
def test_a_torch_without_the_8_bit_operations_scores_in_32(wide_classifier, monkeypatch, operation, error):
    monkeypatch.setattr(torch.ops.onednn, operation, Mock(side_effect=error))
    assert wide_classifier.quick_bits is None
    assert audit(wide_classifier, "demo", limit=20, levels="l1-v1", attack="none").rows == 20


@pytest.mark.parametrize(("error", "quick_texts"), [(0.01, 3_000), (0.15, 256), (0.4, 256)])
def test_the_quick_model_is_dropped_once_it_loses_time(error, quick_texts):
    generator = np.random.default_rng(0)
    exact = generator.uniform(size=3_000)
    rounded, asked = (exact + generator.uniform(-error, error, size=3_000)).clip(0, 1), []

    def outputs(scores):
        return Outputs(("0", "1"), np.c_[1 - scores, scores], "exclusive", truncated=scores > 2)

    adapter = ModelAdapter(
        lambda rows: outputs(exact[rows]),
        LabelMatcher(Classes(("0", "1"), ("1",)), LabelRules()),
        quick_model=lambda rows: asked.extend(rows) or outputs(rounded[rows]),
    )
    scores = adapter.score(list(range(3_000)))
    assert (scores.predictions == (exact > 0.5)).all()
    assert (len(asked), len(scores.truncated)) == (quick_texts, 3_000)


@pytest.mark.parametrize(
    ("kind", "is_padded"), [("bert", True), ("gpt_neox", True), ("fnet", False), ("convbert", False)]
)
def test_a_text_scores_the_same_in_a_batch_as_alone(tiny_models, demo, kind, is_padded):
    tokenizer, texts = load_tokenizer(str(tiny_models["encoder"])), list(demo["test"]["text"])[:12]
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = AutoConfig.for_model(kind, vocab_size=len(tokenizer), pad_token_id=0, **sizes)
    torch.manual_seed(0)
    scorer = Classifier(AutoModelForSequenceClassification.from_config(config), tokenizer)
    alone = np.concatenate([scorer.outputs([text]).scores for text in texts])
    assert scorer.outputs(texts).scores == pytest.approx(alone, abs=2e-7)
    assert scorer._ignores_padding == is_padded


def test_cudnn_attention_is_off_while_scoring_and_then_as_it_was(make_model, tiny_models):
    scorer, seen = Classifier(make_model("nothing"), load_tokenizer(str(tiny_models["decoder"]))), []
    scorer.model.register_forward_hook(lambda *_: seen.append(torch.backends.cuda.cudnn_sdp_enabled()))
    scorer("hello")
    assert seen == [False] and torch.backends.cuda.cudnn_sdp_enabled()


def test_texts_with_the_same_tokens_are_run_once(make_model, tiny_models, monkeypatch):
    monkeypatch.setattr(classifier, "fast_dtype", lambda device: torch.bfloat16)
    scorer = Classifier(make_model("nothing"), load_tokenizer(str(tiny_models["decoder"])), max_length=4)
    texts = ["what a lovely day it is today", "you", "what a lovely day it is for a walk"]
    first = scorer.outputs(texts[:2], fast=True).scores
    assert first == pytest.approx(scorer.outputs(texts[:2]).scores, abs=0.002)
    monkeypatch.setattr(scorer.model, "forward", Mock(side_effect=AssertionError))
    assert scorer.outputs(texts, fast=True).scores.tolist() == first[[0, 1, 0]].tolist()
