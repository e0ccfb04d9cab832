"""The one path from a model and a suite to a report."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_128_digest

from camo_datasets.errors import flag
from camo_datasets.evaluation.coverage import find_untested
from camo_datasets.evaluation.figures import bootstrap, by_test, column, interval
from camo_datasets.evaluation.subject import Subject
from camo_datasets.evaluation.suite import Suite
from camo_datasets.restore import restored
from camo_datasets.results import Figures, Intervals, Report
from camo_datasets.scoring import is_collapsed
from camo_datasets.variants import ORIGINAL

_TEXTS_AT_ONCE = 20_000
_OF_CAMOUFLAGE = ("reduction", "evaded", "false_alarms")


def _predict(subject: Subject, table: pa.Table) -> pa.Table:
    """The table with its predictions. The model sees each distinct input once."""
    places: dict[bytes, int] = {}
    rows, predictions, truncated = [], [], []
    for start in range(0, len(table), _TEXTS_AT_ONCE):
        new = []
        for text in restored(table["text"].slice(start, _TEXTS_AT_ONCE).to_pylist(), subject.restorer):
            key = xxh3_128_digest(text.encode())
            if key not in places:
                places[key] = len(places)
                new.append(text)
            rows.append(places[key])
        if new:
            scores, outputs = subject.score(new)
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


def evaluate(subject: Subject, suite: Suite, name: str) -> Report:
    table = _predict(subject, pa.concat_tables(suite.tables.values()))
    levels = list(suite.tables)[1:]
    changed = {level: pc.list_value_length(suite.tables[level]["edits"]).to_numpy() > 0 for level in levels}
    withheld, notes = find_untested(suite, changed)
    collapsed = is_collapsed(suite.labels, column(table, ORIGINAL.level, "prediction"))
    class_rows = np.bincount(suite.labels, minlength=len(suite.corpus.classes))
    notes += subject.judge.conclude(() if collapsed else np.flatnonzero(class_rows).tolist())
    if collapsed:
        notes.append(f"{name} has collapsed: it gives one answer on the plain texts, so no reduction is shown.")
    if not suite.corpus.harmful:
        notes.append(
            f"For the shares evaded and newly flagged, name the harmful labels with {flag('positive', 'LABEL')}."
        )

    (samples,) = bootstrap([table], suite.tests, subject.judge.harmful)
    figures: dict[str, Any] = {"caught": {}, "evaded": {}, "false_alarms": {}}
    intervals = {}
    for figure, tests in samples.items():
        hidden = (set(tests) if collapsed else withheld) if figure in _OF_CAMOUFLAGE else set()
        shown = {test: values for test, values in tests.items() if test not in hidden and not np.isnan(values[0])}
        figures[figure] = dict.fromkeys(tests) | {test: float(values[0]) for test, values in shown.items()}
        intervals[figure] = {test: interval(values) for test, values in shown.items()}
    _widen_unanimous(intervals, figures, int(subject.judge.harmful[suite.labels].sum()), len(suite.labels))
    truncated: Figures = {}
    if "truncated" in table.column_names:
        shares = by_test(table, suite.tests, "truncated").mean(axis=1).tolist()
        truncated = dict(zip((test.name for test in suite.tests), shares, strict=True))
    report = Report(
        name,
        list(suite.corpus.classes),
        list(suite.corpus.harmful),
        len(suite.labels),
        suite.digest,
        **figures,
        truncated=truncated,
        changed={level: float(rows.mean()) for level, rows in changed.items()},
        intervals=intervals,
        collapsed=collapsed,
        notes=suite.notes + notes,
        details={"class_rows": class_rows.tolist(), "left_out": dict(suite.corpus.dropped)},
        predictions=table,
    )
    if report.at_chance and not collapsed:
        report.notes.append(f"{name} does no better than chance on the plain texts. Check how its labels are matched.")
    return report
