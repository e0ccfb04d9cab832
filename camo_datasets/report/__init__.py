"""Draws saved results: in a terminal, and as a page with plots."""

from camo_datasets.report.plots import draw_plots
from camo_datasets.report.terminal import print_run

__all__ = ["draw_plots", "print_run", "write_report"]


def write_report(runs, folder):
    pass
