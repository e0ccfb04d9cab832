"""A scan's page, from the parts of the audit's."""

from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from camo_datasets.files import atomic_write
from camo_datasets.report.flips import Example, Piece, excerpt
from camo_datasets.report.page import PAGE, render
from camo_datasets.report.plots import COLOURS, as_png, panels_for
from camo_datasets.results.formatting import percent, visible
from camo_datasets.scanning.examining import Row
from camo_datasets.scanning.quotes import Quotes
from camo_datasets.scanning.retries import Retry
from camo_datasets.scanning.rows import RowWriter
from camo_datasets.scanning.senders import SenderLog
from camo_datasets.scanning.summary import Flood, Rise, Summary

_MOST_PLOTTED = 12
_USUAL, _RISING = COLOURS[:2]


class _Step(NamedTuple):
    """One message in the sequence of a retry."""

    outcome: str
    id: str
    time: str
    pieces: list[Piece]


def rise_name(rise: Rise) -> str:
    return rise.word or rise.spellings[0]


def flood_words(flood: Flood) -> list[str]:
    return list(dict.fromkeys(word or spelling for spelling, word in flood.spellings.items()))


def sentence(summary: Summary) -> str:
    """Returns what the page and the terminal both say first."""
    share = percent(summary.suspicious / summary.messages)
    said = f"{summary.suspicious:,} of {summary.messages:,} messages ({share}) look disguised"
    if "model" in summary.settings:
        said += f". The guard would stop {summary.evasions:,} that got past {summary.settings['model']}"
    if summary.evasions:
        said += f" ({summary.evasions - summary.held:,} blocked, {summary.held:,} held)"
    if summary.retries:
        said += f". {summary.retries:,} got past it as a respelling of a message that it had just stopped"
    if summary.floods:
        largest = summary.floods[0]
        words = flood_words(largest)
        which = f" with “{words[0]}”" if words else ""
        said += f". One message{which} was sent {largest.copies:,} times"
    if summary.rising:
        first, *others = summary.rising
        said += f". “{rise_name(first)}” is rising"
        if others:
            said += ", and so is one more" if len(others) == 1 else f", and so are {len(others):,} more"
    elif summary.rising is not None and not summary.floods:
        said += ". Nothing is rising beyond chance"
    return f"{said}."


def _plot(summary: Summary) -> bytes:
    words = summary.words[:_MOST_PLOTTED]
    rising = {one.word for one in summary.rising or ()}
    figure, (axes,) = panels_for(1, 1, 3, "")
    colours = [_RISING if one.word in rising else _USUAL for one in words]
    bars = axes.barh(range(len(words)), [one.messages for one in words], color=colours)
    axes.bar_label(bars, padding=3)
    axes.set_yticks(range(len(words)), [visible(one.word)[:24] for one in words], parse_math=False)
    axes.set(
        xticks=[],
        ylim=(_MOST_PLOTTED - 0.5, -0.5),
        xlabel="Distinct messages (orange is rising)" if rising else "Distinct messages",
    )
    axes.grid(visible=False)
    return as_png(figure)


def _example(row: Row) -> Example:
    figures = f"suspicion {row.suspicion:.2f}"
    if row.score is not None:
        figures += f" · {row.action}, score {row.score:.2f}"
    pieces = excerpt(row.message.text, [edit._asdict() for edit in row.reading.edits])
    return Example(str(row.message.columns[0])[:60], figures, "", "written", "read as", pieces)


def _steps(retry: Retry) -> list[_Step]:
    steps = []
    for post in [*retry.stopped, retry.passed]:
        has_passed = post is retry.passed
        edits = retry.edits if has_passed else []
        pieces = excerpt(post.text, [edit._asdict() for edit in edits])
        time = f"{datetime.fromtimestamp(post.seconds, UTC):%Y-%m-%d %H:%M:%S}"
        steps.append(_Step("passed" if has_passed else "stopped", post.id, time, pieces))
    return steps


def write_page(summary: Summary, rows: RowWriter, quotes: Quotes, log: SenderLog, folder: Path) -> None:
    page = render(
        "scan.html.jinja",
        summary=summary,
        sentence=sentence(summary),
        flood_words=flood_words,
        plot=_plot(summary) if summary.words else None,
        evasions=list(map(_example, rows.evasions)),
        others=list(map(_example, rows.others)),
        quotes=quotes,
        sequences={one.name: list(map(_steps, log.sequences(one.name))) for one in summary.senders},
    )
    with atomic_write(folder / PAGE) as draft:
        draft.write_bytes(page)
