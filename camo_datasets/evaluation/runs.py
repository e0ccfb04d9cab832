"""Starts a run with the settings that identify it, and finishes it with its comparisons and its page."""

import json
import logging
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_64_hexdigest

from camo_datasets.data.corpus import Corpus
from camo_datasets.engine.config import CamouflageConfig
from camo_datasets.errors import CamoError
from camo_datasets.files import PathLike
from camo_datasets.guard import Guard
from camo_datasets.models.answers import SavedAnswers
from camo_datasets.report.page import write_report
from camo_datasets.results import Run
from camo_datasets.results.bootstrap import compare
from camo_datasets.results.folder import RUNS, default_folder, describe_data, describe_model, earlier_run, locked
from camo_datasets.results.run import GUARD_FOLDER
from camo_datasets.version import library_versions

logger = logging.getLogger(__name__)


def start_run(
    kind: str, model: Any, data: Any, corpus: Corpus, levels: list[str], config: CamouflageConfig, **settings: Any
) -> Run:
    """Makes a run that has no reports yet. Two runs with the same settings are taken for the same run."""
    shared = {
        **describe_model(model),
        "data": describe_data(data),
        "corpus": corpus.name,
        "data_digest": corpus.digest,
        "harmful": corpus.classes.harmful,
        "levels": levels,
        "camouflage": asdict(config),
    }
    # The settings go through JSON, so that they equal what will be read back.
    return Run(kind, json.loads(json.dumps(shared | settings)), library_versions())


def finish_run(run: Run, folder: Path) -> None:
    """Compares each report with the first, and writes the results and the page."""
    baseline, *others = run.reports
    if baseline.predictions is not None:
        run.differences = {one.name: compare(one, baseline) for one in others if one.predictions is not None}
    run.save(folder)
    write_report([run], folder)


def _answers_file_name(run: Run) -> str:
    whose = [run.settings[key] for key in ("model", "service_model", "data")]
    return f".answers-{xxh3_64_hexdigest(repr(whose).encode())}.sqlite"


@contextmanager
def answers_while_running(run: Run, out: PathLike | bool | None, policy: str) -> Iterator[SavedAnswers]:
    """Claims an audit's folder before the work, and keeps the model's answers there until the audit has finished.

    They go then, so that a later audit, as of a model that has been mended, never meets them.
    """
    with ExitStack() as stack:
        file = None
        if out is True:  # The run's own folder is named for its answers, so it isn't known yet.
            RUNS.mkdir(exist_ok=True)
            file = RUNS / _answers_file_name(run)
        elif out:
            earlier_run(run, Path(out))
            stack.enter_context(locked(Path(out)))
            file = Path(out) / _answers_file_name(run)
        saved = stack.enter_context(closing(SavedAnswers(file, policy)))
        try:
            yield saved
        except BaseException:
            if file and saved.has_any():
                logger.warning("The model's answers so far are saved. Repeat the command to go on from them.")
            raise
        saved.delete()


def save_audit(run: Run, out: PathLike | bool, guard: Guard | None) -> Path:
    """Writes the run, and the guard that the audit made, and returns their folder."""
    # Two callables can have one name, and a name can get new weights, so the answers are part of what a run is.
    answers = [report.predictions["prediction"].to_numpy() for report in run.reports if report.predictions]
    run.settings["answers_digest"] = xxh3_64_hexdigest(np.concatenate(answers).tobytes())
    if isinstance(out, bool):
        return _save_in(run, guard, default_folder(run), needs_lock=True)
    try:
        earlier_run(run, Path(out))
    except CamoError as error:  # The answers may have been paid for, so they aren't thrown away.
        beside = _save_in(run, guard, Path(out).resolve().with_name(default_folder(run).name), needs_lock=True)
        raise CamoError(f"{error} This time, the run was written to {beside}.") from None
    return _save_in(run, guard, Path(out), needs_lock=False)


def _save_in(run: Run, guard: Guard | None, folder: Path, *, needs_lock: bool) -> Path:
    with locked(folder) if needs_lock else nullcontext():
        if not earlier_run(run, folder):
            replace(run, reports=[]).save(folder)  # This marks the folder as ours if the rest is cut short.
        finish_run(run, folder)
        if guard:
            guard.save(folder / GUARD_FOLDER)
    return folder
