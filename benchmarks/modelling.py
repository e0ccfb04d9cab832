"""Training and sweeping MiniLM, beside the stock Trainer."""

import tempfile
import time
from contextlib import redirect_stdout
from functools import partial
from io import StringIO
from typing import Any
from unittest.mock import patch

from datasets import disable_progress_bars, load_dataset
from sklearn.metrics import f1_score
from transformers import Trainer, TrainingArguments, set_seed

from benchmarks.harness import check, row, timed
from camo_datasets.engine.levels import PAPER_LEVELS
from camo_datasets.models.loading import load_for_training, load_tokenizer
from camo_datasets.trainers import CamoConfig, CamoTrainer
from camo_datasets.trainers.sweeps import DEFAULT_MODEL

TRAINING_ROWS = 1_600
VALIDATION_ROWS = 500
TEST_ROWS = 100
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
    sweep = partial(ours.sweep, plain, levels=[*PAPER_LEVELS, "augly"])
    with patch("camo_datasets.models.classifier.fast_dtype", return_value=None):
        runs = {"without 16 bits": timed(sweep)}
    runs["by default"] = timed(sweep)
    configs = {
        test: load_dataset("camo", f"custom-{test}", data_files={"test": f"{folder}/test.parquet"})["test"]
        for test in runs["by default"][1].f1
    }
    stock = Trainer(model, TrainingArguments(folder, **RECIPE), processing_class=ours.processing_class)
    seconds, scores = timed(lambda: {test: _stock_f1(stock, rows) for test, rows in configs.items()})
    for case, (our_seconds, report) in runs.items():
        check(len(scores) == 32 and all(abs(f1 - report.f1[test]) < 1e-9 for test, f1 in scores.items()), "scores")
        work = f"The 32 tests on {TEST_ROWS} rows, same scores, {case}"
        row(work, f"{our_seconds:.1f} s", f"{seconds:.0f} s", f"{seconds / our_seconds:.1f}×")


def dynamic() -> None:
    """Times the second epoch's steps of a static and a dynamic regime in turns, so that noise falls on both alike."""
    train = load_dataset("camo", "offenseval-original", split=f"train[:{TRAINING_ROWS}]")
    trainers = []
    seconds = [0.0, 0.0]
    with tempfile.TemporaryDirectory() as folder:
        for regime in ("static-75", "dynamic-75"):
            trainer = CamoTrainer(DEFAULT_MODEL, CamoConfig(folder, regime=regime, **RECIPE), train_dataset=train)
            trainer.model.set_attn_implementation("eager")  # `train` does this on a CPU.
            trainer.current_gradient_accumulation_steps = 1
            steps = len(list(trainer.get_train_dataloader()))
            trainer.train_dataset.camouflage.set_epoch(1)
            trainers.append((trainer, iter(trainer.get_train_dataloader())))
        for _ in range(steps):
            for place, (trainer, batches) in enumerate(trainers):
                start = time.perf_counter()
                trainer.training_step(trainer.model, next(batches))
                seconds[place] += time.perf_counter() - start
    static, redrawn = (f"{1_000 * total / steps:.0f} ms" for total in seconds)
    row("A dynamic step against a static one", redrawn, static, f"{seconds[1] / seconds[0] - 1:+.1%}")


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
        theirs = _seconds_to_train(stock)
        their_f1 = _stock_f1(stock, validation)
        for case, mixed in (("in 32 bits", False), ("by default", True)):
            config = CamoConfig(folder, regime="naive", mixed_precision=mixed, **RECIPE)
            ours = CamoTrainer(new_model(), config, train_dataset=train, processing_class=tokenizer)
            seconds = _seconds_to_train(ours)
            f1 = ours.predict(validation).metrics["test_f1_macro"]
            check(abs(f1 - their_f1) < 0.03, f"F1 {f1} against {their_f1}")  # That is two standard errors here.
            work = f"An epoch of {TRAINING_ROWS:,} rows, {case}"
            row(work, f"{seconds:.0f} s, F1 {f1:.3f}", f"{theirs:.0f} s, F1 {their_f1:.3f}", f"{theirs / seconds:.1f}×")
        same_weights = new_model()
        same_weights.load_state_dict(ours.model.state_dict())
        _sweep(ours, same_weights, folder)
