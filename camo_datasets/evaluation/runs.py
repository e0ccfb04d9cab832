"""Starts a run with the settings that identify it, and finishes it with its comparisons and its page."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from camo_datasets.data.corpus import Corpus
from camo_datasets.evaluation.suite import Suite
from camo_datasets.report.page import write_report
from camo_datasets.results import Run
from camo_datasets.results.bootstrap import compare
from camo_datasets.results.folder import describe_data, describe_model
from camo_datasets.version import library_versions


def start_run(kind: str, model: Any, data: Any, corpus: Corpus, suite: Suite, **settings: Any) -> Run:
    shared = {
        **describe_model(model),
        "data": describe_data(data),
        "corpus": corpus.name,
        "data_digest": corpus.digest,
        "harmful": corpus.classes.harmful,
        "levels": suite.levels,
        "camouflage": asdict(suite.config),
        "tests_digest": suite.digest,
    }
    # Through JSON, so that the settings equal what will be read back.
    return Run(kind, json.loads(json.dumps(shared | settings)), library_versions())


def finish_run(run: Run, folder: Path) -> None:
    """Compares each report with the first, and writes the results and the page."""
    baseline, *others = run.reports
    if baseline.predictions is not None:
        run.differences = {one.name: compare(one, baseline) for one in others if one.predictions is not None}
    run.save(folder)
    write_report([run], folder)
