"""The corpora that have names: the paper's two, as its authors split them, and the demo."""

import csv
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from xxhash import xxh3_128_hexdigest

from camo_datasets.data.corpus import Corpus, Split
from camo_datasets.data.download import Pinned, locate
from camo_datasets.data.options import DataOptions
from camo_datasets.data.reader.datafile import DataFile
from camo_datasets.data.reader.records import Reader, Record
from camo_datasets.data.splitting import SHORTEST_TRAINING_TEXT, assemble
from camo_datasets.errors import CamoError
from camo_datasets.files import PathLike
from camo_datasets.labels import Classes

OFFENSEVAL = Pinned(
    "offenseval",
    "idontflow/OLID/66fa62b22d57965986884d6b1491da2aed452f07",
    {
        "olid-training-v1.0.tsv": "907e186e75876f1a77aeff72c97c988bdcd533493926567f7206da6f82f45ae9",
        "testset-levela.tsv": "6ba3269424e3373fc8bb9fc05c884a4545c7699c8a1386bbf5b282478af238a9",
        "labels-levela.csv": "81e61a1d5eff67b048d8ae3fd8b5a6bcc7259c7e05a2ddfd1ca62d77f3e48626",
    },
)
CONSTRAINT = Pinned(
    "constraint",
    "diptamath/covid_fake_news/030deba36d118c124709fd72d7d5f14c7bc69053/data",
    {
        "Constraint_Train.csv": "441f3985bb76eb69d1e488cf292f80add96c4dddfa43ba7c060889607837ddce",
        "Constraint_Val.csv": "c610931d0641fe1d9b9495c453f99ae7aa45bf294c7db6333ec84ecebb0b6c3c",
        "english_test_with_labels.csv": "7152fc681884a22013218c5dd9a73c6fd99d4b084705723e1e49d18c97ca8281",
    },
)


def _corpus(name: str, classes: tuple[str, str], splits: Mapping[str, Iterable[Record]]) -> Corpus:
    """Makes a corpus of fixed splits whose second class is the harmful one."""
    rows = {split: list(records) for split, records in splits.items()}
    codes = {label.lower(): code for code, label in enumerate(classes)}
    made = {}
    for split, records in rows.items():
        for record in records:
            if record.label not in codes:
                raise CamoError(f"In {name}, row {record.id} has the label {record.label!r}, not one of {classes}.")
        labels = np.array([codes[record.label] for record in records], np.int32)
        made[split] = Split(records, np.ones(len(records), bool), labels)
    digest = xxh3_128_hexdigest(repr(rows).encode())
    return Corpus(name, Classes(classes, classes[1:], numbered=True), made, digest)


def _offenseval(data_dir: PathLike | None) -> Corpus:
    from sklearn.model_selection import train_test_split

    training, test_texts, test_labels = locate(OFFENSEVAL, data_dir)
    records = list(Reader([DataFile(training)], DataOptions(text_column="tweet", label_column="subtask_a")))
    distinct: dict[str, Record] = {}
    for record in records:
        distinct.setdefault(record.text, record)
    kept = [record for record in distinct.values() if len(record.text) >= SHORTEST_TRAINING_TEXT]
    train, validation = train_test_split(kept, test_size=0.1, random_state=42, stratify=[row.label for row in kept])
    labels = {row[0]: row[-1].lower() for row in csv.reader(test_labels.read_text("utf-8-sig").split())}
    test = [
        row._replace(label=labels.get(row.id, ""))
        for row in Reader([DataFile(test_texts)], DataOptions(), needs_label=False)
    ]
    return replace(
        _corpus("offenseval", ("NOT", "OFF"), {"train": train, "validation": validation, "test": test}),
        dropped={"duplicate or too short": len(records) - len(kept)},
        credit="OLID, the OffensEval 2019 corpus (Zampieri et al. 2019), labelled by crowd workers.",
        terms="Its authors ask for citation and state no licence.",
    )


def _constraint(data_dir: PathLike | None) -> Corpus:
    readers = (Reader([DataFile(path)], DataOptions()) for path in locate(CONSTRAINT, data_dir))
    return replace(
        _corpus("constraint", ("real", "fake"), dict(zip(("train", "validation", "test"), readers, strict=True))),
        credit="The Constraint 2021 COVID-19 fake news corpus (Patwa et al. 2021), labelled by its authors.",
        terms="Its repository has an MIT licence file, and states no terms for the posts themselves.",
    )


def _demo(data_dir: PathLike | None) -> Corpus:
    options = DataOptions(positive=("abusive",))
    readers = {"train": Reader([DataFile(Path(__file__).with_name("demo.jsonl"))], options)}
    corpus = assemble("demo", readers, options, draw=("validation", "test"), seed=0)
    return replace(
        corpus,
        classes=corpus.classes._replace(numbered=True),
        credit="camo's demo corpus, model-written and model-labelled. It is for trying the tools, not for conclusions.",
        terms="Apache-2.0.",
    )


BUILT_IN: dict[str, Callable[[PathLike | None], Corpus]] = {
    "offenseval": _offenseval,
    "constraint": _constraint,
    "demo": _demo,
}
