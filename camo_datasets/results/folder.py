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
    """Returns a Hub id as it is, and only the end of a path, because a run's settings get published."""
    path = Path(name).expanduser().resolve()
    if not path.exists():
        return os.fspath(name)
    return f"{path.parent.name}-{path.name}" if path.name == MODEL_FOLDER else path.name


def describe_model(model: Any) -> dict[str, str]:
    """Returns the settings that identify a model: its name and, if it is on disk, a digest of its files."""
    if not isinstance(model, str | os.PathLike):
        loaded_from = getattr(getattr(model, "model", None), "name_or_path", None)
        own_name = getattr(model, "__qualname__", type(model).__name__)
        return {"model": _public_name(loaded_from) if loaded_from else own_name}
    path = Path(model).expanduser()
    if is_url(model) or not path.exists():
        return {"model": without_secrets(os.fspath(model))}
    digest = hashlib.sha256()
    entries = sorted(path.iterdir()) if path.is_dir() else [path]
    for file in filter(Path.is_file, entries):
        with file.open("rb") as contents:
            hashlib.file_digest(contents, lambda: digest)
    return {"model": _public_name(model), "model_digest": digest.hexdigest()[:16]}


def describe_data(data: Any) -> str:
    """Returns a name for the data that may be published."""
    if is_file_list(data):
        others = f" and {len(data) - 1} more" if len(data) > 1 else ""
        return describe_data(data[0]) + others
    if not isinstance(data, str | os.PathLike):
        return type(data).__name__
    is_pattern = re.search(r"[*?[]", os.fspath(data))
    return Path(data).name if is_pattern else _public_name(data)


def default_folder(run: Run) -> Path:
    """Names a folder for the run's settings, so that repeating a command finds its run."""
    digest = hashlib.sha256(json.dumps(run.settings, sort_keys=True).encode()).hexdigest()[:8]
    data = Path(run.settings["data"]).stem
    model = run.settings["model"].rpartition("/")[2]
    return report_folder(RUNS, f"{run.kind}-{data}-{model}-{digest}")


def earlier_run(run: Run, folder: Path) -> Run | None:
    """Returns the run that is already in the folder, if any. A folder with another run or other files is refused."""
    if (folder / RESULTS_FILE).exists():
        earlier = Run.load(folder)
        if earlier.kind == "audit" and not earlier.reports:  # It was cut short, and has nothing to lose.
            return None
        before = earlier.settings | {"kind": earlier.kind}
        now = run.settings | {"kind": run.kind}
        if differing := [key for key in now if before.get(key) != now[key]]:
            changes = "; ".join(f"{key} was {before.get(key)}, is {now[key]}" for key in differing[:3])
            raise CamoError(f"{folder} holds a run with other settings ({changes}). Choose another --out.")
        return earlier
    has_files = folder.is_dir() and any(not file.name.startswith(".") for file in folder.iterdir())
    if folder.is_file() or has_files:
        raise CamoError(f"{folder} is neither empty nor a run of camo's. Choose another --out.")
    return None


def locked(folder: Path) -> AbstractContextManager[None]:
    """Keeps other processes from writing to the run's folder."""
    return write_lock(folder / _LOCK_FILE, folder)
