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
        """The stock callback prints each log's dictionary between the bars, and this one doesn't."""


def _step_of(checkpoint: Path) -> int:
    return int(checkpoint.name.removeprefix("checkpoint-"))


def _last_checkpoint(folder: Path) -> tuple[Path, dict[str, Any]] | None:
    """Finds the newest whole checkpoint, and its state. The Trainer writes that last, so a cut-short one has none."""
    for checkpoint in sorted(folder.glob("checkpoint-*"), key=_step_of, reverse=True):
        try:
            return checkpoint, json.loads((checkpoint / "trainer_state.json").read_text("utf-8"))
        except (FileNotFoundError, json.JSONDecodeError):
            continue
    return None


def _train(model: str, corpus: Corpus, recipe: Recipe, config: CamoConfig, trusted: bool) -> tuple[CamoTrainer, Any]:
    """Returns the trainer with its best checkpoint loaded, and the state of its training."""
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
    if finished:
        # The best weights are loaded only now, so that the precision was tried on those that training started from.
        folder = f"{config.output_dir}/checkpoint-{state['best_global_step']}"
        best = load_for_training(folder, corpus.classes.names, trust_remote_code=trusted)
        trainer.model.load_state_dict(best.state_dict())
    else:
        trainer.train(resume_from_checkpoint=str(checkpoint) if checkpoint else None)
        state = asdict(trainer.state)
    return trainer, state


def train_regime(
    model: str, corpus: Corpus, recipe: Recipe, config: CamoConfig, trusted: bool
) -> tuple[CamoTrainer, dict[str, Any]]:
    """Trains the model and saves it beside its checkpoints. Returns the trainer, and the details for its report."""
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
        # This is a pickle with local paths, and the results file has the settings anyway.
        (saved / "training_args.bin").unlink()
    return trainer, details
