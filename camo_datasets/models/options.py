"""What a user can say about their model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from camo_datasets.checks import check_fields, check_positive
from camo_datasets.entry_points import options_of, take_options
from camo_datasets.errors import CamoError, flag
from camo_datasets.labels import Label
from camo_datasets.models.answers import SavedAnswers

TRANSFORMER_OPTIONS = ("max_length", "device", "trust_remote_code")
SERVICE_OPTIONS = ("service_model", "rate", "concurrency")
INTERNAL_OPTIONS = ("progress", "saved")  # camo sets these, and the user doesn't.


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    """How to load and call a model, and how to read its answers.

    Args:
        label_map: Which of the data's labels each of the model's labels means.
        threshold: Flag a text when its score for harm is at least this.
        multi_label: The model's outputs are independent of each other, though it doesn't say so.
        max_length: Truncate the texts to this many tokens.
        device: Where to run the model, such as cpu or cuda:1. The default is a GPU if there is one.
        trust_remote_code: Run code that comes with the model.
        service_model: For a URL, the name of the model to ask for.
        rate: For a URL, the most requests a second (default: 10).
        concurrency: For a URL, the most requests at once (default: 8).
    """

    label_map: Mapping[Label, Label] | None = None
    threshold: float | None = None
    multi_label: bool = False
    max_length: int | None = None
    device: str | None = None
    trust_remote_code: bool = False
    service_model: str | None = None
    rate: float | None = None
    concurrency: int | None = None
    progress: bool = False
    saved: SavedAnswers | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        check_fields(self)
        check_positive(max_length=self.max_length, rate=self.rate, concurrency=self.concurrency)
        vars(self)["label_map"] = {str(ours): str(theirs) for ours, theirs in (self.label_map or {}).items()}

    def refuse_all_but(self, allowed: tuple[str, ...], kind: str) -> None:
        """An option that a kind of model would ignore is a mistake."""
        for name in (*TRANSFORMER_OPTIONS, *SERVICE_OPTIONS):
            if getattr(self, name) and name not in allowed:
                raise CamoError(f"{flag(name)} doesn't apply to {kind}.")


MODEL_OPTIONS = tuple(options_of(ModelOptions, without=INTERNAL_OPTIONS))


def take_model_options(options: Mapping[str, Any]) -> tuple[ModelOptions, dict[str, Any]]:
    """Sorts a user's keywords into those about the model and the rest."""
    return take_options(ModelOptions, options)
