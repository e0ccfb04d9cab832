"""Names a run's model, data and folder, and keeps one run from overwriting another."""

import hashlib
import json
import os
import re
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from camo_datasets.data.reader.sources import is_file_list
from camo_datasets.errors import CamoError
from camo_datasets.files import write_lock
from camo_datasets.models.kinds.service import is_url, without_secrets
from camo_datasets.results.run import MODEL_FOLDER, RESULTS_FILE, Run, report_folder

RUNS = Path("runs")
_LOCK_FILE = ".lock"


def _public_name(name: Any) -> str:
    """A Hub id as it is, and of a path only the end: settings get published."""
    path = Path(name).expanduser().resolve()
    if not path.exists():
        return os.fspath(name)
    return f"{path.parent.name}-{path.name}" if path.name == MODEL_FOLDER else path.name


def describe_model(model: Any) -> dict[str, str]:
    if not isinstance(model, str | os.PathLike):
        loaded_from = getattr(getattr(model, "model", None), "name_or_path", None)
        own_name = getattr(model, "__qualname__", type(model).__name__)
        return {"model": _public_name(loaded_from) if loaded_from else own_name}
    if is_url(model) or not (path := Path(model).expanduser()).exists():
        return {"model": without_secrets(os.fspath(model))}
    digest = hashlib.sha256()
    for file in sorted(file for file in (path.iterdir() if path.is_dir() else [path]) if file.is_file()):
        with file.open("rb") as contents:
            hashlib.file_digest(contents, lambda: digest)
    return {"model": _public_name(model), "model_digest": digest.hexdigest()[:16]}


def describe_data(data: Any) -> str:
    if is_file_list(data):
        return describe_data(data[0]) + (f" and {len(data) - 1} more" if len(data) > 1 else "")
    if not isinstance(data, str | os.PathLike):
        return type(data).__name__
    return Path(data).name if re.search(r"[*?[]", os.fspath(data)) else _public_name(data)


def default_folder(run: Run) -> Path:
    """The same for the same settings, so that repeating a command finds its run."""
    digest = hashlib.sha256(json.dumps(run.settings, sort_keys=True).encode()).hexdigest()[:8]
    names = (Path(run.settings["data"]).stem, run.settings["model"].rpartition("/")[2])
    return report_folder(RUNS, "-".join((run.kind, *names, digest)))


def earlier_run(run: Run, folder: Path) -> Run | None:
    """The run that is already in the folder, if any. One with other settings, or other files, is refused."""
    if (folder / RESULTS_FILE).exists():
        earlier = Run.load(folder)
        if earlier.kind == "audit" and not earlier.reports:  # It was cut short, and has nothing to lose.
            return None
        before, now = (one.settings | {"kind": one.kind} for one in (earlier, run))
        if differing := [key for key in now if before.get(key) != now[key]]:
            changes = "; ".join(f"{key} was {before.get(key)}, is {now[key]}" for key in differing[:3])
            raise CamoError(f"{folder} holds a run with other settings ({changes}). Choose another --out.")
        return earlier
    if folder.is_file() or (folder.is_dir() and any(not file.name.startswith(".") for file in folder.iterdir())):
        raise CamoError(f"{folder} is neither empty nor a run of camo's. Choose another --out.")
    return None


def locked(folder: Path) -> AbstractContextManager[None]:
    return write_lock(folder / _LOCK_FILE, folder)
