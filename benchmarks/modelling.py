"""Training and sweeping MiniLM, beside the stock Trainer."""

import tempfile
from contextlib import redirect_stdout
from io import StringIO
from typing import Any

from datasets import disable_progress_bars, load_dataset
from sklearn.metrics import f1_score
from transformers import Trainer, TrainingArguments, set_seed

from benchmarks.harness import check, row, timed
from camo_datasets.engine import PAPER_LEVELS
from camo_datasets.models import load_for_training, load_tokenizer
from camo_datasets.trainers import CamoConfig, CamoTrainer
from camo_datasets.trainers.sweeping import DEFAULT_MODEL

TRAINING_ROWS, VALIDATION_ROWS, TEST_ROWS = 1_600, 500, 100
SMALL_MODEL = "google/bert_uncased_L-2_H-128_A-2"
RECIPE = {
    "num_train_epochs": 1,
    "learning_rate": 8e-5,
    "per_device_train_batch_size": 32,
    "per_device_eval_batch_size": 32,
    "save_strategy": "no",
    "disable_tqdm": True,
    "dataloader_pin_memory": False,
}


def _seconds_to_train(trainer: Trainer) -> float:
    with redirect_stdout(StringIO()):
        return timed(trainer.train)[0]


def _stock_f1(trainer: Trainer, rows: Any) -> float:
    tokenized = rows.map(lambda batch: trainer.processing_class(batch["text"], truncation=True), batched=True)
    return f1_score(rows["label"], trainer.predict(tokenized).predictions.argmax(-1), average="macro")


def _sweep(ours: CamoTrainer, model: Any, folder: str) -> None:
    plain = load_dataset("camo", "constraint-original", split=f"test[:{TEST_ROWS}]")
    plain.to_parquet(f"{folder}/test.parquet")
    our_seconds, report = timed(lambda: ours.sweep(plain, levels=[*PAPER_LEVELS, "augly"]))
    configs = {
        test: load_dataset("camo", f"custom-{test}", data_files={"test": f"{folder}/test.parquet"})["test"]
        for test in report.f1
    }
    stock = Trainer(model, TrainingArguments(folder, **RECIPE), processing_class=ours.processing_class)
    seconds, scores = timed(lambda: {test: _stock_f1(stock, rows) for test, rows in configs.items()})
    check(len(scores) == 32 and all(abs(f1 - report.f1[test]) < 1e-9 for test, f1 in scores.items()), "sweep scores")
    row(
        f"The 32 tests on {TEST_ROWS} rows, same scores",
        f"{our_seconds:.1f} s",
        f"{seconds:.0f} s",
        f"{seconds / our_seconds:.1f}×",
    )


def _dynamic_against_static(train: Any, folder: str) -> None:
    """With a small model, so that the camouflage weighs as much as it can. The best of three, taken in turns."""
    seconds: dict[str, list[float]] = {"static-75": [], "dynamic-75": []}
    for regime in [*seconds] * 3:
        config = CamoConfig(folder, regime=regime, **RECIPE | {"num_train_epochs": 2})
        seconds[regime].append(_seconds_to_train(CamoTrainer(SMALL_MODEL, config, train_dataset=train)))
    static, dynamic = (1_000 * min(runs) / (2 * len(train) / 32) for runs in seconds.values())
    row(
        "A dynamic step against a static one, BERT-tiny",
        f"{dynamic:.1f} ms",
        f"{static:.1f} ms",
        f"{dynamic / static - 1:+.1%}",
    )


def training() -> None:
    disable_progress_bars()
    splits = [f"train[:{TRAINING_ROWS}]", f"validation[:{VALIDATION_ROWS}]"]
    train, validation = load_dataset("camo", "constraint-original", split=splits)
    tokenizer = load_tokenizer(DEFAULT_MODEL)

    def new_model() -> Any:
        set_seed(0)
        return load_for_training(DEFAULT_MODEL, train.features["label"].names)

    with tempfile.TemporaryDirectory() as folder:
        tokenized = train.map(lambda batch: tokenizer(batch["text"], truncation=True), batched=True)
        stock = Trainer(new_model(), TrainingArguments(folder, **RECIPE), None, tokenized, processing_class=tokenizer)
        theirs, their_f1 = _seconds_to_train(stock), _stock_f1(stock, validation)
        for case, mixed in (("in 32 bits", False), ("by default", True)):
            config = CamoConfig(folder, regime="naive", mixed_precision=mixed, **RECIPE)
            ours = CamoTrainer(new_model(), config, train_dataset=train, processing_class=tokenizer)
            seconds = _seconds_to_train(ours)
            f1 = ours.predict(validation).metrics["test_f1_macro"]
            check(abs(f1 - their_f1) < 0.03, f"F1 {f1} against {their_f1}")  # Two standard errors on these rows.
            work = f"An epoch of {TRAINING_ROWS:,} rows, {case}"
            row(work, f"{seconds:.0f} s, F1 {f1:.3f}", f"{theirs:.0f} s, F1 {their_f1:.3f}", f"{theirs / seconds:.1f}×")
        same_weights = new_model()
        same_weights.load_state_dict(ours.model.state_dict())
        _sweep(ours, same_weights, folder)
        _dynamic_against_static(train, folder)
