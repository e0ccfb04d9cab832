"""A model's card: its robustness table, plots and `model-index` scores."""

from collections.abc import Iterator, Sequence
from typing import Any

from camo_datasets.data.export.cards import Card, fill
from camo_datasets.report.verdict import finding
from camo_datasets.report.wording import extra_figures, with_interval
from camo_datasets.results import Report
from camo_datasets.results.formatting import percent
from camo_datasets.results.table import reduction_columns

SCORES_FOLDER = "camo_scores"

_DATASET_TYPE = "camo"  # This tells camo's results in the index from the owner's.
_DEFAULTS = {"library_name": "transformers", "pipeline_tag": "text-classification", "tags": ["word-camouflage"]}


def _ways(report: Report) -> dict[str, Report]:
    """Returns the scores by how the model was run. The key is empty if there was one way."""
    if not report.bare:
        return {"": report}
    return {"with the restorer": report, "without the restorer": report.bare}


def _index_results(report: Report, corpus: str) -> Iterator[dict[str, Any]]:
    tests = [test for test in report.f1 if test == "original" or test.endswith("-p100")]
    for test in [*tests, "average"]:
        metrics = []
        for way, scores in _ways(report).items():
            config = {"config": way.replace(" the ", "_")} if way else {}
            for kind, name, value in (
                ("f1", "F1-macro", scores.f1.get(test)),
                ("performance_reduction", "Performance reduction", scores.reduction.get(test)),
            ):
                if value is not None:
                    metrics.append({"type": kind, "name": f"{name} {way}".strip(), "value": round(value, 4), **config})
        if metrics:
            dataset = {"type": _DATASET_TYPE, "name": f"{corpus}, {test}", "config": test}
            yield {"task": {"type": "text-classification"}, "dataset": dataset, "metrics": metrics}


def _model_index(card: Card, name: str, ours: list[dict[str, Any]]) -> list[dict[str, Any]] | None:
    first, *others = card.entries("model-index") or [{"name": name}]
    theirs = [result for result in first.get("results") or [] if result.get("dataset", {}).get("type") != _DATASET_TYPE]
    if theirs or ours:
        return [first | {"results": theirs + ours}, *others]
    return others or None


def model_card(
    card: Card,
    repo: str,
    results: dict[str, Any] | None,
    plots: Sequence[str],
    labels: Sequence[str],
    *,
    has_restorer: bool,
) -> bytes:
    """`results` is the published results file, so the card can say nothing that it doesn't."""
    report = Report.from_dict(results["reports"][0]) if results else None
    settings = results["settings"] if results else {}
    name = repo.partition("/")[2]
    base = settings.get("model", "") if results and results["kind"] == "sweep" else ""
    ours = list(_index_results(report, settings.get("corpus", "custom"))) if report else []
    index = _model_index(card, name, ours)
    text = fill(
        "camo_datasets.push",
        "model_card.md.jinja",
        repo=repo,
        name=name,
        base=base,
        labels=labels,
        has_restorer=has_restorer,
        report=report,
        settings=settings,
        ways=_ways(report) if report else {},
        columns=reduction_columns([report]) if report else [],
        plots=plots,
        scores_folder=SCORES_FOLDER,
        percent=percent,
        finding=finding,
        extra_figures=extra_figures,
        with_interval=with_interval,
    )
    return card.with_defaults(_DEFAULTS).with_metadata({"model-index": index}).render(text)
