"""Trains a model on OffensEval as a sweep does, with settings that a sweep doesn't offer."""

from dataclasses import replace
from typing import Any

from camo_datasets import Restorer
from camo_datasets.data.loading import load_corpus
from camo_datasets.trainers import CamoConfig, CamoTrainer
from camo_datasets.trainers.recipes import make_recipe


def train(
    model: str,
    folder: str,
    *,
    learning_rate: float | None = None,
    restorer: Restorer | None = None,
    config: type[CamoConfig] = CamoConfig,
    **settings: Any,
) -> None:
    """Saves the model in the folder."""
    corpus = load_corpus("offenseval")
    rows, validation = (replace(corpus, splits={name: corpus.splits[name]}) for name in ("train", "validation"))
    recipe = make_recipe("short", len(corpus.splits["train"]), 1, None, learning_rate, batch_size=32)
    args = config(folder, **recipe.arguments, seed=0, logging_strategy="no", **settings)
    restorer = restorer and restorer.learn(corpus.splits["train"].texts())
    trainer = CamoTrainer(model, args, train_dataset=rows, eval_dataset=validation, restorer=restorer)
    trainer.train()
    trainer.save_model()
