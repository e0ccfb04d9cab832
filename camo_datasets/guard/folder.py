"""A saved guard: guard.json, beside its models' files.

Saving never writes over a file. New files get free names, guard.json is then replaced in one step, and only after that
are the earlier guard's own files removed. So a save that fails leaves the folder as it was.
"""

import hashlib
import json
import logging
import os
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any, Literal

from camo_datasets.checks import check_fields
from camo_datasets.errors import CamoError, needs_full_install
from camo_datasets.files import PathLike, atomic_write, stored_json
from camo_datasets.guard.calibration import Calibration, Lookalike
from camo_datasets.guard.members import SCORING_OPTIONS, Member, load_exported_member, load_unexported_member
from camo_datasets.models.blocklist_file import read_blocklist, write_blocklist
from camo_datasets.models.blocklist_version_1 import read_version_1
from camo_datasets.models.kinds.service import is_url
from camo_datasets.models.onnx.export import Export
from camo_datasets.models.options import ModelOptions
from camo_datasets.models.terms import Terms
from camo_datasets.restore import Restorer

logger = logging.getLogger(__name__)

GUARD_FILE = "guard.json"

FORMAT_VERSION = 2  # It adds several models and languages, the allowed phrases, and the calibration.
_BLOCKLIST = "blocklist.txt"
_MODEL = "model"
_EXPORT = "onnx"


def is_guard_folder(model: object) -> bool:
    return isinstance(model, str | os.PathLike) and os.path.isfile(Path(model, GUARD_FILE).expanduser())  # noqa: PTH113


def _inside(folder: PathLike, place: str | None) -> Path:
    """Only the name counts, so that a guard.json can't point outside its folder."""
    name = Path(place or "").name
    return Path(folder).expanduser() / ("" if name == ".." else name)


def _wont_export(model: Path, reason: object) -> str:
    return f"The model {model} can't be exported to ONNX. {reason}"


@dataclass(frozen=True)
class SavedModel:
    """One of a saved guard's models.

    Attributes:
        kind: A function isn't saved, and must be given again.
        place: A URL, the name of a file or folder beside guard.json, or a function's `module:name` if it has one.
        scoring: `positive`, and the options that decide its scores.
        digest: Of the files as camo wrote them. It is None if they are the user's own.
        export: The name of the folder beside guard.json that has its export to ONNX.
        export_digest: Of that folder as camo wrote it.
        export_failure: Why it has no export, if one was tried.
    """

    kind: Literal["blocklist", "blocklist of format 1", "files", "service", "function"]
    place: str | None
    scoring: dict[str, Any] = field(default_factory=dict)
    digest: str | None = None
    export: str | None = None
    export_digest: str | None = None
    export_failure: str | None = None

    @property
    def digests(self) -> dict[str | None, str | None]:
        """By the name of each of its files or folders."""
        return {self.place: self.digest, self.export: self.export_digest}

    def path_in(self, folder: PathLike) -> Path:
        return _inside(folder, self.place)

    def load_files(self, folder: PathLike, positive: Sequence[str], options: ModelOptions) -> Member:
        """Loads a transformers model, from its export if it has one."""
        files = self.path_in(folder)
        if self.export:
            return load_exported_member(files, positive, options, _inside(folder, self.export))
        problem = f"The model {files} has no export. To make one, run `camo guard` on {folder} in the full install."
        if self.export_failure:
            problem = _wont_export(files, self.export_failure)
        return load_unexported_member(files, positive, options, problem)

    def source(self, folder: PathLike) -> Any:
        """What to load it from."""
        if self.kind == "blocklist":
            return read_blocklist(self.path_in(folder))
        if self.kind == "blocklist of format 1":
            return read_version_1(self.path_in(folder))
        return self.path_in(folder) if self.kind == "files" else self.place


@dataclass(frozen=True)
class SavedGuard:
    """The contents of guard.json."""

    models: Sequence[SavedModel]
    restorers: Sequence[Restorer]
    allow: Sequence[str] = ()
    thresholds: Mapping[str, float] = field(default_factory=dict)
    calibration: Calibration = field(default_factory=Calibration)

    @classmethod
    def read(cls, folder: PathLike) -> "SavedGuard":
        file = Path(folder, GUARD_FILE).expanduser()
        with stored_json(file, file, newest=FORMAT_VERSION, advice="Write it again with Guard.save") as state:
            saved = _from_format_1(state) if state["format_version"] == 1 else _from_format_2(state)
            for record in (saved, saved.calibration, *saved.models):
                check_fields(record)
            if not saved.models or not saved.restorers:
                raise ValueError("It has no model or no restorer.")
        return saved

    def write(self, folder: Path) -> None:
        contents = {"format_version": FORMAT_VERSION, **vars(self)}
        contents["models"] = [vars(model) for model in self.models]
        contents["restorers"] = [restorer.to_dict() for restorer in self.restorers]
        contents["calibration"] = vars(self.calibration)
        with atomic_write(folder / GUARD_FILE) as draft:
            draft.write_text(json.dumps(contents, allow_nan=False) + "\n", "utf-8")


def _scoring(stored: Mapping[str, Any]) -> dict[str, Any]:
    return {name: stored[name] for name in ("positive", *SCORING_OPTIONS)}


def _from_format_1(state: Mapping[str, Any]) -> SavedGuard:
    """Its own threshold could make the guard weaker than its model, so it is left out."""
    place = state["model"]
    if not 0 < state["threshold"] <= 1:
        raise ValueError("The threshold is out of range.")
    kind: Any = "function" if place is None else "service" if is_url(place) else "files"
    model = SavedModel("blocklist of format 1" if place == _BLOCKLIST else kind, place, _scoring(state["scoring"]))
    return SavedGuard([model], [Restorer.from_dict(state["restorer"])])


def _from_format_2(state: Mapping[str, Any]) -> SavedGuard:
    models = [
        SavedModel(**model | {"scoring": model["scoring"] and _scoring(model["scoring"])}) for model in state["models"]
    ]
    learnt = dict(state["calibration"])
    for table in ("terms", "community", "patterns"):
        learnt[table] = {word: float(value) for word, value in learnt.get(table, {}).items()}
    learnt["lookalikes"] = [Lookalike(*one) for one in learnt["lookalikes"]]
    restorers = [Restorer.from_dict(one) for one in state["restorers"]]
    return SavedGuard(models, restorers, state["allow"], state["thresholds"], Calibration(**learnt))


def _digest(path: Path) -> str:
    """Of a file's contents, or of the names and sizes of a folder's files, which may be large."""
    if path.is_file():
        return hashlib.sha256(path.read_bytes()).hexdigest()
    listing = sorted(
        (file.relative_to(path).as_posix(), file.stat().st_size) for file in path.rglob("*") if file.is_file()
    )
    return hashlib.sha256(repr(listing).encode()).hexdigest()


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()


def _names(folder: Path, name: str) -> Iterator[Path]:
    """blocklist.txt, blocklist-2.txt, and so on."""
    first = folder / name
    yield first
    yield from (first.with_stem(f"{first.stem}-{number}") for number in count(2))


def _has_terms(file: Path, terms: Terms) -> bool:
    with suppress(CamoError):
        return file.is_file() and read_blocklist(file).lines == terms.lines
    return False


def _import_path(function: Any) -> str | None:
    module = getattr(function, "__module__", None)
    name = getattr(function, "__qualname__", "<")
    return f"{module}:{name}" if module not in (None, "__main__") and "<" not in name else None


class _Saving:
    """One save into a folder, which remembers what it has written."""

    def __init__(self, folder: Path, earlier: Sequence[SavedModel], export: bool) -> None:
        self._folder = folder
        self.written = list[Path]()
        self._digests = {name: digest for model in earlier for name, digest in model.digests.items()}
        self._export = export

    def model(self, model: Member | Terms) -> SavedModel:
        if isinstance(model, Terms):
            file = next(
                one for one in _names(self._folder, _BLOCKLIST) if not os.path.lexists(one) or _has_terms(one, model)
            )
            if file.exists():  # It stays as it is, with its comments.
                return SavedModel("blocklist", file.name, digest=self._digests.get(file.name))
            self.written.append(file)
            write_blocklist(model, file)
            return SavedModel("blocklist", file.name, digest=_digest(file))
        if model.adapter.save is None:
            return SavedModel("function", _import_path(model.source), model.scoring)
        if is_url(model.source):
            return SavedModel("service", model.adapter.save(self._folder), model.scoring)
        saved = self._files(model, model.adapter.save)
        if model.export:
            return self._with_kept_export(saved, model.export, model.options)
        return self._with_new_export(saved, model) if self._export else saved

    def _new_folder(self, name: str) -> Path:
        new = next(one for one in _names(self._folder, name) if not os.path.lexists(one))
        new.mkdir()
        self.written.append(new)
        return new

    def _files(self, model: Member, save: Callable[[Path], str]) -> SavedModel:
        source = model.source
        if isinstance(source, Path) and source.is_dir() and self._folder in (source, source.parent):
            name = "." if source == self._folder else source.name
            return SavedModel("files", name, model.scoring, self._digests.get(name))
        own = self._new_folder(_MODEL)
        save(own)
        return SavedModel("files", own.name, model.scoring, _digest(own))

    def _with_kept_export(self, saved: SavedModel, export: Export, options: ModelOptions) -> SavedModel:
        if export.folder.parent == self._folder:
            own = export.folder
            digest = self._digests.get(export.folder.name)
        else:
            own = self._new_folder(_EXPORT)
            export.copy(own)
            digest = _digest(own)
        with suppress(CamoError):
            if Export.open(own, saved.path_in(self._folder), options).manifest == export.manifest:
                return replace(saved, export=own.name, export_digest=digest)
        raise CamoError(f"The model in {export.model} has changed since the guard was loaded. Load the guard again.")

    def _with_new_export(self, saved: SavedModel, model: Member) -> SavedModel:
        with needs_full_install():
            from camo_datasets.models.onnx.exporting import export_model

        own = self._new_folder(_EXPORT)
        files = saved.path_in(self._folder)
        try:
            export_model(files, model.options, own)
        except CamoError as error:
            _remove(own)
            logger.warning("%s The guard runs it in torch, so it needs the full install.", _wont_export(files, error))
            return replace(saved, export_failure=str(error))
        return replace(saved, export=own.name, export_digest=_digest(own))


def save_guard(folder: PathLike, models: Sequence[Member | Terms], settings: SavedGuard, *, export: bool) -> None:
    """Writes the models' files and guard.json, or nothing. `settings` has all but the models."""
    path = Path(folder).expanduser().resolve()
    earlier = SavedGuard.read(path).models if is_guard_folder(path) else []
    saving = _Saving(path, earlier, export)
    try:
        path.mkdir(parents=True, exist_ok=True)
        saved = [saving.model(model) for model in models]
        replace(settings, models=saved).write(path)
    except BaseException as error:
        for new in saving.written:
            _remove(new)
        if isinstance(error, OSError):
            raise CamoError(f"The guard can't be saved in {folder}: {error.strerror}. Nothing was changed.") from None
        raise
    in_use = {name for model in saved for name in model.digests}
    for name, digest in (entry for model in earlier for entry in model.digests.items()):
        old = _inside(path, name)
        if digest and name not in in_use and old != path and _digest(old) == digest:
            _remove(old)
