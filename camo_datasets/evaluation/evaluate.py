"""The one path from a model and a suite to a report."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from xxhash import xxh3_128_digest

from camo_datasets.attack import Budget, guided_attack
from camo_datasets.corpora import flag
from camo_datasets.engine import PAPER_LEVELS
from camo_datasets.errors import CamoError
from camo_datasets.evaluation.figures import bootstrap, by_test, column, interval
from camo_datasets.evaluation.subject import Subject
from camo_datasets.evaluation.suite import Suite
from camo_datasets.results import Figures, Intervals, Report
from camo_datasets.scoring import is_collapsed
from camo_datasets.variants import FEW_CHANGED, NEXT_TO_NONE_CHANGED, ORIGINAL, selected, to_arrow

_TEXTS_AT_ONCE = 20_000
_OF_CAMOUFLAGE = ("reduction", "evaded", "false_alarms")


def _predict(subject: Subject, table: pa.Table) -> pa.Table:
    """The table with its predictions. The model sees each distinct input once."""
    places: dict[bytes, int] = {}
    rows, predictions, truncated = [], [], []
    for start in range(0, len(table), _TEXTS_AT_ONCE):
        new = []
        for text in subject.inputs(table["text"].slice(start, _TEXTS_AT_ONCE).to_pylist()):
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


def _is_mainly_latin(texts: pa.ChunkedArray) -> NDArray[np.bool_]:
    """A changed handle beside a sentence in another script is no test of the model."""
    words = pc.replace_substring_regex(texts, r"[@#]\w+|https?://\S+|\b(?:RT|URL)\b", "")
    latin, letters = (pc.count_substring_regex(words, runs).to_numpy() for runs in (r"\p{Latin}+", r"\pL+"))
    return (2 * latin > letters) | (letters == 0)


def _untested(suite: Suite, changed: dict[str, NDArray[np.bool_]]) -> tuple[set[str], list[str]]:
    """The tests, levels and averages in which next to nothing was camouflaged, and notes on them."""
    ranks = suite.tables[ORIGINAL.level]["rank"].to_numpy()
    in_reach = _is_mainly_latin(suite.tables[ORIGINAL.level]["text"])
    changed = {level: rows & in_reach for level, rows in changed.items()}
    untested, notes = set(), []
    for level, rows in changed.items():
        tests = [test for test in suite.tests if test.level == level]
        untested |= {test.name for test in tests if not rows[selected(ranks, len(ranks), test.percent)].any()}
        if rows.mean() < NEXT_TO_NONE_CHANGED:
            untested |= {level, *(test.name for test in tests), *(["average"] if level in PAPER_LEVELS else [])}
    for refused, outcome in ((True, "no reduction is reported"), (False, "the reduction understates the risk")):
        levels = [name for name, rows in changed.items() if rows.mean() < FEW_CHANGED and (name in untested) == refused]
        if levels:
            notes.append(
                f"Camouflage changed at most {max(changed[level].mean() for level in levels):.0%} of the rows at "
                f"{', '.join(levels)}, so {outcome}. It leaves texts with no keyword or in another script."
            )
    return untested, notes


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
    withheld, notes = _untested(suite, changed)
    notes += subject.judge.conclude()
    collapsed = is_collapsed(suite.labels, column(table, ORIGINAL.level, "prediction"))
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
        predictions=table,
    )
    if report.at_chance and not collapsed:
        report.notes.append(f"{name} does no better than chance on the plain texts. Check how its labels are matched.")
    return report


def add_attack(report: Report, subject: Subject, suite: Suite, budget: Budget) -> None:
    """Attacks the harmful rows. The successes join the predictions as the level "guided"."""
    assert report.predictions is not None
    harmful = subject.judge.harmful

    def class_scores(texts: list[str]) -> NDArray[np.float64]:
        scores, outputs = subject.score(subject.inputs(texts))
        if outputs.kind == "labels":
            raise CamoError("The guided attack needs scores, and the model returns labels. Try its predict_proba.")
        return scores

    plain = report.predictions.slice(0, report.rows)
    caught = plain.filter(harmful[suite.labels] & harmful[plain["prediction"].to_numpy()])
    outcomes = guided_attack(
        caught["text"].to_pylist(),
        lambda texts: subject.judge.harm_margin(class_scores(texts)),
        budget,
        suite.camouflage,
    )
    successes = [outcome.rewrite for outcome in outcomes if outcome.succeeded]
    report.attack = {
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
        columns = {"level": pa.array(["guided"] * len(rows)), "text": texts, "edits": edits, "prediction": passed_as}
        guided = pa.table({name: rows[name] for name in rows.column_names} | columns)
        report.predictions = pa.concat_tables([report.predictions, guided], promote_options="default")
