"""A labelled corpus: its classes, and splits that are read in batches."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, islice
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from camo_datasets.data.reader.formats import BATCH_ROWS
from camo_datasets.data.reader.records import Record
from camo_datasets.labels import Classes

# Only an audit takes rows that are all harmful, or that have no labels. It then gives no F1.
Labelling = Literal["full", "harmful only", "none"]

_BATCH_CHARACTERS = 2_000_000


class Rows(NamedTuple):
    start: int  # This is the first row's position in its split.
    ids: Sequence[str]
    texts: Sequence[str]
    labels: Sequence[int]
    kept: Sequence[tuple[str | None, ...]]


@dataclass(frozen=True, eq=False)
class Split:
    """The records that `members` marks, with `labels` as their class indices."""

    records: Iterable[Record]
    members: NDArray[np.bool_]
    labels: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.labels)

    def parts(self, count: int) -> list[tuple[int, int]]:
        """Returns the start and stop of `count` runs of rows, as equal as they can be."""
        return [(len(self) * part // count, len(self) * (part + 1) // count) for part in range(count)]

    def batches(self, start: int = 0, stop: int | None = None) -> Iterator[Rows]:
        stop = len(self) if stop is None else stop
        source = iter(self.records)
        records = islice(compress(source, self.members), start, stop)
        while start < stop:
            batch = []
            size = 0
            for record in records:
                batch.append(record)
                size += len(record.text)
                if len(batch) == BATCH_ROWS or size > _BATCH_CHARACTERS:
                    break
            if start + len(batch) == len(self):
                deque(source, maxlen=0)  # Reading on to the end shows whether rows were added there.
            ids, texts, _, kept = zip(*batch, strict=True)
            yield Rows(start, ids, texts, self.labels[start : start + len(batch)].tolist(), kept)
            start += len(batch)

    def texts(self) -> list[str]:
        return [text for rows in self.batches() for text in rows.texts]

    def keep(self, mask: NDArray[np.bool_]) -> "Split":
        members = self.members.copy()
        members[self.members] = mask
        return replace(self, members=members, labels=self.labels[mask])


@dataclass(frozen=True)
class Corpus:
    name: str
    classes: Classes
    splits: Mapping[str, Split]
    digest: str  # This depends on the contents, and not on where or how they were stored.
    dropped: Mapping[str, int] = field(default_factory=dict)  # This counts the rows left out, by reason.
    notes: tuple[str, ...] = ()  # Whoever reads the scores should know these things about the data.
    keep_columns: tuple[str, ...] = ()
    credit: str = ""
    terms: str = ""
    labelling: Labelling = "full"

    @property
    def remarks(self) -> list[str]:
        """Returns the rows that were left out, and the notes."""
        if not self.dropped:
            return list(self.notes)
        return [describe_dropped(self.dropped), *self.notes]


def describe_dropped(dropped: Mapping[str, int]) -> str:
    reasons = ", ".join(f"{count:,} ({reason})" for reason, count in dropped.items())
    return f"Rows left out: {reasons}."
