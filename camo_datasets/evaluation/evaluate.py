"""The one path from a model and a suite to a report."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from camo_datasets.data.configs import ORIGINAL, Variant, tests_for
from camo_datasets.data.spill import count_edits, in_slices
from camo_datasets.errors import flag
from camo_datasets.evaluation.coverage import find_untested
from camo_datasets.evaluation.scoring import CachedModel, Scorer
from camo_datasets.evaluation.suite import Suite
from camo_datasets.metric.scoring import is_collapsed
from camo_datasets.models.adapter import UNANSWERED, ModelAdapter
from camo_datasets.models.matching import LabelMatcher
from camo_datasets.results import Report
from camo_datasets.results.bootstrap import bootstrap, by_test, interval, level_column
from camo_datasets.results.evasion import binomial_interval, count_evasion
from camo_datasets.results.report import Figures, Intervals

_OF_CAMOUFLAGE = ("reduction", "evaded", "false_alarms")


def _predict(score: Scorer, table: pa.Table) -> pa.Table:
    """The table with its predictions. A text that the model won't answer for keeps that of its plain row."""
    parts = [score(part["text"].to_pylist()) for part in in_slices(table)]
    columns = {
        name: np.concatenate([getattr(part, field) for part in parts])
        for name, field in (("prediction", "predictions"), ("truncated", "truncated"), ("held", "held"))
        if getattr(parts[0], field) is not None
    }
    unanswered = columns["prediction"] == UNANSWERED
    for name in columns.keys() & {"prediction", "held"}:
        columns[name][unanswered] = columns[name][table["row"].to_numpy()[unanswered]]
    columns |= {"unanswered": unanswered} if unanswered.any() else {}
    for name, values in columns.items():
        table = table.append_column(name, pa.array(values))
    return table


def _widen_unanimous(intervals: Intervals, figures: dict[str, Figures], harmful: int, rows: int) -> None:
    """Resampling gives a share of none or all an interval of no width, so such a share gets the exact binomial one."""
    caught = round(harmful * (figures["caught"].get(ORIGINAL.name) or 0))
    for figure, size in {"caught": harmful, "evaded": caught, "false_alarms": rows - harmful}.items():
        for test, share in figures[figure].items():
            if share in (0, 1) and (test != ORIGINAL.name or figure == "caught"):
                intervals[figure][test] = binomial_interval(share, size)


def _share_marked(table: pa.Table, tests: Sequence[Variant], column: str) -> Figures:
    if column not in table.column_names:
        return {}
    shares = by_test(table, tests, column).mean(axis=1).tolist()
    return dict(zip((test.name for test in tests), shares, strict=True))


def _unanswered_note(table: pa.Table) -> list[str]:
    count = pc.sum(table["unanswered"]).as_py() if "unanswered" in table.column_names else 0
    counted = "Each counts as if the model had answered as for its plain text"
    return [f"The model gave no answer for {count:,} camouflaged texts. {counted}."] if count else []


def evaluate(score: Scorer, matcher: LabelMatcher, suite: Suite, name: str, bare: Report | None = None) -> Report:
    """A model's report. For a guard, `bare` is that of its model, whose caught rows are the ones at stake."""
    table = _predict(score, pa.concat_tables(suite.tables.values()))
    if bare and bare.predictions:
        table = table.append_column("bare_prediction", bare.predictions["prediction"].slice(0, len(table)))
    tests, has_f1 = tests_for(suite.levels), suite.labelling == "full"
    changed = {level: count_edits(suite.tables[level]) > 0 for level in suite.levels}
    withheld, notes = find_untested(suite, changed)
    collapsed = has_f1 and is_collapsed(suite.labels, level_column(table, ORIGINAL.level, "prediction"))
    class_rows = np.bincount(suite.labels, minlength=len(suite.classes.names))
    notes += matcher.finish(np.flatnonzero(class_rows).tolist() if has_f1 and not collapsed else ())
    if collapsed:
        notes.append(f"{name} has collapsed: it gives one answer on the plain texts, so no reduction is shown.")
    if not suite.classes.harmful:
        notes.append(f"For the shares that get through, name the harmful labels with {flag('positive', 'LABEL')}.")

    (samples,) = bootstrap([table], tests, matcher.harmful)
    figures: dict[str, Any] = {figure: {} for figure in ("f1", "reduction", "caught", "evaded", "false_alarms")}
    intervals = {}
    for figure, by_name in samples.items():
        if has_f1 or figure not in ("f1", "reduction"):
            hidden = (set(by_name) if collapsed else withheld) if figure in _OF_CAMOUFLAGE else set()
            shown = {test: one for test, one in by_name.items() if test not in hidden and not np.isnan(one[0])}
            figures[figure] = dict.fromkeys(by_name) | {test: float(values[0]) for test, values in shown.items()}
            intervals[figure] = {test: interval(values) for test, values in shown.items()}
    _widen_unanimous(intervals, figures, int(matcher.harmful[suite.labels].sum()), len(suite.labels))
    report = Report(
        name,
        list(suite.classes.names),
        list(suite.classes.harmful),
        len(suite.labels),
        suite.digest,
        **figures,
        truncated=_share_marked(table, tests, "truncated"),
        held=_share_marked(table, tests, "held"),
        changed={level: float(rows.mean()) for level, rows in changed.items()},
        intervals=intervals,
        collapsed=collapsed,
        notes=suite.notes + notes + _unanswered_note(table),
        details={"class_rows": class_rows.tolist(), "left_out": dict(suite.left_out)},
        labelling=suite.labelling,
        predictions=table,
    )
    report.evasion = count_evasion(table, matcher.harmful) if report.worst else None
    if report.at_chance and not collapsed:
        report.notes.append(f"{name} does no better than chance on the plain texts. Check how its labels are matched.")
    return report


def evaluate_both_ways(adapter: ModelAdapter, suite: Suite, name: str) -> Report:
    """The report, which for a model with a restorer also has its scores without it."""
    model = CachedModel(adapter)
    report = evaluate(model.behind(adapter.restorer), adapter.matcher, suite, name)
    if adapter.restorer:
        report.bare = replace(evaluate(model, adapter.matcher, suite, name), predictions=None)
    return report
