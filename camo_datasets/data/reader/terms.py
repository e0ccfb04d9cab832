"""A list of terms, such as a blocklist: one on each line."""

from pathlib import Path

from camo_datasets.data.reader.datafile import DataFile
from camo_datasets.errors import CamoError
from camo_datasets.files import PathLike

_LONGEST_LINE = 200


def read_terms(path: PathLike, encoding: str) -> list[str]:
    file = DataFile(Path(path).expanduser())
    terms = [term for line in file.lines(encoding, _LONGEST_LINE) if (term := " ".join(line.split()))]
    if not terms:
        raise CamoError(f"{file.name} has no terms. Write one on each line.")
    return terms
