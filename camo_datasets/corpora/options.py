"""What a user can say about their data."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from camo_datasets.errors import unknown
from camo_datasets.variants import Camouflage


def _option(default: Any, about: str) -> Any:
    return field(default=default, metadata={"help": about})


@dataclass(frozen=True)
class DataOptions:
    """Keywords of `load_dataset`, `audit` and `build`, and flags of the commands."""

    text_column: str | None = _option(None, "the column of texts, if its name isn't a usual one")
    label_column: str | None = _option(None, "the column of labels, if its name isn't a usual one")
    keep_columns: tuple[str, ...] = _option((), "further columns to carry into a built dataset, as text")
    positive: tuple[str, ...] = _option((), "the harmful labels, in the data and in the model")
    encoding: str = _option("utf-8", "a text file's encoding, such as cp1252 or utf-16")
    header_row: int | None = _option(None, "the row with the column names, if there is a title above it")
    sheet: str | None = _option(None, "the sheet of a workbook")
    split: str | None = _option(None, "read only this split of a dataset")
    literal_quotes: bool = _option(False, "quotes in a CSV or TSV file are part of the text")
    drop_unlabelled: bool = _option(False, "drop and count rows with no label instead of stopping")
    data_dir: str | None = _option(None, "a folder with a built-in corpus's files (default: CAMO_DATA_DIR)")

    def __post_init__(self) -> None:
        for name in ("keep_columns", "positive"):
            value = getattr(self, name)
            values = value if isinstance(value, list | tuple | set) else () if value is None else (value,)
            object.__setattr__(self, name, tuple(map(str, values)))


def split_options(options: Mapping[str, Any]) -> tuple[DataOptions, Camouflage]:
    """Sorts a user's keywords into those about the data and those about the camouflage."""
    data, camouflage = ([item.name for item in fields(kind)] for kind in (DataOptions, Camouflage))
    if stray := options.keys() - {*data, *camouflage}:
        raise unknown("option", min(stray), data + camouflage)
    return (
        DataOptions(**{name: options[name] for name in data if name in options}),
        Camouflage(**{name: options[name] for name in camouflage if name in options}),
    )


def flag(option: str, value: object = "") -> str:
    """An option as a message names it, for both kinds of user."""
    typed = f"--{option.replace('_', '-')} {value}".strip()
    return f"{typed} ({option}= in Python)"
