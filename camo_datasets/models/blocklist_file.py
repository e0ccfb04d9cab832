"""Reads and writes a blocklist's file."""

import logging
from pathlib import Path

from camo_datasets.errors import CamoError
from camo_datasets.files import PathLike, atomic_write
from camo_datasets.models.term_syntax import Term, could_be_a_pattern, parse_line
from camo_datasets.models.terms import Terms
from camo_datasets.term_lists import LITERAL, list_line, read_list

logger = logging.getLogger(__name__)


def read_blocklist(path: PathLike) -> Terms:
    """Reads a text, CSV or JSON file of terms. An entry that is unclear is refused, with its place and the reason."""
    entries = read_list(path)
    doubtful = []
    for place, line in entries:
        try:
            entry = parse_line(line)
        except CamoError as error:
            raise CamoError(f"{place}: {error}") from None
        if isinstance(entry, Term) and not line.startswith(LITERAL) and could_be_a_pattern(line):
            doubtful.append(f"{place}: {line!r}")
    if doubtful:
        others = f" The same goes for {len(doubtful) - 1:,} more." if len(doubtful) > 1 else ""
        logger.warning(
            "%s is matched as it is written. Put a pattern between slashes, or %s before a term to silence this.%s",
            doubtful[0],
            LITERAL,
            others,
        )
    return Terms(line for _, line in entries)


def write_blocklist(terms: Terms, path: PathLike) -> None:
    """Writes a text file from which `read_blocklist` reads the same lines."""
    with atomic_write(Path(path).expanduser()) as draft:
        draft.write_text("".join(list_line(line) + "\n" for line in terms.lines), "utf-8")
