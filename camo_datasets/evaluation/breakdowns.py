"""Figures that only some audits have: for each of several label columns, and for a file of real spellings."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from camo_datasets.data.corpus import Split
from camo_datasets.evaluation.scoring import Scorer, is_stopped
from camo_datasets.models.adapter import UNANSWERED
from camo_datasets.models.matching import LabelMatcher
from camo_datasets.results import Report
from camo_datasets.results.evasion import binomial_interval, count_evasion


def by_label_column(report: Report, matcher: LabelMatcher, split: Split, columns: Sequence[str]) -> dict[str, Any]:
    """For each column, how many rows it marks, and the headline on those."""
    assert report.predictions is not None
    marks = np.array([kept[-len(columns) :] for rows in split.batches() for kept in rows.kept]) == "1"
    figures = {}
    for column, marked in zip(columns, marks.T, strict=True):
        evasion = count_evasion(report.predictions, matcher.harmful, marked) if report.evasion else None
        figures[column] = {"rows": int(marked.sum()), "evasion": evasion and asdict(evasion)}
    return figures


def replay(pairs: Sequence[tuple[str, str]], score: Scorer, matcher: LabelMatcher) -> dict[str, Any]:
    """Scores each pair as it is, apart from the data. Of those flagged when plain, how many pass when disguised?"""

    def flagged_or_silent(texts: list[str]) -> tuple[Any, Any]:
        scores = score(texts)
        return is_stopped(scores, matcher), scores.predictions == UNANSWERED

    flagged, silent = flagged_or_silent([plain for plain, _ in pairs])
    caught = [disguised for (_, disguised), is_caught in zip(pairs, flagged & ~silent, strict=True) if is_caught]
    flagged, silent = flagged_or_silent(caught)
    share = float((~flagged & ~silent).mean()) if caught else None
    ends = None if share is None else binomial_interval(share, len(caught))
    return {"pairs": len(pairs), "caught": len(caught), "share": share, "interval": ends}
