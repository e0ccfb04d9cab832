"""A corpus's variants as Arrow tables, which `load_dataset` and `build` both write."""

import logging
from collections.abc import Iterator, Sequence

import datasets
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from camo_datasets.data.arrow import EDIT_TYPE, to_arrow
from camo_datasets.data.configs import FEW_CHANGED, Variant, row_ranks, selected
from camo_datasets.data.corpus import Corpus, Rows
from camo_datasets.engine import Rewrite
from camo_datasets.engine.camouflager import Camouflager
from camo_datasets.engine.config import CamouflageConfig
from camo_datasets.errors import CamoError

logger = logging.getLogger(__name__)


def corpus_features(corpus: Corpus) -> datasets.Features:
    text = datasets.Value("string")
    features = {"id": text, "text": text, "label": datasets.ClassLabel(names=list(corpus.classes.names))}
    features |= {"original_text": text, "camouflaged": datasets.Value("bool")}
    features |= datasets.Features.from_arrow_schema(pa.schema({"edits": pa.list_(EDIT_TYPE)}))
    if taken := features.keys() & set(corpus.keep_columns):
        raise CamoError(f"The column {min(taken)!r} can't be kept, because a built dataset has its own of that name.")
    return datasets.Features(features | dict.fromkeys(corpus.keep_columns, text))


class VariantTables:
    """Makes some variants of one split, a batch of rows at a time."""

    def __init__(self, corpus: Corpus, split: str, variants: Sequence[Variant], camouflage: CamouflageConfig) -> None:
        self.schema = corpus_features(corpus).arrow_schema
        self._variants = variants
        self._ranks = row_ranks(len(corpus.splits[split]), camouflage.seed)
        self._camouflagers = {
            level: Camouflager.from_config(level, camouflage) for level, percent in variants if percent
        }

    def selected(self, rows: Rows, percent: int) -> NDArray[np.bool_]:
        return selected(self._ranks[rows.start : rows.start + len(rows.texts)], len(self._ranks), percent)

    def _draw(self, level: str, rows: Rows, places: NDArray[np.int64]) -> tuple[pa.Array, pa.ListArray]:
        camouflager = self._camouflagers[level]
        return to_arrow(camouflager(rows.texts[place], key=rows.start + place) for place in places.tolist())

    def of(self, rows: Rows) -> Iterator[tuple[Variant, pa.Table]]:
        """Yields the rows in each variant. A level is drawn once for all its shares."""
        count = len(rows.texts)
        ids = pa.array(rows.ids, pa.string())
        labels = pa.array(rows.labels, pa.int64())
        plain, no_edits = to_arrow(Rewrite(text, []) for text in rows.texts)
        kept = [pa.array(column, pa.string()) for column in zip(*rows.kept, strict=True)]
        for level in dict.fromkeys(variant.level for variant in self._variants):
            shares = [variant for variant in self._variants if variant.level == level]
            drawn = np.flatnonzero(self.selected(rows, max(variant.percent for variant in shares)))
            texts = plain
            edits = no_edits
            if drawn.size:
                new_texts, new_edits = self._draw(level, rows, drawn)
                texts = pa.concat_arrays([plain, new_texts])
                edits = pa.concat_arrays([no_edits, new_edits])
            # Each row's camouflaged version stands after all the plain ones.
            versions = np.arange(count)
            versions[drawn] = count + np.arange(drawn.size)
            for variant in shares:
                chosen = np.where(self.selected(rows, variant.percent), versions, np.arange(count))
                chosen_edits = edits.take(chosen)
                changed = pa.array(np.diff(chosen_edits.offsets) > 0)
                columns = [ids, texts.take(chosen), labels, plain, changed, chosen_edits, *kept]
                yield variant, pa.table(columns, self.schema)


def warn_if_few_changed(config: str, changed: int, chosen: int) -> None:
    if changed < FEW_CHANGED * chosen:
        logger.warning(
            "%s: only %d of the %d selected rows changed. The others have no keyword in a script that camo handles.",
            *(config, changed, chosen),
        )
