"""The one path from a model and a suite to a report."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_128_digest

from camo_datasets.data.configs import ORIGINAL, tests_for
from camo_datasets.errors import flag
from camo_datasets.evaluation.coverage import find_untested
from camo_datasets.evaluation.suite import Suite
from camo_datasets.metric.scoring import is_collapsed
from camo_datasets.models.adapter import ModelAdapter
from camo_datasets.restore import restored
from camo_datasets.results import Report
from camo_datasets.results.bootstrap import bootstrap, by_test, interval, level_column
from camo_datasets.results.report import Figures, Intervals

_TEXTS_AT_ONCE = 20_000
_OF_CAMOUFLAGE = ("reduction", "evaded", "false_alarms")


def _predict(adapter: ModelAdapter, table: pa.Table) -> pa.Table:
    """The table with its predictions. The model sees each distinct input once."""
    places: dict[bytes, int] = {}
    rows, predictions, truncated = [], [], []
    for start in range(0, len(table), _TEXTS_AT_ONCE):
        new = []
        for text in restored(table["text"].slice(start, _TEXTS_AT_ONCE).to_pylist(), adapter.restorer):
            key = xxh3_128_digest(text.encode())
            if key not in places:
                places[key] = len(places)
                new.append(text)
            rows.append(places[key])
        if new:
            scores, outputs = adapter.score(new)
            predictions.append(scores.argmax(axis=1).astype(np.int32))
            truncated += [] if outputs.truncated is None else [outputs.truncated]
    table = table.append_column("prediction", pa.array(np.concatenate(predictions)[rows]))
    return table.append_column("truncated", pa.array(np.concatenate(truncated)[rows])) if truncated else table


def _widen_unanimous(intervals: Intervals, figures: dict[str, Figures], harmful: int, rows: int) -> None:
    """Resampling gives a share of none or all an interval of no width, so such a share gets the exact binomial one."""
    caught = round(harmful * (figures["caught"].get(ORIGINAL.name) or 0))
    for figure, size in {"caught": harmful, "evaded": caught, "false_alarms": rows - harmful}.items():
        for test, share in figures[figure].items():
            if share in (0, 1) and (test != ORIGINAL.name or figure == "caught"):
                bound = 0.025 ** (1 / size)
                intervals[figure][test] = [bound, 1.0] if share else [0.0, 1 - bound]


def evaluate(adapter: ModelAdapter, suite: Suite, name: str) -> Report:
    table = _predict(adapter, pa.concat_tables(suite.tables.values()))
    tests = tests_for(suite.levels)
    changed = {level: pc.list_value_length(suite.tables[level]["edits"]).to_numpy() > 0 for level in suite.levels}
    withheld, notes = find_untested(suite, changed)
    collapsed = is_collapsed(suite.labels, level_column(table, ORIGINAL.level, "prediction"))
    class_rows = np.bincount(suite.labels, minlength=len(suite.classes.names))
    notes += adapter.matcher.finish(() if collapsed else np.flatnonzero(class_rows).tolist())
    if collapsed:
        notes.append(f"{name} has collapsed: it gives one answer on the plain texts, so no reduction is shown.")
    if not suite.classes.harmful:
        notes.append(
            f"For the shares evaded and newly flagged, name the harmful labels with {flag('positive', 'LABEL')}."
        )

    (samples,) = bootstrap([table], tests, adapter.matcher.harmful)
    figures: dict[str, Any] = {"caught": {}, "evaded": {}, "false_alarms": {}}
    intervals = {}
    for figure, by_name in samples.items():
        hidden = (set(by_name) if collapsed else withheld) if figure in _OF_CAMOUFLAGE else set()
        shown = {test: values for test, values in by_name.items() if test not in hidden and not np.isnan(values[0])}
        figures[figure] = dict.fromkeys(by_name) | {test: float(values[0]) for test, values in shown.items()}
        intervals[figure] = {test: interval(values) for test, values in shown.items()}
    _widen_unanimous(intervals, figures, int(adapter.matcher.harmful[suite.labels].sum()), len(suite.labels))
    truncated: Figures = {}
    if "truncated" in table.column_names:
        shares = by_test(table, tests, "truncated").mean(axis=1).tolist()
        truncated = dict(zip((test.name for test in tests), shares, strict=True))
    report = Report(
        name,
        list(suite.classes.names),
        list(suite.classes.harmful),
        len(suite.labels),
        suite.digest,
        **figures,
        truncated=truncated,
        changed={level: float(rows.mean()) for level, rows in changed.items()},
        intervals=intervals,
        collapsed=collapsed,
        notes=suite.notes + notes,
        details={"class_rows": class_rows.tolist(), "left_out": dict(suite.left_out)},
        predictions=table,
    )
    if report.at_chance and not collapsed:
        report.notes.append(f"{name} does no better than chance on the plain texts. Check how its labels are matched.")
    return report


def evaluate_both_ways(adapter: ModelAdapter, suite: Suite, name: str) -> Report:
    """The report, which for a model with a restorer also has its scores without it."""
    report = evaluate(adapter, suite, name)
    if adapter.restorer:
        report.unrestored = replace(evaluate(replace(adapter, restorer=None), suite, name), predictions=None)
    return report
