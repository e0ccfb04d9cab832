"""Trains regimes side by side and scores them, in a run folder that can be resumed."""

import json
import logging
import os
import shutil
import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from accelerate import PartialState
from transformers import EarlyStoppingCallback, PrinterCallback, ProgressCallback, set_seed

from camo_datasets.corpora import Corpus, limit_rows, load_corpus, split_options
from camo_datasets.evaluation import DEFAULT_LEVELS, Judge, Matching, Suite
from camo_datasets.models import best_device, load_for_training, load_tokenizer
from camo_datasets.results import MODEL_FOLDER, Report, Run, report_folder
from camo_datasets.runs import default_folder, earlier_run, finish, locked, new_run
from camo_datasets.trainers.config import PAPER_REGIMES, CamoConfig, parse_regime
from camo_datasets.trainers.recipes import Recipe, make_recipe
from camo_datasets.trainers.trainer import CamoTrainer
from camo_datasets.version import library_versions

logger = logging.getLogger(__name__)

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_REGIMES = ("naive", "dynamic-75", "robust")


class _Bars(ProgressCallback):
    def on_log(self, *args: Any, **kwargs: Any) -> None:
        """The bars without the stock callback's dictionaries between them."""


def _last_checkpoint(folder: Path) -> tuple[Path, dict[str, Any]] | None:
    """The newest whole checkpoint and its state, which the Trainer writes last. Any newer one was cut short."""
    for checkpoint in sorted(folder.glob("checkpoint-*"), key=lambda path: -int(path.name.rpartition("-")[2])):
        try:
            return checkpoint, json.loads((checkpoint / "trainer_state.json").read_text("utf-8"))
        except (FileNotFoundError, json.JSONDecodeError):
            continue
    return None


def _train(model: str, corpus: Corpus, recipe: Recipe, config: CamoConfig, trusted: bool) -> tuple[CamoTrainer, Any]:
    """The trainer with its best checkpoint loaded, and the state of its training."""
    checkpoint, state = _last_checkpoint(Path(config.output_dir)) or (None, {})
    finished = checkpoint and state["stateful_callbacks"]["TrainerControl"]["args"]["should_training_stop"]
    weights = f"{config.output_dir}/checkpoint-{state['best_global_step']}" if finished else model
    set_seed(config.seed)
    trainer = CamoTrainer(
        load_for_training(weights, corpus.classes, dropout=recipe.dropout, trust_remote_code=trusted),
        config,
        train_dataset=replace(corpus, splits={"train": corpus.splits["train"]}),
        eval_dataset=replace(corpus, splits={"validation": corpus.splits["validation"]}),
        processing_class=load_tokenizer(model, trust_remote_code=trusted),
        callbacks=[EarlyStoppingCallback(recipe.patience)] if recipe.patience else [],
    )
    trainer.remove_callback(PrinterCallback)
    if trainer.pop_callback(ProgressCallback):
        trainer.add_callback(_Bars())
    if not finished:
        trainer.train(resume_from_checkpoint=checkpoint and str(checkpoint))
        state = asdict(trainer.state)
    return trainer, state


def _details(config: CamoConfig, state: dict[str, Any], seconds: float) -> dict[str, Any]:
    return {
        "regime": config.regime,
        "seed": config.seed,
        "steps": state["global_step"],
        "best_step": state["best_global_step"],
        "validation_f1": state["best_metric"],
        "device": config.device.type,
        "precision": "bf16" if config.bf16 else "fp16" if config.fp16 else "fp32",
        "seconds": round(seconds),
        "versions": library_versions(),
    }


def sweep(
    data: Any,
    *,
    out: str | os.PathLike[str] | None = None,
    model: str = DEFAULT_MODEL,
    regimes: Sequence[str] = DEFAULT_REGIMES,
    seeds: Sequence[int] = (0,),
    recipe: str = "short",
    epochs: float | None = None,
    learning_rate: float | None = None,
    batch_size: int | None = None,
    max_length: int = 512,
    levels: Sequence[str] = DEFAULT_LEVELS,
    limit: int | None = None,
    train_limit: int | None = None,
    trust_remote_code: bool = False,
    progress: bool = True,
    **options: Any,
) -> tuple[Run, Path]:
    """Trains `model` in each regime with each seed, and returns the run and its folder. Finished regimes are kept."""
    regimes = [regimes] if isinstance(regimes, str) else regimes
    regimes = [name for given in regimes for name in (PAPER_REGIMES if given == "paper" else [given])]
    for regime in regimes:
        parse_regime(regime)
    data_options, camouflage = split_options(options)
    corpus = load_corpus(data, data_options, seed=camouflage.seed, use="train")
    validation_limit = train_limit and max(train_limit // 4, len(corpus.classes))
    corpus = limit_rows(corpus, {"train": train_limit, "validation": validation_limit, "test": limit}, camouflage.seed)
    Judge(corpus, Matching(data_options.positive)).conclude()  # Refuses a wrong --positive before any training.
    load_tokenizer(model, trust_remote_code=trust_remote_code)
    processes = PartialState(cpu=best_device().type == "cpu")
    plan = make_recipe(recipe, len(corpus.splits["train"]), processes.num_processes, epochs, learning_rate, batch_size)
    suite = Suite(corpus, camouflage, levels)
    limits = {"limit": limit, "train_limit": train_limit, "max_length": max_length}
    run = new_run("sweep", model, data, suite, recipe=asdict(plan), processes=processes.num_processes, **limits)
    folder = Path(out) if out else default_folder(run)

    run = earlier_run(run, folder) or run
    processes.wait_for_everyone()
    with locked(folder) if processes.is_main_process else nullcontext():
        if processes.is_main_process:
            run = earlier_run(run, folder) or run  # As it is now that nobody else can write.
            run.save(folder)
        for seed in dict.fromkeys(seeds):
            for regime in dict.fromkeys(regimes):
                name = f"{regime}-seed{seed}" if seed else regime
                checkpoints = report_folder(folder, name) / "checkpoints"
                if name not in [report.name for report in run.reports]:
                    logger.info("Training %s in %s", name, folder)
                    config = CamoConfig(
                        str(checkpoints),
                        **plan.arguments,
                        regime=regime,
                        seed=seed,
                        lang=camouflage.lang,
                        max_length=max_length,
                        disable_tqdm=not progress,
                    )
                    run.reports.append(_train_and_score(name, model, suite, plan, config, trust_remote_code))
                    if processes.is_main_process:
                        run.save(folder, predictions_of=run.reports[-1:])
                if processes.is_main_process:
                    shutil.rmtree(checkpoints, ignore_errors=True)
        if processes.is_main_process:
            finish(run, folder)
    return run, folder


def _train_and_score(name: str, model: str, suite: Suite, recipe: Recipe, config: CamoConfig, trusted: bool) -> Report:
    start = time.monotonic()
    trainer, state = _train(model, suite.corpus, recipe, config, trusted)
    details = _details(config, state, time.monotonic() - start)
    saved = Path(config.output_dir).with_name(MODEL_FOLDER)
    trainer.save_model(str(saved))
    if config.should_save:
        (saved / "training_args.bin").unlink()  # A pickle with local paths, which the results file makes needless.
    return replace(trainer.score(suite, name), details=details)
