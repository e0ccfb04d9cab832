"""Trains and saves one regime of a sweep, from its last whole checkpoint if it has one."""

import json
import time
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from transformers import EarlyStoppingCallback, PrinterCallback, ProgressCallback, set_seed

from camo_datasets.data.corpus import Corpus
from camo_datasets.models.loading import load_for_training, load_tokenizer
from camo_datasets.results.run import MODEL_FOLDER
from camo_datasets.trainers.config import CamoConfig
from camo_datasets.trainers.recipes import Recipe
from camo_datasets.trainers.trainer import CamoTrainer
from camo_datasets.version import library_versions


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
    set_seed(config.seed)
    trainer = CamoTrainer(
        load_for_training(model, corpus.classes.names, dropout=recipe.dropout, trust_remote_code=trusted),
        config,
        train_dataset=replace(corpus, splits={"train": corpus.splits["train"]}),
        eval_dataset=replace(corpus, splits={"validation": corpus.splits["validation"]}),
        processing_class=load_tokenizer(model, trust_remote_code=trusted),
        callbacks=[EarlyStoppingCallback(recipe.patience)] if recipe.patience else [],
    )
    trainer.remove_callback(PrinterCallback)
    if trainer.pop_callback(ProgressCallback):
        trainer.add_callback(_Bars())
    if finished:  # Only now, so that the precision is tried on the weights that training started from.
        best = f"{config.output_dir}/checkpoint-{state['best_global_step']}"
        trainer.model.load_state_dict(
            load_for_training(best, corpus.classes.names, trust_remote_code=trusted).state_dict()
        )
    else:
        trainer.train(resume_from_checkpoint=checkpoint and str(checkpoint))
        state = asdict(trainer.state)
    return trainer, state


def train_regime(
    model: str, corpus: Corpus, recipe: Recipe, config: CamoConfig, trusted: bool
) -> tuple[CamoTrainer, dict[str, Any]]:
    """The trainer, whose model has been saved beside its checkpoints, and the details for its report."""
    start = time.monotonic()
    trainer, state = _train(model, corpus, recipe, config, trusted)
    details = {
        "regime": config.regime,
        "seed": config.seed,
        "steps": state["global_step"],
        "best_step": state["best_global_step"],
        "validation_f1": state["best_metric"],
        "device": config.device.type,
        "precision": trainer.precision,
        "seconds": round(time.monotonic() - start),
        "versions": library_versions(),
    }
    saved = Path(config.output_dir).with_name(MODEL_FOLDER)
    trainer.save_model(str(saved))
    if config.should_save:
        (saved / "training_args.bin").unlink()  # A pickle with local paths, which the results file makes needless.
    return trainer, details
