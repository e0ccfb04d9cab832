"""Publishes a trained model with its scores."""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from camo_datasets.corpora import flag
from camo_datasets.errors import CamoError
from camo_datasets.folder.cards import CARD_FILE
from camo_datasets.folder.manifest import public_settings
from camo_datasets.push.hub import Push, Remote, Repository
from camo_datasets.push.model_card import SCORES_FOLDER, model_card
from camo_datasets.push.model_files import CONFIG_FILE, is_model_file, model_files, read_json, without_private
from camo_datasets.report import draw_plots
from camo_datasets.restore import RESTORER_FILE
from camo_datasets.results import MODEL_FOLDER, RESULTS_FILE, Report, Run, report_folder
from camo_datasets.runs import describe_model
from camo_datasets.version import library_versions


def _own_scores(saved: Path) -> Run | None:
    """The run that trained this model, with that model's report alone."""
    folder = saved.parent.parent
    if saved.name != MODEL_FOLDER or not (folder / RESULTS_FILE).is_file():
        return None
    run = Run.load(folder)
    reports = [report for report in run.reports if report_folder(folder, report.name) == saved.parent]
    return replace(run, reports=reports, differences={}) if reports else None


def _given_scores(report: Report | str | os.PathLike[str], saved: Path) -> Run:
    run = Run("sweep", {}, library_versions(), [report]) if isinstance(report, Report) else Run.load(report)
    if run.kind == "audit":
        if (digest := run.settings.get("model_digest")) and digest != describe_model(saved)["model_digest"]:
            raise CamoError(f"{report} is the audit of another model, or {saved} has changed since. Audit it again.")
        if run.settings["restore"]:
            run.reports = [replace(run.reports[-1], unrestored=run.reports[0])]
    if len(run.reports) != 1:
        raise CamoError(f"{report} has {len(run.reports)} reports, and {flag('report')} takes one model's results.")
    (scores,), name = run.reports, run.reports[0].details.get("regime", "model")  # Its own name may be a path.
    scores = replace(scores, name=name, unrestored=scores.unrestored and replace(scores.unrestored, name=name))
    return replace(run, reports=[scores], differences={})


def _check_fit(report: Report, saved: Path) -> None:
    if report.unrestored and not (saved / RESTORER_FILE).is_file():
        raise CamoError(f"The scores are of a model with a restorer, and {saved} has no {RESTORER_FILE}.")
    if report.details.get("regime") and not report.unrestored and (saved / RESTORER_FILE).is_file():
        raise CamoError(f"The scores are of a model with no restorer, and {saved} has a {RESTORER_FILE}.")


def _published(run: Run) -> dict[str, Any]:
    """The results file, without the name of the user's data and without their word lists."""
    settings = dict(run.settings)
    if settings:
        settings |= {"data": settings["corpus"], "camouflage": public_settings(settings["camouflage"])}
    return without_private(replace(run, settings=settings).to_dict(), [])


def _saved_model(folder: Path) -> Path:
    for saved in (folder, folder / MODEL_FOLDER):
        if (saved / CONFIG_FILE).is_file():
            return saved.resolve()
    regimes = sorted(str(file.parent.parent) for file in folder.glob(f"*/{MODEL_FOLDER}/{CONFIG_FILE}"))
    fix = f"Choose one of {', '.join(regimes)}" if regimes else "Give a regime's folder in a run, or a saved model"
    raise CamoError(f"{folder} is not the folder of one model. {fix}.")


def push_model(
    folder: str | os.PathLike[str],
    repo: str,
    *,
    report: Report | str | os.PathLike[str] | None = None,
    public: bool = False,
    dry_run: bool = False,
    token: str | None = None,
) -> Push:
    """Publishes a regime's folder of a run, or any saved classifier, in place of the repository's model.

    A run's model has its scores beside it. For another, `report` is a `Report` or the folder of its audit.
    """
    repository, saved = Repository(repo, "model", public, token), _saved_model(Path(folder).expanduser())
    files, notes = model_files(saved)
    run = _own_scores(saved) if report is None else _given_scores(report, saved)
    results, plots = None, {}
    if run:
        _check_fit(run.reports[0], saved)
        results = _published(run)
        plots = {f"{SCORES_FOLDER}/{name}": png for name, png in draw_plots(run.reports).items()}
        files |= {f"{SCORES_FOLDER}/{RESULTS_FILE}": json.dumps(results, indent=1).encode() + b"\n", **plots}
        notes.append(f"{SCORES_FOLDER}/ has the scores, label names and training settings, and no text or prediction.")
    else:
        notes.append(f"The card says that this model has no scores. To add them, pass {flag('report', 'RUN')}.")
    labels = list(read_json(saved / CONFIG_FILE).get("id2label", {}).values())

    def plan(remote: Remote) -> Push:
        card = model_card(remote.card, repo, results, list(plots), labels, has_restorer=RESTORER_FILE in files)
        old_scores = {path for path in remote.paths if path.startswith(f"{SCORES_FOLDER}/")}
        stale = (old_scores | set(filter(is_model_file, remote.paths))) - files.keys()
        return Push({CARD_FILE: card, **files}, notes, sorted(stale))

    return repository.push(plan, "Add or update the model and its scores under camouflage", dry_run=dry_run)
