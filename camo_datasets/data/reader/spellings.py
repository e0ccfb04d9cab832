"""A file of real spellings: words and how people write them, or plain texts and their disguised versions."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import regex
from xxhash import xxh3_64_hexdigest

from camo_datasets.checks import as_list
from camo_datasets.data.options import DataOptions
from camo_datasets.data.reader.columns import column_name, is_blank, skip_to_header
from camo_datasets.data.reader.formats import Table, read_table
from camo_datasets.data.reader.problems import OptionNeededError
from camo_datasets.data.reader.records import read_text
from camo_datasets.data.reader.sources import find_sources
from camo_datasets.errors import CamoError

SPELLINGS_FILE = "spellings.csv"  # A scan's folder has this file.

_FORMULA = re.compile(r"'*[-=+@\t\r]").match
# A terminal would act on these characters if the file were printed.
_CONTROL = regex.compile(r"[\p{Cc}\p{Bidi_Control}\u2028\u2029]")
_SPELT_OUT = re.compile("‹U\\+([0-9A-F]{4})›")
_PLAIN_NAMES = ("word", "original", "original_text", "plain", "roots", "root")
_DISGUISED_NAMES = ("spelling", "camouflaged", "disguised", "text")


def as_spreadsheet_text(cell: str) -> str:
    """Spells out control characters, and puts an apostrophe before a formula. `read_spellings` undoes both."""
    cell = _CONTROL.sub(lambda found: f"‹U+{ord(found[0]):04X}›", cell)
    return f"'{cell}" if _FORMULA(cell) else cell


def _read_cell(cell: Any) -> str | None:
    if not (text := read_text(cell)):
        return None
    text = text.removeprefix("'") if _FORMULA(text) else text
    return _SPELT_OUT.sub(_control_character, text)


def _control_character(spelt_out: re.Match[str]) -> str:
    character = chr(int(spelt_out[1], 16))
    return character if _CONTROL.match(character) else spelt_out[0]


def read_spellings(data: Any, encoding: str = "utf-8") -> list[tuple[str, str]]:
    """Reads the distinct (plain, disguised) pairs of anything that the reader takes as one table, or of a scan."""
    try:
        return _read_pairs(data, encoding)
    except OptionNeededError as error:  # A command's options are for its data, and not for this file.
        raise CamoError(error.without_option) from None


def _read_pairs(data: Any, encoding: str) -> list[tuple[str, str]]:
    if isinstance(data, str | os.PathLike) and Path(data, SPELLINGS_FILE).expanduser().is_file():
        data = Path(data, SPELLINGS_FILE)
    options = DataOptions(encoding=encoding)
    pairs: list[tuple[str, str]] = []
    for source in chain.from_iterable(find_sources(data, options).values()):
        name = getattr(source, "name", "The spellings")
        pairs += _pairs_in(read_table(source, options), name)
    if not pairs:
        raise CamoError(f"{name} has no spelling that differs from its word.")
    return list(dict.fromkeys(pairs))


def _place_of(usual_names: Sequence[str], names: list[str]) -> int | None:
    return next((names.index(name) for name in usual_names if name in names), None)


def _pairs_in(table: Table, name: str) -> Iterator[tuple[str, str]]:
    header = skip_to_header(table, name)
    names = [column_name(cell) for cell in header]
    plain_place = _place_of(_PLAIN_NAMES, names)
    disguised_place = _place_of(_DISGUISED_NAMES, names)
    if plain_place is None or disguised_place is None:
        raise CamoError(
            f"{name} needs the columns word and spelling, or original and text, but its first row is {names[:10]}."
        )
    for number, cells in table.rows:
        if all(map(is_blank, cells)) or cells == header:
            continue
        is_long = not all(map(is_blank, cells[len(header) :]))
        if is_long or len(cells) <= max(plain_place, disguised_place):
            raise CamoError(f"{name}, row {number}: {len(cells)} cells under {len(header)} column names.")
        for cell in as_list(cells[plain_place]):  # One spelling may stand for several words.
            plain = _read_cell(cell)
            disguised = _read_cell(cells[disguised_place])
            if plain and disguised and plain.strip() != disguised.strip():
                yield plain.strip(), disguised.strip()


def spellings_digest(pairs: list[tuple[str, str]]) -> str | None:
    """Returns what a run's settings hold in place of the spellings."""
    return xxh3_64_hexdigest(repr(pairs).encode()) if pairs else None
