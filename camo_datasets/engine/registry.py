"""Finds the levels, the attacks or the kinds of model that a package's files define."""

import pkgutil
from functools import cache
from importlib import import_module
from typing import Any


@cache
def registered(package: str, variable: str) -> dict[str, Any]:
    """Returns, by name, all that the package's modules list in `variable`. So a new one needs only a new file."""
    found: dict[str, Any] = {}
    for module in pkgutil.iter_modules(import_module(package).__path__):
        for item in getattr(import_module(f"{package}.{module.name}"), variable, ()):
            if item.name in found and found[item.name] is not item:
                raise ValueError(f"{package} has two {variable} called {item.name!r}.")
            found[item.name] = item
    return found
