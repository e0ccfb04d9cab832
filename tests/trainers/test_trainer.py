from dataclasses import replace

import numpy as np
import pytest
import torch
from datasets import ClassLabel, Dataset, Features, Value
from sklearn.metrics import f1_score
from transformers import AutoModelForSequenceClassification, AutoTokenizer, TrainingArguments, pipeline

from camo_datasets import CamoError, Camouflager, DynamicCamouflage, Restorer, audit
from camo_datasets.engine.levels import DEFAULT_LEVELS
from camo_datasets.labels import Classes
from camo_datasets.models.adapter import ModelAdapter
from camo_datasets.models.classifier import Classifier
from camo_datasets.models.encoding import Encoder
from camo_datasets.models.loading import load_for_training
from camo_datasets.models.matching import LabelMatcher, LabelRules
from camo_datasets.models.outputs import Outputs
from camo_datasets.results import Run
from camo_datasets.trainers import CamoConfig, CamoTrainer, cpu, load_classifier

AWKWARD = ["", " ", "a </s> b </s>", "<pad>", "idiot " * 600]


@pytest.fixture
def make_trainer(tmp_path, tiny_models, demo):
    def make(kind="encoder", **options):
        options = {"learning_rate": 4e-3, "num_train_epochs": 2, "per_device_train_batch_size": 32} | options
        config = CamoConfig(str(tmp_path), save_strategy="no", disable_tqdm=True, **options)
        return CamoTrainer(str(tiny_models[kind]), config, train_dataset=demo["train"], eval_dataset=demo["validation"])

    return make


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "regime"), [("encoder", "static-50"), ("decoder", "robust"), ("encoder-decoder", "dynamic-25")]
)
def test_each_architecture_trains_is_swept_and_loads_in_stock_transformers(tiny_models, tmp_path, kind, regime):
    words = [["thanks", "lovely", "great", "good"], ["idiot", "stupid", "pathetic", "moron"]]
    pairs = [
        (f"{a} and {b} {number}", label)
        for number in range(10)
        for label in (0, 1)
        for a in words[label]
        for b in words[label]
    ]
    features = Features(text=Value("string"), label=ClassLabel(names=["harmless", "abusive"]))
    rows = Dataset.from_dict(dict(zip(features, zip(*pairs, strict=True), strict=True)), features)
    train, validation, test = rows.take(256), rows.select(range(256, 288)), rows.skip(288)
    config = CamoConfig(
        str(tmp_path), regime=regime, learning_rate=4e-3, per_device_train_batch_size=16, disable_tqdm=True
    )
    trainer = CamoTrainer(str(tiny_models[kind]), config, train_dataset=train, eval_dataset=validation)
    trainer.train()
    report = trainer.sweep(test)
    assert report.f1["original"] > 0.9
    assert len(report.f1) == 33
    assert trainer.evaluate()["eval_f1_macro"] > 0.6

    trainer.save_model()
    stock = pipeline("text-classification", str(tmp_path))
    hidden = [result.text for result in Camouflager("l2-v1").batch(test["text"])]
    predictions = [answer["label"] == "abusive" for answer in stock(hidden, truncation=True, batch_size=16)]
    assert f1_score(test["label"], predictions, average="macro") == pytest.approx(
        (report.bare or report).f1["l2-v1-p100"]
    )

    classifier = load_classifier(tmp_path)
    assert (classifier.restorer is not None) == (regime == "robust")
    assert audit(classifier, test, levels=DEFAULT_LEVELS, attack="none").f1 == report.f1
    together = [answer["score"] for answer in classifier(AWKWARD)]
    assert together == pytest.approx([classifier(text)[0]["score"] for text in AWKWARD], abs=1e-5)


def test_a_model_saved_over_a_robust_one_does_not_inherit_its_restorer(make_trainer, tmp_path):
    make_trainer(regime="robust").save_model()
    assert load_classifier(tmp_path).restorer is not None
    make_trainer(regime="naive").save_model()
    assert load_classifier(tmp_path).restorer is None
    assert (tmp_path / "restorer.json.old").is_file()


def test_a_restorer_saved_ahead_of_its_model_stays(make_trainer, tmp_path):
    Restorer().save(tmp_path)
    make_trainer(regime="naive").save_model()
    assert load_classifier(tmp_path).restorer == Restorer()


def test_one_trainers_max_length_is_not_the_next_ones(tiny_models, tmp_path):
    name, rows = str(tiny_models["encoder"]), Dataset.from_dict({"text": ["a " * 50] * 2, "label": [0, 1]})
    tokenizer = AutoTokenizer.from_pretrained(name)
    for limit, length in ((16, 16), (512, 52)):
        config = CamoConfig(str(tmp_path), regime="naive", max_length=limit)
        trainer = CamoTrainer(name, config, train_dataset=rows, processing_class=tokenizer)
        assert len(trainer.train_dataset[0]["input_ids"]) == length
    with pytest.raises(CamoError, match="model_init"):
        CamoTrainer(model_init=list)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("regime", "percent", "second_epoch"), [("naive", 0, 0), ("static-75", 75, 0), ("dynamic-75", 75, 1)]
)
def test_a_regime_trains_on_what_dynamic_camouflage_gives(make_trainer, demo, regime, percent, second_epoch):
    trainer, dynamic = make_trainer(regime=regime, seed=3), DynamicCamouflage("mixed", percent, seed=3)
    rows = demo["train"].add_column("id", list(range(len(demo["train"])))).with_transform(dynamic)
    for epoch, drawn_as in ((0, 0), (1, second_epoch)):
        trainer.train_dataset.camouflage.set_epoch(epoch)
        dynamic.set_epoch(drawn_as)
        expected = trainer.processing_class(rows[:]["text"], truncation=True)["input_ids"]
        assert sorted(trainer.train_dataset[row]["input_ids"] for row in range(len(rows))) == sorted(expected)


def test_an_epoch_has_each_row_once_in_batches_of_like_length(make_trainer, demo):
    trainer = make_trainer(regime="naive")
    epochs = trainer.train_dataset
    first = [epochs[row]["input_ids"] for row in range(len(epochs))]
    assert sorted(first) == sorted(trainer.processing_class(list(demo["train"]["text"]))["input_ids"])
    masks = [batch["attention_mask"] for batch in trainer.get_train_dataloader()]
    assert sum(mask.numel() for mask in masks) < 1.1 * sum(mask.sum() for mask in masks)
    epochs.camouflage.set_epoch(1)
    assert [epochs[row]["input_ids"] for row in range(len(epochs))] != first


@pytest.mark.slow
def test_persistent_workers_change_neither_training_nor_evaluation(make_trainer, demo):
    alone, helped = make_trainer(), make_trainer(dataloader_num_workers=2, dataloader_persistent_workers=True)
    seen = {alone: [], helped: []}
    for trainer, batches in seen.items():
        trainer.training_step = lambda _, inputs, *__, to=batches: (
            to.append(inputs["input_ids"].tolist()) or torch.ones((), device=alone.args.device)
        )
        trainer.train()
    assert len(seen[alone]) == 66
    assert seen[alone] == seen[helped]
    for rows in (demo["test"], demo["train"].take(50)):
        predicted = helped.predict(rows)
        assert predicted.label_ids.tolist() == list(rows["label"])
        assert helped.evaluate(rows)["eval_f1_macro"] == f1_score(
            rows["label"], predicted.predictions.argmax(-1), average="macro"
        )


def test_a_batch_in_parts_has_the_gradient_of_the_whole(make_trainer, monkeypatch):
    trainer = make_trainer("decoder", regime="robust", mixed_precision=False)  # No dropout.
    trainer.current_gradient_accumulation_steps = 1
    batch, gradients = trainer._adversary(next(iter(trainer.get_train_dataloader()))), []
    for tokens in (10**6, 100):
        monkeypatch.setattr(cpu, "_PART_TOKENS", tokens)
        trainer.model.zero_grad()
        trainer.training_step(trainer.model, dict(batch))
        gradients.append(torch.cat([weight.grad.flatten() for weight in trainer.model.parameters()]))
    assert len(cpu.in_parts(batch)) > 2
    torch.testing.assert_close(*gradients)


def test_quick_dropout_is_dropout():
    torch.manual_seed(0)
    values, dropout = torch.ones(999, 101, requires_grad=True), torch.nn.Dropout(0.25)
    with cpu.QuickDropout():
        dropped = dropout(values)
        assert dropout.eval()(values) is values
    dropped.sum().backward()
    assert dropped.unique().tolist() == pytest.approx([0, 4 / 3])
    assert (dropped == 0).float().mean() == pytest.approx(0.25, abs=0.005)
    assert torch.equal(values.grad, dropped)


def test_later_datasets_keep_their_text_and_have_their_labels_matched(tmp_path, tiny_models):
    rows = Dataset.from_dict({"text": ["hello", "id10t"], "label": [1, 2]})
    rows = rows.add_column("original_text", ["", ""]).add_column("camouflaged", [0, 1]).add_column("edits", [0, 1])
    trainer = CamoTrainer(str(tiny_models["encoder"]), CamoConfig(str(tmp_path), regime="naive"), train_dataset=rows)
    assert trainer.train_dataset[0]["input_ids"] == trainer.processing_class("id10t")["input_ids"]
    assert trainer.predict(rows).label_ids.tolist() == [0, 1]
    assert trainer.predict(rows.skip(1)).label_ids.tolist() == [1]
    assert trainer.predict(rows.remove_columns("label")).predictions.shape == (2, 2)


@pytest.mark.slow
def test_a_stock_script_needs_only_the_class_changed(tmp_path, tiny_models, demo):
    tokenizer = AutoTokenizer.from_pretrained(tiny_models["encoder"])
    tokenized = demo["validation"].map(lambda rows: tokenizer(rows["text"]), batched=True)
    trainer = CamoTrainer(
        model=AutoModelForSequenceClassification.from_pretrained(tiny_models["encoder"]),
        args=TrainingArguments(str(tmp_path), max_steps=2, disable_tqdm=True),
        train_dataset=tokenized,
        eval_dataset=tokenized,
        processing_class=tokenizer,
        compute_metrics=lambda result: {"rows": len(result.label_ids)},
    )
    assert trainer.train().global_step == 2
    assert trainer.evaluate()["eval_rows"] == 128
    assert trainer.sweep(demo["test"], levels=["l1-v1"]).rows == 128


@pytest.mark.parametrize(
    ("options", "message"), [({"regime": "dynamc-75"}, "dynamic-75"), ({"level": "augly"}, "never trained on")]
)
def test_bad_settings_are_named(tmp_path, options, message):
    with pytest.raises(CamoError, match=message):
        CamoConfig(str(tmp_path), **options)


def test_a_dataset_with_a_test_split_is_not_trained_on(tiny_models, demo):
    for data in (demo, "demo"):
        with pytest.raises(CamoError, match=r'data\["train"\]'):
            CamoTrainer(str(tiny_models["encoder"]), train_dataset=data)


def test_special_tokens_in_a_text_stay_text(tiny_models):
    model = load_for_training(str(tiny_models["encoder"]), ["a", "b"])
    (ids,) = Encoder(AutoTokenizer.from_pretrained(tiny_models["encoder"]), model).encode(["a </s> <pad> b"])
    assert [token for token in ids if token in (0, 1)] == [1]


def test_a_folder_a_pipeline_and_a_wrapper_get_the_sweeps_scores(sweep_run):
    folder, expected = sweep_run / "naive" / "model", Run.load(sweep_run).reports[0]
    stock = pipeline("text-classification", str(folder))
    for model in (folder, stock, lambda texts: stock(texts, top_k=None, truncation=True, batch_size=64)):
        assert audit(model, "demo", levels=["l3-v2"], attack="none").reduction["l3-v2"] == expected.reduction["l3-v2"]


def test_truncated_rows_are_counted(sweep_run, demo):
    folder = sweep_run / "naive" / "model"
    lengths = np.array(list(map(len, AutoTokenizer.from_pretrained(folder)(list(demo["test"]["text"]))["input_ids"])))
    report = audit(folder, "demo", max_length=20, levels=["l3-v2"])
    assert (
        audit(load_classifier(folder), "demo", max_length=20, levels=["l3-v2"], attack="none").truncated
        == report.truncated
    )
    with pytest.raises(CamoError, match="device gpu"):
        audit(folder, "demo", device="gpu")
    assert 0 < report.truncated["original"] == (lengths > 20).mean() < report.truncated["l3-v2-p100"]


def test_a_multi_label_head_is_cut_at_its_threshold(sweep_run, demo):
    stock = pipeline("text-classification", str(sweep_run / "naive" / "model"), function_to_apply="sigmoid")
    stock.model.config.id2label = {0: "spam", 1: "toxic"}
    scores = Classifier(stock.model, stock.tokenizer)
    scores.activation = "sigmoid"
    flagged = scores.outputs(list(demo["test"]["text"])).scores[:, 1] >= 0.6
    report = audit(stock, "demo", positive="toxic", threshold=0.6, levels=["l1-v1"])
    assert report.f1["original"] == pytest.approx(f1_score(demo["test"]["label"], flagged, average="macro"))


def test_a_model_with_no_trained_head_is_refused(tiny_models):
    with pytest.raises(CamoError, match="not a trained classifier"):
        audit(tiny_models["encoder"], "demo")


def test_remote_code_is_not_run(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}')
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(CamoError, match="--trust-remote-code"):
        audit(tmp_path, "demo")
    assert not (tmp_path / "ran").exists()


def test_close_calls_in_16_bits_are_settled_in_32():
    generator = np.random.default_rng(0)
    exact = generator.uniform(size=2_000)
    rounded, asked = exact + generator.uniform(-0.04, 0.04, size=2_000), []

    def model(scores):
        return lambda texts: (
            asked.extend(texts) or Outputs(("0", "1"), np.c_[1 - scores[texts], scores[texts]], "exclusive")
        )

    matcher = LabelMatcher(Classes(("0", "1"), ("1",)), LabelRules())
    scores = ModelAdapter(model(exact), matcher, quick_model=model(rounded)).score(list(range(2_000)))
    assert (scores.predictions == (exact > 0.5)).all()
    assert len(asked) < 2_600


@pytest.mark.slow
def test_a_loss_of_the_users_own_is_the_stock_trainers_on_a_long_batch(tiny_models, tmp_path):
    rows = Dataset.from_dict({"text": [f"{'idiot ' * 120}{row}" for row in range(32)], "label": [0, 1] * 16})

    def summed(outputs, labels, num_items_in_batch):
        return torch.nn.functional.cross_entropy(outputs.logits, labels, reduction="sum") / num_items_in_batch

    class Summing(CamoTrainer):
        def compute_loss(self, model, inputs, **kwargs):
            return summed(model(**inputs), inputs["labels"], 32)

    name, options = (
        str(tiny_models["decoder"]),
        {"max_steps": 1, "per_device_train_batch_size": 32, "disable_tqdm": True},
    )
    config = CamoConfig(str(tmp_path), regime="naive", mixed_precision=False, **options)
    losses = [
        trainer(name, config, train_dataset=rows, **own).train().training_loss
        for trainer, own in ((CamoTrainer, {}), (CamoTrainer, {"compute_loss_func": summed}), (Summing, {}))
    ]
    assert losses == pytest.approx([0.693] * 3, abs=0.02)
    assert losses == pytest.approx(losses[:1] * 3, abs=1e-5)


@pytest.mark.parametrize("head", [{"problem_type": "multi_label_classification"}, {"num_labels": 1}])
def test_a_head_that_is_not_for_classes_is_refused(tiny_models, demo, head):
    model = AutoModelForSequenceClassification.from_pretrained(tiny_models["encoder"], **head)
    with pytest.raises(CamoError, match="multi-label or regression"):
        CamoTrainer(model, train_dataset=demo["test"])


def test_a_trainer_refuses_a_restorer_that_does_not_fit(tiny_models, tmp_path):
    rows = Dataset.from_dict({"text": ["eres un idiota y nadie te quiere", "gracias por la receta"], "label": [1, 0]})
    for options, restorer, message in (
        ({"regime": "robust"}, None, "--lang es"),
        ({"lang": "es"}, Restorer("en"), "--lang"),
        ({"lang": "es"}, str.lower, "a Restorer"),
    ):
        with pytest.raises(CamoError, match=message):
            CamoTrainer(
                str(tiny_models["encoder"]), CamoConfig(str(tmp_path), **options), None, rows, restorer=restorer
            )


def test_predictions_line_up_with_a_dataset_that_has_blank_texts(make_trainer):
    rows = Dataset.from_dict({"text": ["", "idiot", "#NAME?"], "label": [0, 1, 0]})
    assert make_trainer().predict(rows).label_ids.tolist() == [0, 1, 0]


def test_robust_trains_on_the_worst_disguise_and_on_raw_rows_of_each_class_alike(make_trainer, tmp_path):
    (tmp_path / "spellings.csv").write_text("word,spelling\nidiot,zq9xk7wv\n")
    trainer = make_trainer(regime="robust", disguises=40, raw_share=0.5, spellings=tmp_path / "spellings.csv")
    assert trainer.restorer("you zq9xk7wv").text == "you idiot"
    tokenizer, texts = trainer.processing_class, ["you are a pig"] * 2 + ["thanks for the lovely recipe"] * 6
    pig = tokenizer("pig", add_special_tokens=False)["input_ids"][0]

    def leans_on_pig(inputs):
        harm = 0.1 + 0.8 * (inputs["input_ids"] == pig).any(dim=1)
        return torch.stack([1 - harm, harm], dim=1).log()

    adversary = replace(trainer._adversary, log_probabilities=leans_on_pig)
    batch = adversary({"texts": texts, "labels": torch.tensor([1] * 2 + [0] * 6)})
    assert batch["labels"].tolist() == [1] * 2 + [0] * 6 + [0, 1, 0, 1]
    assert pig not in batch["input_ids"][0]  # A disguise that the restorer misreads is the one that is kept.
    assert len(set(adversary._raw(texts, [2, 2, 2]))) == 3  # Each copy has its own camouflage.
