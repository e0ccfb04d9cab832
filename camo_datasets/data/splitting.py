"""Makes a corpus of users' sources: cleans the training rows, and draws the splits that are missing."""

from array import array
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest, xxh3_128

from camo_datasets.checks import as_list
from camo_datasets.data.configs import row_ranks
from camo_datasets.data.corpus import Corpus, Split, describe_dropped
from camo_datasets.data.options import DataOptions
from camo_datasets.data.reader.records import Reader, Record, data_changed
from camo_datasets.errors import CamoError, flag
from camo_datasets.labels import (
    MOST_CLASSES,
    Classes,
    harmful_classes,
    label_name,
    order_classes,
    placeholder_advice,
    placeholder_labels,
)

SHORTEST_TRAINING_TEXT = 3
_HELD_OUT_SHARE = 0.1


class _Survey(NamedTuple):
    """What splitting needs to know of each row, without its text."""

    split: Split
    twins: NDArray[np.uint64]  # These hashes are equal for texts that differ only in case and spacing.
    short: NDArray[np.bool_]

    def keep(self, mask: NDArray[np.bool_]) -> "_Survey":
        return _Survey(self.split.keep(mask), self.twins[mask], self.short[mask])


@dataclass(frozen=True)
class _Unchanged:
    """A reader whose rows must still be those that were surveyed, since only the labels were kept from that pass."""

    reader: Reader
    hashes: Sequence[int]

    def __iter__(self) -> Iterator[Record]:
        for record, expected in zip_longest(self.reader, self.hashes):
            if record is None or xxh3_64_intdigest(_as_bytes(record)) != expected:
                raise data_changed(self.reader.name)
            yield record


def _as_bytes(record: Record) -> bytes:
    return f"{record.id}\0{record.text}\0{record.label}\0{record.kept}\0".encode("utf-8", "surrogatepass")


def _survey(reader: Reader, codes: dict[str, int], spellings: Mapping[str | None, str], digest: xxh3_128) -> _Survey:
    labels = array("i")
    twins = array("Q")
    short = array("b")
    hashes = array("Q")
    for record in reader:
        label = spellings.get(record.label, record.label)
        labels.append(codes.setdefault(label, len(codes)))
        if len(codes) > MOST_CLASSES:
            raise CamoError(f"The labels have over {MOST_CLASSES:,} values. Check {flag('label_column', 'NAME')}.")
        plain = " ".join(record.text.casefold().split())
        twins.append(xxh3_64_intdigest(plain.encode()))
        short.append(len(plain) < SHORTEST_TRAINING_TEXT)
        contents = _as_bytes(record)
        hashes.append(xxh3_64_intdigest(contents))
        digest.update(contents)
    split = Split(_Unchanged(reader, hashes), np.ones(len(labels), bool), np.array(labels, np.int32))
    return _Survey(split, np.array(twins, np.uint64), np.array(short, bool))


def _without_label(surveys: dict[str, _Survey], code: int) -> int:
    """Leaves out the rows with this label, and returns how many they were."""
    before = sum(len(survey.split) for survey in surveys.values())
    surveys.update({name: survey.keep(survey.split.labels != code) for name, survey in surveys.items()})
    return before - sum(len(survey.split) for survey in surveys.values())


def _hold_out(train: _Survey, names: Sequence[str], classes: Sequence[str], seed: int) -> dict[str, _Survey]:
    """Moves a tenth of each class's distinct texts, with all their twins, into each named split."""
    _, firsts, groups = np.unique(train.twins, return_index=True, return_inverse=True)
    order = np.argsort(row_ranks(len(firsts), f"split {seed}"))
    homes = np.full(len(firsts), -1)  # Each distinct text's split is an index into `names`, or -1 for training.
    for label, name in enumerate(classes):
        members = order[train.split.labels[firsts[order]] == label]
        if len(members) <= len(names):
            fix = "Correct or remove that label, or give the splits as separate files"
            raise CamoError(f"The label {name!r} has {len(members)} distinct texts, too few to split. {fix}.")
        size = max(1, round(_HELD_OUT_SHARE * len(members)))
        homes[members[: size * len(names)]] = np.repeat(np.arange(len(names)), size)
    return {name: train.keep(homes[groups] == home) for home, name in enumerate(["train", *names], -1)}


def _leaked(surveys: Mapping[str, _Survey]) -> NDArray[np.bool_]:
    """Returns the training rows that have a twin in another split."""
    others = [survey.twins for split, survey in surveys.items() if split != "train"]
    return np.isin(surveys["train"].twins, np.concatenate(others) if others else [])


def _cleaned_train(surveys: Mapping[str, _Survey], dropped: Counter[str]) -> _Survey:
    train = surveys["train"]
    leaked = _leaked(surveys)
    repeated = np.ones(len(train.twins), bool)
    _, firsts = np.unique(train.twins, return_index=True)
    repeated[firsts] = False
    keep = np.ones(len(train.twins), bool)
    for reason, rows in {"too short": train.short, "duplicate": repeated, "also in another split": leaked}.items():
        dropped[reason] += int(np.count_nonzero(keep & rows))
        keep &= ~rows
    return train.keep(keep)


def _check_all_trained(surveys: Mapping[str, _Survey], classes: Sequence[str]) -> None:
    for split, survey in surveys.items():
        if unseen := [classes[label] for label in np.setdiff1d(survey.split.labels, surveys["train"].split.labels)]:
            raise CamoError(f"The {split} split has the labels {unseen}, which train lacks. Spell them alike in both.")


def assemble(
    name: str, readers: Mapping[str, Reader], options: DataOptions, *, draw: Sequence[str], seed: int
) -> Corpus:
    """Makes the corpus of these splits, with those in `draw` taken from the training rows."""
    declared = {reader.declared_classes for reader in readers.values()} - {()}
    codes = {label: code for code, label in enumerate(min(declared, default=()))}
    spellings = {label_name(label): label for label in codes}
    digest = xxh3_128()
    surveys = {}
    dropped = Counter[str]()
    for split, reader in readers.items():
        surveys[split] = _survey(reader, codes, spellings, digest)
        digest.update(split.encode())
        dropped += reader.dropped
    placeholders = [] if declared else placeholder_labels(codes, options.positive_labels)
    left_out = placeholders if options.drop_unlabelled else []
    for label in left_out:
        dropped[f"labelled {label!r}"] += _without_label(surveys, codes[label])
    for split, reader in readers.items():
        if not len(surveys[split].split):
            raise CamoError(f"{reader.name} has no rows. {describe_dropped(dropped) if dropped else ''}".strip())
    if len(codes) == 1 and "train" in surveys:
        raise one_class(next(iter(codes)))
    classes = tuple(codes) if declared else order_classes(set(codes).difference(left_out), options.positive_labels)
    recode = np.array([-1 if label in left_out else classes.index(label) for label in codes], np.int32)
    for survey in surveys.values():
        survey.split.labels[:] = recode[survey.split.labels]

    if "train" in surveys:
        _check_all_trained(surveys, classes)
        if draw:
            leaked = _leaked(surveys)
            dropped["also in another split"] += int(leaked.sum())
            surveys |= _hold_out(surveys["train"].keep(~leaked), draw, classes, seed)
        surveys["train"] = _cleaned_train(surveys, dropped)
    kept = (*as_list(options.keep_columns), *options.label_columns)
    digest.update(repr((classes, kept, tuple(draw), seed if draw else None)).encode())
    in_order = sorted(surveys, key=lambda split: (split != "train", split == "test"))
    return Corpus(
        name,
        Classes(classes, harmful_classes(classes, options.positive_labels), numbered=bool(declared)),
        {split: surveys[split].split for split in in_order},
        digest.hexdigest(),
        {reason: count for reason, count in dropped.items() if count},
        notes=(placeholder_advice(placeholders),) if placeholders and not left_out else (),
        keep_columns=kept,
    )


def one_class(label: str) -> CamoError:
    fix = f"Add rows of another class, or choose another column with {flag('label_column', 'NAME')}"
    return CamoError(f"Every row has the label {label!r}, and a score needs two classes. {fix}.")
