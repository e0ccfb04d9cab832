"""Opens a saved guard whose models include functions, of which guard.json has only the `module:name`.

Importing runs code, and a guard.json may be a stranger's. So it can name only the user's own code.
"""

import inspect
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from camo_datasets.errors import CamoError
from camo_datasets.guard.folder import SavedGuard
from camo_datasets.models.import_paths import resolve_model

_PLACE = re.compile(r"(?P<module>\w+(?:\.\w+)*):(?P<name>\w+)").fullmatch


def _own_file(module: str, folder: Path) -> Path | None:
    """Returns the module's file, if that is under the current directory and didn't come with the guard."""
    stem = Path.cwd().joinpath(*module.split("."))
    file = next((one for one in (stem / "__init__.py", stem.with_suffix(".py")) if one.is_file()), None)
    return file if file and not file.resolve().is_relative_to(folder.expanduser().resolve()) else None


def _own_function(place: str | None, folder: Path) -> Any:
    """Returns what the place names, or None unless that is the user's own."""
    found = _PLACE(place or "")
    file = found and _own_file(found["module"], folder)
    if not found or not file:
        return None
    # A module that is loaded already, such as os, is found before a file of the same name.
    loaded_from = resolve_model(f"{found['module']}:__file__")
    function = resolve_model(found[0])
    is_definition = inspect.isroutine(function) or inspect.isclass(function)
    is_imported = inspect.ismodule(function) or (is_definition and function.__module__ != found["module"])
    return function if file.samefile(loaded_from) and not is_imported else None


def saved_functions(folder: str, given: Sequence[str]) -> list[Any]:
    """Returns what `Guard.load` needs as its `model`.

    Args:
        folder: The saved guard.
        given: The `module:name` of each of its functions, if the user has typed them.
    """
    places = [model.place for model in SavedGuard.read(folder).models if model.kind == "function"]
    if given and len(given) != len(places):
        raise CamoError(f"The guard in {folder} has {len(places)} functions, and --model names {len(given)}.")
    if given:
        return list(map(resolve_model, given))
    functions = []
    for place in places:
        if (function := _own_function(place, Path(folder))) is None:
            raise CamoError(
                f"The guard in {folder} needs {f'the function {place!r}' if place else 'a function'}, which isn't "
                "saved with it. camo imports one unasked only if it is defined under the current directory, and "
                "outside the guard's folder. Name it with --model MODULE:NAME."
            )
        functions.append(function)
    return functions
