"""From whatever a user names as data to its splits, and the tables that each is made of."""

import glob
import logging
import os
import posixpath
import re
import zipfile
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from camo_datasets.data.configs import CORPORA
from camo_datasets.data.options import DataOptions
from camo_datasets.data.reader.datafile import DataFile
from camo_datasets.data.reader.formats import READERS, is_dataset, is_records, json_document
from camo_datasets.errors import CamoError, unknown
from camo_datasets.files import PathLike

logger = logging.getLogger(__name__)

# This has each split's tables, in forms that `read_table` reads. Data with no splits is under the key None.
Sources = dict[str | None, list[Any]]

SPLIT_NAMES = {"train": "train", "test": "test"} | dict.fromkeys(("validation", "valid", "val", "dev"), "validation")
_SHARD_NUMBER = re.compile(r"-\d{5}.*")  # Shards have names such as train-00000-of-00002.parquet.
_HUB_ID = re.compile(r"([\w.-]+/[\w.-]+)(?::([\w.-]+))?")
_MOST_LISTED = 10


def find_sources(data: Any, options: DataOptions) -> Sources:
    """Finds the splits of a path, a pattern, a Hub id, data in memory, a list of files, or a mapping of these."""
    if isinstance(data, str | os.PathLike):
        return _from_name(data, options)
    if isinstance(data, DataFile):
        return _tables_in(data, options)
    if is_file_list(data):
        if len(data) == 1:
            return _from_name(data[0], options)
        return {None: _one_table([table for name in data for table in _unsplit(name, options)])}
    if not isinstance(data, Mapping):
        return {None: [data]}
    if data and all(map(_is_source, data.values())):
        return {str(split): _unsplit(source, options) for split, source in data.items()}
    return {split: [data if key is None else data[key]] for split, key in _table_keys(data).items()}


def is_file_list(data: object) -> bool:
    """Tells whether it is a list of paths.

    A list of strings may also be a column of texts, so they must be spelt like files.
    """
    if not (isinstance(data, list | tuple) and data):
        return False
    return all(isinstance(name, os.PathLike) or (isinstance(name, str) and _is_file_name(name)) for name in data)


def _is_file_name(name: str) -> bool:
    return DataFile(Path(name)).suffix in (*READERS, ".zip") or name.endswith("*")


def _is_source(value: object) -> bool:
    """Tells a mapping of splits from a mapping of columns."""
    is_table = is_dataset(value) or hasattr(value, "itertuples")
    return is_table or isinstance(value, str | os.PathLike) or is_file_list(value)


def _unsplit(data: Any, options: DataOptions) -> list[Any]:
    sources = find_sources(data, options)
    if len(sources) > 1:
        raise CamoError(f"{data} has the splits {list(sources)}, so it can't be one part of other data. Give it alone.")
    return next(iter(sources.values()))


def _one_table(tables: list[Any]) -> list[Any]:
    files = [table for table in tables if isinstance(table, DataFile)]
    if len({(file.path.resolve(), file.member) for file in files}) < len(files):
        raise CamoError(f"A file is named twice, so its rows would count twice: {_listing([f.name for f in files])}.")
    return tables


def _table_keys(document: Mapping[Any, Any]) -> dict[str | None, Any]:
    """Returns, for each split, the key under which a mapping holds its table.

    That is None if the mapping itself holds the columns.
    """
    keys = [key for key, value in document.items() if str(key).lower() in SPLIT_NAMES or _has_rows(value)]
    if not keys:
        return {None: None}
    first = keys[0]
    is_one_split = str(first).lower() in SPLIT_NAMES and _is_table(document[first])
    if len(keys) > 1 or is_one_split:
        if all(_is_table(document[key]) for key in keys):
            return {str(key).lower(): key for key in keys}
        return {None: None}
    return {None: first if _has_rows(document[first]) else None}


def _has_rows(value: object) -> bool:
    return is_records(value) or (isinstance(value, Mapping) and len(value) > 1 and _is_table(value))


def _is_table(value: object) -> bool:
    if isinstance(value, Mapping):
        return all(isinstance(column, list | Mapping) for column in value.values())
    return value == [] or is_records(value)


def _from_name(name: PathLike, options: DataOptions) -> Sources:
    path = Path(name).expanduser()
    if path.is_dir():
        return _from_folder(path, options)
    if path.exists():
        return _from_file(path, options)
    if matches := sorted(glob.glob(str(path), recursive=True)):  # noqa: PTH207  # Path.glob takes no absolute pattern.
        return find_sources([Path(match) for match in matches if Path(match).is_file()], options)
    if not isinstance(name, str) or _is_file_name(name):
        raise CamoError(f"There is no file {path}.")
    if hub_id := _HUB_ID.fullmatch(name):
        return _from_datasets(*hub_id.groups())
    named = [corpus for corpus in CORPORA if corpus != "custom"]
    raise CamoError(f"{unknown('corpus', name, named)} Or give a file, or a Hub id as owner/name.")


def _from_file(path: Path, options: DataOptions) -> Sources:
    file = DataFile(path)
    if not path.is_file():
        raise CamoError(f"{path} is a pipe or a device, and camo reads its data twice. Save it as a file first.")
    if file.suffix == ".zip":
        with file.open() as contents:
            members = sorted(filter(_is_data, zipfile.ZipFile(contents).namelist()))
        root = posixpath.commonpath([posixpath.dirname(member) for member in members] or [""])
        files = {member.removeprefix(f"{root}/"): DataFile(path, member) for member in members}
        return _from_files(files, path, options)
    if file.suffix not in READERS:
        raise CamoError(f"{path.name} must end in one of {', '.join(READERS)}, or in .gz, .bz2 or .xz after that.")
    return _tables_in(file, options)


def _tables_in(file: DataFile, options: DataOptions) -> Sources:
    document = json_document(file, options) if file.suffix == ".json" else None
    keys = _table_keys(document) if isinstance(document, dict) else {None: None}
    return {split: [replace(file, key=key)] for split, key in keys.items()}


def _from_datasets(name: str, config: str | None = None, *, saved: bool = False) -> Sources:
    import datasets

    try:
        loaded = datasets.load_from_disk(name) if saved else datasets.load_dataset(name, config)
    except (OSError, ValueError, RuntimeError, datasets.exceptions.DatasetsError) as error:
        raise CamoError(f"{name} is neither a file nor a dataset that loads: {error}") from None
    return {split: [rows] for split, rows in loaded.items()} if isinstance(loaded, Mapping) else {None: [loaded]}


def _from_folder(folder: Path, options: DataOptions) -> Sources:
    if (folder / "dataset_dict.json").exists() or (folder / "state.json").exists():
        return _from_datasets(str(folder), saved=True)
    if (card := folder / "README.md").is_file() and re.search(rb"(?m)^configs:", card.read_bytes()):
        return _from_datasets(str(folder))
    # `datasets` isn't used here. It would read the text "null" as missing, and any unknown file as training rows.
    paths = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}
    for name in paths:
        if split_named_by(name) == "test" and "/" not in name and not _is_data(name):
            raise CamoError(f"{folder} has {name}, which isn't in a format that camo reads: {', '.join(READERS)}.")
    return _from_files({name: DataFile(path) for name, path in paths.items() if _is_data(name)}, folder, options)


def _is_data(name: str) -> bool:
    is_hidden = any(part.startswith((".", "__", "~$")) for part in PurePosixPath(name).parts)  # "~$" is Excel's lock.
    file = DataFile(Path(name))
    return file.suffix in READERS and file.stem not in ("readme", "license", "licence") and not is_hidden


def mixes_splits(tables: list[Any]) -> bool:
    """Whether files that are to be read as one table are named like training rows and test rows."""
    names = [table.member or "/".join(table.path.parts[-2:]) for table in tables if isinstance(table, DataFile)]
    return len({"train" in name.lower() for name in names}) > 1


def split_named_by(name: str) -> str | None:
    """Returns the split that a relative path names, such as test.csv, data/test-00000.parquet or test/part-1.csv."""
    top = PurePosixPath(name.lower().removeprefix("data/")).parts[0]
    stem = _SHARD_NUMBER.sub("", DataFile(Path(top)).stem)
    return stem if stem in SPLIT_NAMES else None


def _from_files(files: dict[str, DataFile], place: Path, options: DataOptions) -> Sources:
    """Returns the splits of a folder or a zip file, whose data files are given by their paths inside it."""
    names: dict[str | None, list[str]] = defaultdict(list)
    for name in files:
        names[split_named_by(name)].append(name)
    others = names.pop(None, [])
    if not names and len(others) == 1:
        return _tables_in(files[others[0]], options)
    if not names and len({_SHARD_NUMBER.sub("", name) for name in others}) == 1:
        return {None: list(files.values())}
    if not files or (others and "test" not in names):
        raise CamoError(
            f"Which of the data files in {place} is the test split? It has {_listing(list(files))}. "
            "Call them train, validation and test, or name the files to read."
        )
    for split, own in names.items():
        if len({files[name].stem for name in own}) < len(own):
            raise CamoError(f"{place} has more than one file for the {split} split: {_listing(own)}.")
    if others:
        logger.warning("In %s, these aren't named for a split, so they aren't read: %s.", place, _listing(others))
    sources: Sources = {split: [] for split in names}
    for split, own in names.items():
        for name in own:
            for tables in _tables_in(files[name], options).values():
                sources[split] += tables
    return sources


def _listing(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_LISTED:,} more" if len(names) > _MOST_LISTED else ""
    return (", ".join(names[:_MOST_LISTED]) or "none") + more
