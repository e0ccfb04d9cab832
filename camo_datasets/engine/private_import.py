"""Loads camo's own copies of AugLy's and pyleetspeak's modules, so that using them changes nothing in the process.

Imported in the usual way, both draw from Python's global random generator, which other threads share. AugLy also needs
the system library libmagic, which its text functions never call, and pyleetspeak's `__init__` downloads data. The
copies run the installed code unchanged, but its imports of those modules get stand-ins.
"""

import builtins
import importlib.util
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from random import Random
from types import ModuleType, SimpleNamespace
from typing import Any

GENERATOR = Random(0)  # The copies know this as the `random` module. Use it inside `seeded` only.

_GENERATOR_LOCK = threading.Lock()
_STAND_INS = {"random": GENERATOR, "magic": None, "warnings": SimpleNamespace(warn=lambda *args, **kwargs: None)}


@contextmanager
def seeded(random: Callable[[], float]) -> Iterator[None]:
    """Gives this thread the copies' generator, seeded with one draw of ours."""
    with _GENERATOR_LOCK:
        GENERATOR.seed(int(random() * 2**53))
        yield


def _import(name: str, globals: Any = None, locals: Any = None, fromlist: Sequence[str] = (), level: int = 0) -> Any:
    if name in _STAND_INS:
        return _STAND_INS[name]
    if level:
        return private_import(importlib.util.resolve_name("." * level + name, globals["__package__"]))
    if name.startswith("augly."):
        return private_import(name)
    return builtins.__import__(name, globals, locals, fromlist, level)


@cache
def private_import(name: str) -> ModuleType:
    """Loads a copy of a module, such as "augly.utils". The `__init__` files of the packages above it are not run."""
    package, *rest = name.split(".")
    installed = importlib.util.find_spec(package)
    if not (installed and installed.origin):
        raise ModuleNotFoundError(f"No module named {package!r}", name=package)
    path = Path(installed.origin).parent.joinpath(*rest)
    file = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    vars(module)["__builtins__"] = vars(builtins) | {"__import__": _import}
    spec.loader.exec_module(module)
    return module
