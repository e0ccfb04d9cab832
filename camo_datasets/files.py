"""Writes files so that an interruption or a second writer does no harm, and reads camo's own files and lists."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from camo_datasets.errors import CamoError

PathLike = str | os.PathLike[str]

_LONGEST_TERM = 1_000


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
    """The sole right to write to `folder`. A second writer is refused at once."""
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


def read_terms(path: PathLike, encoding: str = "utf-8") -> list[str]:
    """A list such as a blocklist, with a term on each line. A line that starts with "# " is a comment."""
    file = Path(path).expanduser()
    try:
        lines = [" ".join(line.split()) for line in file.read_text(encoding).removeprefix("\ufeff").splitlines()]
    except OSError as error:
        raise CamoError(f"{file} can't be read: {error.strerror}.") from None
    except UnicodeError:
        lines = ["\0"]
    if any("\0" in line for line in lines):
        raise CamoError(f"{file.name} is not {encoding} text. Save it as UTF-8, with a term on each line.")
    terms = [line for line in lines if line and not re.match("#+( |$)", line)]
    if not terms:
        raise CamoError(f"{file.name} has no terms. Write one on each line.")
    if len(longest := max(terms, key=len)) > _LONGEST_TERM:
        raise CamoError(f"{file.name} has a line of {len(longest):,} characters; the limit is {_LONGEST_TERM:,}.")
    return terms
