"""Draws saved results: in a terminal, and as a page with plots."""

from camo_datasets.report.terminal import print_run


def write_report(runs, folder):
    pass
