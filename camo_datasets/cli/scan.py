"""`camo scan`."""

import json
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from itertools import dropwhile
from pathlib import Path
from typing import Any

from camo_datasets.cli.flags import one_or_list
from camo_datasets.cli.output import show, tell
from camo_datasets.cli.stopping import cleaning_up_on_sigterm
from camo_datasets.data.options import DataOptions
from camo_datasets.data.reader.columns import has_header
from camo_datasets.data.reader.datafile import DataFile
from camo_datasets.data.reader.formats import first_lines, is_records
from camo_datasets.entry_points import entry_point
from camo_datasets.errors import CamoError
from camo_datasets.models.import_paths import resolve_model
from camo_datasets.results.formatting import visible
from camo_datasets.scanning.page import flood_words, rise_name, sentence
from camo_datasets.scanning.scan import scan as run_scan
from camo_datasets.scanning.summary import Summary

_MOST_SHOWN = 10
_SPELLINGS_SHOWN = 4

# These tell the start of JSON from a chat log's "[12:30] hello".
_ARRAY = re.compile(r'\[\s*(?:\{\s*"|\]\s*$|"(?:[^"\\]|\\.)*+"\s*(?:,|\]\s*$))').match
_COMMENT_OR_FENCE = re.compile("//|#|```").match
_OBJECT = re.compile(r'\{\s*"').match
_OBJECT_ON_ONE_LINE = re.compile(r'\{\s*".*\}\s*').fullmatch


@contextmanager
def _standard_input(options: dict[str, Any]) -> Iterator[DataFile]:
    """The reader needs it as a file. That has no name on disk, so it is gone however the process ends."""
    if sys.stdin.isatty():
        raise CamoError("Name the data, as in camo scan messages.jsonl, or pipe it in.")
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(sys.stdin.buffer, copy)
        file = DataFile(Path("standard-input"), contents=copy)
        lines = first_lines(file, DataOptions(encoding=options.get("encoding", "utf-8")))
        suffix = _json_suffix(lines)
        if not suffix and ("text_column" in options or "header_row" in options or has_header(lines)):
            suffix = ".csv"
        yield replace(file, path=file.path.with_suffix(suffix), is_lines=not suffix)


def _json_suffix(lines: list[str]) -> str:
    """Returns the suffix for a file that starts with these lines, or "" if it isn't JSON. Some lines may be broken."""
    start = "".join(dropwhile(_COMMENT_OR_FENCE, lines)).lstrip()  # The reader will name such a line.
    if _ARRAY(start):
        return ".json"
    objects = [line for line in lines if _OBJECT_ON_ONE_LINE(line)]
    if len(lines) > 1 and 2 * len(objects) >= len(lines):
        return ".jsonl"
    if not _OBJECT(start):
        return ""
    with suppress(ValueError, RecursionError):
        if not any(map(is_records, json.loads(lines[0]).values())):
            return ".jsonl"
    return ".json"


def _lines(summary: Summary) -> Iterator[str]:
    for flood in (summary.floods or [])[:_MOST_SHOWN]:
        words = ", ".join(flood_words(flood)[:_SPELLINGS_SHOWN])
        yield f"copies {flood.copies:>7,}  {words:<16} " + "  ".join(list(flood.spellings)[:_SPELLINGS_SHOWN])
    for rise in (summary.rising or [])[:_MOST_SHOWN]:
        spellings = "  ".join(rise.spellings[:_SPELLINGS_SHOWN]) if rise.word else "(can't be read)"
        yield f"rising {rise.messages:>7,}  {rise_name(rise):<16} {spellings}  (was {rise.before:,})"
    for word in summary.words[:_MOST_SHOWN]:
        spellings = "  ".join(one.spelling for one in word.spellings[:_SPELLINGS_SHOWN])
        yield f"{word.messages:>14,}  {word.word:<16} {spellings}"
    for one in summary.unreadable[:_SPELLINGS_SHOWN]:
        yield f"{one.messages:>14,}  {'(not read)':<16} {one.spelling}"
    if summary.senders:
        yield "The page lists the senders who evade most."
    yield from (*summary.notes, sentence(summary))


@entry_point(run_scan, without=("restorer", "progress"))
def scan(data: Sequence[str] = (), *, model: str = "", **options: Any) -> None:
    """Scans, and prints the commonest words.

    Args:
        data: Files, a folder, a Hub dataset, or offenseval, constraint or demo. The default is standard input.
        model: Also find the messages that this passes and its guard flags. It is what `camo audit` takes.
    """
    options |= {"model": resolve_model(model) if model else None, "progress": True}
    is_piped = list(data) in ([], ["-"])
    opening = _standard_input(options) if is_piped else nullcontext(one_or_list(data))
    with cleaning_up_on_sigterm(), opening as source:
        summary = run_scan(source, **options)
    show("\n".join(map(visible, _lines(summary))))
    if summary.suspicious and (fewest := summary.settings["min_messages"]) > 1:
        tell(f"A word or a spelling in fewer than {fewest} distinct messages isn't listed, as it may be private.")
    retries = ", retries.parquet" if "retries" in summary.settings else ""
    tell(f"report.html, suspicious.parquet{retries} and spellings.csv are in {summary.folder}")
