"""The `datasets` builder behind `load_dataset("camo", config)`."""

import logging
import platform
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, ClassVar

import datasets
import pyarrow as pa
from datasets.builder import Key
from xxhash import xxh3_128

from camo_datasets.data.configs import CORPORA, VARIANTS, parse_config
from camo_datasets.data.corpus import Corpus
from camo_datasets.data.loading import load_corpus
from camo_datasets.data.options import DataOptions, split_options
from camo_datasets.data.tables import VariantTables, corpus_features, warn_if_few_changed
from camo_datasets.engine.camouflager import Camouflager
from camo_datasets.errors import CamoError

logger = logging.getLogger(__name__)

_BUILDER_OPTIONS = "cache_dir dataset_name hash info features token storage_options writer_batch_size".split()
_MOST_SHARDS = 8
_FEWEST_ROWS_A_SHARD = 200
_LIBRARIES_BEHIND_ROWS = (
    "anyascii augly confusable_homoglyphs nlpaug numpy pyleetspeak pyphen rapidfuzz regex Unidecode wordfreq".split()
)


def _installed_version(library: str) -> str:
    try:
        return version(library)
    except PackageNotFoundError:
        return "none"


@cache
def _code_digest(package: Path = Path(__file__).parents[1]) -> bytes:
    """Changes with camo's code and data files, with Python, and with any library that has a say in the rows."""
    versions = [platform.python_version(), *map(_installed_version, _LIBRARIES_BEHIND_ROWS)]
    digest = xxh3_128(" ".join(versions).encode())
    for file in sorted(package.rglob("*")):
        if file.is_file() and file.parent.name != "__pycache__":
            digest.update(file.read_bytes())
    return digest.digest()


def _load(name: str, data_files: Any, options: DataOptions, seed: int) -> Corpus:
    is_custom = name == "custom"
    has_files = data_files is not None
    if is_custom != has_files:
        raise CamoError(
            "The custom configs need data_files=, and only they take it. A built-in corpus takes data_dir=."
        )

    if data_files is None:
        return load_corpus(name, options, seed=seed)

    def under_data_dir(paths: Any) -> Any:
        if isinstance(paths, list | tuple):
            return [under_data_dir(path) for path in paths]
        return Path(options.data_dir or "", Path(paths).expanduser()) if isinstance(paths, str) else paths

    if isinstance(data_files, Mapping):
        return load_corpus({split: under_data_dir(paths) for split, paths in data_files.items()}, options, seed=seed)
    return load_corpus(under_data_dir(data_files), options, seed=seed)


class Camo(datasets.ArrowBasedBuilder):
    BUILDER_CONFIGS: ClassVar = [datasets.BuilderConfig(v.config(corpus)) for corpus in CORPORA for v in VARIANTS]

    def __init__(self, config_name: str | None = None, data_files: Any = None, **options: Any) -> None:
        if config_name is None:
            raise CamoError('Name a config, as in load_dataset("camo", "demo-l3-v2-p50").')
        corpus, self._variant = parse_config(config_name)
        upstream = {name: options.pop(name) for name in _BUILDER_OPTIONS if name in options}
        data_options, self._camouflage = split_options(options)
        if self._variant.percent:  # A level that isn't installed is refused before any work.
            Camouflager.from_config(self._variant.level, self._camouflage)
        self._corpus = _load(corpus, data_files, data_options, self._camouflage.seed)
        if corpus == "custom":
            for remark in self._corpus.remarks:
                logger.warning(remark)
        # The hash names the cache folder, so new data, settings or code never meet old rows.
        inputs = f"{self._corpus.digest}{self._camouflage}".encode()
        upstream["hash"] = xxh3_128(_code_digest() + inputs).hexdigest()
        super().__init__(config_name=config_name, **upstream)

    def _info(self) -> datasets.DatasetInfo:
        corpus = self._corpus
        return datasets.DatasetInfo(description=corpus.credit, license=corpus.terms, features=corpus_features(corpus))

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        generators = []
        for name, split in self._corpus.splits.items():
            shards = split.parts(min(_MOST_SHARDS, 1 + len(split) // _FEWEST_ROWS_A_SHARD))
            generators.append(datasets.SplitGenerator(name, {"split_name": name, "shards": list(enumerate(shards))}))
        return generators

    def _generate_tables(
        self, split_name: str, shards: list[tuple[int, tuple[int, int]]]
    ) -> Iterator[tuple[Key, pa.Table]]:
        split = self._corpus.splits[split_name]
        variant = self._variant
        tables = VariantTables(self._corpus, split_name, [variant], self._camouflage)
        changed = 0
        chosen = 0
        for shard, (start, stop) in shards:
            for batch, rows in enumerate(split.batches(start, stop)):
                ((_, table),) = tables.of(rows)
                chosen += int(tables.selected(rows, variant.percent).sum())
                changed += int(table["camouflaged"].to_numpy().sum())
                yield Key(shard, batch), table
        warn_if_few_changed(f"{self.config.name}, {split_name}", changed, chosen)
