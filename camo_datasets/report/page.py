"""The report as one HTML file that needs no network and no script."""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2

from camo_datasets.engine.levels import PAPER_LEVELS, all_levels
from camo_datasets.files import atomic_write
from camo_datasets.report import verdict
from camo_datasets.report.advice import next_steps
from camo_datasets.report.comparison import differences, named_apart, same_tests, tries_defences
from camo_datasets.report.flips import Flips
from camo_datasets.report.plots import BY_LEVEL, BY_QUERIES, BY_SHARE, draw_plots
from camo_datasets.report.seeds import across_seeds
from camo_datasets.report.tricks import best_levels, best_tricks
from camo_datasets.report.wording import describe_rows, extra_figures, headline, label_rows
from camo_datasets.results import Run
from camo_datasets.results.formatting import percent, visible
from camo_datasets.results.table import levels_of, reduction_columns, table_rows

PAGE = "report.html"
REPORT_FILES = (PAGE, BY_LEVEL, BY_SHARE, BY_QUERIES)


def render(template: str, **values: Any) -> bytes:
    """Fills a template. Every value is escaped, and its invisible characters are spelt out."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        # The template's own markup is a subclass of str, and is left alone.
        finalize=lambda value: visible(value) if type(value) is str else value,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "base64": lambda contents: b64encode(contents).decode(),
        "extra_figures": extra_figures,
        "headline": headline,
        "number": "{:,}".format,
        "percent": percent,
    }
    return environment.get_template(template).render(values).encode()


def _page(runs: Sequence[Run], plots: dict[str, bytes]) -> bytes:
    reports = [report for run in runs for report in run.reports]
    rows = list(table_rows(reports))
    notes = defaultdict(list)  # Each note is shown once, with the names of the models that it applies to.
    for row in rows:
        for note in (describe_rows(row), *row.notes):
            notes[note].append(row.name)
    seed_tables = [(run, across_seeds(run)) for run in runs]
    return render(
        "page.html.jinja",
        runs=runs,
        data=", ".join(dict.fromkeys(run.settings.get("data", "") for run in runs)),
        reports=reports,
        leader=verdict.leader(reports),
        rows=rows,
        notes=notes,
        same_tests=same_tests(reports),
        tries_defences=tries_defences(reports),
        verdict=verdict,
        next_steps=list(next_steps(reports)),
        levels=levels_of(rows),
        other_levels={name: level for name, level in all_levels().items() if name not in PAPER_LEVELS},
        columns=reduction_columns(rows),
        none_truncated=all(row.truncated and not any(row.truncated.values()) for row in rows),
        seed_tables=[(run, table) for run, table in seed_tables if table.rows],
        differences=list(differences(runs)),
        flips={one.name: Flips(one, one.predictions) for one in reports if one.predictions is not None},
        best_levels=best_levels,
        best_tricks=best_tricks,
        label_rows=label_rows,
        plots=plots,
        BY_LEVEL=BY_LEVEL,
        BY_SHARE=BY_SHARE,
        BY_QUERIES=BY_QUERIES,
    )


def write_report(runs: Sequence[Run], folder: Path) -> Path:
    """Writes the page and its plots, and returns the page's path."""
    runs = named_apart(runs)
    plots = draw_plots([report for run in runs for report in run.reports])
    files = {**plots, PAGE: _page(runs, plots)}
    for name, contents in files.items():
        with atomic_write(folder / name) as draft:
            draft.write_bytes(contents)
    return folder / PAGE
