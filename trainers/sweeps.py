"""Trains regimes side by side and scores them, in a run folder that can be resumed."""

import logging
import os
import shutil
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict, replace
from itertools import product
from pathlib import Path
from typing import Any

from camo_datasets.attack.search import Budget
from camo_datasets.checks import as_list, check_positive
from camo_datasets.data.language import check_languages
from camo_datasets.data.loading import load_corpus
from camo_datasets.data.options import DataOptions, split_options
from camo_datasets.data.reader.spellings import read_spellings, spellings_digest
from camo_datasets.data.sampling import limit_rows
from camo_datasets.engine.config import CamouflageConfig
from camo_datasets.engine.levels import DEFAULT_LEVELS
from camo_datasets.entry_points import entry_point
from camo_datasets.errors import CamoError, flag
from camo_datasets.evaluation.attacking import AttackOptions, AttackPlan, plan_attack, take_attack_options
from camo_datasets.evaluation.runs import finish_run, start_run
from camo_datasets.evaluation.suite import Levels, draw_suite
from camo_datasets.files import PathLike
from camo_datasets.models.matching import LabelMatcher, LabelRules
from camo_datasets.restore.restorer import Restorer
from camo_datasets.results import Report
from camo_datasets.results.folder import default_folder, earlier_run, locked
from camo_datasets.results.run import MODEL_FOLDER, Run, report_folder
from camo_datasets.trainers.recipes import make_recipe

logger = logging.getLogger(__name__)

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


@entry_point(AttackOptions, DataOptions, CamouflageConfig)
def sweep(
    data: Any,
    *,
    out: PathLike | None = None,
    model: PathLike = DEFAULT_MODEL,
    regimes: str | Sequence[str] = ("naive", "dynamic-75", "robust"),
    seeds: int | Sequence[int] = (0,),
    recipe: str = "short",
    epochs: float | None = None,
    learning_rate: float | None = None,
    batch_size: int = 32,
    max_length: int = 512,
    levels: Levels = DEFAULT_LEVELS,
    attack: str | Budget | None = None,
    limit: int | None = None,
    train_limit: int | None = None,
    spellings: PathLike | None = None,
    trust_remote_code: bool = False,
    progress: bool = True,
    **options: Any,
) -> tuple[Run, Path]:
    """Trains a model in each regime with each seed, and scores it under camouflage. Finished regimes are kept.

    Args:
        data: Files, a folder, a Hub id, a built-in corpus's name, a Dataset or a DataFrame.
        out: The run's folder. The default is under runs/, named for its settings.
        model: The Hub id or folder of the model to start from.
        regimes: From naive, static-P, dynamic-P and robust, where P is a percentage. "paper" is the paper's eleven.
        seeds: Train each regime with each of these seeds.
        recipe: "short", or "paper" for the settings in the paper's Table 2.
        epochs: In place of the recipe's length.
        learning_rate: In place of the recipe's.
        batch_size: The rows in a batch, for each process.
        max_length: Truncate the texts to this many tokens.
        levels: The levels to test.
        attack: Also attack each model, as `audit` does: "guided" or "labels-only". A finished sweep can be repeated
            with this, and isn't trained again.
        limit: Score a seeded, stratified sample of this many test rows.
        train_limit: Train on a sample of this many rows, and validate on a quarter as many.
        spellings: A file of real spellings, as for `audit`, which the robust regime trains on and restores.
        trust_remote_code: Run code that comes with the model.
        progress: Show progress bars.

    Returns:
        The run, and its folder.
    """
    # These import torch, which `camo sweep --help` shouldn't wait for.
    from accelerate import PartialState

    from camo_datasets.models.loading import load_classifier, load_tokenizer
    from camo_datasets.models.precision import best_device
    from camo_datasets.trainers.config import CamoConfig, expand_regimes
    from camo_datasets.trainers.scoring import score_trained
    from camo_datasets.trainers.training import train_regime

    limits = {"limit": limit, "train_limit": train_limit, "max_length": max_length}
    check_positive(epochs=epochs, learning_rate=learning_rate, batch_size=batch_size, **limits)
    model = os.fspath(model)
    regimes = expand_regimes(as_list(regimes))
    seeds = as_list(seeds)
    if not regimes or not seeds or min(seeds) < 0:
        raise CamoError(f"A sweep needs at least one of {flag('regimes')}, and one of {flag('seeds')} from 0 up.")
    if spellings and "robust" not in regimes:
        raise CamoError(f"{flag('spellings')} is for the robust regime, which isn't among the regimes.")
    digest = spellings_digest(read_spellings(spellings) if spellings else [])
    attack_options, others = take_attack_options(options)
    data_options, config = split_options(others)
    corpus = load_corpus(data, data_options, seed=config.seed, use="train")
    validation_limit = max(train_limit // 4, len(corpus.classes.names)) if train_limit else None
    corpus = limit_rows(corpus, {"train": train_limit, "validation": validation_limit, "test": limit}, config.seed)

    # Mistakes in the labels, the attack, the language or the model's name are refused before any training.
    LabelMatcher(corpus.classes, LabelRules(data_options.positive_labels)).finish()
    plan = plan_attack(attack, attack_options, corpus.classes)
    restorer = Restorer(config.lang) if "robust" in regimes else None
    suite = draw_suite(check_languages(corpus, config.lang, restorer, was_given="lang" in options), config, levels)
    load_tokenizer(model, trust_remote_code=trust_remote_code)

    processes = PartialState(cpu=best_device().type == "cpu")
    training_rows = len(corpus.splits["train"])
    settings = make_recipe(recipe, training_rows, processes.num_processes, epochs, learning_rate, batch_size)
    arguments: dict[str, Any] = {"lang": config.lang, "max_length": max_length, "spellings": spellings}
    arguments |= settings.arguments
    run = start_run(
        "sweep",
        model,
        data,
        corpus,
        suite.levels,
        config,
        tests_digest=suite.digest,
        recipe=asdict(settings),
        spellings_digest=digest,
        processes=processes.num_processes,
        **limits,
    )
    folder = Path(out) if out else default_folder(run)
    is_writer = processes.is_main_process

    def train(regime: str, seed: int, name: str, checkpoints: Path) -> Report:
        logger.info("Training %s in %s", name, folder)
        args = CamoConfig(str(checkpoints), regime=regime, seed=seed, disable_tqdm=not progress, **arguments)
        trainer, details = train_regime(model, corpus, settings, args, trust_remote_code)
        report = trainer.score(suite, name, plan)
        return replace(report, details=details | report.details)

    def attack_saved_model(earlier: Report) -> Report:
        logger.info("Attacking %s, which is trained already", earlier.name)
        saved = report_folder(folder, earlier.name) / MODEL_FOLDER
        if not saved.is_dir():
            raise CamoError(f"The model of {earlier.name} can't be attacked, since {saved} is gone.")
        classifier = load_classifier(saved, device=str(processes.device), trust_remote_code=trust_remote_code)
        report = score_trained(classifier, suite, earlier.name, plan, progress=progress and is_writer)
        return replace(report, details=earlier.details)

    resumed = _resume(run, folder, plan)
    processes.wait_for_everyone()
    with locked(folder) if is_writer else nullcontext():
        # The writer reads the folder again, now that nobody else can write to it.
        run = _resume(run, folder, plan) if is_writer else resumed
        if is_writer:
            run.save(folder)
        for place, report in enumerate(run.reports):
            if plan and not report.attack:
                run.reports[place] = attack_saved_model(report)
                if is_writer:
                    run.save(folder, predictions_of=[run.reports[place]])
        for seed, regime in product(seeds, regimes):
            name = f"{regime}-seed{seed}" if seed else regime
            checkpoints = report_folder(folder, name) / "checkpoints"
            if name not in [report.name for report in run.reports]:
                run.reports.append(train(regime, seed, name, checkpoints))
                if is_writer:
                    run.save(folder, predictions_of=run.reports[-1:])
            if is_writer:
                shutil.rmtree(checkpoints, ignore_errors=True)
        if is_writer:
            finish_run(run, folder)
    return run, folder


def _resume(run: Run, folder: Path, plan: AttackPlan | None) -> Run:
    """Returns the run that the folder holds, or else this one, with the attack among its settings.

    The attack doesn't change what is trained, so a run that had none may gain one. It can't have two.
    """
    run = earlier_run(run, folder) or run
    if not plan:
        return run
    has_attacks = any(report.attack for report in run.reports)
    if has_attacks and run.settings["attack"] != plan.to_dict():
        raise CamoError(
            f"{folder} holds a run with another attack ({run.settings['attack']}). "
            "Choose another --out, or attack its models with camo audit."
        )
    return replace(run, settings=run.settings | {"attack": plan.to_dict()})
