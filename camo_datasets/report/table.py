"""The table of the paper's Tables 3 to 5, as figures that any medium can draw."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import regex

from camo_datasets.engine.levels import PAPER_LEVELS
from camo_datasets.results import Report
from camo_datasets.results.records import GuardFigures

LABEL_HEADERS = ["column", "Rows", "Caught", "Got through"]

# What takes no room or reorders its neighbours, but for the joiner and selector that are parts of an emoji.
_INVISIBLE = regex.compile(
    r"(?![\t\r\n]|(?<=[\p{ExtPict}\p{EMod}]\ufe0f?)[\u200d\ufe0f])[\p{Cc}\p{Cs}\p{Default_Ignorable_Code_Point}]"
)


def levels_of(reports: Sequence[Report]) -> list[str]:
    """The levels that were tested, the paper's first."""
    present = dict.fromkeys(level for report in reports for level in report.changed)
    return list(dict.fromkeys([*(level for level in PAPER_LEVELS if level in present), *present]))


def reduction_columns(reports: Sequence[Report]) -> list[str]:
    """The paper's levels and their average, then the levels that are outside it."""
    columns = levels_of(reports)
    if set(columns) >= set(PAPER_LEVELS):
        columns.insert(len(PAPER_LEVELS), "average")
    return columns


def table_rows(reports: Sequence[Report]) -> Iterator[Report]:
    """Each report, followed by its scores without its restorer if it has one."""
    for report in reports:
        yield report
        if report.bare:
            yield replace(report.bare, name=f"{report.name}, no {'guard' if report.guard else 'restorer'}")


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:z.1%}"


def with_interval(report: Report, figure: str, test: str | None) -> str:
    """A share and its 95% interval."""
    ends = report.intervals.get(figure, {}).get(test or "")
    return share_with_interval(getattr(report, figure)[test], ends) if ends else "–"


def share_with_interval(share: float, ends: Sequence[float]) -> str:
    return f"{percent(share)} ({' to '.join(map(percent, ends))})"


def label_rows(report: Report) -> Iterator[list[str]]:
    """The cells under `LABEL_HEADERS`, for each of several label columns."""
    for column, figures in (report.by_label or {}).items():
        evasion = figures["evasion"]
        through = share_with_interval(evasion["share"], evasion["interval"]) if evasion else "–"
        yield [column, f"{figures['rows']:,}", f"{evasion['caught']:,}" if evasion else "0", through]


def extra_figures(report: Report) -> list[str]:
    """Sentences on the attack's budget, the replayed spellings and the guard's cost, where a report has them."""
    lines = []
    if attack := report.attack:
        limits = f"{attack.budget['queries']} queries and {attack.budget['words']} changed words a row"
        lines.append(f"The {attack.name} attack had up to {limits}.")
    if replay := report.replay:
        passed = share_with_interval(replay["share"], replay["interval"]) if replay["caught"] else "none"
        lines.append(
            f"Of the {replay['pairs']:,} given pairs, {report.name} flags the plain side of {replay['caught']:,}, "
            f"and {passed} of those pass when disguised."
        )
    return lines + (_guard_figures(report, report.guard) if report.guard else [])


def _guard_figures(report: Report, guard: GuardFigures) -> list[str]:
    calibrated = f" It was calibrated on {guard.calibration_rows:,} other rows." if guard.calibration_rows else ""
    lines = [f"The guard costs {guard.calls:.2f} model calls for a plain row.{calibrated}"]
    if not report.held:  # In format 2, a guard had a threshold of its own, and no holds.
        lines.append(f"The guard's threshold is {threshold(guard.threshold)}.")
    if guard.false_alarms is not None:
        own, bare = percent(guard.false_alarms), percent(guard.bare_false_alarms)
        lines.append(f"The guard stops {own} of the plain harmless rows, and the bare model {bare}.")
    if report.held and report.f1:
        tests = {"plain rows": "original"} | ({f"rows of {report.worst}": report.worst} if report.worst else {})
        held = ", and ".join(f"{percent(report.held[test])} of the {rows}" for rows, test in tests.items())
        lines.append(f"F1 counts the guard's blocks alone. Beside those, it holds {held}.")
    if guard.lowered_threshold is not None:
        lines.append(
            f"With its threshold lowered to {threshold(guard.lowered_threshold)}, the bare model stops as many "
            f"harmless rows as the guard, and the attack alone gets {percent(guard.lowered_rate)} past it."
        )
    if guard.watched_rate is not None:
        lines.append(
            f"If the guard has seen its tries, the attack gets {percent(guard.watched_rate)} through, counting "
            "swaps for another word. An attacker with many accounts or a copy of the model avoids that."
        )
    return lines


def threshold(score: float) -> str:
    """With three digits, or with as many more as tell it from 1."""
    return next((text for digits in range(3, 18) if float(text := f"{score:.{digits}g}") != 1), "1")


def visible(text: str) -> str:
    """A user's text with its invisible characters spelt out."""
    return _INVISIBLE.sub(lambda found: f"‹U+{ord(found[0]):04X}›", text)


def describe_rows(report: Report) -> str:
    """The classes that were found, with their rows. Older results have no counts."""
    counts = report.details.get("class_rows") or [None] * len(report.classes)
    if report.labelling == "none":
        flagged = f"The model flags {counts[-1]:,} of them as plain text, and the rest count as harmless"
        return f"Scored {report.rows:,} rows that have no labels, so there is no F1. {flagged}."
    if report.labelling == "harmful only":
        return f"Scored {report.rows:,} rows that are all harmful, so there is no F1, and no count of false alarms."
    classes = [
        f"{name!r}" + ("" if count is None else f": {count:,}") + (" (harmful)" if name in report.harmful else "")
        for name, count in zip(report.classes, counts, strict=True)
    ]
    return f"Scored {report.rows:,} rows, in the classes {', '.join(classes)}."
