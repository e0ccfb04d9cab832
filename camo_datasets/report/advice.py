"""What the page suggests doing next."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from camo_datasets.report.verdict import SERIOUS, leader, why_unfit
from camo_datasets.results import Report


class Advice(NamedTuple):
    """A suggestion, with the option or command for it if there is one."""

    sentence: str
    how: str = ""


def next_steps(reports: Sequence[Report]) -> Iterator[Advice]:
    """Yields advice on the report that the verdict is about, with the most pressing first."""
    report = leader(reports)
    if report is None or why_unfit(report):
        return
    evasion = report.evasion
    if not evasion:
        yield Advice("Say which labels are harmful, so that the model can be attacked.", "--positive LABEL")
        return
    if not report.attack:
        yield Advice("Run the adaptive attack before you rely on this model.", "--attack guided")
    elif evasion.share < SERIOUS <= evasion.interval[1]:
        yield Advice("Test more of the rows that it catches.", "--attack-rows N")
    if evasion.share and not any(one.guard for one in reports):
        yield Advice("See what the guard stops. It needs no retraining.", "camo audit MODEL --data DATA --guard")
    elif evasion.share:
        yield Advice(
            "Put the guard in front of the model, calibrated on your own traffic.", "Guard(model).calibrate(traffic)"
        )
    if evasion.share >= SERIOUS and report.details.get("regime") != "robust":
        yield Advice(
            "If you train the model yourself, train it against the attack.", "camo sweep DATA --regimes robust"
        )
    if evasion.share and report.attack:
        yield Advice("Keep the model's scores private, and limit how often a user may try again.")
    if report.labelling != "full":
        yield Advice(
            "Add harmless and harmful labels to learn how often it flags harmless text.", "--label-column NAME"
        )
    yield Advice("Find the spellings in your own traffic, and replay them with --spellings.", "camo scan FILE")
    yield Advice("Fail your build if the model gets worse.", "--max-evaded PERCENT")
