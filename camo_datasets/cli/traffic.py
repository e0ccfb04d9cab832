"""Reads the traffic that a guard is calibrated on."""

import random
from collections.abc import Iterable
from dataclasses import replace

from camo_datasets.cli.output import tell
from camo_datasets.data.builtin import BUILT_IN
from camo_datasets.data.corpus import describe_dropped
from camo_datasets.data.loading import read_texts, text_sources
from camo_datasets.data.options import LABEL_OPTIONS, DataOptions
from camo_datasets.data.reader.records import Reader
from camo_datasets.data.reader.sources import find_sources
from camo_datasets.errors import CamoError

DEFAULT_SAMPLE = 20_000  # A share of 2% is then known to within a tenth of itself.
NOT_FOR_TRAFFIC = (*LABEL_OPTIONS, "keep_columns")  # These options of `DataOptions` don't apply.

_LARGEST_BAD_SHARE = 0.25  # With more bad rows, the data isn't dirty: it is being read in the wrong way.


def _sample(texts: Iterable[str], size: int) -> tuple[list[str], int]:
    """Draws a reservoir sample, which is the same each time, and the number of all the texts."""
    chance = random.Random(0)
    kept: list[str] = []
    count = 0
    for count, text in enumerate(texts, 1):
        if count <= size:
            kept.append(text)
        elif (place := chance.randrange(count)) < size:
            kept[place] = text
    return kept, count


def _sample_of_rows(data: str, options: DataOptions, size: int) -> tuple[list[str], int]:
    """Real traffic has broken rows, so a few of those are left out."""
    if not options.split and "train" in find_sources(data, options):
        options = replace(options, split="train")
    reader = Reader(text_sources(data, options), options, needs_label=False, tolerant=True)
    texts, count = _sample((record.text for record in reader), size)
    bad = reader.bad_rows.left_out.total()
    if bad > _LARGEST_BAD_SHARE * (bad + count):
        raise CamoError(f"{bad:,} of the {bad + count:,} rows can't be read. {reader.bad_rows.first}")
    if bad:
        tell(f"{describe_dropped(reader.bad_rows.left_out)} The first: {reader.bad_rows.first}")
    if reader.mended:
        tell("Rows mended: " + ", ".join(f"{rows:,} ({reason})" for reason, rows in reader.mended.items()) + ".")
    return texts, count


def read_traffic(data: str, options: DataOptions, most: int = DEFAULT_SAMPLE) -> list[str]:
    """Reads the texts of a file or a dataset, or a random sample of `most` of them. It reads the training split."""
    is_built_in = data in BUILT_IN
    texts, count = _sample(read_texts(data, options), most) if is_built_in else _sample_of_rows(data, options, most)
    if not texts:
        raise CamoError(f"{data} has no texts to calibrate on.")
    if count > most:
        tell(f"Calibrating on a random {most:,} of the {count:,} texts.")
    return texts
