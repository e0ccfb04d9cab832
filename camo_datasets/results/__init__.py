"""What an evaluation found: reports, their intervals, runs, and the folders that store them."""

from camo_datasets.errors import needs_full_install

with needs_full_install():
    from camo_datasets.results.report import Report
    from camo_datasets.results.run import Run

__all__ = ["Report", "Run"]
