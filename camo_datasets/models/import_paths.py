"""Finds the model that a user names as module:function."""

import pkgutil
import re
import sys
from pathlib import Path
from typing import Any

from camo_datasets.errors import CamoError

_IMPORT_PATH = re.compile(r"(?:\./)?(?P<module>[\w./]+?)(?:\.py)?:(?P<name>[\w.]+)")


def import_path(model: str) -> str | None:
    """Turns a name such as ./filters/mine.py:score into filters.mine:score. Any other kind of name gives None."""
    found = _IMPORT_PATH.fullmatch(model)
    if not found:
        return None
    module = found["module"].replace("/", ".")
    return f"{module}:{found['name']}"


def resolve_model(model: str) -> Any:
    """Imports what module:name stands for. Any other name is returned as it is."""
    path = import_path(model)
    if not path:
        return model
    sys.path.insert(0, str(Path.cwd()))  # `python -m` does the same, so that the user's own file is found.
    try:
        return pkgutil.resolve_name(path)
    except (Exception, SystemExit) as error:
        raise CamoError(f"{path} can't be imported from this folder: {error!r}.") from None
