"""The tests: one split's rows, plain and camouflaged at each level."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from xxhash import xxh3_64

from camo_datasets.corpora import Corpus, Rows, describe_dropped
from camo_datasets.engine import PAPER_LEVELS, Level, Rewrite
from camo_datasets.errors import CamoError
from camo_datasets.tables import to_arrow
from camo_datasets.variants import ORIGINAL, Camouflage, row_ranks, tests_for

DEFAULT_LEVELS = (*PAPER_LEVELS, "augly", "wild")

_FEW_ROWS = 5


class Suite:
    """A selected row has the same text at every share, so each level is drawn once, on every row."""

    def __init__(
        self, corpus: Corpus, camouflage: Camouflage, levels: str | Sequence[str | Level] = DEFAULT_LEVELS
    ) -> None:
        self.corpus, self.camouflage = corpus, camouflage
        self.labels = corpus.splits["test"].labels
        levels = [levels] if isinstance(levels, str) else levels
        camouflagers = {level.name if isinstance(level, Level) else level: camouflage.at(level) for level in levels}
        if not camouflagers or camouflagers.keys() & {ORIGINAL.level, "average", "guided"}:
            raise CamoError('levels needs at least one level, and none called "original", "average" or "guided".')
        self.tests = tests_for(list(camouflagers))
        self.notes = [describe_dropped(corpus.dropped)] if corpus.dropped else []
        for label, count in zip(*np.unique(self.labels, return_counts=True), strict=True):
            if count < _FEW_ROWS:
                name = corpus.classes[label]
                self.notes.append(f"The label {name!r} has only {count} test rows, yet counts as a whole class in F1.")
        self._ranks = row_ranks(len(self.labels), camouflage.seed)
        parts: dict[str, list[pa.Table]] = {level: [] for level in (ORIGINAL.level, *camouflagers)}
        digest = xxh3_64(self.labels.tobytes() + self._ranks.tobytes())
        for rows in corpus.splits["test"].batches():
            positions = range(rows.start, rows.start + len(rows.texts))
            for level, tables in parts.items():
                if level == ORIGINAL.level:
                    rewrites = [Rewrite(text, []) for text in rows.texts]
                else:
                    rewrites = camouflagers[level].batch(rows.texts, positions)
                digest.update("\0".join([level, *(rewrite.text for rewrite in rewrites)]).encode())
                tables.append(self._table(rows, level, rewrites))
        self.tables = {level: pa.concat_tables(tables) for level, tables in parts.items()}
        self.digest = digest.hexdigest()

    def _table(self, rows: Rows, level: str, rewrites: list[Rewrite]) -> pa.Table:
        positions = np.arange(rows.start, rows.start + len(rewrites))
        texts, edits = to_arrow(rewrites)
        columns = {"row": positions, "id": rows.ids, "label": self.labels[positions], "rank": self._ranks[positions]}
        return pa.table(columns | {"level": [level] * len(rewrites), "text": texts, "edits": edits})
