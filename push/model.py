"""Publishes a trained model with its scores."""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from camo_datasets.errors import CamoError, check_bool, flag
from camo_datasets.folder.cards import CARD_FILE
from camo_datasets.folder.manifest import public_settings
from camo_datasets.push.hub import Push, Remote, Repository
from camo_datasets.push.model_card import SCORES_FOLDER, model_card
from camo_datasets.push.model_files import CONFIG_FILE, is_model_file, model_files, read_json, without_private
from camo_datasets.push.scores import find_scores, scores_as_published
from camo_datasets.report import draw_plots
from camo_datasets.restore import RESTORER_FILE
from camo_datasets.restore.restorer import Restorer
from camo_datasets.results import MODEL_FOLDER, RESULTS_FILE, Report, Run


def _published(run: Run) -> dict[str, Any]:
    """The results file, without the name of the user's data and without their word lists."""
    settings = dict(run.settings)
    if settings:
        settings |= {"data": settings["corpus"], "camouflage": public_settings(settings["camouflage"])}
    return without_private(replace(run, settings=settings).to_dict(), [])


def _publishable(restorer: Restorer, private_words: bool) -> tuple[Restorer, str]:
    """The restorer to publish, and a note on what it holds."""
    public = restorer.without_private_words()
    private = len(restorer.vocabulary) + len(restorer.sightings) - len(public.vocabulary) - len(public.sightings)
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


def push_model(
    folder: str | os.PathLike[str],
    repo: str,
    *,
    report: Report | str | os.PathLike[str] | None = None,
    private_words: bool = False,
    public: bool = False,
    dry_run: bool = False,
    token: str | None = None,
) -> Push:
    """Publishes a regime's folder of a run, or any saved classifier, in place of the repository's model.

    A run's model has its scores beside it. For another, `report` is a `Report` or the folder of its audit.
    `private_words` also publishes the restorer's learnt words that public word lists lack.
    """
    repository, saved = Repository(repo, "model", public, token), _saved_model(Path(folder).expanduser())
    files, notes = model_files(saved)
    run, restorer = find_scores(saved, report), None
    if (saved / RESTORER_FILE).is_file():
        restorer, note = _publishable(Restorer.load(saved), check_bool("private_words", private_words))
        files[RESTORER_FILE] = restorer.to_json().encode()
        notes.append(note)
    results, plots = None, {}
    if run:
        found, run = (
            run,
            scores_as_published(run, saved, restorer, can_load=not any(name.endswith(".py") for name in files)),
        )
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

    return repository.push(plan, "Add or update the model and its scores under camouflage", dry_run=dry_run)
