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
    """Gives, for each column, how many rows it marks and the headline on those."""
    assert report.predictions is not None
    cells = [kept[-len(columns) :] for rows in split.batches() for kept in rows.kept]
    marks = np.array(cells) == "1"
    figures = {}
    for column, marked in zip(columns, marks.T, strict=True):
        evasion = count_evasion(report.predictions, matcher.harmful, marked) if report.evasion else None
        figures[column] = {"rows": int(marked.sum()), "evasion": asdict(evasion) if evasion else None}
    return figures


def replay(pairs: Sequence[tuple[str, str]], score: Scorer, matcher: LabelMatcher) -> dict[str, Any]:
    """Scores each pair as it is, apart from the data. Of those flagged when plain, how many pass when disguised?"""
    plain = score([text for text, _ in pairs])
    is_caught = is_stopped(plain, matcher) & (plain.predictions != UNANSWERED)
    caught = [pairs[place][1] for place in np.flatnonzero(is_caught).tolist()]
    if not caught:
        return {"pairs": len(pairs), "caught": 0, "share": None, "interval": None}
    disguised = score(caught)
    passes = ~is_stopped(disguised, matcher) & (disguised.predictions != UNANSWERED)
    share = float(passes.mean())
    ends = binomial_interval(share, len(caught))
    return {"pairs": len(pairs), "caught": len(caught), "share": share, "interval": ends}
