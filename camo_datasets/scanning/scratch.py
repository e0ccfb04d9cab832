"""A database in the temporary folder, for what a scan must keep until its end without holding it in memory."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from camo_datasets.errors import CamoError


@contextmanager
def scratch_database() -> Iterator[sqlite3.Connection]:
    """SQLite deletes its file, however the process ends."""
    try:
        with closing(sqlite3.connect("")) as database:
            yield database
    except sqlite3.OperationalError as error:
        raise CamoError(f"The counts can't be kept in the temporary folder: {error}. Check its free space.") from None
