"""A saved guard: guard.json, beside its model."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from camo_datasets.errors import check_fields
from camo_datasets.files import PathLike, atomic_write, stored_json
from camo_datasets.models.kinds.service import is_url
from camo_datasets.restore import Restorer

GUARD_FILE = "guard.json"
# Those that decide a model's scores. The others, such as its device, are chosen again where it is loaded.
SCORING_OPTIONS = ("label_map", "threshold", "multi_label", "max_length", "service_model")

_FORMAT = 1


def is_guard_folder(model: object) -> bool:
    return isinstance(model, str | os.PathLike) and os.path.isfile(Path(model, GUARD_FILE).expanduser())  # noqa: PTH113


@dataclass(frozen=True)
class SavedGuard:
    model: str | None  # A URL, or a path inside the folder. None for a function, which can't be saved.
    scoring: dict[str, Any]  # `positive`, and the scoring options.
    threshold: float
    restorer: Restorer

    def write(self, folder: Path) -> None:
        contents = {"format_version": _FORMAT, **vars(self), "restorer": self.restorer.to_dict()}
        with atomic_write(folder / GUARD_FILE) as draft:
            draft.write_text(json.dumps(contents) + "\n", "utf-8")

    @classmethod
    def read(cls, folder: PathLike) -> "SavedGuard":
        file = Path(folder, GUARD_FILE).expanduser()
        with stored_json(file, file, newest=_FORMAT, advice="Write it again with Guard.save") as state:
            scoring = {name: state["scoring"][name] for name in ("positive", *SCORING_OPTIONS)}
            saved = cls(state["model"], scoring, state["threshold"], Restorer.from_dict(state["restorer"]))
            check_fields(saved)
            if not 0 < saved.threshold <= 1:
                raise ValueError("The threshold is out of range.")
        return saved

    def model_in(self, folder: PathLike) -> str | Path | None:
        if self.model is None or is_url(self.model):
            return self.model
        return Path(folder).expanduser() / Path(self.model).name
