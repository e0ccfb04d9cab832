"""From whatever a user names as data to a corpus."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import datasets
import numpy as np
from datasets.exceptions import DatasetsError

from camo_datasets.corpora.builtin import BUILT_IN
from camo_datasets.corpora.corpus import Corpus
from camo_datasets.corpora.formats import READERS
from camo_datasets.corpora.options import DataOptions, flag
from camo_datasets.corpora.reader import Reader
from camo_datasets.corpora.splitting import assemble, one_class
from camo_datasets.errors import CamoError, unknown

_SPLIT_NAMES = {"dev": "validation", "val": "validation", "valid": "validation"}
_HUB_ID = re.compile(r"([\w.-]+/[\w.-]+)(?::([\w.-]+))?")


def _load_dataset(name: str, config: str | None = None) -> Any:
    try:
        if Path(name, "dataset_dict.json").exists() or Path(name, "state.json").exists():
            return datasets.load_from_disk(name)
        return datasets.load_dataset(name, config)
    except (OSError, ValueError, RuntimeError, DatasetsError) as error:
        raise CamoError(f"{name} is neither a file nor a dataset that loads: {error}") from None


def _split_files(folder: Path) -> dict[str, Path]:
    """A folder's train.csv, test.xlsx and the like. `datasets` would read the text "null" in them as missing."""
    files = [file for file in sorted(folder.iterdir()) if file.suffix.lower() in READERS]
    named = [file for file in files if file.stem.lower() in ("train", "validation", "test", *_SPLIT_NAMES)]
    splits = {file.stem.lower(): file for file in named}
    if len(splits) < len(named):
        raise CamoError(f"{folder} has more than one file for a split: {[file.name for file in named]}.")
    return splits


def _resolve(data: Any) -> Any:
    """A path for a file, and a dataset for a folder or a Hub id (`owner/name` or `owner/name:config`)."""
    if not isinstance(data, str | os.PathLike):
        return data
    path = Path(data).expanduser()
    if path.is_dir():
        return _split_files(path) or _load_dataset(str(path))
    if path.exists() or path.suffix.lower() in READERS or not isinstance(data, str):
        return path
    if hub_id := _HUB_ID.fullmatch(data):
        return _load_dataset(*hub_id.groups())
    raise CamoError(f"{unknown('corpus', data, BUILT_IN)} Or give a file, or a Hub id as owner/name.")


def _is_source(value: object) -> bool:
    """Tells a mapping of splits from a mapping of columns."""
    return isinstance(value, str | os.PathLike | datasets.Dataset) or hasattr(value, "itertuples")


def _sources(data: Any, options: DataOptions) -> dict[str | None, Any]:
    """The sources by split. One that stands alone has the key None."""
    data = _resolve(data)
    if not (isinstance(data, Mapping) and data and all(map(_is_source, data.values()))):
        if options.split:
            raise CamoError(f"{flag('split')} chooses among a dataset's splits, and this data is one table.")
        return {None: data}
    splits = {str(split): _resolve(source) for split, source in data.items()}
    if options.split:
        return {None: splits[_choose_split(splits, options.split)]}
    return {_SPLIT_NAMES.get(split, split): source for split, source in splits.items()}


def _choose_split(splits: Mapping[Any, Any], wanted: str | None) -> Any:
    if wanted is None and len(splits) == 1:
        return next(iter(splits))
    if (wanted or "test") not in splits:
        raise CamoError(
            f"There is no {wanted or 'test'} split. Choose from {list(splits)} with {flag('split', 'NAME')}."
        )
    return wanted or "test"


def load_corpus(
    data: Any, options: DataOptions | None = None, *, seed: int = 0, use: Literal["build", "train", "test"] = "build"
) -> Corpus:
    """A built-in corpus by name, or the user's: a file, a Hub id, a Dataset, a DataFrame, or a mapping of splits.

    To "test", one source or split is taken whole, as the test split. Otherwise a single source is split 80/10/10.
    To "train", a missing validation or test split is also drawn from the training rows.
    """
    options = options or DataOptions()
    if isinstance(data, str) and data in BUILT_IN:
        if options.text_column or options.label_column or options.keep_columns:
            raise CamoError(f"The columns of {data} are fixed; the column options are for your own data.")
        corpus = BUILT_IN[data](options.data_dir)
        if use == "test":
            chosen = corpus.splits[_choose_split(corpus.splits, options.split)]
            corpus = replace(corpus, splits={"test": chosen}, dropped={})
    else:
        sources = _sources(data, options)
        if use == "test":
            sources = {"test": sources[_choose_split(sources, None)]}
        needed = ("validation", "test") if use == "train" or None in sources else ()
        draw = [split for split in needed if split not in sources]
        readers = {split or "train": Reader(source, options) for split, source in sources.items()}
        if use == "train" and "train" not in readers:
            raise CamoError(f"Training needs a train split, and the data has {list(readers)}.")
        corpus = assemble("custom", readers, options, draw=draw, seed=seed)
    if use != "build":
        for split in corpus.splits.values():
            if len(labels := np.unique(split.labels)) == 1:
                raise one_class(corpus.classes[labels[0]])
    return corpus


def read_texts(data: Any, options: DataOptions | None = None) -> list[str]:
    """The texts of a source that needs no labels. Of several splits, the training one."""
    options = options or DataOptions()
    if isinstance(data, str) and data in BUILT_IN:
        return BUILT_IN[data](options.data_dir).splits["train"].texts()
    sources = _sources(data, options)
    source = sources[_choose_split(sources, "train" if len(sources) > 1 else None)]
    return [record.text for record in Reader(source, options, needs_label=False)]
