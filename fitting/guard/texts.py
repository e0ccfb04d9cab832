"""The texts that the guard is fitted to: training rows, and the development half of each outside file."""

from typing import NamedTuple

from benchmarks.outside import part_of, read_rows
from camo_datasets.data.loading import load_corpus


class Labelled(NamedTuple):
    texts: list[str]
    labels: list[int]

    def half(self, which: int) -> "Labelled":
        return Labelled(self.texts[which::2], self.labels[which::2])

    def with_label(self, label: int) -> list[str]:
        return [text for text, own in zip(self.texts, self.labels, strict=True) if own == label]


def offenseval(split: str = "train") -> Labelled:
    rows = load_corpus("offenseval").splits[split]
    return Labelled(rows.texts(), rows.labels.tolist())


def outside(name: str, *, development: bool = True) -> Labelled:
    """Half of a file. Rows with no label are harmless."""
    rows = [row for row in read_rows(f"outside/{name}") if (part_of(row["text"]) == "fit") == development]
    return Labelled([row["text"] for row in rows], [row.get("label", 0) for row in rows])
