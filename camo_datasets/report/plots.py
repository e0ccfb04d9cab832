"""Draws the paper's two plots and the attack's, from the scores alone."""

import io
import math
import textwrap
import warnings
from collections.abc import Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from camo_datasets.data.configs import ORIGINAL, Variant, tests_for
from camo_datasets.engine.levels import PAPER_LEVELS
from camo_datasets.results import Report
from camo_datasets.results.formatting import visible
from camo_datasets.results.table import levels_of, table_rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

BY_LEVEL = "f1_by_level.png"
BY_SHARE = "f1_by_share.png"
BY_QUERIES = "success_by_queries.png"

# These are Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_MARKERS = "osD^vP"
# Each of the paper's three levels has a colour, and each of its two versions a kind of line.
_PAPER_COLOURS = {"l1": COLOURS[0], "l2": COLOURS[4], "l3": COLOURS[1]}
_PAPER_LINES = {"v1": "o--", "v2": "o-"}
_OTHER_MARKERS = "x*+1234|"
_WIDTH = 6.6  # A figure is this many inches wide.
_MOST_UPRIGHT = 9  # This many names of levels fit side by side, and more are slanted.
_LEAST_F1_RANGE = 0.1  # On a shorter axis, noise would look like a cliff.


def _f1(report: Report, tests: Sequence[Variant]) -> list[float]:
    """Returns the F1s, with a gap wherever the reduction is withheld. A flat line there would pass for robustness."""
    return [
        report.f1[test.name] if test == ORIGINAL or report.reduction.get(test.name) is not None else math.nan
        for test in tests
    ]


def _label(report: Report, width: int) -> str:
    """Fits a model's name in about two lines."""
    name = visible(report.name)
    if len(name) > 2 * width:
        name = f"{name[: width // 2]}…{name[-width:]}"
    if report.collapsed:
        name += " (collapsed)"
    return textwrap.fill(name, width)


def panels_for(count: int, columns: int, height: float, quantity: str = "F1-macro") -> tuple["Figure", list["Axes"]]:
    """Returns a figure with a grid of empty panels, which share their vertical axis."""
    from matplotlib.figure import Figure

    rows = math.ceil(count / columns)
    figure = Figure((_WIDTH, max(4.4, 1 + height * rows)), dpi=160, layout="constrained")
    panels: list[Axes] = []
    for place in range(count):
        axes = figure.add_subplot(rows, columns, place + 1, sharey=panels[0] if panels else None)
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.grid(axis="y", color="#e3e6ea")
        axes.tick_params(length=0, pad=5, labelleft=place % columns == 0)
        axes.set_ylabel("" if place % columns else quantity)
        panels.append(axes)
    return figure, panels


def _name_lines(axes: "Axes", lines: Sequence[Any], reports: Sequence[Report]) -> None:
    labels = [_label(report, 32) for report in reports]
    legend = axes.legend(lines, labels, loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)  # A dollar sign in a name must stay one.


def _by_level(reports: Sequence[Report]) -> "Figure":
    tests = [ORIGINAL, *(Variant(level, 100) for level in levels_of(reports))]
    # A line joins the plain test and the paper's levels, which form a scale. The other levels are only points.
    joined = 1 + sum(test.level in PAPER_LEVELS for test in tests)
    count = math.ceil(len(reports) / len(COLOURS))
    figure, panels = panels_for(count, 1, 3)
    for panel, axes in enumerate(panels):
        group = reports[panel * len(reports) // count : (panel + 1) * len(reports) // count]
        lines = []
        for report, colour, marker in zip(group, COLOURS, _MARKERS, strict=False):
            scores = _f1(report, tests)
            lines += axes.plot(scores[:joined], color=colour, marker=marker)
            axes.plot(range(joined, len(tests)), scores[joined:], marker, color=colour)
        slant: dict[str, Any] = {}
        if len(tests) > _MOST_UPRIGHT:
            slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
        axes.set_xticks(range(len(tests)), ["plain", *(test.level for test in tests[1:])], **slant)
        axes.set_xlim(-0.4, len(tests) - 0.6)
        _name_lines(axes, lines, group)
    panels[-1].set_xlabel("Level, with every row camouflaged")
    return figure


def _by_share(reports: Sequence[Report]) -> "Figure":
    columns = 2 if len(reports) == 4 else min(3, len(reports))
    figure, panels = panels_for(len(reports), columns, 1.8)
    levels = levels_of(reports)
    for report, axes in zip(reports, panels, strict=True):
        for place, level in enumerate(levels):
            if level in PAPER_LEVELS:
                strength, version = level.split("-")
                tests = tests_for([level])
                style = _PAPER_LINES[version]
                colour = _PAPER_COLOURS[strength]
                size = 3
            else:
                tests = [Variant(level, 100)]
                style = _OTHER_MARKERS[place % len(_OTHER_MARKERS)]
                colour = "#333333"
                size = 6
            axes.plot([test.percent for test in tests], _f1(report, tests), style, color=colour, ms=size, label=level)
        axes.set_xticks(range(0, 101, 25))
        axes.set_xlim(-5, 105)
        axes.set_title(_label(report, 66 // columns), fontsize=10, parse_math=False)
    figure.legend(handles=panels[0].lines, loc="outside upper center", ncols=4, frameon=False)
    figure.supxlabel("Share of rows camouflaged (%)", fontsize=10)
    return figure


def _by_queries(reports: Sequence[Report]) -> "Figure":
    figure, (axes,) = panels_for(1, 1, 3, "Attacked rows that passed (%)")
    lines = []
    for report, colour in zip(reports, cycle(COLOURS), strict=False):
        attack = report.attack
        assert attack is not None
        queries = np.arange(1, attack.budget["queries"] + 1)
        passed = np.searchsorted(attack.queries_to_succeed, queries, side="right")
        lines += axes.step(queries, 100 * passed / attack.rows, color=colour, where="post")
    axes.set(xscale="log", xlabel="Queries for one row", ylim=(-2, 102))
    axes.xaxis.set_major_formatter("{x:g}")
    _name_lines(axes, lines, reports)
    return figure


def as_png(figure: "Figure") -> bytes:
    """Returns a figure as a PNG file, without warning about characters that the font lacks."""
    png = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(png, format="png", metadata={"Software": None})
    return png.getvalue()


def _keep_f1_in_proportion(axes: "Axes") -> None:
    """Makes the vertical axis long enough, and ends it just outside 0 and 1."""
    low, high = axes.get_ylim()
    low = min(low, high - _LEAST_F1_RANGE)
    axes.set_ylim(max(low, -0.02), min(high, 1.02))


def draw_plots(reports: Sequence[Report]) -> dict[str, bytes]:
    """Returns PNG files by name: F1 by level, F1 by share of rows, and the attack's success by queries."""
    rows = list(table_rows(reports))
    figures = {}
    if with_f1 := [report for report in rows if report.f1]:
        figures = {BY_LEVEL: _by_level(with_f1), BY_SHARE: _by_share(with_f1)}
    for figure in figures.values():
        _keep_f1_in_proportion(figure.axes[0])
    if attacked := [report for report in rows if report.attack and report.attack.search_rate is not None]:
        figures[BY_QUERIES] = _by_queries(attacked)
    return {name: as_png(figure) for name, figure in figures.items()}
