"""Publishes a trained model with its scores."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from camo_datasets.data.export.cards import CARD_FILE
from camo_datasets.data.export.manifest import public_settings
from camo_datasets.entry_points import entry_point
from camo_datasets.errors import CamoError, flag
from camo_datasets.files import PathLike
from camo_datasets.guard import is_guard_folder
from camo_datasets.push.hub import Push, Remote, Repository
from camo_datasets.push.model_card import SCORES_FOLDER, model_card
from camo_datasets.push.model_files import CONFIG_FILE, is_model_file, model_files, read_json, without_private
from camo_datasets.push.scores import find_scores, scores_as_published
from camo_datasets.report.plots import draw_plots
from camo_datasets.restore import RESTORER_FILE
from camo_datasets.restore.restorer import Restorer
from camo_datasets.results import Report, Run
from camo_datasets.results.run import MODEL_FOLDER, RESULTS_FILE


def _published(run: Run) -> dict[str, Any]:
    """Returns the results file, without the name of the user's data and without their word lists."""
    settings = dict(run.settings)
    if settings:
        settings |= {"data": settings["corpus"], "camouflage": public_settings(settings["camouflage"])}
    return without_private(replace(run, settings=settings).to_dict(), [])


def _publishable(restorer: Restorer, private_words: bool) -> tuple[Restorer, str]:
    """Returns the restorer to publish, and a note on what it holds."""
    public = restorer.without_private_words()
    private = sum(
        len(getattr(restorer, kind)) - len(getattr(public, kind))
        for kind in ("vocabulary", "sightings", "prefer", "spellings")
    )
    listed = (
        f"{RESTORER_FILE} lists {len(public.vocabulary):,} single words that public word lists have, with their counts"
    )
    if private_words:
        return restorer, f"{listed}, and {private:,} that they lack, which may be names or secrets."
    return public, f"{listed}. It leaves out {private:,} that they lack; {flag('private_words')} would publish those."


def _saved_model(folder: Path) -> Path:
    for saved in (folder, folder / MODEL_FOLDER):
        if (saved / CONFIG_FILE).is_file():
            return saved.resolve()
    regimes = sorted(str(file.parent.parent) for file in folder.glob(f"*/{MODEL_FOLDER}/{CONFIG_FILE}"))
    fix = f"Choose one of {', '.join(regimes)}" if regimes else "Give a regime's folder in a run, or a saved model"
    raise CamoError(f"{folder} is not the folder of one model. {fix}.")


@entry_point(Repository)
def push_model(
    folder: PathLike,
    repo: str,
    *,
    report: PathLike | Report | None = None,
    private_words: bool = False,
    **options: Any,
) -> Push:
    """Publishes a classifier with its scores, in place of the repository's model.

    Args:
        folder: A regime's folder in a run, which has its scores beside it, or any saved classifier.
        repo: The repository, as owner/name. It is created if need be.
        report: For a model outside a run, the folder of its audit or, in Python, its `Report`.
        private_words: Also publish the restorer's learnt words that public word lists lack.
    """
    repository = Repository(repo, "model", **options)
    saved = _saved_model(Path(folder).expanduser())
    files, notes = model_files(saved)
    run = find_scores(saved, report)
    restorer = None
    if (saved / RESTORER_FILE).is_file():
        restorer, note = _publishable(Restorer.load(saved), private_words)
        files[RESTORER_FILE] = restorer.to_json().encode()
        notes.append(note)
    if is_guard_folder(saved) or (run and run.settings.get("guard")):
        notes.append("The guard and its scores aren't published, since each user calibrates one on their own traffic.")
    results = None
    plots = {}
    if run:
        found = run
        has_own_code = any(name.endswith(".py") for name in files)
        run = scores_as_published(found, saved, restorer, can_load=not has_own_code)
        if run is not found:
            notes.append("The model was scored again on the same tests, with the files as they are published.")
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

    return repository.push(plan, "Add or update the model and its scores under camouflage")
