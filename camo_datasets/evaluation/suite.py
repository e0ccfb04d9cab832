"""The tests: one split's rows, plain and camouflaged at each level."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from xxhash import xxh3_64

from camo_datasets.corpora import Corpus, describe_dropped
from camo_datasets.engine import PAPER_LEVELS, Level, Rewrite
from camo_datasets.engine.camouflager import Camouflager, camouflager_for
from camo_datasets.engine.config import Camouflage
from camo_datasets.engine.levels import LEVELS
from camo_datasets.errors import CamoError, as_list, flag
from camo_datasets.results import Report
from camo_datasets.tables import to_arrow
from camo_datasets.variants import ORIGINAL, Variant, row_ranks, tests_for

DEFAULT_LEVELS = (*PAPER_LEVELS, "augly", "wild")

_FEW_ROWS = 5
_RESERVED_NAMES = (ORIGINAL.level, "average", "guided")


@dataclass(frozen=True)
class Suite:
    """A selected row has the same text at every share, so each level is drawn once, on every row."""

    corpus: Corpus
    camouflage: Camouflage
    tables: dict[str, pa.Table]  # By level, the original first: row, id, label, rank, level, text, edits.
    digest: str
    notes: list[str]

    @property
    def labels(self) -> NDArray[np.int32]:
        return self.tables[ORIGINAL.level]["label"].to_numpy()

    @property
    def tests(self) -> list[Variant]:
        return tests_for(list(self.tables)[1:])


def _camouflagers(levels: str | Level | Sequence[str | Level], camouflage: Camouflage) -> dict[str, Camouflager]:
    by_name: dict[str, str | Level] = {}
    for level in as_list(levels):
        camouflager_for(level, camouflage)  # Refuses what isn't a level.
        name = level.name if isinstance(level, Level) else level
        is_taken = name in _RESERVED_NAMES or re.search(r"-p\d+$", name) or (name in LEVELS and level != name)
        if by_name.setdefault(name, level) != level or is_taken:
            raise CamoError(f"The name {name!r} stands for another level or test. Give each level its own name.")
    if not by_name:
        raise CamoError(f"{flag('levels')} needs at least one level.")
    return {name: camouflager_for(level, camouflage) for name, level in by_name.items()}


def draw_suite(
    corpus: Corpus, camouflage: Camouflage, levels: str | Level | Sequence[str | Level] = DEFAULT_LEVELS
) -> Suite:
    """The tests on the corpus's test split."""
    camouflagers, split = _camouflagers(levels, camouflage), corpus.splits["test"]
    ranks = row_ranks(len(split), camouflage.seed)
    parts: dict[str, list[pa.Table]] = {level: [] for level in (ORIGINAL.level, *camouflagers)}
    digest = xxh3_64(split.labels.tobytes() + ranks.tobytes())
    for rows in split.batches():
        positions = np.arange(rows.start, rows.start + len(rows.texts))
        shared = {"row": positions, "id": rows.ids, "label": split.labels[positions], "rank": ranks[positions]}
        for level, tables in parts.items():
            if level == ORIGINAL.level:
                rewrites = [Rewrite(text, []) for text in rows.texts]
            else:
                rewrites = camouflagers[level].batch(rows.texts, positions.tolist())
            digest.update("\0".join([level, *(rewrite.text for rewrite in rewrites)]).encode())
            texts, edits = to_arrow(rewrites)
            tables.append(pa.table(shared | {"level": [level] * len(rewrites), "text": texts, "edits": edits}))
    counts = np.bincount(split.labels, minlength=len(corpus.classes))
    rare = [name for name, count in zip(corpus.classes, counts, strict=True) if 0 < count < _FEW_ROWS]
    notes = [f"These labels have under {_FEW_ROWS} test rows, yet each counts as a whole class in F1: {rare[:20]}."]
    by_level = {level: pa.concat_tables(tables) for level, tables in parts.items()}
    return Suite(corpus, camouflage, by_level, digest.hexdigest(), corpus.remarks + (notes if rare else []))


def stored_suite(report: Report) -> Suite:
    """The tests that a report was scored on, from its predictions."""
    assert report.predictions is not None
    table = report.predictions.select(["row", "id", "label", "rank", "level", "text", "edits"])
    tables = {level: table.filter(pc.equal(table["level"], level)) for level in (ORIGINAL.level, *report.changed)}
    corpus = Corpus("custom", tuple(report.classes), tuple(report.harmful), {}, "")
    notes = [describe_dropped(dropped)] if (dropped := report.details.get("left_out")) else []
    return Suite(corpus, Camouflage(), tables, report.tests_digest, notes)
