"""Labelled texts: the built-in corpora, and users' own data."""

from camo_datasets.corpora.corpus import Corpus, Rows, Split, describe_dropped
from camo_datasets.corpora.labels import label_name
from camo_datasets.corpora.loading import load_corpus, read_texts
from camo_datasets.corpora.options import DataOptions, split_options
from camo_datasets.corpora.reader import Reader
from camo_datasets.corpora.sampling import limit_rows

__all__ = [
    "Corpus",
    "DataOptions",
    "Reader",
    "Rows",
    "Split",
    "describe_dropped",
    "label_name",
    "limit_rows",
    "load_corpus",
    "read_texts",
    "split_options",
]
