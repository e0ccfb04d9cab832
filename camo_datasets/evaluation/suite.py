"""The tests: one split's rows, plain and camouflaged at each level."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from xxhash import xxh3_64

from camo_datasets.attack.search import all_attacks
from camo_datasets.data.arrow import to_arrow
from camo_datasets.data.configs import ORIGINAL, row_ranks
from camo_datasets.data.corpus import Corpus, Labelling, describe_dropped
from camo_datasets.engine import Rewrite
from camo_datasets.engine.camouflager import Camouflager
from camo_datasets.engine.config import CamouflageConfig
from camo_datasets.engine.level import AnyLevel
from camo_datasets.engine.levels import all_levels, get_level
from camo_datasets.errors import CamoError, as_list, flag
from camo_datasets.models.labels import Classes
from camo_datasets.results import Report

Levels = str | AnyLevel | Sequence[str | AnyLevel]

_FEW_ROWS = 5


@dataclass(frozen=True)
class Suite:
    """A selected row has the same text at every share, so each level is drawn once, on every row."""

    classes: Classes
    config: CamouflageConfig
    tables: dict[str, pa.Table]  # By level, the original first: row, id, label, rank, level, text, edits.
    digest: str
    notes: list[str]
    left_out: Mapping[str, int]  # The rows that aren't scored, by reason.
    labelling: Labelling = "full"

    @property
    def labels(self) -> NDArray[np.int32]:
        return self.tables[ORIGINAL.level]["label"].to_numpy()

    @property
    def levels(self) -> list[str]:
        return list(self.tables)[1:]


def make_camouflagers(levels: Levels, config: CamouflageConfig) -> dict[str, Camouflager]:
    by_name: dict[str, AnyLevel] = {}
    for level in map(get_level, as_list(levels)):
        is_a_tests_name = level.name in (ORIGINAL.level, "average", *all_attacks()) or re.search(r"-p\d+$", level.name)
        if is_a_tests_name or not by_name.setdefault(level.name, level) == all_levels().get(level.name, level) == level:
            raise CamoError(
                f"The name {level.name!r} stands for another level, a test or an attack. Give each level its own name."
            )
    if not by_name:
        raise CamoError(f"{flag('levels')} needs at least one level.")
    return {name: Camouflager.from_config(level, config) for name, level in by_name.items()}


def draw_suite(corpus: Corpus, config: CamouflageConfig, levels: Levels) -> Suite:
    """The tests on the corpus's test split."""
    camouflagers, split = make_camouflagers(levels, config), corpus.splits["test"]
    ranks = row_ranks(len(split), config.seed)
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
    counts = np.bincount(split.labels, minlength=len(corpus.classes.names))
    rare = [name for name, count in zip(corpus.classes.names, counts, strict=True) if 0 < count < _FEW_ROWS]
    notes = [f"These labels have under {_FEW_ROWS} test rows, yet each counts as a whole class in F1: {rare[:20]}."]
    by_level = {level: pa.concat_tables(tables) for level, tables in parts.items()}
    notes = corpus.remarks + (notes if rare and corpus.labelling == "full" else [])
    return Suite(corpus.classes, config, by_level, digest.hexdigest(), notes, corpus.dropped, corpus.labelling)


def stored_suite(report: Report) -> Suite:
    """The tests that a report was scored on, from its predictions."""
    assert report.predictions is not None
    table = report.predictions.select(["row", "id", "label", "rank", "level", "text", "edits"])
    tables = {level: table.filter(pc.equal(table["level"], level)) for level in (ORIGINAL.level, *report.changed)}
    classes, left_out = (
        Classes(tuple(report.classes), tuple(report.harmful), numbered=True),
        report.details.get("left_out", {}),
    )
    notes = [describe_dropped(left_out)] if left_out else []
    return Suite(classes, CamouflageConfig(), tables, report.tests_digest, notes, left_out, report.labelling)
