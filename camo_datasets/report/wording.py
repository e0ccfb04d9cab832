"""The sentences and table cells that the terminal, the page and the model cards share."""

from collections.abc import Iterator

from camo_datasets.data.configs import ORIGINAL
from camo_datasets.results import Report
from camo_datasets.results.formatting import MISSING, percent, share_with_interval
from camo_datasets.results.records import GuardFigures

_FEWEST_DIGITS = 3
_MOST_DIGITS = 17  # This many tell any two floats apart.


def with_interval(report: Report, figure: str, test: str | None) -> str:
    """Writes one of a report's shares with its 95% interval."""
    interval = report.intervals.get(figure, {}).get(test or "")
    if not interval:
        return MISSING
    return share_with_interval(getattr(report, figure)[test], interval)


def headline(report: Report) -> str:
    """Writes the share of the caught rows that got through by any means, with its interval."""
    if not report.evasion:
        return MISSING
    return share_with_interval(report.evasion.share, report.evasion.interval)


def label_rows(report: Report) -> Iterator[list[str]]:
    """Yields four cells for each of several label columns: its name, its rows, those caught, and the headline."""
    for column, figures in (report.by_label or {}).items():
        evasion = figures["evasion"]
        caught = evasion["caught"] if evasion else 0
        got_through = share_with_interval(evasion["share"], evasion["interval"]) if evasion else MISSING
        yield [column, f"{figures['rows']:,}", f"{caught:,}", got_through]


def replay_figures(report: Report) -> list[str]:
    """Returns a sentence on the replayed spellings, if there were any."""
    replay = report.replay
    if not replay:
        return []
    passed = share_with_interval(replay["share"], replay["interval"]) if replay["caught"] else "none"
    return [
        f"Of the {replay['pairs']:,} given pairs, {report.name} flags the plain side of {replay['caught']:,}, "
        f"and {passed} of those pass when disguised."
    ]


def extra_figures(report: Report) -> list[str]:
    """Returns sentences on the attack's budget, the replayed spellings and the guard's cost, where there are any."""
    lines = []
    if attack := report.attack:
        limits = f"{attack.budget['queries']} queries and {attack.budget['words']} changed words a row"
        lines.append(f"The {attack.name} attack had up to {limits}.")
    lines += replay_figures(report)
    if report.guard:
        lines += _guard_figures(report, report.guard)
    return lines


def _guard_figures(report: Report, guard: GuardFigures) -> list[str]:
    calibrated = f" It was calibrated on {guard.calibration_rows:,} other rows." if guard.calibration_rows else ""
    lines = [f"The guard costs {guard.calls:.2f} model calls for a plain row.{calibrated}"]
    if not report.held:  # In format 2, a guard had a threshold of its own, and no holds.
        lines.append(f"The guard's threshold is {threshold(guard.threshold)}.")
    if guard.false_alarms is not None:
        lines.append(
            f"The guard stops {percent(guard.false_alarms)} of the plain harmless rows, "
            f"and the bare model {percent(guard.bare_false_alarms)}."
        )
    if report.held and report.f1:
        held = f"{percent(report.held[ORIGINAL.name])} of the plain rows"
        if report.worst:
            held += f", and {percent(report.held[report.worst])} of the rows of {report.worst}"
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
    """Writes a threshold with three digits, or with as many more as it takes to tell it from 1."""
    for digits in range(_FEWEST_DIGITS, _MOST_DIGITS + 1):
        text = f"{score:.{digits}g}"
        if float(text) != 1:
            return text
    return "1"


def describe_rows(report: Report) -> str:
    """Says which classes were found, and how many rows each has. Older results have no counts."""
    counts = report.details.get("class_rows") or [None] * len(report.classes)
    if report.labelling == "none":
        flagged = f"The model flags {counts[-1]:,} of them as plain text, and the rest count as harmless"
        return f"Scored {report.rows:,} rows that have no labels, so there is no F1. {flagged}."
    if report.labelling == "harmful only":
        return f"Scored {report.rows:,} rows that are all harmful, so there is no F1, and no count of false alarms."
    classes = []
    for name, count in zip(report.classes, counts, strict=True):
        size = "" if count is None else f": {count:,}"
        role = " (harmful)" if name in report.harmful else ""
        classes.append(f"{name!r}{size}{role}")
    return f"Scored {report.rows:,} rows, in the classes {', '.join(classes)}."
