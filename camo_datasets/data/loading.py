"""From whatever a user names as data to a corpus."""

from collections.abc import Collection
from dataclasses import fields, replace
from typing import Any, Literal

import numpy as np

from camo_datasets.data.builtin import BUILT_IN
from camo_datasets.data.corpus import Corpus
from camo_datasets.data.options import DataOptions
from camo_datasets.data.reader.problems import option_needed
from camo_datasets.data.reader.records import Reader
from camo_datasets.data.reader.sources import SPLIT_NAMES, Sources, find_sources, mixes_splits
from camo_datasets.data.splitting import assemble, one_class
from camo_datasets.errors import CamoError, flag
from camo_datasets.labels import HARMLESS_OR_HARMFUL, Classes, harmful_classes, label_name

Use = Literal["build", "train", "test", "audit"]

_ONE_SPLIT = ("test", "audit")


def _choose_split(splits: Collection[Any], wanted: str | None, default: str) -> Any:
    if wanted is None and len(splits) == 1:
        return next(iter(splits))
    if None in splits:
        raise CamoError(f"{flag('split')} chooses among a dataset's splits, and this data is one table.")
    chosen = wanted or default
    if chosen not in splits:
        fix = f"Choose from {list(splits)} with {flag('split', 'NAME')}"
        raise option_needed(f"There is no {chosen} split", "split", fix, "Give one split's file alone")
    return chosen


def _built_in(name: str, options: DataOptions, use: Use) -> Corpus:
    # A built-in corpus has a label on every row, so drop_unlabelled is harmless.
    allowed = {"positive", "data_dir", "drop_unlabelled"}
    if use in _ONE_SPLIT:
        allowed.add("split")
    for option in fields(options):
        if option.name not in allowed and getattr(options, option.name) not in (option.default, False, []):
            raise CamoError(f"The files and splits of {name} are fixed, so {flag(option.name)} doesn't apply.")
    corpus = BUILT_IN[name](options.data_dir)
    if harmful := harmful_classes(corpus.classes.names, options.positive_labels):
        corpus = replace(corpus, classes=corpus.classes._replace(harmful=harmful))
    if use not in _ONE_SPLIT:
        return corpus
    chosen = corpus.splits[_choose_split(corpus.splits, options.split, "test")]
    return replace(corpus, splits={"test": chosen}, dropped={})


def _sources(data: Any, options: DataOptions) -> Sources:
    sources = find_sources(data, options)
    if mixes_splits(sources.get(None, [])):
        raise CamoError(
            f"The files {[file.name for file in sources[None]][:10]} include training rows, and would be pooled. "
            "Name one split's files alone, or give a folder with files called train and test, "
            "or in Python a mapping of splits."
        )
    return sources


def _with_one_class(corpus: Corpus, reader: Reader, options: DataOptions) -> Corpus:
    """Returns rows that have no labels or are all harmful, as the second of two classes."""
    split = corpus.splits["test"]
    label = corpus.classes.names[split.labels[0]]
    splits = {"test": replace(split, labels=np.ones_like(split.labels))}
    if not reader.is_labelled:
        header = [str(cell)[:40] for cell in reader.columns[0].header[:20]]
        note = (
            f"None of the columns {header} was taken for labels. If one has them, pass {flag('label_column', 'NAME')}."
        )
        notes = corpus.notes if options.unlabelled or len(header) == 1 else (*corpus.notes, note)
        return replace(corpus, classes=HARMLESS_OR_HARMFUL, splits=splits, labelling="none", notes=notes)
    if label not in corpus.classes.harmful and label_name(label) not in ("1", "yes"):
        fix = f"If that means harm, pass {flag('positive', label)}. If it isn't a label, pass {flag('unlabelled')}"
        raise CamoError(f"{one_class(label)} {fix}.")
    return replace(corpus, classes=Classes((f"not {label}", label), (label,)), splits=splits, labelling="harmful only")


def _test_corpus(sources: Sources, options: DataOptions, use: Use) -> Corpus:
    split = _choose_split(sources, options.split, "test")
    reader = Reader(sources[split], options, needs_label=None if use == "audit" else True)
    corpus = assemble("custom", {"test": reader}, options, draw=(), seed=0)
    if use == "audit" and len(np.unique(corpus.splits["test"].labels)) == 1:
        corpus = _with_one_class(corpus, reader, options)
    if split not in (None, "test", options.split):
        corpus = replace(corpus, notes=(f"The data has only the split {split!r}, so that is scored.", *corpus.notes))
    return corpus


def _split_corpus(sources: Sources, options: DataOptions, use: Use, seed: int) -> Corpus:
    if options.split:
        sources = {None: sources[_choose_split(sources, options.split, "train")]}
    readers = {SPLIT_NAMES.get(split or "train", str(split)): Reader(one, options) for split, one in sources.items()}
    if len(readers) < len(sources):
        raise CamoError(f"Of the splits {list(sources)}, more than one is for validation. Keep one, or join them.")
    if use == "train" and "train" not in readers:
        raise CamoError(f"Training needs a train split, and the data has {list(readers)}.")
    needed = ("validation", "test") if use == "train" or None in sources else ()
    return assemble("custom", readers, options, draw=[split for split in needed if split not in readers], seed=seed)


def load_corpus(data: Any, options: DataOptions | None = None, *, seed: int = 0, use: Use = "build") -> Corpus:
    """Loads a built-in corpus by name, or the user's data.

    Args:
        data: A built-in corpus's name, or anything that `find_sources` takes.
        options: What the user has said about the data.
        seed: Decides which rows go to a split that has to be drawn.
        use: To "test", one table or split is taken whole, as the test split. Otherwise a single table is split
            80/10/10. To "train", a missing validation or test split is also drawn from the training rows. To "audit"
            is to test, on rows that may have no labels or be all harmful.
    """
    options = options or DataOptions()
    if options.unlabelled and use != "audit":
        raise CamoError(f"{flag('unlabelled')} is only for an audit. This needs labels.")
    if isinstance(data, str) and data in BUILT_IN:
        corpus = _built_in(data, options, use)
    elif use in _ONE_SPLIT:
        corpus = _test_corpus(_sources(data, options), options, use)
    else:
        corpus = _split_corpus(_sources(data, options), options, use, seed)
    if use == "build" and options.positive_labels and not corpus.classes.harmful:
        raise CamoError(
            f"{flag('positive')} names none of the data's labels, which are {list(corpus.classes.names)[:20]}."
        )
    for split in corpus.splits.values():
        needs_two_classes = use != "build" or len(corpus.classes.names) == 1
        if needs_two_classes and corpus.labelling == "full":
            labels = np.unique(split.labels)
            if len(labels) == 1:
                raise one_class(corpus.classes.names[labels[0]])
    return corpus


def read_texts(data: Any, options: DataOptions | None = None) -> list[str]:
    """Reads the texts of data that needs no labels. Of several splits, it takes the training one."""
    options = options or DataOptions()
    if isinstance(data, str) and data in BUILT_IN:
        splits = BUILT_IN[data](options.data_dir).splits
        return splits[_choose_split(splits, options.split, "train")].texts()
    sources = find_sources(data, options)
    reader = Reader(sources[_choose_split(sources, options.split, "train")], options, needs_label=False)
    return [record.text for record in reader]


def training_texts(data: Any, options: DataOptions) -> list[str]:
    """Returns the texts of the data's training split, or none if it has no such split."""
    is_built_in = isinstance(data, str) and data in BUILT_IN
    has_split = is_built_in or "train" in find_sources(data, options)
    return read_texts(data, replace(options, split="train")) if has_split else []


def text_sources(data: Any, options: DataOptions) -> list[Any]:
    """Returns the tables of all the splits, or of the one that was asked for."""
    sources = find_sources(data, options)
    if options.split:
        return sources[_choose_split(sources, options.split, options.split)]
    return [table for tables in sources.values() for table in tables]
