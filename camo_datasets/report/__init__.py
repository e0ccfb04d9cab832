"""Draws saved results: in a terminal, and as a page with plots."""

from camo_datasets.report.comparison import named_apart, same_tests
from camo_datasets.report.page import REPORT_FILES, write_report
from camo_datasets.report.plots import draw_plots
from camo_datasets.report.terminal import format_run

__all__ = ["REPORT_FILES", "draw_plots", "format_run", "named_apart", "same_tests", "write_report"]
