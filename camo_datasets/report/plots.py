"""The paper's two plots, from scores alone."""

import io
import math
import textwrap
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING

from camo_datasets.data.configs import ORIGINAL, Variant, tests_for
from camo_datasets.engine.levels import PAPER_LEVELS
from camo_datasets.report.table import levels_of, table_rows, visible
from camo_datasets.results import Report

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

BY_LEVEL, BY_SHARE = "f1_by_level.png", "f1_by_share.png"

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_MARKERS = "osD^vP"
_WIDTH = 6.6


def _f1(report: Report, tests: Sequence[Variant]) -> list[float]:
    """With a gap wherever the reduction is withheld: a flat line there would pass for robustness."""
    return [
        report.f1[test.name] if test == ORIGINAL or report.reduction.get(test.name) is not None else math.nan
        for test in tests
    ]


def _label(report: Report, width: int) -> str:
    name = visible(report.name)
    name = name if len(name) <= 2 * width else f"{name[: width // 2]}…{name[-width:]}"
    return textwrap.fill(name + " (collapsed)" * report.collapsed, width)


def _panels(count: int, columns: int, height: float) -> tuple["Figure", list["Axes"]]:
    from matplotlib.figure import Figure

    rows = math.ceil(count / columns)
    figure = Figure((_WIDTH, max(4.4, 1 + height * rows)), dpi=160, layout="constrained")
    panels: list[Axes] = []
    for place in range(count):
        axes = figure.add_subplot(rows, columns, place + 1, sharey=panels[0] if panels else None)
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.grid(axis="y", color="#e3e6ea")
        axes.tick_params(length=0, pad=5, labelleft=place % columns == 0)
        axes.set_ylabel("" if place % columns else "F1-macro")
        panels.append(axes)
    return figure, panels


def _by_level(reports: Sequence[Report]) -> "Figure":
    tests = [ORIGINAL, *(Variant(level, 100) for level in levels_of(reports))]
    joined = 1 + sum(test.level in PAPER_LEVELS for test in tests)  # The other levels continue no scale.
    count = math.ceil(len(reports) / len(_COLOURS))
    figure, panels = _panels(count, 1, 3)
    for panel, axes in enumerate(panels):
        group = reports[panel * len(reports) // count : (panel + 1) * len(reports) // count]
        lines = []
        for report, colour, marker in zip(group, _COLOURS, _MARKERS, strict=False):
            scores = _f1(report, tests)
            lines += axes.plot(scores[:joined], color=colour, marker=marker)
            axes.plot(range(joined, len(tests)), scores[joined:], marker, color=colour)
        axes.set_xticks(range(len(tests)), ["plain", *(test.level for test in tests[1:])])
        axes.set_xlim(-0.4, len(tests) - 0.6)
        labels = [_label(report, 32) for report in group]
        legend = axes.legend(lines, labels, loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False)
        for text in legend.get_texts():
            text.set_parse_math(False)
    panels[-1].set_xlabel("Level, with every row camouflaged")
    return figure


def _by_share(reports: Sequence[Report]) -> "Figure":
    columns = 2 if len(reports) == 4 else min(3, len(reports))
    figure, panels = _panels(len(reports), columns, 1.8)
    levels = levels_of(reports)
    for report, axes in zip(reports, panels, strict=True):
        for place, level in enumerate(levels):
            if level in PAPER_LEVELS:
                tests, step = tests_for([level]), PAPER_LEVELS.index(level)
                style, colour = ("o--", "o-")[step % 2], _COLOURS[(0, 4, 1)[step // 2]]
            else:
                tests, style, colour = [Variant(level, 100)], "x*+1"[place % 4], "#333333"
            size = 3 if level in PAPER_LEVELS else 6
            axes.plot([test.percent for test in tests], _f1(report, tests), style, color=colour, ms=size, label=level)
        axes.set_xticks(range(0, 101, 25))
        axes.set_xlim(-5, 105)
        axes.set_title(_label(report, 66 // columns), fontsize=10, parse_math=False)
    figure.legend(handles=panels[0].lines, loc="outside upper center", ncols=4, frameon=False)
    figure.supxlabel("Share of rows camouflaged (%)", fontsize=10)
    return figure


def draw_plots(reports: Sequence[Report]) -> dict[str, bytes]:
    """F1 by level and F1 by share of rows, as PNG files by name."""
    plots = {}
    for name, draw in ((BY_LEVEL, _by_level), (BY_SHARE, _by_share)):
        figure, png = draw(list(table_rows(reports))), io.BytesIO()
        low, high = figure.axes[0].get_ylim()
        figure.axes[0].set_ylim(max(-0.02, min(low, high - 0.1)), min(high, 1.02))  # Or noise would look like a cliff.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
            figure.savefig(png, format="png", metadata={"Software": None})
        plots[name] = png.getvalue()
    return plots
