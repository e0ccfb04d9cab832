"""A trainer's datasets as texts, and labels that are the model's own indices."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from camo_datasets.checks import check_texts
from camo_datasets.data.corpus import Corpus
from camo_datasets.data.loading import load_corpus
from camo_datasets.data.options import DataOptions
from camo_datasets.data.reader.columns import find_columns
from camo_datasets.data.reader.formats import read_table
from camo_datasets.data.reader.records import read_label
from camo_datasets.errors import CamoError
from camo_datasets.labels import Classes
from camo_datasets.models.matching import LabelMatcher, LabelRules
from camo_datasets.trainers.config import CamoConfig


def _options_for(data: Any, args: CamoConfig) -> DataOptions:
    """Unlike a sweep, training and evaluation take a camouflaged dataset's text as it is."""
    usual = "text" if "text" in getattr(data, "column_names", ()) else None
    return DataOptions(text_column=args.text_column or usual, label_column=args.label_column)


def _as_outputs(labels: Any, classes: Classes, model: Any) -> list[int]:
    """Turns the indices of the data's classes into those of the model's outputs."""
    names = [model.config.id2label[index] for index in range(model.config.num_labels)]
    outputs = LabelMatcher(classes, LabelRules(trained_on_data=True)).output_indices(names)
    return np.array(outputs)[labels].tolist()


def read_split(data: Any, args: CamoConfig) -> Corpus:
    """Reads a dataset as one whole split."""
    if isinstance(data, str | os.PathLike | Mapping):  # Of several splits, the reader would take the test one.
        raise CamoError('train_dataset and eval_dataset are each one Dataset or DataFrame, such as data["train"].')
    return data if isinstance(data, Corpus) else load_corpus(data, _options_for(data, args), use="test")


def labelled_rows(corpus: Corpus, model: Any) -> tuple[list[str], list[int]]:
    (split,) = corpus.splits.values()
    return split.texts(), _as_outputs(split.labels, corpus.classes, model)


def rows_as_given(data: Any, args: CamoConfig, model: Any) -> tuple[list[str], Sequence[int | None]]:
    """Reads every row of a Dataset, so that predictions line up with it. It may have one class, or no labels."""
    columns = [name for name in (args.label_column, "label", "labels") if name in data.column_names]
    labelled = bool(columns) and not set(data.unique(columns[0])) <= {-1, None}
    options = _options_for(data, args)
    rows = data.with_format(None)
    found = find_columns(read_table(data, options), "The data", options, needs_label=labelled)
    texts = check_texts(rows[found.header[found.text]][:])
    if found.label is None:
        return texts, [None] * len(texts)
    labels = [read_label(cell, found.declared_classes) for cell in rows[found.header[found.label]][:]]
    if None in labels:
        raise CamoError(f"Row {labels.index(None)} has no label. Label every row or none.")
    names = found.declared_classes or tuple(sorted(set(map(str, labels))))
    classes = Classes(names, numbered=bool(found.declared_classes))
    return texts, _as_outputs([names.index(label) for label in labels], classes, model)
