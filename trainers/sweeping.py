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

from accelerate import PartialState

from camo_datasets.corpora import limit_rows, load_corpus, split_options
from camo_datasets.corpora.language import language_notes
from camo_datasets.corpora.options import check_path, checks_option_names
from camo_datasets.errors import CamoError, as_list, check_bool, check_int, flag
from camo_datasets.evaluation import DEFAULT_LEVELS, Judge, Matching
from camo_datasets.evaluation.suite import draw_suite
from camo_datasets.models import best_device, load_tokenizer
from camo_datasets.results import Run, report_folder
from camo_datasets.runs import default_folder, earlier_run, finish, locked, new_run
from camo_datasets.trainers.config import PAPER_REGIMES, CamoConfig, parse_regime
from camo_datasets.trainers.recipes import make_recipe
from camo_datasets.trainers.regime import train_and_score

logger = logging.getLogger(__name__)

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_REGIMES = ("naive", "dynamic-75", "robust")


@checks_option_names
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
    regimes = [name for given in as_list(regimes) for name in (PAPER_REGIMES if given == "paper" else [given])]
    seeds = [check_int("seeds", seed, least=0) for seed in as_list(seeds)]
    if not (regimes and seeds):
        raise CamoError(f"A sweep needs at least one of {flag('regimes')} and one of {flag('seeds')}.")
    model, max_length = check_path("model", model), check_int("max_length", max_length, least=1)
    limit = None if limit is None else check_int("limit", limit, least=1)
    train_limit = None if train_limit is None else check_int("train_limit", train_limit, least=1)
    trust_remote_code = check_bool("trust_remote_code", trust_remote_code)
    for regime in regimes:
        parse_regime(regime)
    data_options, camouflage = split_options(options)
    corpus = load_corpus(data, data_options, seed=camouflage.seed, use="train")
    validation_limit = train_limit and max(train_limit // 4, len(corpus.classes))
    corpus = limit_rows(corpus, {"train": train_limit, "validation": validation_limit, "test": limit}, camouflage.seed)
    Judge(corpus, Matching(data_options.positive)).conclude()  # Refuses a wrong --positive before any training.
    notes = language_notes(
        corpus.splits["test"].texts(), camouflage.lang, was_given="lang" in options, restores="robust" in regimes
    )
    corpus = replace(corpus, notes=(*corpus.notes, *notes))
    load_tokenizer(model, trust_remote_code=trust_remote_code)
    processes = PartialState(cpu=best_device().type == "cpu")
    plan = make_recipe(recipe, len(corpus.splits["train"]), processes.num_processes, epochs, learning_rate, batch_size)
    suite = draw_suite(corpus, camouflage, levels)
    limits = {"limit": limit, "train_limit": train_limit, "max_length": max_length}
    run = new_run("sweep", model, data, suite, recipe=asdict(plan), processes=processes.num_processes, **limits)
    folder = Path(check_path("out", out)) if out else default_folder(run)
    arguments: dict[str, Any] = dict(
        plan.arguments, lang=camouflage.lang, max_length=max_length, disable_tqdm=not progress
    )

    run = earlier_run(run, folder) or run
    processes.wait_for_everyone()
    with locked(folder) if processes.is_main_process else nullcontext():
        if processes.is_main_process:
            run = earlier_run(run, folder) or run  # As it is now that nobody else can write.
            run.save(folder)
        for seed, regime in product(dict.fromkeys(seeds), dict.fromkeys(regimes)):
            name = f"{regime}-seed{seed}" if seed else regime
            checkpoints = report_folder(folder, name) / "checkpoints"
            if name not in [report.name for report in run.reports]:
                logger.info("Training %s in %s", name, folder)
                config = CamoConfig(str(checkpoints), regime=regime, seed=seed, **arguments)
                run.reports.append(train_and_score(name, model, suite, plan, config, trust_remote_code))
                if processes.is_main_process:
                    run.save(folder, predictions_of=run.reports[-1:])
            if processes.is_main_process:
                shutil.rmtree(checkpoints, ignore_errors=True)
        if processes.is_main_process:
            finish(run, folder)
    return run, folder
