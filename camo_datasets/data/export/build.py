"""`build`: which configs to make, and how they enter a folder without ever leaving it half changed."""

import logging
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from camo_datasets.checks import as_list, check_positive
from camo_datasets.data.configs import CORPORA, VARIANTS, Variant, selected_count, tests_for
from camo_datasets.data.corpus import Corpus, describe_dropped
from camo_datasets.data.export.cards import CARD_FILE, Card
from camo_datasets.data.export.dataset_card import check_names_are_free, dataset_card
from camo_datasets.data.export.manifest import (
    MANIFEST_FILE,
    Config,
    Manifest,
    Origin,
    data_files,
    dump_manifest,
    is_intact,
    merge,
    parse_manifest,
    public_settings,
)
from camo_datasets.data.export.writing import Writer, Written
from camo_datasets.data.loading import load_corpus
from camo_datasets.data.options import DataOptions, split_options
from camo_datasets.data.tables import corpus_features, warn_if_few_changed
from camo_datasets.engine.camouflager import Camouflager
from camo_datasets.engine.config import CamouflageConfig
from camo_datasets.engine.levels import PAPER_LEVELS, get_level
from camo_datasets.entry_points import entry_point
from camo_datasets.errors import CamoError, flag, unknown
from camo_datasets.files import PathLike, atomic_write, write_lock
from camo_datasets.version import VERSION

logger = logging.getLogger(__name__)

_WORK_FOLDER = ".camo"


def read_folder(folder: Path) -> tuple[Manifest, Card]:
    """Returns a folder's manifest and card. Each is empty if its file is missing."""

    def contents(name: str) -> bytes | None:
        file = folder / name
        return file.read_bytes() if file.exists() else None

    return parse_manifest(contents(MANIFEST_FILE), folder), Card.parse(contents(CARD_FILE), folder)


def _corpus_name(data: Any, name: str | None) -> str:
    own = data if isinstance(data, str) and data in CORPORA else "custom"
    if name is None or name == own:
        return own
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}", name):
        raise CamoError(f"{flag('name')} takes up to 40 lower-case letters, digits, - and _, not {name!r}.")
    if name in CORPORA:
        raise CamoError(f"The name {name} stands for another corpus. Choose another with {flag('name', 'NAME')}.")
    return name


def _variants(configs: str | Sequence[str] | None, corpus: str) -> list[Variant]:
    if configs is None:
        return [
            variant for variant in VARIANTS if not (variant.percent and get_level(variant.level).needs_extra_install)
        ]
    choices = {name: [variant] for variant in VARIANTS for name in (variant.name, variant.config(corpus))}
    choices["paper"] = tests_for(PAPER_LEVELS)
    wanted = set()
    for name in as_list(configs):
        if name not in choices:
            raise unknown("config", name, choices)
        wanted.update(choices[name])
    if not wanted:
        raise CamoError(f"{flag('configs')} names no config.")
    return [variant for variant in VARIANTS if variant in wanted]


def _origin(name: str, corpus: Corpus, camouflage: CamouflageConfig) -> Origin:
    for split in corpus.splits:
        if split.lower() == "all" or not re.fullmatch(r"\w+(\.\w+)*", split):
            raise CamoError(f"datasets can't load a split called {split!r}. Give it a name such as test_2.")
    return Origin(
        name,
        corpus.digest,
        list(corpus.classes.names),
        list(corpus_features(corpus)),
        {name: len(split) for name, split in corpus.splits.items() if len(split)},
        dict(corpus.dropped),
        corpus.credit,
        corpus.terms,
        public_settings(asdict(camouflage)),
        VERSION,
    )


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    """Yields an empty hidden folder, and holds the sole right to write to `folder`."""
    with write_lock(folder / _WORK_FOLDER / "lock", folder):
        for leftover in (folder / _WORK_FOLDER).glob("staging*"):
            shutil.rmtree(leftover, ignore_errors=True)
        # Its name is new each time, since the workers of a killed build may still be writing.
        with TemporaryDirectory(prefix="staging", dir=folder / _WORK_FOLDER, ignore_cleanup_errors=True) as staging:
            yield Path(staging).resolve()


def _describe(origin: Origin, variant: Variant, splits: dict[str, Written]) -> tuple[Config, dict[str, Path]]:
    """Returns a config, and the staged file for each of its paths."""
    name = variant.config(origin.corpus)
    # `datasets` keys its cache on the file names, so they must change with the contents.
    paths = {
        split: {f"data/{name}/{split}-{n:05}-{digest}.parquet": file for n, (file, digest) in enumerate(part.files)}
        for split, part in splits.items()
    }
    whole = Written()
    for part in splits.values():
        whole.extend(part)
    chosen = sum(selected_count(rows, variant.percent) for rows in origin.rows.values())
    warn_if_few_changed(name, whole.changed, chosen)
    config = Config(origin, *variant, {split: list(paths[split]) for split in paths}, whole.changed, whole.example)
    return config, {path: file for files in paths.values() for path, file in files.items()}


def _publish(folder: Path, new: Manifest, staged: dict[str, Path]) -> None:
    """New files go beside the old ones, the card then switches to them, and only then do the old ones go."""
    earlier, card = read_folder(folder)

    def exists(path: str) -> bool:
        return (folder / path).is_file()

    manifest = merge(earlier, new, exists)
    manifest_contents = dump_manifest(manifest)
    card_contents = dataset_card(card, manifest, exists, folder, "path/to/folder")
    for path, file in staged.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(file, folder / path)
    with atomic_write(folder / CARD_FILE) as card_draft, atomic_write(folder / MANIFEST_FILE) as manifest_draft:
        card_draft.write_bytes(card_contents)
        manifest_draft.write_bytes(manifest_contents)
    current = set(data_files(manifest))
    for name in manifest:
        for file in (folder / "data" / name).iterdir():
            path = file.relative_to(folder).as_posix()
            if path not in current and is_intact(folder, path):
                file.unlink()


@entry_point(DataOptions, CamouflageConfig)
def build(
    data: Any,
    out: PathLike,
    *,
    configs: str | Sequence[str] | None = None,
    name: str | None = None,
    num_proc: int = 1,
    **options: Any,
) -> list[str]:
    """Writes configs of a corpus to a folder that stock `datasets` loads.

    Args:
        data: Files, a folder, a Hub id, a built-in corpus's name, a Dataset or a DataFrame.
        out: The dataset's folder. Its other configs and files stay.
        configs: Names such as "l3-v2-p50", with or without the corpus, or "paper" for the original and the paper's 30.
            The default is all but those of a level that needs an extra install.
        name: What the configs' names start with. For your own data, the default is "custom".
        num_proc: The number of processes. The rows don't depend on it.

    Returns:
        The names of the configs.
    """
    check_positive(num_proc=num_proc)
    data_options, camouflage = split_options(options)
    name = _corpus_name(data, name)
    folder = Path(out).expanduser()
    variants = _variants(configs, name)
    for level in {variant.level for variant in variants if variant.percent}:
        Camouflager.from_config(level, camouflage)  # One that isn't installed is refused before any work.
    if folder.exists() and not folder.is_dir():
        raise CamoError(f"{folder} is a file. Give a folder for the dataset.")
    _, card = read_folder(folder)
    check_names_are_free(card, [variant.config(name) for variant in variants], folder)

    corpus = load_corpus(data, data_options, seed=camouflage.seed)
    origin = _origin(name, corpus, camouflage)
    if not origin.rows:
        raise CamoError(f"No row is left to build from. {describe_dropped(corpus.dropped)}")
    if corpus.name == "custom":
        for remark in corpus.remarks:
            logger.warning(remark)
    with _staging(folder) as staging:
        written = Writer(corpus, camouflage, variants, staging).write(num_proc)
        new: Manifest = {}
        staged: dict[str, Path] = {}
        for variant in variants:
            splits = {split: parts[variant] for split, parts in written.items()}
            config, files = _describe(origin, variant, splits)
            new[variant.config(name)] = config
            staged |= files
        _publish(folder, new, staged)
    return list(new)
