"""The one path from a model and a suite to a report."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from camo_datasets.data.configs import ORIGINAL, Variant, tests_for
from camo_datasets.data.spill import count_edits, in_slices
from camo_datasets.errors import flag
from camo_datasets.evaluation.attacking import AttackPlan, add_attack
from camo_datasets.evaluation.coverage import find_untested
from camo_datasets.evaluation.scoring import CachedModel, Scorer
from camo_datasets.evaluation.suite import Suite
from camo_datasets.metric.scoring import is_collapsed
from camo_datasets.models.adapter import UNANSWERED, ModelAdapter
from camo_datasets.models.matching import LabelMatcher
from camo_datasets.results import Report
from camo_datasets.results.bootstrap import Samples, bootstrap, by_test, interval, level_column
from camo_datasets.results.evasion import binomial_interval, count_evasion
from camo_datasets.results.report import Figures, Intervals

_FIGURES = ("f1", "reduction", "caught", "evaded", "false_alarms")
_NEED_FULL_LABELS = ("f1", "reduction")
_NEED_CAMOUFLAGE = ("reduction", "evaded", "false_alarms")


def _predict(score: Scorer, table: pa.Table) -> pa.Table:
    """Adds the predictions to the table. A text that the model won't answer for keeps that of its plain row."""
    parts = [score(part["text"].to_pylist()) for part in in_slices(table)]
    columns = {}
    for name, field in (("prediction", "predictions"), ("truncated", "truncated"), ("held", "held")):
        if getattr(parts[0], field) is not None:
            columns[name] = np.concatenate([getattr(part, field) for part in parts])
    unanswered = columns["prediction"] == UNANSWERED
    if unanswered.any():
        plain_rows = table["row"].to_numpy()[unanswered]
        for name in columns.keys() & {"prediction", "held"}:
            columns[name][unanswered] = columns[name][plain_rows]
        columns["unanswered"] = unanswered
    for name, values in columns.items():
        table = table.append_column(name, pa.array(values))
    return table


def _figures_and_intervals(
    samples: Samples, untested: Collection[str], *, has_f1: bool, collapsed: bool
) -> tuple[dict[str, Figures], Intervals]:
    """Reads each figure and its interval off the bootstrap's samples. A figure that would mislead is None."""
    figures: dict[str, Figures] = {figure: {} for figure in _FIGURES}
    intervals: Intervals = {}
    for figure, by_name in samples.items():
        if figure in _NEED_FULL_LABELS and not has_f1:
            continue
        figures[figure] = dict.fromkeys(by_name)
        intervals[figure] = {}
        for test, values in by_name.items():
            misleads = figure in _NEED_CAMOUFLAGE and (collapsed or test in untested)
            if not misleads and not np.isnan(values[0]):
                figures[figure][test] = float(values[0])
                intervals[figure][test] = interval(values)
    return figures, intervals


def _widen_unanimous(intervals: Intervals, figures: dict[str, Figures], harmful: int, rows: int) -> None:
    """Resampling gives a share of none or all an interval of no width, so such a share gets the exact binomial one."""
    caught = round(harmful * (figures["caught"].get(ORIGINAL.name) or 0))
    for figure, size in {"caught": harmful, "evaded": caught, "false_alarms": rows - harmful}.items():
        for test, share in figures[figure].items():
            if share in (0, 1) and (test != ORIGINAL.name or figure == "caught"):
                intervals[figure][test] = binomial_interval(share, size)


def _share_marked(table: pa.Table, tests: Sequence[Variant], column: str) -> Figures:
    """Gives, for each test, the share of the rows that are true in this column."""
    if column not in table.column_names:
        return {}
    shares = by_test(table, tests, column).mean(axis=1).tolist()
    return dict(zip((test.name for test in tests), shares, strict=True))


def _unanswered_note(table: pa.Table) -> list[str]:
    if "unanswered" not in table.column_names:
        return []
    count = pc.sum(table["unanswered"]).as_py()
    return [
        f"The model gave no answer for {count:,} camouflaged texts. "
        "Each counts as if the model had answered as for its plain text."
    ]


def evaluate(score: Scorer, matcher: LabelMatcher, suite: Suite, name: str, bare: Report | None = None) -> Report:
    """Scores a model on the tests.

    Args:
        score: The model, with its defence if it has one.
        matcher: It has read the model's labels as the data's.
        suite: The tests.
        name: What the report calls the model.
        bare: For a guard, the report of its model, whose caught rows are the ones at stake.
    """
    table = _predict(score, pa.concat_tables(suite.tables.values()))
    if bare and bare.predictions:
        table = table.append_column("bare_prediction", bare.predictions["prediction"].slice(0, len(table)))
    tests = tests_for(suite.levels)
    has_f1 = suite.labelling == "full"
    changed = {level: count_edits(suite.tables[level]) > 0 for level in suite.levels}
    untested, notes = find_untested(suite, changed)
    collapsed = has_f1 and is_collapsed(suite.labels, level_column(table, ORIGINAL.level, "prediction"))
    class_rows = np.bincount(suite.labels, minlength=len(suite.classes.names))
    expected_classes = np.flatnonzero(class_rows).tolist() if has_f1 and not collapsed else []
    notes += matcher.finish(expected_classes)
    if collapsed:
        notes.append(f"{name} has collapsed: it gives one answer on the plain texts, so no reduction is shown.")
    if not suite.classes.harmful:
        notes.append(f"For the shares that get through, name the harmful labels with {flag('positive', 'LABEL')}.")

    (samples,) = bootstrap([table], tests, matcher.harmful)
    figures, intervals = _figures_and_intervals(samples, untested, has_f1=has_f1, collapsed=collapsed)
    _widen_unanimous(intervals, figures, int(matcher.harmful[suite.labels].sum()), len(suite.labels))
    report = Report(
        name,
        list(suite.classes.names),
        list(suite.classes.harmful),
        len(suite.labels),
        suite.digest,
        f1={test: f1 for test, f1 in figures["f1"].items() if f1 is not None},
        reduction=figures["reduction"],
        caught=figures["caught"],
        evaded=figures["evaded"],
        false_alarms=figures["false_alarms"],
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


def evaluate_both_ways(adapter: ModelAdapter, suite: Suite, name: str, plan: AttackPlan | None = None) -> Report:
    """Scores a model, and attacks it if there is a plan. If it has a restorer, the report's `bare` is without that."""
    model = CachedModel(adapter)

    def report_on(score: Scorer) -> Report:
        report = evaluate(score, adapter.matcher, suite, name)
        if plan:
            add_attack(report, score, adapter.matcher, plan, suite.config)
        return report

    report = report_on(model.behind(adapter.restorer))
    if adapter.restorer:
        report.bare = replace(report_on(model), predictions=None)
    return report
