"""The tests: one split's rows, plain and camouflaged at each level."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from xxhash import xxh3_64

from camo_datasets.attack.search import all_attacks
from camo_datasets.checks import as_list
from camo_datasets.data.arrow import to_arrow
from camo_datasets.data.configs import ORIGINAL, row_ranks
from camo_datasets.data.corpus import Corpus, Labelling, Split, describe_dropped
from camo_datasets.data.spill import releasing, spill
from camo_datasets.engine import Rewrite
from camo_datasets.engine.camouflager import Camouflager
from camo_datasets.engine.config import CamouflageConfig
from camo_datasets.engine.level import AnyLevel
from camo_datasets.engine.levels import all_levels, get_level
from camo_datasets.errors import CamoError, flag
from camo_datasets.labels import Classes
from camo_datasets.results import Report

Levels = str | AnyLevel | Sequence[str | AnyLevel]

_FEW_ROWS = 5


@dataclass(frozen=True)
class Suite:
    """The tests. A selected row has the same text at every share, so each level is drawn once, on every row.

    Attributes:
        classes: The data's classes.
        config: How the camouflage was drawn.
        tables: One for each level, the original first, with the columns row, id, label, rank, level, text and edits.
        digest: It is the same for two suites only if their tests are.
        notes: What a report should say about the data.
        left_out: How many rows aren't scored, for each reason.
        labelling: How fully the rows are labelled.
    """

    classes: Classes
    config: CamouflageConfig
    tables: dict[str, pa.Table]
    digest: str
    notes: list[str]
    left_out: Mapping[str, int]
    labelling: Labelling = "full"

    @property
    def labels(self) -> NDArray[np.int32]:
        return self.tables[ORIGINAL.level]["label"].to_numpy()

    @property
    def levels(self) -> list[str]:
        return list(self.tables)[1:]


def _is_reserved(name: str) -> bool:
    """Tells whether a report uses this name for a test, an average or an attack."""
    return name in (ORIGINAL.level, "average", *all_attacks()) or bool(re.search(r"-p\d+$", name))


def make_camouflagers(levels: Levels, config: CamouflageConfig) -> dict[str, Camouflager]:
    """Makes one for each distinct level, under the level's name."""
    by_name: dict[str, AnyLevel] = {}
    for level in map(get_level, as_list(levels)):
        namesake = by_name.get(level.name) or all_levels().get(level.name, level)
        if _is_reserved(level.name) or namesake != level:
            raise CamoError(
                f"The name {level.name!r} stands for another level, a test or an attack. Give each level its own name."
            )
        by_name[level.name] = level
    if not by_name:
        raise CamoError(f"{flag('levels')} needs at least one level.")
    return {name: Camouflager.from_config(level, config) for name, level in by_name.items()}


def _draw(split: Split, ranks: NDArray[np.int64], camouflagers: Mapping[str, Camouflager]) -> Iterator[pa.RecordBatch]:
    """Yields a batch of rows as they are and at each level before the next, so that its keywords are found once."""
    for rows in split.batches():
        positions = np.arange(rows.start, rows.start + len(rows.texts))
        shared = {"row": positions, "id": rows.ids, "label": split.labels[positions], "rank": ranks[positions]}
        for level in (ORIGINAL.level, *camouflagers):
            if level == ORIGINAL.level:
                rewrites = [Rewrite(text, []) for text in rows.texts]
            else:
                rewrites = camouflagers[level].batch(rows.texts, positions.tolist())
            texts, edits = to_arrow(rewrites)
            yield pa.record_batch(shared | {"level": [level] * len(rewrites), "text": texts, "edits": edits})


def _digest(split: Split, ranks: NDArray[np.int64], batches: Sequence[pa.RecordBatch]) -> str:
    digest = xxh3_64(split.labels.tobytes() + ranks.tobytes())
    for batch in releasing(batches):
        digest.update("\0".join([batch["level"][0].as_py(), *batch["text"].to_pylist()]).encode())
    return digest.hexdigest()


def _rare_class_notes(corpus: Corpus) -> list[str]:
    counts = np.bincount(corpus.splits["test"].labels, minlength=len(corpus.classes.names))
    rare = [name for name, count in zip(corpus.classes.names, counts, strict=True) if 0 < count < _FEW_ROWS]
    if not rare or corpus.labelling != "full":
        return []
    return [f"These labels have under {_FEW_ROWS} test rows, yet each counts as a whole class in F1: {rare[:20]}."]


def draw_suite(corpus: Corpus, config: CamouflageConfig, levels: Levels) -> Suite:
    """Draws the tests on the corpus's test split."""
    camouflagers = make_camouflagers(levels, config)
    split = corpus.splits["test"]
    ranks = row_ranks(len(split), config.seed)
    batches = spill(_draw(split, ranks, camouflagers))
    # The levels take turns among the batches.
    names = [ORIGINAL.level, *camouflagers]
    tables = {level: pa.Table.from_batches(batches[first :: len(names)]) for first, level in enumerate(names)}
    notes = corpus.remarks + _rare_class_notes(corpus)
    digest = _digest(split, ranks, batches)
    return Suite(corpus.classes, config, tables, digest, notes, corpus.dropped, corpus.labelling)


def stored_suite(report: Report) -> Suite:
    """Recovers from a report's predictions the tests that it was scored on."""
    assert report.predictions is not None
    table = report.predictions.select(["row", "id", "label", "rank", "level", "text", "edits"])
    tables = {level: table.filter(pc.equal(table["level"], level)) for level in (ORIGINAL.level, *report.changed)}
    classes = Classes(tuple(report.classes), tuple(report.harmful), numbered=True)
    left_out = report.details.get("left_out", {})
    notes = [describe_dropped(left_out)] if left_out else []
    return Suite(classes, CamouflageConfig(), tables, report.tests_digest, notes, left_out, report.labelling)
