"""Finds a model's scores, and makes sure that they are those of the files that are published."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from camo_datasets.errors import CamoError, flag
from camo_datasets.evaluation.evaluate import evaluate_both_ways
from camo_datasets.evaluation.suite import Suite, stored_suite
from camo_datasets.files import PathLike
from camo_datasets.models.adapter import ModelAdapter, adapt_model
from camo_datasets.models.harm_matching import matcher_for
from camo_datasets.models.matching import LabelMatcher, LabelRules
from camo_datasets.models.options import ModelOptions
from camo_datasets.restore import RESTORER_FILE, Restorer, restored
from camo_datasets.results import Report, Run
from camo_datasets.results.folder import describe_model
from camo_datasets.results.run import MODEL_FOLDER, RESULTS_FILE, report_folder
from camo_datasets.version import library_versions

_SPOT_CHECKS = 256


def find_scores(saved: Path, given: Report | PathLike | None) -> Run | None:
    """Returns a run with only this model's report. Unless one is given, it is from the run around the model."""
    run = _own_scores(saved) if given is None else _given_scores(given, saved)
    if run is None:
        return None
    report = run.reports[0]
    has_restorer = (saved / RESTORER_FILE).is_file()
    if report.bare and not has_restorer:
        raise CamoError(f"The scores are of a model with a restorer, and {saved} has no {RESTORER_FILE}.")
    if report.details.get("regime") and not report.bare and has_restorer:
        raise CamoError(f"The scores are of a model with no restorer, and {saved} has a {RESTORER_FILE}.")
    return run


def _own_scores(saved: Path) -> Run | None:
    folder = saved.parent.parent
    if saved.name != MODEL_FOLDER or not (folder / RESULTS_FILE).is_file():
        return None
    run = Run.load(folder)
    reports = [report for report in run.reports if report_folder(folder, report.name) == saved.parent]
    return replace(run, reports=reports, differences={}) if reports else None


def _given_scores(report: Report | PathLike, saved: Path) -> Run:
    if isinstance(report, Report) and report.guard and report.bare:
        report = report.bare
    run = Run("sweep", {}, library_versions(), [report]) if isinstance(report, Report) else Run.load(report)
    if run.kind == "audit" and run.reports:
        if (digest := run.settings.get("model_digest")) and digest != describe_model(saved)["model_digest"]:
            raise CamoError(f"{report} is the audit of another model, or {saved} has changed since. Audit it again.")
        run.reports = [one for one in run.reports if not one.guard]  # A guard is calibrated on its owner's traffic.
        if run.settings["restore"]:
            run.reports = [replace(run.reports[-1], bare=run.reports[0])]
    if len(run.reports) != 1:
        raise CamoError(f"{report} has {len(run.reports)} reports, and {flag('report')} takes one model's results.")
    scores = run.reports[0]
    name = scores.details.get("regime", "model")  # Its own name may be a path.
    scores = replace(scores, name=name, bare=scores.bare and replace(scores.bare, name=name))
    return replace(run, reports=[scores], differences={})


def _adapter(saved: Path, run: Run, suite: Suite) -> ModelAdapter:
    """Loads the saved model, with its labels read as they were for the report."""
    scoring = run.reports[0].details.get("scoring") or (run.settings if run.kind == "audit" else None)
    if scoring is None:
        return adapt_model(saved, LabelMatcher(suite.classes, LabelRules(trained_on_data=True)), ModelOptions())
    rules = LabelRules(
        scoring["positive"], scoring["label_map"], scoring["threshold"], label_columns=scoring.get("label_columns", ())
    )
    options = ModelOptions(multi_label=scoring["multi_label"], max_length=scoring["max_length"])
    return adapt_model(saved, matcher_for(suite.classes, rules, is_fully_labelled=suite.labelling == "full"), options)


def _repeats_its_predictions(adapter: ModelAdapter, report: Report) -> bool:
    assert report.predictions is not None
    sample = report.predictions.take(np.linspace(0, len(report.predictions) - 1, _SPOT_CHECKS, dtype=int))
    scores = adapter.score(restored(sample["text"].to_pylist(), adapter.restorer))
    return bool((scores.predictions == sample["prediction"].to_numpy()).all())


def scores_as_published(run: Run, saved: Path, restorer: Restorer | None, *, can_load: bool) -> Run:
    """Returns the run if its scores hold for the saved model behind `restorer`, and otherwise scores it again."""
    report = run.reports[0]
    is_as_saved = restorer is None or restorer == Restorer.load(saved)
    if report.predictions is None or not can_load:
        if is_as_saved:
            return run
        cause = "camo doesn't run this model's own code" if report.predictions else "its predictions aren't at hand"
        raise CamoError(
            f"The restorer's private words are left out, so the model must be scored again, and {cause}. "
            f"Push it with its run folder or with no scores, or publish those words with {flag('private_words')}."
        )
    suite = stored_suite(report)
    adapter = replace(_adapter(saved, run, suite), restorer=restorer)
    if is_as_saved and _repeats_its_predictions(adapter, report):
        return run
    scored = evaluate_both_ways(adapter, suite, report.name)
    return replace(run, reports=[replace(scored, details=report.details)], versions=library_versions())
