"""A trainer's datasets as texts, and labels that are the model's own indices."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from camo_datasets.corpora import Corpus, DataOptions, label_name, load_corpus
from camo_datasets.corpora.columns import find_columns
from camo_datasets.corpora.formats import read_table
from camo_datasets.corpora.reader import read_label
from camo_datasets.errors import CamoError, check_texts
from camo_datasets.trainers.config import CamoConfig


def _options_for(data: Any, args: CamoConfig) -> DataOptions:
    """Unlike a sweep, training and evaluation take a camouflaged dataset's text as it is."""
    usual = "text" if "text" in getattr(data, "column_names", ()) else None
    return DataOptions(args.text_column or usual, args.label_column)


def read_split(data: Any, args: CamoConfig) -> Corpus:
    """One split, whole."""
    if isinstance(data, str | os.PathLike | Mapping):  # Of several splits, the reader would take the test one.
        raise CamoError('train_dataset and eval_dataset are each one Dataset or DataFrame, such as data["train"].')
    return data if isinstance(data, Corpus) else load_corpus(data, _options_for(data, args), use="test")


@dataclass(frozen=True)
class Head:
    """A model's classes, in the order of its outputs.

    Training gives those outputs their meaning, so numbered labels fit any head that is large enough. An audit's
    `Judge` can't assume that.
    """

    classes: list[str]

    def _indices(self, classes: Sequence[str], numbered: bool) -> list[int]:
        """The output for each of the data's classes: by name if the model has their names, else by number."""
        ours, theirs = (list(map(label_name, names)) for names in (self.classes, classes))
        if set(theirs) <= set(ours):
            return [ours.index(name) for name in theirs]
        indices = [int(name) for name in theirs if name and name.isdecimal()]
        if numbered and not set(theirs) & set(ours):
            indices = list(range(len(theirs)))
        if len(indices) != len(theirs) or max(indices) >= len(ours):
            raise CamoError(f"The data's labels {list(classes)} don't fit the model's {self.classes}. Set id2label.")
        return indices

    def label_map(self, corpus: Corpus) -> dict[str, str]:
        indices = self._indices(corpus.classes, corpus.numbered)
        return {self.classes[index]: label for index, label in zip(indices, corpus.classes, strict=True)}

    def rows(self, corpus: Corpus) -> tuple[list[str], list[int]]:
        (split,) = corpus.splits.values()
        return split.texts(), np.array(self._indices(corpus.classes, corpus.numbered))[split.labels].tolist()

    def rows_as_given(self, data: Any, args: CamoConfig) -> tuple[Sequence[str], list[int | None]]:
        """Every row of a Dataset that may have one class, or no labels at all."""
        options = _options_for(data, args)
        columns = [name for name in (args.label_column, "label", "labels") if name in data.column_names]
        labelled = bool(columns) and not set(data.unique(columns[0])) <= {-1, None}
        found = find_columns(read_table(data, options), "The data", options, needs_label=labelled)
        rows = data.with_format(None)
        texts = check_texts(rows[found.header[found.text]][:])
        if found.label is None:
            return texts, [None] * len(texts)
        labels = [read_label(cell, found.declared_classes) for cell in rows[found.header[found.label]][:]]
        if None in labels:
            raise CamoError(f"Row {labels.index(None)} has no label. Label every row or none.")
        classes = found.declared_classes or sorted(set(map(str, labels)))
        indices = dict(zip(classes, self._indices(classes, bool(found.declared_classes)), strict=True))
        return texts, [indices[str(label)] for label in labels]
