"""Audits a model that already exists: how easily is it evaded?"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_64_hexdigest

from camo_datasets.attack import Budget
from camo_datasets.corpora import limit_rows, load_corpus, split_options
from camo_datasets.corpora.language import check_restorer_language, language_notes
from camo_datasets.corpora.options import check_path, checks_option_names
from camo_datasets.engine import Level
from camo_datasets.errors import CamoError, check_bool, check_int, check_type, flag, unknown
from camo_datasets.evaluation import DEFAULT_LEVELS, Judge, Matching, add_attack, evaluate, make_subject
from camo_datasets.evaluation.suite import draw_suite
from camo_datasets.restore import Restorer
from camo_datasets.results import SCORING_SETTINGS, WITH_RESTORER, Report, Run
from camo_datasets.runs import default_folder, earlier_run, finish, locked, new_run


@checks_option_names
def run_audit(
    model: Any,
    data: Any,
    *,
    out: str | os.PathLike[str] | bool | None = None,
    limit: int | None = None,
    levels: Sequence[str | Level] = DEFAULT_LEVELS,
    label_map: Mapping[Any, Any] | None = None,
    threshold: float | None = None,
    multi_label: bool = False,
    restore: bool | Restorer = False,
    attack: str | Budget | None = None,
    name: str | None = None,
    max_length: int | None = None,
    device: str | None = None,
    trust_remote_code: bool = False,
    progress: bool = False,
    **options: Any,
) -> tuple[Run, Path | None]:
    """The run behind `audit`, and the folder that it was written to."""
    if isinstance(attack, str) and attack != "guided":
        raise unknown("attack", attack, ["guided"])
    budget = Budget() if isinstance(attack, str) else None if attack is None else check_type("attack", attack, Budget)
    if not isinstance(restore, Restorer) and restore not in (True, False, None):
        raise CamoError("restore must be True, False or a Restorer. To test another one, call it inside your model.")
    limit = None if limit is None else check_int("limit", limit, least=1)
    max_length = None if max_length is None else check_int("max_length", max_length, least=1)
    multi_label, trust_remote_code = (
        check_bool("multi_label", multi_label),
        check_bool("trust_remote_code", trust_remote_code),
    )
    name = None if name is None else check_type("name", name, str)
    out = out if out is None or isinstance(out, bool) else check_path("out", out)
    data_options, camouflage = split_options(options)
    corpus = limit_rows(load_corpus(data, data_options, use="test"), {"test": limit}, camouflage.seed)
    if budget and not corpus.harmful:
        raise CamoError(f"An attack needs the harmful labels: add {flag('positive', 'LABEL')}.")
    matching = Matching(data_options.positive, {} if label_map is None else label_map, threshold)
    if (threshold is not None or budget) and hasattr(model, "predict_proba"):
        model = model.predict_proba
    loading = {"max_length": max_length, "device": device, "trust_remote_code": trust_remote_code}
    subject = make_subject(model, Judge(corpus, matching), multi_label=multi_label, progress=progress, **loading)

    restorer = restore if isinstance(restore, Restorer) else subject.restorer
    if restorer:
        check_restorer_language(restorer.lang, camouflage.lang)
    texts = next(corpus.splits["test"].batches()).texts
    notes = language_notes(texts, camouflage.lang, was_given="lang" in options, restores=bool(restore or restorer))
    suite = draw_suite(replace(corpus, notes=(*corpus.notes, *notes)), camouflage, levels)
    settings = {"limit": limit, "multi_label": multi_label, "max_length": max_length, "restore": bool(restore)}
    run = new_run("audit", model, data, suite, **settings, **asdict(matching), attack=budget and asdict(budget))
    name = run.settings["model"] = name or run.settings["model"]
    if out and out is not True:
        earlier_run(run, Path(out))  # Before the work, as far as the settings are known.

    subjects = {name: subject}
    if restore:
        restorer = restorer or Restorer(camouflage.lang)
        subjects = {name: subject.without_restorer(), name + WITH_RESTORER: replace(subject, restorer=restorer)}
    for title, tested in subjects.items():
        run.reports.append(evaluate(tested, suite, title))
        # A report that is pushed without its run needs these, for its model to be scored in the same way again.
        run.reports[-1].details["scoring"] = {key: run.settings[key] for key in SCORING_SETTINGS}
        if budget:
            add_attack(run.reports[-1], tested, suite, budget)
    # Two callables can have one name, and a name can get new weights, so the answers are part of what a run is.
    answers = [report.predictions["prediction"].to_numpy() for report in run.reports if report.predictions]
    run.settings["answers_digest"] = xxh3_64_hexdigest(np.concatenate(answers).tobytes())
    if not out:
        return run, None
    folder = default_folder(run) if out is True else Path(out)
    with locked(folder):
        if not earlier_run(run, folder):
            replace(run, reports=[]).save(folder)  # Marks the folder as ours, in case the writing is cut short.
        finish(run, folder)
    return run, folder


def audit(model: Any, data: Any, **options: Any) -> Report:
    """Scores `model` on `data`, plain and camouflaged.

    `model` is a Hub id, a folder, a pipeline, a scikit-learn estimator, or a callable from a list of texts to labels
    or scores. `data` is a file, a Hub id, a built-in corpus, a Dataset or a DataFrame. The options are those of
    `run_audit`, with the data and camouflage options. Nothing is written unless `out` names a folder. With `restore`,
    the report is of the model behind the restorer, and its `unrestored` is of the model alone.
    """
    run, _ = run_audit(model, data, **options)
    return replace(run.reports[-1], unrestored=run.reports[0] if len(run.reports) > 1 else None)
