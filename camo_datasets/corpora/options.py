"""What a user can say about their data, and how the functions that users call take those options."""

import codecs
import inspect
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from camo_datasets.engine import Camouflage
from camo_datasets.errors import CamoError, as_list, check_bool, check_int, check_type, flag, unknown

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


@dataclass(frozen=True)
class DataOptions:
    """How to read the data. These are keywords of `load_dataset`, `audit`, `build` and `sweep`, and flags too.

    Args:
        text_column: The column of texts, if its name isn't a usual one.
        label_column: The column of labels, if its name isn't a usual one.
        keep_columns: Further columns to carry into a built dataset, as text.
        positive: The harmful labels, in the data and in the model.
        encoding: A text file's encoding, such as cp1252 or utf-16.
        header_row: The number of the row with the column names, if there is a title above it.
        sheet: The sheet of a workbook.
        split: Read only this split of a dataset.
        literal_quotes: Whether the quotes in a CSV or TSV file are part of the texts, and don't enclose fields.
        drop_unlabelled: Leave out and count the rows whose label is missing, or is a placeholder such as "unsure".
        data_dir: A folder with a built-in corpus's files. The default is the variable CAMO_DATA_DIR.
    """

    text_column: str | None = None
    label_column: str | None = None
    keep_columns: tuple[str, ...] = ()
    positive: tuple[str, ...] = ()
    encoding: str = "utf-8"
    header_row: int | None = None
    sheet: str | None = None
    split: str | None = None
    literal_quotes: bool | None = None
    drop_unlabelled: bool = False
    data_dir: str | None = None

    def __post_init__(self) -> None:
        given = {name: value for name, value in vars(self).items() if value is not None}
        checks: dict[str, Callable[[str, Any], Any]] = {
            **dict.fromkeys(("text_column", "label_column", "split"), _check_name),
            **dict.fromkeys(("literal_quotes", "drop_unlabelled"), check_bool),
            "sheet": lambda option, value: check_type(option, value, str),
            "header_row": lambda option, value: check_int(option, value, least=1),
            "data_dir": check_path,
        }
        vars(self).update({name: check(name, given[name]) for name, check in checks.items() if name in given})
        for name in ("keep_columns", "positive"):
            vars(self)[name] = tuple(_check_name(name, value) for value in as_list(given.get(name)))
        try:
            codecs.lookup(self.encoding)
            "".encode(self.encoding)  # Refuses codecs such as hex, which aren't for text.
        except (LookupError, TypeError):
            raise CamoError(f"{flag('encoding')} must name an encoding, not {self.encoding!r}.") from None


def _check_name(option: str, value: object) -> str:
    """A column, a label or a split, which may be named by a number."""
    if not isinstance(value, str) and (isinstance(value, Iterable) or callable(value)):
        raise CamoError(f"{flag(option)} takes a name or a number, not {type(value).__name__}.")
    return str(value)


def check_path(option: str, value: object) -> str:
    return os.fspath(value) if isinstance(value, os.PathLike) else check_type(option, value, str)


def argument_docs(documented: Any) -> dict[str, str]:
    """What the Args section of a function's or a class's docstring says of each argument."""
    section = (inspect.getdoc(documented) or "").partition("\nArgs:\n")[2].partition("\n\n")[0]
    entries = re.findall(r"^ {4}(\w+): (.*(?:\n {8}.*)*)", section, re.MULTILINE)
    return {name: " ".join(about.split()) for name, about in entries}


def checks_option_names(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Refuses a keyword that is neither the function's own nor a data or camouflage option, and lists all that are."""
    own = [name for name, one in inspect.signature(function).parameters.items() if one.kind != one.VAR_KEYWORD]

    @wraps(function)
    def checked(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        _check_names(kwargs, own)
        return function(*args, **kwargs)

    return checked


def _check_names(given: Iterable[str], own: Iterable[str] = ()) -> None:
    known = [*own, *(option.name for kind in (DataOptions, Camouflage) for option in fields(kind))]
    if stray := set(given).difference(known):
        raise unknown("option", min(stray), known)


def split_options(options: Mapping[str, Any]) -> tuple[DataOptions, Camouflage]:
    """Sorts a user's keywords into those about the data and those about the camouflage."""
    _check_names(options)
    data, camouflage = (
        {option.name: options[option.name] for option in fields(kind) if option.name in options}
        for kind in (DataOptions, Camouflage)
    )
    return DataOptions(**data), Camouflage(**camouflage)
