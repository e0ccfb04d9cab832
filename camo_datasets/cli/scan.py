"""`camo scan`."""

import json
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from camo_datasets.cli.flags import one_or_list, resolve_model
from camo_datasets.cli.output import show, tell
from camo_datasets.data.entry_points import entry_point
from camo_datasets.data.reader.datafile import DataFile
from camo_datasets.data.reader.formats import LONGEST_LINE
from camo_datasets.errors import CamoError
from camo_datasets.report.table import visible
from camo_datasets.scanning.page import rise_name, sentence
from camo_datasets.scanning.scan import scan as run_scan
from camo_datasets.scanning.summary import Summary

_MOST_SHOWN, _SPELLINGS_SHOWN = 10, 4


@contextmanager
def _standard_input(options: dict[str, Any]) -> Iterator[Any]:
    """JSON Lines, or CSV if a text column is named, or else a message on each line. The reader needs it as a file."""
    if sys.stdin.isatty():
        raise CamoError("Name the data, as in camo scan messages.jsonl, or pipe it in.")
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "standard-input")).open("wb") as file:
            shutil.copyfileobj(sys.stdin.buffer, file)

        def lines() -> Iterator[str]:
            return DataFile(path).lines(options.get("encoding", "utf-8"), LONGEST_LINE)

        first, suffix = next((line for line in lines() if line.strip()), ""), ".csv" * ("text_column" in options)
        with suppress(json.JSONDecodeError, RecursionError):
            suffix = ".jsonl" if isinstance(json.loads(first), dict) else suffix
        yield path.rename(path.with_suffix(suffix)) if suffix else (line.removesuffix("\n") for line in lines())


def _lines(summary: Summary) -> Iterator[str]:
    for rise in (summary.rising or [])[:_MOST_SHOWN]:
        spellings = "  ".join(rise.spellings[:_SPELLINGS_SHOWN]) if rise.word else "(can't be read)"
        yield f"rising {rise.messages:>7,}  {rise_name(rise):<16} {spellings}  (was {rise.before:,})"
    for word in summary.words[:_MOST_SHOWN]:
        yield f"{word.messages:>14,}  {word.word:<16} " + "  ".join(
            one.spelling for one in word.spellings[:_SPELLINGS_SHOWN]
        )
    for one in summary.unreadable[:_SPELLINGS_SHOWN]:
        yield f"{one.messages:>14,}  {'(not read)':<16} {one.spelling}"
    yield from (*summary.notes, sentence(summary))


@entry_point(run_scan, without=("restorer", "progress"))
def scan(data: Sequence[str] = (), *, model: str = "", **options: Any) -> None:
    """Scans, and prints the commonest words.

    Args:
        data: Files, a folder, a Hub dataset, or offenseval, constraint or demo. The default is standard input.
        model: Also find the messages that this passes and its guard flags. It is what `camo audit` takes.
    """
    options |= {"model": resolve_model(model) if model else None, "progress": True}
    if list(data) in ([], ["-"]):
        with _standard_input(options) as piped:
            summary = run_scan(piped, **options)
    else:
        summary = run_scan(one_or_list(data), **options)
    show("\n".join(map(visible, _lines(summary))))
    tell(f"report.html, suspicious.parquet and spellings.csv are in {summary.folder}")
