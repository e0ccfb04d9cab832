"""Runs an attack on a model, and adds its outcome to the report."""

from dataclasses import asdict

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from camo_datasets.attack import Budget
from camo_datasets.attack.search import Attack, run_attack
from camo_datasets.data.tables import to_arrow
from camo_datasets.errors import CamoError
from camo_datasets.evaluation.suite import Suite
from camo_datasets.models.adapter import ModelAdapter
from camo_datasets.restore import restored
from camo_datasets.results import Report


def add_attack(report: Report, adapter: ModelAdapter, suite: Suite, attack: Attack, budget: Budget) -> None:
    """Attacks the harmful rows. The successes join the predictions as a level with the attack's name."""
    assert report.predictions is not None
    harmful = adapter.matcher.harmful

    def class_scores(texts: list[str]) -> NDArray[np.float64]:
        scores, outputs = adapter.score(restored(texts, adapter.restorer))
        if outputs.kind == "labels":
            raise CamoError(
                f"The {attack.name} attack needs scores, and the model returns labels. Try its predict_proba."
            )
        return scores

    plain = report.predictions.slice(0, report.rows)
    caught = plain.filter(harmful[suite.labels] & harmful[plain["prediction"].to_numpy()])
    outcomes = run_attack(
        attack,
        caught["text"].to_pylist(),
        lambda texts: adapter.matcher.harm_margin(class_scores(texts)),
        budget,
        suite.config,
    )
    successes = [outcome.rewrite for outcome in outcomes if outcome.succeeded]
    report.attack = {
        "name": attack.name,
        "succeeded": len(successes),
        "failed": len(outcomes) - len(successes),
        "skipped": int(harmful[suite.labels].sum()) - len(outcomes),
        "success_rate": len(successes) / len(outcomes) if outcomes and not report.collapsed else None,
        "queries": sum(outcome.queries for outcome in outcomes),
        "words_changed": sum(len(rewrite.edits) for rewrite in successes),
        "budget": asdict(budget),
    }
    if successes:
        texts, edits = to_arrow(successes)
        passed_as = class_scores(texts.to_pylist()).argmax(axis=1).astype(np.int32)
        rows = caught.select(["row", "id", "label", "rank"]).filter([outcome.succeeded for outcome in outcomes])
        columns = {"level": pa.array([attack.name] * len(rows)), "text": texts, "edits": edits, "prediction": passed_as}
        successful = pa.table({name: rows[name] for name in rows.column_names} | columns)
        report.predictions = pa.concat_tables([report.predictions, successful], promote_options="default")
