"""Audits a model that already exists: how easily is it evaded?"""

from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from xxhash import xxh3_64_hexdigest

from camo_datasets.attack.search import DEFAULT_ATTACK, Budget, get_attack
from camo_datasets.data.entry_points import entry_point
from camo_datasets.data.language import check_languages
from camo_datasets.data.loading import load_corpus
from camo_datasets.data.options import CorpusKeywords, DataOptions, Label, split_options
from camo_datasets.data.sampling import limit_rows
from camo_datasets.engine import Camouflager
from camo_datasets.engine.levels import DEFAULT_LEVELS
from camo_datasets.errors import CamoError, check_positive, flag
from camo_datasets.evaluation.attacking import add_attack
from camo_datasets.evaluation.evaluate import evaluate
from camo_datasets.evaluation.runs import finish_run, start_run
from camo_datasets.evaluation.suite import Levels, draw_suite
from camo_datasets.files import PathLike
from camo_datasets.models.adapter import ModelOptions, adapt_model
from camo_datasets.models.matching import LabelMatcher, LabelRules
from camo_datasets.restore import Restorer
from camo_datasets.results import Report, Run
from camo_datasets.results.folder import default_folder, earlier_run, locked
from camo_datasets.results.report import WITH_RESTORER


@entry_point(DataOptions, Camouflager)
def audit(
    model: Any,
    data: Any,
    *,
    out: PathLike | bool | None = None,
    limit: int | None = None,
    levels: Levels = DEFAULT_LEVELS,
    label_map: Mapping[Label, Label] | None = None,
    threshold: float | None = None,
    multi_label: bool = False,
    restore: bool | Restorer | None = False,
    attack: str | Budget | None = None,
    attack_queries: int | None = None,
    attack_words: int | None = None,
    name: str | None = None,
    max_length: int | None = None,
    device: str | None = None,
    trust_remote_code: bool = False,
    progress: bool = False,
    **options: Unpack[CorpusKeywords],
) -> Report:
    """Scores a model on labelled texts, plain and camouflaged.

    Args:
        model: A Hub id, a folder, a pipeline, a scikit-learn estimator, or a function from texts to labels or scores.
        data: Files, a folder, a Hub id, a built-in corpus's name, a Dataset or a DataFrame.
        out: The folder for the results, the predictions and the page. True names one under runs/.
        limit: Score a seeded, stratified sample of this many rows.
        levels: The levels to test.
        label_map: Which of the data's labels each of the model's labels means.
        threshold: Flag a text when its score for harm is at least this.
        multi_label: The model's outputs are independent of each other, though it doesn't say so.
        restore: Score the model both alone and behind the restorer.
        attack: Also attack the harmful rows with the attack of this name, such as "guided".
        attack_queries: The most queries that the attack may make for a text (default: 200).
        attack_words: The most words that the attack may change in a text (default: 3).
        name: What the report calls the model.
        max_length: Truncate the texts to this many tokens.
        device: Where to run the model, such as cpu or cuda:1. The default is a GPU if there is one.
        trust_remote_code: Run code that comes with the model.
        progress: Show progress bars.

    Returns:
        The report. With `restore`, it is of the model behind the restorer, and its `unrestored` is of the model alone.
    """
    check_positive(limit=limit, max_length=max_length)
    data_options, config = split_options(options)
    limits = {
        key: value for key, value in {"queries": attack_queries, "words": attack_words}.items() if value is not None
    }
    budget = replace(attack if isinstance(attack, Budget) else Budget(), **limits) if attack or limits else None
    search = get_attack(attack if isinstance(attack, str) else DEFAULT_ATTACK)
    corpus = limit_rows(load_corpus(data, data_options, use="test"), {"test": limit}, config.seed)
    if budget and not corpus.classes.harmful:
        raise CamoError(f"An attack needs the harmful labels: add {flag('positive', 'LABEL')}.")

    label_rules = {
        "positive": data_options.positive_labels,
        "label_map": {str(ours): str(theirs) for ours, theirs in (label_map or {}).items()},
        "threshold": threshold,
    }
    needs_scores = threshold is not None or budget is not None
    model_options = ModelOptions(multi_label, max_length, device, trust_remote_code, progress, needs_scores)
    adapter = adapt_model(model, LabelMatcher(corpus.classes, LabelRules(**label_rules)), model_options)  # type: ignore[arg-type]
    restorer = (
        restore if isinstance(restore, Restorer) else adapter.restorer or (Restorer(config.lang) if restore else None)
    )
    suite = draw_suite(check_languages(corpus, config.lang, restorer, was_given="lang" in options), config, levels)

    scoring = {**label_rules, "multi_label": multi_label, "max_length": max_length}
    settings = {**scoring, "limit": limit, "restore": bool(restore), "attack": budget and asdict(budget)}
    run = start_run("audit", model, data, corpus, suite, **settings)
    name = run.settings["model"] = name or run.settings["model"]
    if out and out is not True:
        earlier_run(run, Path(out))  # Refuses a folder that is taken, before the work.
    restorers = {name: None, name + WITH_RESTORER: restorer} if restore else {name: restorer}
    for title, own_restorer in restorers.items():
        report = evaluate(tested := replace(adapter, restorer=own_restorer), suite, title)
        report.details["scoring"] = {key: run.settings[key] for key in scoring}  # A push may have to score it again.
        if budget:
            add_attack(report, tested, suite, search, budget)
        run.reports.append(report)
    folder = _save(run, out) if out else None
    return replace(run.reports[-1], unrestored=run.reports[0] if restore else None, run_folder=folder)


def _save(run: Run, out: PathLike | bool) -> Path:
    # Two callables can have one name, and a name can get new weights, so the answers are part of what a run is.
    answers = [report.predictions["prediction"].to_numpy() for report in run.reports if report.predictions]
    run.settings["answers_digest"] = xxh3_64_hexdigest(np.concatenate(answers).tobytes())
    folder = default_folder(run) if isinstance(out, bool) else Path(out)
    with locked(folder):
        if not earlier_run(run, folder):
            replace(run, reports=[]).save(folder)  # Marks the folder as ours, in case the writing is cut short.
        finish_run(run, folder)
    return folder
