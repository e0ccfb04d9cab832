"""What a user can say about their data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from camo_datasets.checks import as_list, check_fields, check_positive
from camo_datasets.engine.config import CamouflageConfig
from camo_datasets.entry_points import check_option_names, options_of, take_options
from camo_datasets.errors import CamoError, flag
from camo_datasets.files import PathLike
from camo_datasets.labels import Label

LABEL_OPTIONS = ("label_column", "label_columns", "label_threshold", "unlabelled", "drop_unlabelled")


@dataclass(frozen=True, kw_only=True)
class DataOptions:
    """How to read the data.

    Args:
        text_column: The column of texts, if its name isn't a usual one.
        label_column: The column of labels, if its name isn't a usual one.
        label_columns: Several columns of 0 and 1, as in Jigsaw's data. A row is harmful if any of them has a 1.
        label_threshold: The labels are scores from 0 to 1, and a row is harmful from this score up.
        unlabelled: For an audit: the rows have no labels, whatever their other columns look like.
        keep_columns: Further columns to carry into a built dataset, as text.
        positive: The harmful labels, in the data and in the model.
        encoding: A text file's encoding, such as cp1252 or utf-16.
        header_row: The number of the row with the column names, if there is a title above it.
        sheet: The sheet of a workbook.
        split: Read only this split of a dataset.
        literal_quotes: Whether the quotes in a CSV or TSV file are part of the texts, and don't enclose fields.
        drop_unlabelled: Leave out and count the rows whose label is missing, or is a placeholder such as "unsure".
        data_dir: A folder with a built-in corpus's files, in place of the variable CAMO_DATA_DIR.
    """

    text_column: str | int | None = None
    label_column: str | int | None = None
    label_columns: Sequence[str] = ()
    label_threshold: float | None = None
    unlabelled: bool = False
    keep_columns: str | Sequence[str] | None = None
    positive: Label | Sequence[Label] | None = None
    encoding: str = "utf-8"
    header_row: int | None = None
    sheet: str | None = None
    split: str | None = None
    literal_quotes: bool | None = None
    drop_unlabelled: bool = False
    data_dir: PathLike | None = None

    def __post_init__(self) -> None:
        check_fields(self)
        check_positive(header_row=self.header_row)
        if self.label_threshold is not None and not 0 < self.label_threshold <= 1:
            raise CamoError(f"{flag('label_threshold')} must be above 0 and at most 1, not {self.label_threshold}.")
        if self.label_columns and (self.label_column is not None or len(self.label_columns) == 1):
            raise CamoError(f"Name one column with {flag('label_column')}, or several with {flag('label_columns')}.")
        if self.unlabelled and (self.named_label_columns or self.label_threshold or self.drop_unlabelled):
            raise CamoError(f"With {flag('unlabelled')} no label is read, so leave out the options about labels.")
        try:
            "".encode(self.encoding)
        except LookupError:
            raise CamoError(f"{flag('encoding')} must name an encoding, not {self.encoding!r}.") from None

    @property
    def named_label_columns(self) -> list[str | int]:
        return [*as_list(self.label_column), *self.label_columns]

    @property
    def positive_labels(self) -> tuple[str, ...]:
        return tuple(map(str, as_list(self.positive)))


def split_options(options: Mapping[str, Any]) -> tuple[DataOptions, CamouflageConfig]:
    """Sorts a user's keywords into those about the data and those about the camouflage."""
    check_option_names(options, [*options_of(CamouflageConfig), *options_of(DataOptions)])
    data_options, others = take_options(DataOptions, options)
    return data_options, CamouflageConfig(**others)
