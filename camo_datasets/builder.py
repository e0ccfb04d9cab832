"""The `datasets` builder behind `load_dataset("camo", config)`."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from itertools import pairwise
from typing import Any, ClassVar

import datasets
import numpy as np
import pyarrow as pa
from datasets.builder import Key
from numpy.typing import NDArray
from xxhash import xxh3_128

from camo_datasets.corpora import Corpus, DataOptions, Rows, describe_dropped, load_corpus, split_options
from camo_datasets.engine import Camouflager, Rewrite
from camo_datasets.errors import CamoError
from camo_datasets.variants import (
    CORPORA,
    EDIT_TYPE,
    FEW_CHANGED,
    VARIANTS,
    Variant,
    camouflage_to_arrow,
    parse_config,
    row_ranks,
    selected,
    to_arrow,
)

logger = logging.getLogger(__name__)

_BUILDER_OPTIONS = (
    "cache_dir",
    "dataset_name",
    "hash",
    "info",
    "features",
    "token",
    "storage_options",
    "writer_batch_size",
)
_MOST_SHARDS, _SMALLEST_SHARD = 8, 200


def corpus_features(corpus: Corpus) -> datasets.Features:
    text = datasets.Value("string")
    features = {"id": text, "text": text, "label": datasets.ClassLabel(names=list(corpus.classes))}
    features |= {"original_text": text, "camouflaged": datasets.Value("bool")}
    features |= datasets.Features.from_arrow_schema(pa.schema({"edits": pa.list_(EDIT_TYPE)}))
    for name in features.keys() & set(corpus.keep_columns):
        raise CamoError(f"The column {name!r} can't be kept, because a built dataset has its own of that name.")
    return datasets.Features(features | dict.fromkeys(corpus.keep_columns, text))


def variant_tables(
    rows: Rows,
    ranks: NDArray[np.int64],
    split_size: int,
    variants: Sequence[Variant],
    camouflagers: Mapping[str, Camouflager],
    schema: pa.Schema,
) -> Iterator[tuple[Variant, pa.Table]]:
    """A batch of rows, whose `row_ranks` are `ranks`, in each variant. A level is drawn once for all its shares."""
    count = len(rows.texts)
    ids, labels = pa.array(rows.ids, pa.string()), pa.array(rows.labels, pa.int64())
    plain, no_edits = to_arrow([Rewrite(text, []) for text in rows.texts])
    kept = [pa.array(column, pa.string()) for column in zip(*rows.kept, strict=True)]
    for level in dict.fromkeys(variant.level for variant in variants):
        shares = [variant for variant in variants if variant.level == level]
        drawn = np.flatnonzero(selected(ranks, split_size, max(variant.percent for variant in shares)))
        texts, edits = plain, no_edits
        if drawn.size:
            originals, keys = [rows.texts[row] for row in drawn.tolist()], (drawn + rows.start).tolist()
            hidden = camouflage_to_arrow(camouflagers[level], originals, keys)
            texts, edits = map(pa.concat_arrays, zip((plain, no_edits), hidden, strict=True))
        # Each row's camouflaged version stands after all the plain ones.
        versions = np.arange(count)
        versions[drawn] = count + np.arange(drawn.size)
        for variant in shares:
            chosen = np.where(selected(ranks, split_size, variant.percent), versions, np.arange(count))
            chosen_edits = edits.take(chosen)
            changed = pa.array(np.diff(chosen_edits.offsets) > 0)
            yield variant, pa.table([ids, texts.take(chosen), labels, plain, changed, chosen_edits, *kept], schema)


def warn_if_few_changed(config: str, changed: int, chosen: int) -> None:
    if changed < FEW_CHANGED * chosen:
        logger.warning(
            "%s: only %d of the %d selected rows changed. The others have no keyword in a script that camo handles.",
            *(config, changed, chosen),
        )


@cache
def _code_digest() -> bytes:
    """Changes with any code or library that has a say in the rows."""
    package = files("camo_datasets")
    digest = xxh3_128(" ".join(map(version, ("augly", "nlpaug", "pyphen", "rapidfuzz", "yake-rust"))).encode())
    sources = [file for folder in ("engine", "corpora") for file in (package / folder).iterdir()]
    for source in [*sorted(sources, key=str), package / "variants.py", package / "builder.py"]:
        if source.name.endswith(".py"):
            digest.update(source.read_bytes())
    return digest.digest()


def _load(name: str, data_files: Any, options: DataOptions, seed: int) -> Corpus:
    if (name == "custom") != (data_files is not None):
        raise CamoError(
            "The custom configs need data_files=, and only they take it. A built-in corpus takes data_dir=."
        )

    def one_file(paths: Any) -> Any:
        if isinstance(paths, list | tuple):
            if len(paths) != 1:
                raise CamoError("data_files takes one file for each split.")
            paths = paths[0]
        return f"{options.data_dir}/{paths}" if options.data_dir and isinstance(paths, str) else paths

    if isinstance(data_files, Mapping):
        return load_corpus({split: one_file(paths) for split, paths in data_files.items()}, options, seed=seed)
    return load_corpus(name if data_files is None else one_file(data_files), options, seed=seed)


class Camo(datasets.ArrowBasedBuilder):
    BUILDER_CONFIGS: ClassVar = [datasets.BuilderConfig(v.config(corpus)) for corpus in CORPORA for v in VARIANTS]

    def __init__(self, config_name: str | None = None, data_files: Any = None, **options: Any) -> None:
        if config_name is None:
            raise CamoError('Name a config, as in load_dataset("camo", "demo-l3-v2-p50").')
        corpus, self._variant = parse_config(config_name)
        upstream = {name: options.pop(name) for name in _BUILDER_OPTIONS if name in options}
        data_options, self._camouflage = split_options(options)
        self._camouflagers = {level: self._camouflage.at(level) for level, percent in [self._variant] if percent}
        self._corpus = _load(corpus, data_files, data_options, self._camouflage.seed)
        if corpus == "custom" and self._corpus.dropped:
            logger.warning(describe_dropped(self._corpus.dropped))
        # The hash names the cache folder, so new data, settings or code never meet old rows.
        upstream["hash"] = xxh3_128(_code_digest() + f"{self._corpus.digest}{self._camouflage}".encode()).hexdigest()
        super().__init__(config_name=config_name, **upstream)

    def _info(self) -> datasets.DatasetInfo:
        corpus = self._corpus
        return datasets.DatasetInfo(description=corpus.credit, license=corpus.terms, features=corpus_features(corpus))

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        generators = []
        for name, split in self._corpus.splits.items():
            count = min(_MOST_SHARDS, 1 + len(split) // _SMALLEST_SHARD)
            shards = list(pairwise(len(split) * shard // count for shard in range(count + 1)))
            generators.append(datasets.SplitGenerator(name, {"split_name": name, "shards": list(enumerate(shards))}))
        return generators

    def _generate_tables(
        self, split_name: str, shards: list[tuple[int, tuple[int, int]]]
    ) -> Iterator[tuple[Key, pa.Table]]:
        split, variant = self._corpus.splits[split_name], self._variant
        ranks = row_ranks(len(split), self._camouflage.seed)
        schema = corpus_features(self._corpus).arrow_schema
        changed = chosen = 0
        for shard, (start, stop) in shards:
            for batch, rows in enumerate(split.batches(start, stop)):
                own = ranks[rows.start : rows.start + len(rows.texts)]
                for _, table in variant_tables(rows, own, len(split), [variant], self._camouflagers, schema):
                    chosen += int(selected(own, len(split), variant.percent).sum())
                    changed += int(table["camouflaged"].to_numpy().sum())
                    yield Key(shard, batch), table
        warn_if_few_changed(f"{self.config.name}, {split_name}", changed, chosen)
