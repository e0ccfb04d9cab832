"""Writes files so that an interruption or a second writer does no harm, and reads camo's own files."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from camo_datasets.errors import CamoError

PathLike = str | os.PathLike[str]


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yields a path to write to. The file takes the place of `path` only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def write_lock(lock_file: Path, folder: Path) -> Iterator[None]:
    """Holds the sole right to write to `folder`. A second writer is refused at once."""
    from filelock import FileLock, Timeout

    lock_file.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(lock_file).acquire(blocking=False)
    except Timeout:
        raise CamoError(f"Another camo is writing to {folder}.") from None
    with lock:
        yield


@contextmanager
def stored_json(
    file: Path | bytes, name: object, *, newest: int, advice: str, key: str = "format_version"
) -> Iterator[Any]:
    """Yields a versioned JSON file's contents. An error while the block reads them means that the file is damaged.

    Args:
        file: Its path, or its bytes.
        name: What a message calls it.
        newest: The latest version of its format.
        advice: What to do about a damaged one.
        key: Where the file holds its version.
    """
    try:
        contents = json.loads(file if isinstance(file, bytes) else file.read_bytes())
        if (found := contents[key]) <= newest:
            yield contents
            return
    except OSError as error:
        raise CamoError(f"{name} can't be read: {error.strerror}.") from None
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise CamoError(f"{name} is damaged or isn't camo's. {advice}.") from error
    raise CamoError(f"{name} has format version {found}, which needs a newer camo. Upgrade camo-datasets.")
